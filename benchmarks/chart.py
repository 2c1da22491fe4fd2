"""One picture of the ratios that have targets."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks.race import Row


def draw(rows: Sequence[Row], path: str) -> None:
    figure = Figure(figsize=(9, 0.34 * len(rows) + 1.2), layout="constrained")
    ax, places = figure.subplots(), range(len(rows))
    colours = ["#0072b2" if row.ratio >= (row.target or 0) else "#e69f00" for row in rows]
    ax.barh(places, [row.ratio - 1 for row in rows], left=1, color=colours, height=0.6)
    ax.plot([row.target for row in rows], places, "k|", markersize=14, label="target")
    for place, row in zip(places, rows):
        beyond = max(row.ratio, row.target or 1, 1) * 1.05
        ax.text(beyond, place, f"{row.ratio:.2g}× {row.peer}", va="center", fontsize=9)
    ax.set_xscale("log")
    ax.set_xticks([0.5, 1, 2, 5, 10, 20], ["½", "1", "2", "5", "10", "20"])
    ax.set_yticks(places, [row.work for row in rows], fontsize=9)
    ax.set(xlim=(0.5, 40), ylim=(len(rows) - 0.5, -0.7), xlabel="times better than the peer")
    ax.axvline(1, color="grey", linewidth=0.8)
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right")
    figure.savefig(path, dpi=110)
