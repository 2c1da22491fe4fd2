"""`playground`: train a model in the page, and step through backprop for any of its examples."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograd.graph.modes import always_recording
from autograd.interop import files
from viz.live.program import NotLive
from viz.options import check_theme
from viz.saving import Where, checked_path

if TYPE_CHECKING:
    from nn import Module, Optimizer
    from viz.learning.contents import Contents


@always_recording()
def playground(
    model: Module,
    X: Any,
    y: Any,
    loss: Any = None,
    optimizer: Optimizer | None = None,
    batch_size: int | None = 32,
    validation: Any = None,
    seed: Any = None,
) -> Playground:
    """A page that trains its own copy of `model`, with no kernel and no network.

    The arguments are as in `nn.fit`, and so are their defaults. The model and the optimiser are
    left as they are.

    >>> import nn
    >>> playground(nn.MLP([1, 3, 1], seed=0), [0.0, 1.0, 2.0], [1.0, 0.0, 1.0])
    <a playground for a 1-3-1 network on 3 rows; show it in a notebook, or save it as .html>
    """
    from viz.learning.contents import Contents  # these load nn, which most of viz does not need
    from viz.learning.lesson import Lesson

    lesson = Lesson(model, X, y, loss, optimizer, batch_size, validation, seed)
    try:
        return Playground(Contents(lesson))
    except NotLive as reason:
        raise ValueError(
            f"a playground runs the training step as plain arithmetic, but {reason}. Leave that "
            "part out of the model, loss or optimiser, or train with nn.fit"
        ) from None


class Playground:
    """In a notebook it shows itself."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def __repr__(self) -> str:
        return f"<{self._contents.description}; show it in a notebook, or save it as .html>"

    def _repr_html_(self) -> str:
        return self._contents.embedded(None)

    def save(self, path: Where, *, theme: str | None = None) -> Path:
        """Write one offline .html file. Without a `theme`, it follows the browser's."""
        path = checked_path(path, [".html"])
        check_theme("light" if theme is None else theme)
        files.write({path: self._contents.document(theme).encode()})
        return path
