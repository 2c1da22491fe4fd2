import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets, linear_model
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nn

QUICK = {"hidden": (16,), "lr": 0.03, "epochs": 25}


@parametrize_with_checks(
    [
        kind(**options)
        for kind in (nn.Classifier, nn.Regressor)
        for options in (QUICK, {"hidden": ()})
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_diabetes])
def test_defaults_on_raw_data_score_like_scikit_learn_on_scaled_data(load):
    X, X_test, y, y_test = train_test_split(*load(return_X_y=True), random_state=0)
    if load is datasets.load_wine:
        ours, theirs = nn.Classifier(random_state=0), MLPClassifier(random_state=0)
    else:
        ours = nn.Regressor(random_state=0)
        theirs = TransformedTargetRegressor(
            MLPRegressor(random_state=0), transformer=StandardScaler()
        )
    expected = make_pipeline(StandardScaler(), theirs).fit(X, y).score(X_test, y_test)
    assert ours.fit(X, y).score(X_test, y_test) > expected - 0.03


def test_no_hidden_layer_is_least_squares_even_with_awkward_columns(rng):
    t = rng.normal(size=(50, 3))
    X = np.c_[1e6 + 1e3 * t[:, 0], t[:, 0] + 1e-4 * t[:, 1], 1e-6 * t[:, 2], t[:, 2], np.ones(50)]
    y = 1e5 * (t @ rng.normal(size=(3, 2)) + rng.normal(size=(50, 2)))
    A = np.c_[t, np.ones(50)]
    expected = A @ np.linalg.lstsq(A, y)[0]
    assert_allclose(nn.Regressor(hidden=()).fit(X, y).predict(X), expected, rtol=1e-6)


def test_alpha_is_ridges(blobs):
    theirs = make_pipeline(StandardScaler(), linear_model.Ridge(alpha=7)).fit(*blobs)
    ours = nn.Regressor(hidden=(), alpha=7).fit(*blobs)
    assert_allclose(ours.predict(blobs[0]), theirs.predict(blobs[0]), atol=1e-7)


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_breast_cancer])
def test_no_hidden_layer_is_logistic_regression(load):
    X, y = load(return_X_y=True)
    exact = linear_model.LogisticRegression(solver="newton-cg", tol=1e-12)
    expected = make_pipeline(StandardScaler(), exact).fit(X, y).predict_proba(X)
    assert_allclose(nn.Classifier(hidden=()).fit(X, y).predict_proba(X), expected, atol=1e-6)


def test_frames_text_labels_and_saving(blobs, tmp_path):
    X, y = pd.DataFrame(blobs[0], columns=list("abcd")), pd.Series(list("xyz") * 20)
    classifier = nn.Classifier(**QUICK, validation=0.2, dropout=0.1, random_state=0).fit(X, y)
    assert classifier.score(X, y) > 0.8 and classifier.history_.best_epoch
    nn.save(classifier.model_, tmp_path / "m")
    assert_allclose(nn.load(tmp_path / "m").predict(X[list("dcba")]), classifier.predict_proba(X))
    with pytest.raises(ValueError, match="same order"):
        classifier.predict(X[list("dcba")])
    with pytest.raises(ValueError, match="column 'e', row 0 has the text 'x'"):
        classifier.fit(X.assign(e=y), y)


def test_a_search_over_a_dask_cluster_equals_a_local_one(blobs):
    from dask.distributed import Client

    pipeline = make_pipeline(PCA(3), nn.Classifier(**QUICK, random_state=0))
    search = GridSearchCV(pipeline, {"classifier__hidden": [(), (4,)]}, cv=2)
    local = search.fit(*blobs).cv_results_["mean_test_score"]
    with Client(processes=False, dashboard_address=None), joblib.parallel_config("dask"):
        spread = search.set_params(n_jobs=2).fit(*blobs).cv_results_["mean_test_score"]
    assert_allclose(spread, local)
    assert local.min() > 0.7


def test_a_narrow_network_learns_with_the_defaults():
    X, y = datasets.load_iris(return_X_y=True)
    assert nn.Classifier(hidden=8, random_state=0).fit(X, y).score(X, y) > 0.96


@pytest.mark.parametrize("kinds", [2, 3])
def test_a_saved_classifier_names_its_classes(kinds, tmp_path):
    iris = datasets.load_iris(as_frame=True)
    X = iris.data[iris.target < kinds].convert_dtypes()
    y = pd.Series(iris.target_names[iris.target[X.index]], dtype="category")
    classifier = nn.Classifier(**QUICK, random_state=0).fit(X, y)
    nn.save(classifier.model_, tmp_path / "iris.safetensors")
    model = nn.load(tmp_path / "iris.safetensors")
    named = nn.from_one_hot(model.predict(X[X.columns[::-1]]), model.classes)
    assert named.tolist() == classifier.predict(X).tolist() and set(named) == set(y)


def test_raw_scores_are_not_taken_for_a_probability():
    with pytest.raises(ValueError, match="row 1 holds -2"):
        nn.from_one_hot([[0.3], [-2]], ["no", "yes"])


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 5}])
def test_class_weight_is_scikit_learns(class_weight, blobs):
    X, y = nn.ZScore(blobs[0][:50]).transform(blobs[0][:50]), np.array(list("abb"))[blobs[1][:50]]
    ours = nn.Classifier(hidden=(), class_weight=class_weight).fit(X, y)
    theirs = linear_model.LogisticRegression(class_weight=class_weight, tol=1e-10).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("hidden", [(), (8,)])
def test_partial_fit_learns_from_pieces(hidden, blobs):
    X, y = blobs
    classifier = nn.Classifier(hidden, lr=0.05, random_state=0)
    regressor = nn.Regressor(hidden, lr=0.05, random_state=0)
    with pytest.raises(ValueError, match="classes="):
        classifier.partial_fit(X, y)
    for rows in [y < 2, y > 0] * 40:
        classifier.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
        regressor.partial_fit(X[rows], 100 * X[rows, 0])
    assert classifier.score(X, y) > 0.8 and regressor.score(X, 100 * X[:, 0]) > 0.98


def test_columns_whose_names_are_numbers_are_read_by_name(blobs):
    frame = pd.DataFrame(blobs[0], columns=range(2019, 2023))
    fitted = nn.Classifier(hidden=()).fit(frame, blobs[1])
    assert_allclose(fitted.predict_proba(frame.iloc[:, ::-1]), fitted.predict_proba(frame))
