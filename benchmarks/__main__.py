"""Run the benchmarks, and print one Markdown table of ratios to peers."""

from __future__ import annotations

import argparse
import os
from importlib import import_module
from typing import Any

GROUPS = {
    "scalars": "scalars.rows",
    "fit": "training.compiled",
    "layers": "layers.fits",
    "eager": "training.eager",
    "shapes": "training.others",
    "odd-layers": "layers.odd_fits",
    "predict": "layers.predictions",
    "calculus": "calculus.rows",
    "likelihoods": "likelihoods.rows",
    "minimize": "calculus.minimizing",
    "everyday": "everyday.rows",
    "start-up": "start_up.rows",
}


def amount(x: float, unit: str) -> str:
    if unit == "B":
        return f"{x / 1e6:.3g} MB"
    scale, name = (1, "s") if x >= 0.9995 else (1e3, "ms") if x >= 0.9995e-3 else (1e6, "µs")
    return f"{x * scale:.3g} {name}"


def line(row: Any) -> str:
    ours, theirs = amount(row.ours, row.unit), amount(row.theirs, row.unit)
    return f"| {row.work} | {ours} | {row.peer} | {theirs} | {row.ratio:.3g}× |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--chart", metavar="FILE", help="also draw the first three groups' ratios")
    options = parser.parse_args()
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"no group is called {unknown.pop()}")
    # Where these are set they hold NumPy to slower kernels. They must go before it loads.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    print("| Work | glassgrad | Peer | Its time | Ratio |\n|---|--:|---|--:|--:|")
    charted = []
    for group in options.groups or GROUPS:
        module, function = GROUPS[group].split(".")
        for row in getattr(import_module(f"benchmarks.{module}"), function)():
            print(line(row), flush=True)
            charted += [row] * (group in list(GROUPS)[:3])
    if options.chart:
        import_module("benchmarks.chart").draw(charted, options.chart)


if __name__ == "__main__":
    main()
