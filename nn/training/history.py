"""`History`: what happened during `fit`."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(repr=False)
class History:
    """The record of one call of `fit`. Epochs count from 1, so epoch e's loss is `loss[e - 1]`."""

    loss: list[float] = field(default_factory=list)
    """For each epoch, the mean loss of its examples as they were met, with any penalty."""
    val_loss: list[float] = field(default_factory=list)
    """For each epoch, the loss on the validation data at its end, with no penalty or dropout."""
    steps: int = 0
    """The number of updates."""
    eager_epochs: dict[int, str] = field(default_factory=dict)
    """Each epoch that did not run wholly as native code, with the reason."""
    best_epoch: int | None = None
    """The epoch with the lowest validation loss."""
    stopped: str = ""
    """Why it ended: "finished", "early stopping", "callback", "interrupted", "diverged", or
    "stream ended" if an iterator ended before the last epoch."""

    @property
    def epochs(self) -> int:
        return len(self.loss)

    @property
    def compiled(self) -> bool:
        """Whether every step ran as native code."""
        return bool(self.loss) and not self.eager_epochs

    @property
    def reason(self) -> str:
        """Why it first ran eagerly, or "" if it never did."""
        return next(iter(self.eager_epochs.values()), "")

    def __repr__(self) -> str:
        parts = [f"{self.epochs} epochs", f"{self.steps} steps"]
        parts += [f"loss {x:.4g}" for x in self.loss[-1:]]
        if self.best_epoch:
            best = self.val_loss[self.best_epoch - 1]
            parts.append(f"best validation loss {best:.4g} at epoch {self.best_epoch}")
        parts += [self.stopped] if self.stopped not in ("", "finished") else []
        if self.loss:
            since = next(iter(self.eager_epochs), 0)
            parts.append(f"eager at epoch {since}: {self.reason}" if since else "compiled")
        return f"History({', '.join(parts)})"


class DivergenceError(FloatingPointError):
    """Training diverged. The model has its last finite weights, and `.history` the run so far."""

    history: History
