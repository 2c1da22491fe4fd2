import json
import os
import pickle
import struct
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal

import nn
from autograd import Tensor, Value


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def write_by_hand(path, contents, arrays, version="1"):
    """The bytes of a saved model, from the documented layout alone."""
    header = {"__metadata__": {"format": "glassgrad", "version": version}}
    header["__metadata__"]["model"] = json.dumps(contents)
    body = b""
    for name, numbers in arrays.items():
        data = np.array(numbers, "<f8")
        span = [len(body), len(body) + data.nbytes]
        header[name] = {"dtype": "F64", "shape": data.shape, "data_offsets": span}
        body += data.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)


def version_1():
    """Files like this one exist on users' disks. Never change it to suit the code."""
    sized = {"inputs": 2, "outputs": 2, "dtype": "float64"}
    chains = "MLP", "LinearRegression", "LogisticRegression", "SoftmaxRegression", "Perceptron"
    layers = [
        {"type": "ZScore"},
        {"type": "MinMax", "low": 0.0, "high": 1.0},
        {"type": "UnitNorm"},
        {"type": "Affine"},
        {"type": "Linear", **sized, "bias": True},
        {"type": "Activation", "function": "leaky_relu"},
        {"type": "Dropout", "rate": 0.25},
        {"type": "Linear", **sized, "bias": False},
        {"type": "RBF", **sized},
        {"type": "Recurrent", **sized, "activation": "tanh", "sequences": True},
        *[{"type": name, "layers": []} for name in chains],
    ]
    arrays = {
        **{f"layers.{i}.centre": [1, 0] for i in range(4)},
        **{f"layers.{i}.scale": [1, 2] for i in range(4)},
        **{f"layers.{i}.shift": 0 for i in range(4)},
        "layers.4.weight": [[1, 2], [0, -1]],
        "layers.4.bias": [0.5, 0],
        "layers.6.noise": 41,
        "layers.8.centres": [[0, 1], [0, 1]],
        "layers.9.weight": [[0.1, 0], [0, 0.1]],
        "layers.9.recurrent_weight": [[0, 1], [1, 0]],
        "layers.9.bias": [0, 0],
        "counts": [3, 4],
        "optimizer/mean/layers.4.bias": [1, -1],
        "optimizer/mean_square/layers.4.bias": [4, 4],
    }
    decay = {"type": "StepDecay", "lr": 0.4, "every": 2, "factor": 0.5}
    settings = {"type": "Adam", "lr": {"type": "Warmup", "lr": decay, "steps": 8}, "eps": 1e-8}
    settings |= {"betas": [0.5, 0.5], "weight_decay": 0.0, "clip_norm": 3.0, "clip_value": None}
    state = {"bit_generator": "PCG64", "state": {"state": 5, "inc": 7}}
    shuffling = {"seed": 3, "state": state | {"has_uint32": 0, "uinteger": 0}}
    attached = {"classes": {"type": "array", "text": ["x", "y"]}, "counts": {"type": "array"}}
    attached["spare"] = {"type": "Activation", "function": "relu"}
    contents = {
        "architecture": {"type": "Sequential", "layers": layers, "attached": attached},
        "shared": {"layers.7.weight": "layers.4.weight"},
        "feature_names": {"": ["a", "b"]},
        "eval": ["layers.6"],
        "unfitted": [],
        "optimizer": {
            "settings": settings,
            "parameters": ["layers.4.bias"],
            "steps": 3,
            "shuffling": shuffling,
        },
    }
    return contents, arrays


def test_a_version_1_file_opens_whole_and_is_written_back_the_same(path):
    contents, arrays = version_1()
    write_by_hand(path, contents, arrays)
    model, optimizer = nn.load(path, optimizer=True)

    X, W = np.array([[5, 0.25], [3, 0]]), np.array([[1, 2], [0, -1]])
    h = (X - [4, 0]) * [1, 16] @ W + [0.5, 0]
    h = np.where(h > 0, h, h / 100) @ W
    h = np.c_[np.hypot(*h.T), np.hypot(*(h - 1).T)] / 10
    expected = np.tanh([h[0], h[1] + np.tanh(h[0])[::-1]])
    assert_allclose(model.predict(pd.DataFrame({"b": X[:, 1], "a": X[:, 0]})), expected)
    assert model[7].weight is model[4].weight and not model[6].training
    assert (model.classes.tolist(), model.counts.tolist()) == (["x", "y"], [3, 4])

    nn.save(model, path, optimizer)
    with safetensors.safe_open(path, "numpy") as file:
        written = json.loads(file.metadata()["model"])
    recurrent = next(x for x in contents["architecture"]["layers"] if x["type"] == "Recurrent")
    recurrent["bias"] = True
    assert written == contents | {"fixed": [], "frozen": {}, "stored": [], "arrays": []}
    assert {k: v.tolist() for k, v in safetensors.numpy.load_file(path).items()} == arrays

    optimizer.update([np.zeros(2)])
    move = 0.1 * (0.5 / (15 / 16)) / np.sqrt(2 / (15 / 16))
    assert_allclose(model[4].bias.data, [0.5 - move, move])


