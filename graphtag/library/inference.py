"""Guessing labels, and judging guesses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from graphtag.kinds import Kind
from graphtag.library.base import LibraryBase
from graphtag.results import (
    Arrays,
    Candidate,
    Decision,
    Explanation,
    Folds,
    Guess,
    Song,
    SongRef,
    Songs,
    SoundMap,
    Suspect,
    Undecided,
)

if TYPE_CHECKING:
    from graphtag.evaluation.report import Estimate, Report


class InferenceMethods(LibraryBase):
    def infer(
        self, song: SongRef, *, method: str = "best", top: int | None = None, dry_run: bool = False
    ) -> Guess:
        """Guess one song's tags and genres without looking at its own, and store them unless `dry_run`.

        It gives the `top` best, with 0 all of them unrounded, and by default the best few.
        """
        from graphtag.inference.infer import infer_song

        return infer_song(self._ws, song, method=method, top=top, dry_run=dry_run)

    def infer_all(
        self,
        songs: Songs | None = None,
        *,
        kind: Kind | None = None,
        method: str = "best",
        top: int | None = None,
        dry_run: bool = False,
        by: Literal["song", "album"] = "song",
    ) -> list[Guess]:
        """Guess tags and genres for the songs that have none, further tags, and subgenres of broad genres.

        The rest is as for `infer`.
        """
        from graphtag.inference.infer import infer_all

        return infer_all(self._ws, songs, kind=kind, method=method, top=top, dry_run=dry_run, by=by)

    def expected_right(self, guesses: Sequence[Guess]) -> dict[Kind, "Estimate"]:
        """Estimate, for each kind, the share of the confident answers among `guesses` that is right.

        Only songs that have no label of the kind count. The range is a 95% interval.
        """
        from graphtag.inference.precision import of_guesses

        return of_guesses(self._ws, guesses)

    def rank(self, kind: Kind, name: str, limit: int | None = 50) -> list[Candidate]:
        """What else belongs under a label: the songs that neither have it nor were denied it, best first."""
        from graphtag.inference.candidates import rank

        return rank(self._ws, kind, name, limit)

    def explain(
        self, song: SongRef, label: str | None = None, *, kind: Kind | None = None, method: str = "best"
    ) -> list[Explanation]:
        """The evidence for a label, or without one for the song's best tag and best genre."""
        from graphtag.inference.explain import explain

        return explain(self._ws, song, label, kind=kind, method=method)

    def evaluate(
        self, *, kind: Kind | None = None, method: str = "best", folds: Folds | None = None
    ) -> dict[str, "Report"]:
        """How often the method is right on this library, under "tags" and "genres". Changes nothing."""
        from graphtag.inference.evaluating import evaluate

        return evaluate(self._ws, kind, method, folds or Folds())

    def features(self, songs: Songs | None = None, *, names: Sequence[str] | None = None) -> Arrays:
        """Return ids, features and labels as arrays: the sound space's points, or the features in `names`.

        The papers' features, such as "mfcc_cov", are first computed and stored for those of the `songs` that
        lack them. A song whose file is away is then left out with a notice, or refused if no other is left.
        """
        from graphtag.inference.arrays import library_arrays

        return library_arrays(self._ws, songs, names)

    def suspects(
        self, kind: Kind | None = None, *, limit: int | None = None, by: Literal["song", "album"] = "song"
    ) -> list[Suspect]:
        """The labels that the sound and the related songs contradict, the most suspect first."""
        from graphtag.inference.review import suspect_labels

        return suspect_labels(self._ws, kind, limit, by=by)

    def confirm(self, songs: Songs, kind: Kind, name: str) -> Decision:
        """Say that a suspect label is right, so that it is not listed again."""
        from graphtag.inference.review import confirm

        return confirm(self._ws, songs, kind, name)

    def next_songs(self, kind: Kind = "genres", *, count: int = 10, skip: Sequence[str] = ()) -> list[Song]:
        """The unlabelled songs whose labels would teach the most, but for the ids in `skip`."""
        from graphtag.inference.teaching import next_songs

        return next_songs(self._ws, kind, count, skip)

    def undecided(
        self, kind: Kind = "genres", *, count: int = 10, skip: Sequence[str] = ()
    ) -> list[Undecided]:
        """The artists and albums whose labels would put the most songs right, but for the ids in `skip`."""
        from graphtag.inference.teaching import undecided

        return undecided(self._ws, kind, count, skip)

    def group_names(self, groups: Sequence[Sequence[str]], kind: Kind = "genres") -> list[str | None]:
        """A label to propose for each of the `groups`, going by its first songs."""
        from graphtag.inference.teaching import group_names

        return group_names(self._ws, groups, kind)

    def groups(self, count: int = 20) -> list[list[str]]:
        """The songs' ids in groups that sound alike, each with its most typical first."""
        from graphtag.search.similarity import groups

        return groups(self._ws, count)

    def map(self) -> SoundMap:
        """The library laid out in two dimensions."""
        from graphtag.search.similarity import sound_map

        return sound_map(self._ws)
