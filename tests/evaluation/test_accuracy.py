"""A quick check of the default method on the evaluation data, whose folder GRAPHTAG_DATA names.

The floors lie a little under the figures of docs/accuracy.md, by about what one draw differs from another.
"""

import os
from pathlib import Path

import pytest

from benchmarks.accuracy_filling import outcomes, real_library, shares, songs_of
from tests.audio.models import needs_yamnet

DATA = Path(os.environ.get("GRAPHTAG_DATA", "no evaluation data"))
pytestmark = [needs_yamnet, pytest.mark.skipif(not DATA.is_dir(), reason="GRAPHTAG_DATA names no folder")]


@pytest.mark.parametrize(("name", "floors"), [("genres", (0.94, 0.9, 0.95)), ("moods", (0.73, 0.48, 0.9))])
def test_half_of_the_labels_fill_the_rest(name, floors):
    _, *found, _ = shares(outcomes(songs_of(DATA, name), draws=range(3))[0])
    assert all(share >= floor for share, floor in zip(found, floors, strict=True)), found


def test_on_real_fields_the_truth_is_in_the_stated_range():
    found, claims = outcomes(real_library(DATA, "rock-electronic"), 0.3, draws=range(3))
    truth, _, low, high = claims.mean(axis=0)
    assert shares(found)[2] > 0.2
    assert 0.6 < low < truth < high
