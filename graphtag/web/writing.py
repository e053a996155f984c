"""Routes that sum up and preview a write to the files, and that make the very edits that were shown."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from graphtag.evaluation.report import share_right
from graphtag.filling import fill_options
from graphtag.labels.decisions import OutdatedError
from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.names import count, printable
from graphtag.results import FileEdit, Filter, as_json
from graphtag.store.journal import as_change
from graphtag.web.common import AppJobs, ChangeRequest, Id, Json, Lib, Page, card, file_name, paged
from graphtag.web.outcomes import Entry, Outcome
from graphtag.web.plans import REFUSED, Group, Plan, Plans
from graphtag.writing.planning import PlannedEdit, WriteOptions

routes = APIRouter(prefix="/api/write")

_SCORED = 20  # A group shows the mean score of so many of its songs.
_FIRST_ANSWERS = 10  # Start says how many songs so many answers would settle.


async def _plans(request: Request) -> object:
    return request.app.state.plans


AppPlans = Annotated[Plans, Depends(_plans)]


class PlanRequest(BaseModel):
    """The options of a write. By default they are those of `graphtag fill`."""

    min_score: Annotated[float | None, Field(ge=0, le=1)] = None
    tags: bool = False
    own: bool = False  # Write as `write --own` does, and not as `fill`.
    numbers: bool = False
    visit: int = 0  # see `Plans.current`

    def options(self) -> WriteOptions:
        options = fill_options(self.min_score, moods=self.tags)
        return replace(options, fill=not self.own, own=self.own, numbers=self.numbers)


class PreviewRequest(PlanRequest):
    """A page of the plan's groups. `words`, `genre` and `cause` narrow what is shown, not what is written."""

    words: str = ""
    genre: str = ""
    cause: str = ""
    page: Page = 0
    without: frozenset[Id] = frozenset()  # the songs that the owner has left out


class ApplyRequest(ChangeRequest):
    plan: str  # the id of the plan that the owner saw
    without: frozenset[Id] = frozenset()


@routes.post("/summary")
def summary(library: Lib, plans: AppPlans, request: PlanRequest) -> Json:
    """Count the songs by where their genre comes from, and say who the rest are by."""
    filled = plans.current(request.options(), request.visit).summary
    left, by_artists = sum(len(one.songs) for one in filled.left), [one for one in filled.left if one.artist]
    return {
        **{name: getattr(filled, name) for name in ("songs", "labelled", "guessed", "differing")},
        "right": share_right(filled.right, filled.low, filled.high, "the guesses"),
        "kept": filled.songs - filled.empty,
        "unwritable": filled.empty - filled.labelled - filled.guessed - left,
        "left": left,
        "respelled": sum(one.files for one in filled.spellings),
        "files": sum(not edit.problem for edit in filled.edits),
        "artists": len(by_artists),
        "by_artists": sum(len(one.songs) for one in by_artists),
        "first_answers": [len(one.songs) for one in by_artists[:_FIRST_ANSWERS]],
        "min_score": library.settings.min_score,
    }


@routes.post("/preview")
def preview(plans: AppPlans, request: PreviewRequest) -> Json:
    """Return the plan's totals, and a page of the groups that match, under their artists."""
    plan = plans.current(request.options(), request.visit)
    groups = _matching(plan, request)
    shown, place = paged(groups, request.page)
    totals = _totals(plan, request.without)
    return {"plan": plan.id, "artists": _artists(plan, shown, groups)} | totals | place


@routes.post("/matches")
def matches(plans: AppPlans, request: PreviewRequest) -> list[str]:
    """Return the songs on all pages of a preview."""
    return _ids(_matching(plans.current(request.options(), request.visit), request))


@routes.post("/apply")
def apply(jobs: AppJobs, plans: AppPlans, request: ApplyRequest) -> None:
    if (plan := plans.by_id(request.plan)) is None:
        raise OutdatedError("No file was changed, as the preview was out of date. Look again.")
    jobs.start("write", partial(_write, plan, request.without), request.ticket)


def _matching(plan: Plan, request: PreviewRequest) -> list[Group]:
    groups = [group for group in plan.groups if not request.cause or request.cause in group.causes]
    groups = [group for group in groups if not request.genre or request.genre in group.genres]
    if not request.words:
        return groups
    found = set(plan.view.find(Filter(words=request.words)))
    narrowed = (g._replace(files=[entry for entry in g.files if entry.edit.id in found]) for g in groups)
    return [group for group in narrowed if group.files]


