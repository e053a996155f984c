"""The estimators under scikit-learn's tools."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict

from graphtag.engine.best import GraphLabeller
from graphtag.engine.brecheisen import TwoLayerClassifier
from graphtag.engine.orio import WalkTagger
from graphtag.errors import InputError
from tests.engine.libraries import library

SONGS = library(120, apart=2.0)
MATRIX = np.hstack(list(SONGS.features.values()))
INSTANCES = np.zeros(120, [("frames", np.float32, (2, 30))])
INSTANCES["frames"] = MATRIX[:, None]


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (GraphLabeller(penalty=0.5), MATRIX),
        (WalkTagger(iterations=5), MATRIX),
        (TwoLayerClassifier(representations=["frames"], candidates=20), INSTANCES),
    ],
    ids=["best", "orio", "brecheisen"],
)
def test_cross_validation_of_label_matrices_and_of_classes(model, X):
    assert clone(model).get_params() == model.get_params()
    options = {"cv": GroupKFold(2), "groups": SONGS.taught}
    odds = cross_val_predict(model, X, SONGS.truth, method="predict_proba", **options)
    assert (odds.argmax(axis=1) == SONGS.genres).mean() > 0.8
    names = np.array(["a", "b", "c", "d"])[SONGS.genres]
    assert (cross_val_predict(model, X, names, **options) == names).mean() > 0.8


def test_settings_can_be_searched_and_are_checked():
    search = GridSearchCV(GraphLabeller(edges=()), {"penalty": [1, 1e6]}, cv=2).fit(MATRIX, SONGS.genres)
    assert search.best_params_ == {"penalty": 1}
    assert search.predict_proba(MATRIX).sum(axis=1) == pytest.approx(1)
    with pytest.raises(InputError, match="no setting"):
        GraphLabeller().set_params(depth=1)
    with pytest.raises(InputError, match="evidence"):
        GraphLabeller(evidence=["lyrics"]).fit(MATRIX, SONGS.genres)
