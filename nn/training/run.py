"""The loop over epochs: validation, early stopping, callbacks, divergence and Ctrl-C."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nn.data.tables import is_finite
from nn.modules.module import Module
from nn.optimizers.optimizer import Optimizer
from nn.training.batches import DataSet, Stream
from nn.training.checkpoints import Checkpoint
from nn.training.history import DivergenceError, History
from nn.training.lending import Lending
from nn.training.progress import Progress
from nn.training.validation import Validation

Callback = Callable[[Any, History], Any]

SECONDS_AT_ONCE = 0.1
"""How long native code runs before Python looks at the losses and moves the progress bar."""
DIVERGED = 1e9
"""A loss this many times the first epoch's counts as divergence."""


@dataclass
class Run:
    model: Module
    optimizer: Optimizer
    step: Any
    lending: Lending
    source: DataSet | Stream
    validate: Validation | None
    patience: int | None
    min_delta: float
    callbacks: Sequence[Callback]
    history: History = field(default_factory=History)

    def __post_init__(self) -> None:
        optimizer = self.optimizer
        self.learned = [*optimizer.parameters, *[x for s in optimizer.state.values() for x in s]]
        self.start = optimizer.steps
        self.initial = [p.retained() for p in optimizer.parameters]
        self.latest: Checkpoint | None = None
        self.best: Checkpoint | None = None
        self.to_beat, self.waited = math.inf, 0

    def train(self, epochs: float, progress: Progress) -> History:
        history, at_once = self.history, 1
        try:
            while not history.stopped:
                count = int(min(at_once, epochs - history.epochs, self.source.most_epochs))
                if not count or not self.source.draw(count):
                    history.stopped = (
                        "stream ended" if count > 0 and epochs < math.inf else "finished"
                    )
                    break
                began = time.perf_counter()
                self._advance(0, count)
                took = time.perf_counter() - began
                history.steps = self.optimizer.steps - self.start
                if self.validate or self.callbacks:
                    self._end_epoch(epochs)
                elif self.step.compiled:
                    at_once = max(1, min(16 * count, int(count * SECONDS_AT_ONCE / (took + 1e-9))))
                else:
                    at_once = 1
                progress.show(history)
        except KeyboardInterrupt as interrupt:
            history.stopped, vars(interrupt)["history"] = "interrupted", history
            if self.latest and not self._finite():
                self.latest.restore()
            raise
        finally:
            history.steps = self.optimizer.steps - self.start
            if self.best:
                self.best.restore()
        return history

    def _advance(self, first: int, last: int) -> None:
        """Run those of the drawn epochs, or go back to the end of the last good one and raise."""
        history, self.latest = self.history, self._checkpoint()
        try:
            with self.lending.lent():
                losses, reason = self.source.run(self.step, slice(first, last), self._keep)
        except Exception:
            if self.source.repeats:  # what was learned from a stream could not be learned again
                self.latest.restore()
            raise
        limit = math.inf
        if self.source.repeats:
            limit = DIVERGED * max(1.0, abs(history.loss[0] if history.loss else losses[0].item()))
        if np.isfinite(losses).all() and losses.max() <= limit and self._finite():
            if reason:
                done = history.epochs
                history.eager_epochs |= dict.fromkeys(
                    range(done + 1, done + 1 + len(losses)), reason
                )
            history.loss += losses.tolist()
            return
        self.latest.restore()
        if last - first == 1:
            raise self._diverged(losses[0].item())
        for epoch in range(first, last):  # again, singly, to find the one that failed
            self._advance(epoch, epoch + 1)

    def furthest_move(self) -> float:
        """The largest change in any weight since the run began."""
        pairs = zip(self.optimizer.parameters, self.initial)
        return max(np.abs(p.peek() - before).max(initial=0) for p, before in pairs)

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.model, [*self.learned, self.optimizer.count])

    def _keep(self) -> None:
        if self._finite():
            with self.lending.returned():
                self.latest = self._checkpoint()

    def _finite(self) -> bool:
        return all(
            is_finite(x.peek()) if x.shape else math.isfinite(x.peek()) for x in self.learned
        )

    def _diverged(self, loss: float) -> DivergenceError:
        done = self.history.epochs
        kept = f"the end of epoch {self.history.best_epoch if self.best else done}"
        if not self.best and not (done and self.source.repeats):
            steps = self.optimizer.steps - self.start
            kept = f"step {steps}" if steps else "before this fit"
        symptom = f"the loss reached {loss:.3g}"
        if math.isfinite(loss) and not (done and loss > DIVERGED):
            symptom = "the weights or their gradients overflowed"
        error = DivergenceError(
            f"training diverged in epoch {done + 1}: {symptom}. The model keeps its weights from "
            f"{kept}. Lower the learning rate "
            f"(lr is {self.optimizer.lr:.3g}), scale the inputs and targets with nn.ZScore, or "
            "give the optimiser a clip_norm. If none helps, autograd.debug() finds the op at fault"
        )
        error.history, self.history.stopped = self.history, "diverged"
        return error

    def _end_epoch(self, epochs: float) -> None:
        history = self.history
        if self.validate:
            # A run that may stop at any time has to show first that it is a long one.
            open_ended = self.patience or self.callbacks or epochs == math.inf
            expected = min(history.epochs, epochs / 2) if open_ended else epochs
            loss = self.validate(self.step.compiled and self.validate.worth_compiling(expected))
            history.val_loss.append(loss)
            best = history.val_loss[history.best_epoch - 1] if history.best_epoch else math.inf
            if loss < best:
                history.best_epoch = history.epochs
                self.best = self._checkpoint() if self.patience else None
            self.waited += 1
            if loss < self.to_beat:
                self.to_beat, self.waited = loss - self.min_delta, 0
            if self.patience and self.waited >= self.patience:
                history.stopped = "early stopping"
        for callback in self.callbacks:
            answer = callback(self.model, history)
            if isinstance(answer, bool | np.bool_) and answer:
                history.stopped = history.stopped or "callback"