@pytest.mark.parametrize(
    "make, jit",
    [
        (lambda m: nn.SGD(m, 0.1, momentum=0.9, nesterov=True, clip_norm=1), False),
        (lambda m: nn.SGD(m[1][-2].parameters(), nn.ExponentialDecay(0.1, 5)), False),
        (nn.Adagrad, False),
        (nn.RMSprop, False),
        (nn.Adadelta, False),
        (lambda m: nn.AdamW(m, nn.CosineDecay(0.1, 12), betas=(0.8, 0.9)), True),
    ],
)
def test_training_resumes_exactly(make, jit, path, blobs, weights):
    def start():
        net = nn.MLP([4, 5, 3], output="softmax", dropout=0.3, seed=0, dtype=np.float32)
        model = nn.Sequential(nn.ZScore(blobs[0]), net)
        return model, make(model)

    def train(model, optimizer, epochs):
        options = {"epochs": epochs, "batch_size": 30, "seed": 4, "jit": jit}
        return nn.fit(model, *blobs, optimizer=optimizer, **options).loss

    straight, (model, optimizer) = start(), start()
    curve = train(model, optimizer, 3)
    nn.save(model, path, optimizer)
    model, optimizer = nn.load(path, optimizer=True)
    assert curve + train(model, optimizer, 3) == train(*straight, 6)
    assert_array_equal(weights(model), weights(straight[0]))


def test_types_and_shared_layers_survive(path):
    layer = nn.LinearRegression(2, 2, init="he", seed=0)
    model = nn.Sequential(layer, np.tanh, layer)
    nn.save(model, str(path))
    loaded = nn.load(str(path))
    assert repr(loaded) == repr(model) and loaded[0] is loaded[2]
    assert_array_equal(loaded.predict([1, 2]), model.predict([1, 2]))


class Own(nn.Module):
    def __init__(self, width=2, start=0.0):
        self.scaler, self.gain, self.w = nn.ZScore(), Value(start), [Tensor([start] * width)]

    def forward(self, x):
        return self.gain * (self.scaler(x) @ self.w[0])


def test_your_own_module_loads_into_one_that_you_build(path):
    model = Own(start=3)
    model.scaler.fit([[0, 0], [2, 4]])
    nn.save(model, path)
    with pytest.raises(ValueError, match=r"your own Own.*into=model"):
        nn.load(path)
    assert nn.load(path, into=Own()).predict([2, 4]) == 18
    wrong = Own(width=3)
    with pytest.raises(ValueError, match=r"w.0 in shape \(2,\), but the model's is \(3,\)"):
        nn.load(path, into=wrong)
    assert wrong.gain.data == 0


def test_your_own_activation_is_not_swapped_for_another(path):
    nn.save(nn.MLP([1, 2, 1], np.sin), path)
    with pytest.raises(ValueError, match="your own sin"):
        nn.load(path)
    with pytest.raises(ValueError, match="activations"):
        nn.load(path, into=nn.MLP([1, 2, 1], "tanh"))


def test_truncated_and_foreign_files(path):
    nn.save(nn.Linear(2, 2), path)
    whole = path.read_bytes()
    with pytest.raises(ValueError, match="holds no optimiser"):
        nn.load(path, optimizer=True)
    for data in (b"", whole[:5], whole[:60], whole[:-1], b"a,b\n1,2\n" * 9, pickle.dumps([1] * 99)):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="truncated, or is not a safetensors file"):
            nn.load(path)
    safetensors.numpy.save_file({"w": np.ones(2)}, path)
    with pytest.raises(ValueError, match="did not write it"):
        nn.load(path)
    write_by_hand(path, *version_1(), version="3")
    with pytest.raises(ValueError, match="Upgrade"):
        nn.load(path)
    write_by_hand(path, {"architecture": {"type": "print"}}, {})
    with pytest.raises(ValueError, match="damaged"):
        nn.load(path)
    with pytest.raises(FileNotFoundError):
        nn.load(path.with_name("absent"))


def test_a_failed_save_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    model = nn.Linear(2, 2)
    nn.save(model, path)
    before = path.read_bytes()
    with pytest.raises(TypeError, match="schedule is your own"):
        nn.save(model, path, nn.SGD(model, lambda t: 0.1))

    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        nn.save(nn.Linear(3, 3), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_any_flipped_bit_is_refused_or_changes_nothing(path):
    model = nn.Sequential(nn.Linear(1, 1, seed=0), nn.Dropout(0.5))
    nn.save(model, path)
    whole, refused = path.read_bytes(), 0
    for i in range(len(whole)):
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :])
        try:
            loaded = nn.load(path)
        except ValueError:
            refused += 1
        else:
            assert repr(loaded) == repr(model) and loaded.predict([1]) == model.predict([1])
    assert refused > 0.95 * len(whole)


class Lazy(nn.Module):
    def __init__(self):
        self.gain, self.mean, self.settings = Value(1), None, SimpleNamespace(scale=np.ones(1))

    def forward(self, x):
        self.mean = x.data.mean(axis=0) if self.mean is None else self.mean
        return self.gain * self.settings.scale * (x - self.mean)


def test_an_array_that_forward_made_is_loaded_into_a_new_model(path):
    model = Lazy()
    model([1, 3])
    model.mean = np.array(model.mean)
    nn.save(model, path)
    assert nn.load(path, into=Lazy()).predict([5]) == 3


def test_a_version_1_file_lacks_what_is_in_a_record(path):
    contents = {"architecture": {"type": "custom", "name": "Lazy"}, "shared": {}}
    write_by_hand(path, contents | {"feature_names": {}, "eval": [], "unfitted": []}, {"gain": 4})
    assert nn.load(path, into=Lazy()).predict([1, 3]).tolist() == [-4, 4]
