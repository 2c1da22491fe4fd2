"""What is known of a function for one kind of arguments, and when to try compiling it again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from autograd.compiler.captures.snapshot import Snapshot
from autograd.compiler.variants import RealRun, Variant
from autograd.graph.tensor import Tensor

MOST_VARIANTS = 8  # ways through the branches
LONGEST_WAIT = 256  # calls between attempts that keep failing


@dataclass
class Specialisation:
    objects: list[Any]
    """The arguments that are known by their ids, held so that those stay theirs."""
    on_nodes: bool
    """Whether the function needed nodes when it last ran eagerly."""
    variants: list[Variant] = field(default_factory=list)
    holders: dict[int, Tensor] = field(default_factory=dict)
    """A node for each captured array that the variants read afresh, by the array's id."""
    obstacle: str = ""
    """Why the last attempt failed."""
    failures: int = 0
    wait: int = 0
    until_changed: Snapshot | None = None

    def drop_stale(self) -> str:
        """Forget the variants whose captures have changed, and say what changed."""
        changes = [variant.snapshot.change() for variant in self.variants]
        if any(changes):
            self.variants = [x for x, change in zip(self.variants, changes) if not change]
            self.holders = {}
        return next(filter(None, changes), "")

    def why_not_try(self) -> str:
        if len(self.variants) >= MOST_VARIANTS:
            return f"its branches go more than {MOST_VARIANTS} ways"
        self.wait -= 1
        if self.until_changed and self.until_changed.change():
            self.until_changed, self.wait = None, 0
        return self.obstacle if self.wait > 0 else ""

    def failed(self, run: RealRun, why: str) -> None:
        """The next call may go another way, so try again, but less and less often."""
        self.obstacle, self.on_nodes = why, run.on_nodes
        self.wait, self.failures = min(8**self.failures, LONGEST_WAIT), self.failures + 1
        self.until_changed = None if run.changed_state else run.observer.snapshot

    def succeeded(self, variant: Variant) -> None:
        self.variants = [variant, *self.variants]
        self.obstacle, self.failures, self.wait, self.until_changed = "", 0, 0, None
