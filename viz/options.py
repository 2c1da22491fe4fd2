"""Checking the options that `draw` and `steps` share."""

from __future__ import annotations

from collections.abc import Iterable

from viz.canvas.marks import PALETTES

DIRECTIONS = ("LR", "BT")


def check_choice(name: str, choice: object, choices: Iterable[object]) -> None:
    if choice not in tuple(choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {choice!r}")


def check_look(direction: str, theme: str) -> None:
    check_choice("direction", direction, DIRECTIONS)
    check_choice("theme", theme, PALETTES)