def _totals(plan: Plan, without: Collection[str]) -> Json:
    """Count the files that will be written: in all, by cause and by genre."""
    files, left_out, causes, genres = 0, 0, Counter[str](), Counter[str]()
    for group in plan.groups:
        if REFUSED in group.causes:
            causes[REFUSED] += len(group.files)
            continue
        size = sum(entry.edit.id not in without for entry in group.files)
        files, left_out = files + size, left_out + len(group.files) - size
        causes.update(dict.fromkeys(group.causes, size))
        genres.update(dict.fromkeys(group.genres, size))
    return {"files": files, "left_out": left_out, "causes": causes, "genres": genres.most_common()}


def _artists(plan: Plan, shown: Sequence[Group], matching: Sequence[Group]) -> list[Json]:
    """Return the groups that are shown under their artists, whose `ids` also cover the other pages."""
    firsts = [group.files[0].edit.id for group in shown]
    songs, names = plan.view.songs_by_id(firsts), plan.view.first_artists(firsts)
    scores = plan.view.genre_scores([entry.edit.id for group in shown for entry in group.files[:_SCORED]])
    by_artist, artists = defaultdict[tuple[int, bool], list[Group]](list), dict[tuple[int, bool], Json]()
    for group in matching:
        by_artist[group.artist, REFUSED in group.causes].append(group)
    for group, first in zip(shown, firsts, strict=True):
        if first not in songs:  # It was pruned a moment ago.
            continue
        refused = REFUSED in group.causes
        if (key := (group.artist, refused)) not in artists:
            ids = _ids(by_artist[key])
            artists[key] = {"name": names.get(first), "refused": refused, "ids": ids, "groups": []}
        edits = [entry.edit for entry in group.files]
        files = [{"id": edit.id, "name": file_name(edit.path), "problem": _reason(edit)} for edit in edits]
        row = {"song": card(songs[first]), "edits": as_json(group.edits), "files": files}
        artists[key]["groups"].append(row | {"guessed": group.guessed, "score": _mean_score(group, scores)})
    return list(artists.values())


def _mean_score(group: Group, scores: Mapping[tuple[str, str], float]) -> float | None:
    """Return the mean score of the genres that a group gets as a guess, if it gets any."""
    pairs = [(entry.edit.id, name) for name in group.guessed for entry in group.files]
    known = [scores[pair] for pair in pairs if pair in scores]
    return fmean(known) if known else None


def _reason(edit: FileEdit) -> str | None:
    """Return why a file cannot be written, for a line that names the file already."""
    path = printable(edit.path)
    reason = edit.problem and printable(edit.problem).removeprefix(f"{path} was not changed: ")
    return reason and (reason[0].upper() + reason[1:]).replace(path, "It")


def _ids(groups: Sequence[Group]) -> list[str]:
    return list(dict.fromkeys(entry.edit.id for group in groups for entry in group.files))


def _write(plan: Plan, without: Collection[str], library: Library) -> Outcome:
    """Write the plan's files, and name those that could not be. A write that is stopped can be undone too."""
    view, earlier = LiveView(library), {run.run for run in library.runs()}
    todo = [entry for entry in plan.entries if not entry.edit.problem and entry.edit.id not in without]
    done = None
    with suppress(KeyboardInterrupt):
        done = view.carry_out(_still_planned(todo, view.plan(plan.options)), plan.options)
    problems = [entry.edit.problem for entry in done or () if entry.edit.problem]
    run = next((run for run in library.runs() if run.run not in earlier), None)
    text = f"Saved: {run.summary} ({count(run.files, 'file')})." if run else "No file was changed."
    if done is None:
        text += " Stopped before the rest."
    elif problems:
        text += f" {count(len(problems), 'file')} could not be written."
    return Outcome(text, Entry.of(as_change(run)) if run else None, problems=problems)


def _still_planned(seen: Sequence[PlannedEdit], fresh: Sequence[PlannedEdit]) -> list[PlannedEdit]:
    """Return the fresh plan's entry for each file that was seen. One whose edits differ is refused."""
    by_path, entries = {entry.edit.path: entry for entry in fresh}, []
    for entry in seen:
        now = by_path.get(entry.edit.path)
        if now is None or not (now.edit.problem or now.edit.edits == entry.edit.edits):
            problem = f"{entry.edit.path} was not changed: it or its labels have changed since the preview."
            now = entry._replace(edit=replace(entry.edit, problem=problem))
        entries.append(now)
    return entries
