"""The progress bar."""

from __future__ import annotations

import math
import sys
import warnings
from typing import Any

from nn.training.history import History


class Progress:
    """A bar of epochs. With `wanted=None`, only in a terminal or a notebook, and if it is slow."""

    def __init__(self, wanted: bool | None, epochs: float) -> None:
        self.bar: Any = None
        notebook = "ipykernel" in sys.modules  # which shows stderr as if it were an error
        watched = notebook or (sys.stderr is not None and sys.stderr.isatty())
        if wanted or (wanted is None and watched):
            with warnings.catch_warnings(action="ignore"):  # without ipywidgets, text will do
                from tqdm.auto import tqdm

            total = None if epochs == math.inf else epochs
            file = sys.stdout if notebook else sys.stderr
            self.bar = tqdm(total=total, unit="epoch", delay=0 if wanted else 1, file=file)

    def show(self, history: History) -> None:
        if self.bar is not None:
            curves = {"loss": history.loss, "val_loss": history.val_loss}
            latest = [f"{name}={curve[-1]:.4g}" for name, curve in curves.items() if curve]
            self.bar.set_postfix_str(", ".join(latest), refresh=False)
            self.bar.update(history.epochs - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
