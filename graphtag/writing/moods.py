"""Choose the two or three moods that `fill --moods` gives a song.

Moods are the owner's tags and the zero-shot model's, without instruments. They are chosen by rank, since few
reach the score from which a guess is confident.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from graphtag.engine.protocol import LIKELY, Floats
from graphtag.engine.zero_shot import AROUSALS, INSTRUMENTS, MOODS, SPEECH_TAG
from graphtag.errors import NotEnoughDataError
from graphtag.inference.predict import load_predictors
from graphtag.inference.version import model_version
from graphtag.names import label_key
from graphtag.workspace import Workspace

_FEWEST, _MOST = 2, 3  # Beyond the fewest, a mood must be likelier than not.
_MIN_SCORE = 0.05  # for any mood. Speech, for one, has none that reaches it.
_BATCH = 2000
_NOT_MOODS = {
    label_key(name) + plural
    for label in (*INSTRUMENTS, SPEECH_TAG)
    for name in (label.name, *label.classes)
    for plural in ("", "s")
}


def is_mood(tag: str) -> bool:
    """Return whether a tag may go into a mood field: `calm` may, and `piano` may not."""
    return label_key(tag) not in _NOT_MOODS


def among(tags: Iterable[str]) -> tuple[str, ...]:
    """Return the first few of some tags that are moods."""
    return tuple(filter(is_mood, tags))[:_MOST]


def best(ws: Workspace) -> Mapping[str, Mapping[str, float]]:
    """Return the best moods, with their scores, of each song that has no tag."""
    return ws.cache.fetch("moods", model_version(ws), lambda: _guess(ws))


def _guess(ws: Workspace) -> dict[str, dict[str, float]]:
    by_song = {}
    with suppress(NotEnoughDataError):
        (predictor,) = load_predictors(ws, "tags")
        trainset, names = predictor.trainset, predictor.trainset.columns.names
        untagged, moods = np.flatnonzero(~trainset.labelled).tolist(), np.array(list(map(is_mood, names)))
        for batch in ws.batches("Guessing moods", untagged, len(untagged), _BATCH):
            ranking = predictor.predict(np.array(batch))
            values = ranking.scores.values * moods * ~ranking.excluded
            _drop_opposites(values, names, trainset.columns.from_zero_shot)
            ranked = np.argsort(-values, axis=1, kind="stable")[:, :_MOST]
            for id, scores, columns in zip(trainset.catalogue.ids_at(batch), values, ranked, strict=True):
                floors = [_MIN_SCORE] * _FEWEST + [LIKELY] * (_MOST - _FEWEST)
                chosen = [j for j, floor in zip(columns, floors, strict=False) if scores[j] >= floor]
                if chosen:
                    by_song[id] = {names[j]: float(scores[j]) for j in chosen}
    return by_song


def _drop_opposites(values: Floats, names: list[str], name_of: Mapping[str, str]) -> None:
    """Keep either the energetic or the calm moods of each song, so that none gets both."""
    if not all(side.name in name_of for side in AROUSALS):
        return
    likelier = values[:, [names.index(name_of[side.name]) for side in AROUSALS]].argmax(axis=1)
    for number, side in enumerate(AROUSALS):
        labels = [side, *(mood for mood in MOODS if mood.parent == side.name)]
        columns = [names.index(name_of[label.name]) for label in labels if label.name in name_of]
        values[np.ix_(likelier != number, columns)] = 0
