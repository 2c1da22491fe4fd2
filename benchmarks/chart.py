"""One picture of the headline ratios."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks.race import Row


def draw(rows: Sequence[Row], path: str) -> None:
    figure = Figure(figsize=(9, 0.34 * len(rows) + 1.2), layout="constrained")
    ax, places = figure.subplots(), range(len(rows))
    colours = ["#0072b2" if row.ratio >= 1 else "#e69f00" for row in rows]
    ax.barh(places, [row.ratio - 1 for row in rows], left=1, color=colours, height=0.6)
    for place, row in zip(places, rows):
        beyond = max(row.ratio, 1) * 1.05
        ax.text(beyond, place, f"{row.ratio:.2g}× {row.peer}", va="center", fontsize=9)
    ax.set_xscale("log")
    ax.set_xticks([0.2, 0.5, 1, 2, 5, 10, 20], ["⅕", "½", "1", "2", "5", "10", "20"])
    ax.set_yticks(places, [row.work for row in rows], fontsize=9)
    ax.set(xlim=(0.2, 60), ylim=(len(rows) - 0.5, -0.7), xlabel="times better than the peer")
    ax.axvline(1, color="grey", linewidth=0.8)
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
