"""Checking the options that `draw` and `steps` share."""

from __future__ import annotations

from collections.abc import Iterable

from viz.canvas.marks import PALETTES
from viz.canvas.sizes import SIZES

DEPTHS = ("neurons", "layers", "ops", "scalars")
DIRECTIONS = ("LR", "TB", "BT")


def check_choice(name: str, choice: object, choices: Iterable[object]) -> None:
    if choice not in tuple(choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {choice!r}")


def check_theme(theme: str | None) -> None:
    if theme is not None:
        check_choice("theme", theme, PALETTES)


def check_view(depth: str, size: str, direction: str | None, example: int | None) -> None:
    check_choice("depth", depth, DEPTHS)
    check_choice("size", size, SIZES)
    if direction is not None:
        check_choice("direction", direction, DIRECTIONS)
    if depth == "neurons" and direction not in (None, "LR"):
        raise ValueError(
            f"neurons are drawn from left to right, not with direction={direction!r}. "
            'Leave direction out, or use depth="layers"'
        )
    if depth != "neurons" and example is not None:
        raise ValueError(
            f'example picks the row that depth="neurons" follows, but depth="{depth}" shows the '
            'whole batch. Add depth="neurons", or leave example out'
        )
