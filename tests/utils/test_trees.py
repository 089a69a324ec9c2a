import json

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from scrapy_srv.errors import TrainingError
from scrapy_srv.utils.structs import from_plain, to_plain
from scrapy_srv.utils.trees import Trees, sigmoid

ROWS = np.random.default_rng(0).normal(size=(4000, 5)).round(1)
TARGET = ROWS[:, 0] * ROWS[:, 1] + ROWS[:, 2]


def fitted(kind, rows, target):
    with threadpool_limits(1):
        return kind(max_iter=20, early_stopping=False).fit(rows[:400], target[:400])


def saved(estimator):
    return from_plain(
        json.loads(json.dumps(to_plain(Trees.from_estimator(estimator, ROWS)))), Trees
    )


def test_saved_classifier_gives_the_estimators_probabilities():
    estimator = fitted(HistGradientBoostingClassifier, ROWS, TARGET > 0)
    expected = estimator.predict_proba(ROWS)[:, 1]
    assert sigmoid(saved(estimator).margins(ROWS)) == pytest.approx(expected, abs=1e-4)


def test_saved_regressor_gives_the_estimators_values():
    estimator = fitted(HistGradientBoostingRegressor, ROWS, TARGET)
    assert saved(estimator).margins(ROWS) == pytest.approx(estimator.predict(ROWS), abs=1e-3)


def test_no_rows_and_trees_without_splits():
    trees = Trees(1, 2, [[-1, 0.5]])
    assert trees.margins([]).tolist() == []
    assert trees.margins([[3, 4]]).tolist() == [1.5]


def test_export_that_would_predict_otherwise_is_refused():
    rows = np.where(TARGET[:, None] > 0, np.nan, ROWS)
    with pytest.raises((TrainingError, ValueError), match="finite"):
        Trees.from_estimator(fitted(HistGradientBoostingClassifier, rows, TARGET > 0), rows)


@pytest.mark.parametrize(
    "tree",
    [[], [0, 1.0], [0, 1.0, -1, 2.0], [-1, 1.0, -1, 1.0], [7, 0, -1, 0, -1, 0], [-1, "nan"], None],
)
def test_damaged_trees_are_refused(tree):
    with pytest.raises(ValueError):
        from_plain({"bias": 0, "width": 2, "trees": [tree]}, Trees)
