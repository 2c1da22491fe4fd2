import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics, preprocessing

import nn

SCALERS = {
    nn.ZScore: preprocessing.scale,
    nn.MinMax: preprocessing.minmax_scale,
    nn.UnitNorm: lambda X: preprocessing.normalize(X, axis=0),
}


@pytest.mark.parametrize("kind", SCALERS)
@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_scalers_match_scikit_learn_and_invert(kind, unit, rng):
    X = np.c_[rng.normal(5, 3, (30, 2)), np.zeros(30)]
    scaler = kind(X * unit)
    scaled = scaler.transform(X * unit)
    assert_allclose(scaled, SCALERS[kind](X), atol=1e-12)
    assert_allclose(scaler.inverse(scaled), X * unit)
    assert_allclose(nn.Sequential(scaler, scaler.inverted()).predict(X * unit), X * unit)
    assert scaler.parameters() == []


@pytest.mark.parametrize("kind", [nn.ZScore, nn.MinMax])
def test_a_constant_column_is_only_moved(kind):
    scaler = kind([[0.1, 0.3], [0.1, 0.1 + 0.2], [0.1, 0.3]])
    assert_allclose(scaler.transform([1.1, 1.3]), [1, 1])


def test_a_scaler_sees_full_precision_before_a_float32_network():
    seconds = 1.7e9 + np.arange(5.0)
    layer = nn.Linear(1, 1, init=lambda *_: [[1]], dtype=np.float32)
    found = nn.Sequential(nn.MinMax(seconds), layer).predict(seconds)
    assert_array_equal(found.ravel(), [0, 0.25, 0.5, 0.75, 1])


def test_scaler_reads_columns_by_name_and_checks_their_number():
    frame = pd.DataFrame({"a": [0, 2], "b": [0, 10]})
    scaler = nn.MinMax().fit(frame)
    assert_array_equal(scaler.transform(frame[["b", "a"]]), [[0, 0], [1, 1]])
    with pytest.raises(ValueError, match="has 2 columns"):
        scaler.transform([[1], [2]])
    with pytest.raises(ValueError, match="seen no data"):
        nn.ZScore().transform([1])
    with pytest.raises(ValueError, match="cannot be undone"):
        nn.Affine(scale=[1, 0])


@pytest.mark.parametrize(
    "labels", [["b", "a", "c"], pd.Series(["b", "a", "c"], dtype="category"), [0, -1, 5]]
)
def test_one_hot_and_back(labels):
    codes, classes = nn.encode_labels(labels)
    assert codes.tolist() == [1, 0, 2]
    assert_array_equal(nn.one_hot(labels), np.eye(3)[codes])
    assert nn.from_one_hot(nn.one_hot(labels), classes).tolist() == list(labels)


def test_one_hot_with_given_classes():
    assert nn.one_hot([[1.0]], 3).tolist() == nn.one_hot(["x"], ["y", "x", "z"]).tolist()
    assert nn.one_hot([True, False]).tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ValueError, match="label 3 is not among"):
        nn.one_hot([3], 3)
    with pytest.raises(ValueError, match="row 1 of the labels is missing"):
        nn.one_hot(["a", np.nan])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("form", [np.array, nn.one_hot, lambda y: np.array(["n", "y"])[y]])
def test_split_is_shuffled_stratified_and_loses_nothing(seed, form):
    y = np.array([0] * 80 + [1] * 20)
    parts = nn.split(np.arange(100), form(y), validation=0.2, test=0.1, seed=seed)
    assert [np.bincount(y[rows]).tolist() for rows, _ in parts] == [[56, 14], [16, 4], [8, 2]]
    assert sorted(np.concatenate([rows for rows, _ in parts])) == list(range(100))
    for rows, targets in parts:
        assert_array_equal(targets, form(y)[rows])
    assert parts[0][0].tolist() != sorted(parts[0][0])


def test_split_of_frames_measurements_and_time_series(rng):
    frame = pd.DataFrame({"x": range(10), "y": rng.normal(size=10)})
    (X, y), (X_test, _) = nn.split(frame[["x"]], frame.y, seed=1)
    assert (len(X), len(X_test)) == (8, 2) and X.index.equals(y.index)
    assert X.equals(nn.split(frame[["x"]], frame.y, seed=1)[0][0])
    parts = nn.split(range(10), range(10), validation=0.1, test=0.2, shuffle=False)
    assert [x.tolist() for x, _ in parts] == [list(range(7)), [7], [8, 9]]
    with pytest.raises(ValueError, match="leaves none"):
        nn.split(range(10), range(10), validation=0.5, test=0.5)


def test_a_class_of_one_stays_in_training():
    for seed in range(10):
        (_, y), _ = nn.split(range(10), [0] * 9 + [1], test=0.5, seed=seed)
        assert 1 in y


def test_metrics_match_scikit_learn(rng):
    scores, y = rng.random((40, 3)), rng.integers(3, size=40)
    chosen, names = scores.argmax(axis=1), np.array(["a", "b", "c"])
    for pair in ((scores, y), (chosen, np.eye(3)[y]), (names[chosen], pd.Series(names[y]))):
        assert nn.accuracy(*pair) == metrics.accuracy_score(y, chosen)
        assert_array_equal(nn.confusion_matrix(*pair), metrics.confusion_matrix(y, chosen))
    target = np.c_[scores[:, :2] + rng.normal(0, 0.1, (40, 2)), np.ones(40)]
    assert_allclose(nn.r2(scores, target), metrics.r2_score(target, scores))
    assert_allclose(nn.r2(scores[:, :1], y), metrics.r2_score(y, scores[:, 0]))


def test_thresholds():
    assert nn.accuracy([[0.4], [0.6]], [False, True]) == 1
    assert nn.accuracy([[0.6, 0.4], [0.4, 0.6]], [1, 1], threshold=0.3) == 1
    assert nn.accuracy([-2.5, 0.3], [-1, 1], threshold=0) == nn.accuracy([0, 1], [-1, 1]) == 1
    assert nn.confusion_matrix([0.4, 0.6], [0, 1], threshold=0.7).tolist() == [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    "prediction, target, message",
    [
        ([-2.5, 0.3], [0, 1], "threshold=0"),
        ([0, 1], [0.2, 0.7], "prediction first"),
        ([0, 1], ["a", "b"], "text"),
        ([0.2, 0.7], [1, 2], "labels 0 and 1"),
        ([[0.2, 0.8]], [2], "from 0 to 1"),
        ([0], [0, 1], "1 rows"),
    ],
)
def test_accuracy_refuses_what_it_would_misread(prediction, target, message):
    with pytest.raises(ValueError, match=message):
        nn.accuracy(prediction, target)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_prediction_intervals_cover_as_promised_with_skewed_errors(coverage, rng):
    model, covered = nn.LinearRegression(1), []
    for _ in range(300):
        x = rng.normal(size=119)
        y = x + rng.exponential(size=119)
        low, high = nn.PredictionInterval(model, x[:19], y[:19], coverage).predict(x[19:])
        covered.append(np.mean((low[:, 0] <= y[19:]) & (y[19:] <= high[:, 0])))
    assert abs(np.mean(covered) - coverage) < 0.02


def test_too_few_examples_for_an_interval():
    with pytest.raises(ValueError, match="at least 99"):
        nn.PredictionInterval(nn.LinearRegression(1), range(20), range(20), coverage=0.99)
