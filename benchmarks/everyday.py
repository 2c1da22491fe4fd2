"""The estimators, saving and loading, and pictures."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pygraphviz
import torch
from sklearn.datasets import load_digits, make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nn
import viz
from autograd import Value
from benchmarks.race import Race, Row


def _in_torch(model: nn.Module) -> torch.nn.Module:
    layers: list[torch.nn.Module] = []
    for layer in model.layers:
        if isinstance(layer, nn.Linear):
            layers += [torch.nn.Linear(*layer.weight.shape), torch.nn.ReLU()]
            layers[-2].weight.data = torch.tensor(layer.weight.data.T.copy())
            layers[-2].bias.data = torch.tensor(layer.bias.data)
    return torch.nn.Sequential(*layers[:-1], torch.nn.Softmax(-1))


def _model(sizes: list[int], folder: Path) -> Iterator[Row]:
    model = nn.MLP(sizes, output="softmax", seed=0, dtype=np.float32)
    theirs, name = _in_torch(model), "-".join(map(str, sizes))

    def ours() -> Any:
        nn.save(model, folder / "m.safetensors")
        return nn.load(folder / "m.safetensors").parameters()[0].data

    def torch_round_trip() -> Any:
        torch.save(theirs.state_dict(), folder / "m.pt")
        theirs.load_state_dict(torch.load(folder / "m.pt"))
        return theirs[0].weight.data.T

    yield from Race(f"save and load {name}", ours, {"PyTorch": torch_round_trip}, rounds=5).run()


def _estimator(work: str, ours: Any, theirs: Any, X: np.ndarray, y: np.ndarray) -> list[Row]:
    """Each with its defaults, so it is their held-out scores that must agree."""
    scaled = make_pipeline(StandardScaler(), theirs)
    held = np.arange(len(X)) % 4 == 0

    def score(estimator: Any) -> float:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return estimator.fit(X[~held], y[~held]).score(X[held], y[held])

    peers = {"scikit-learn": lambda: score(scaled)}
    return Race(work, lambda: score(ours), peers, tolerance=0.03, rounds=3).run()


def _pictures(terms: int, folder: Path) -> Iterator[Row]:
    """Nothing else draws the same, so the peer is the floor: Graphviz on the finished source."""
    root = sum(((Value(i / terms) * Value(0.5)).tanh() for i in range(terms)), Value(0))
    source, nodes = viz.draw(root).source, 5 * terms + 1

    def layout() -> bool:
        return b"<svg" in pygraphviz.AGraph(string=source).draw(format="svg", prog="dot")

    for name, make, path in (("draw", viz.draw, "g.svg"), ("steps", viz.steps, "g.html")):

        def ours(make: Any = make, path: Path = folder / path) -> bool:
            make(root).save(path)
            return b"svg" in path.read_bytes()

        peers = {"Graphviz, layout alone": layout}
        yield from Race(f"{name} and save, {nodes} nodes", ours, peers, rounds=3).run()


def rows() -> Iterator[Row]:
    X, y = load_digits(return_X_y=True)
    yield from _estimator(
        "Classifier, digits", nn.Classifier(random_state=0), MLPClassifier(random_state=0), X, y
    )
    for count in (2_000, 20_000):
        X, y = make_friedman1(count, noise=0.5, random_state=0)
        y = (y - y.mean()) / y.std()
        yield from _estimator(
            f"Regressor, {count:,} rows",
            nn.Regressor(random_state=0),
            MLPRegressor(random_state=0),
            X,
            y,
        )
    with tempfile.TemporaryDirectory() as folder:
        for sizes in ([64, 64, 10], [784, 256, 10]):
            yield from _model(sizes, Path(folder))
        for terms in (3, 30):
            yield from _pictures(terms, Path(folder))
