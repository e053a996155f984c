"""The result of an evaluation. `dataclasses.asdict` of a report is plain JSON, with no NaN."""

from dataclasses import dataclass, field

# The verdicts on a label
LEARNABLE = "learnable"
NEEDS_EXAMPLES = "needs more examples"
NO_PATTERN = "not heard in the audio"
UNMEASURABLE = "cannot be measured"


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, for which artists or albums count as the trials."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure(Estimate):
    """A metric's estimate, beside its baseline's."""

    baseline: Estimate | None  # of guessing the commonest labels without the audio, where that is defined


@dataclass(frozen=True)
class LabelReport:
    """How well one label can be told from the rest."""

    name: str
    count: int  # labelled songs that have it
    auc: Estimate | None  # None if too few artists have it, or lack it
    ap: float | None
    baseline_ap: float | None
    verdict: str


@dataclass(frozen=True)
class Confusion:
    """Songs that have `given` and whose best guess was `guessed`, which they do not have."""

    given: str
    guessed: str
    count: int
    share: float  # of the tested songs that have `given`


@dataclass(frozen=True)
class ScoreBin:
    """The guesses whose scores lie in one tenth of the range."""

    count: int
    score: float  # their mean
    right: float  # the share of them that the songs have


@dataclass(frozen=True)
class FillRate:
    """The coverage and precision of guesses in one situation. All shares are None if too few were tested."""

    songs: int
    filled: Estimate | None  # the share that gets a confident label
    filled_right: Estimate | None  # the share of those labels that a song has, or that lie above its own
    right: Estimate | None  # the share whose best guess is exactly a label that they were given
    rule_right: Estimate | None  # the same for the artist's commonest label, else the library's


@dataclass(frozen=True)
class Outlook:
    """What the default method would do for the songs that have no label."""

    unlabelled: int
    filled: int  # those that get a confident guess
    right: Estimate | None  # the share of those guesses that should be right


@dataclass(frozen=True)
class Report:
    """The result of cross-validating one kind of label.

    `measures` holds those of these keys that are defined for the library:

        accuracy             the best guess is a label that the song was given
        precision_at_10      the share of a song's ten best labels that it has, if there are more than ten
        map                  the mean of the songs' average precisions
        auc, ap              each label's, averaged over the folds and then over `averaged` labels
        macro_f1             of the best guess if songs have one label each, else of all chosen labels
        hierarchical_f1      of the chosen genres with their ancestors, if there is a tree
        calibration_error    of the chosen labels' scores
        confident_precision  the share of confident guesses that are right, if there are any
        confident_coverage   the share of songs that get one

    Attributes:
        songs: The number of songs tested.
        groups: The number of groups, such as artists, among them.
        folds: The number of folds.
        split_songs: Songs tested while others of their group were trained on, which flatters every measure.
        untaught_songs: Songs tested while no song outside their fold had any of their labels.
        unsure_songs: Songs tested and found unlike anything labelled.
        measures: The metrics above, each with its interval and baseline.
        averaged: The number of labels that `auc` and `ap` are means of. Each of them can be measured.
        averaged_from: The fewest songs that such a label must have.
        pooled: Whether the folds are too small to rank songs in, so `auc` and `ap` pool them and run low.
        labels: Each label's results, the commonest first.
        confusions: The wrong best guesses, the commonest first.
        score_bins: The points of a reliability diagram.
        measurable: Whether the tested songs are enough, and varied enough, for `measures` to mean much.
        filling: Coverage and precision for "new_artists" and for new albums of "known_artists". Where no
            artist has a second album, also for further songs of "known_albums".
        outlook: What would happen to the library's unlabelled songs.
    """

    songs: int
    groups: int
    folds: int
    split_songs: int
    untaught_songs: int
    unsure_songs: int
    measures: dict[str, Measure]
    averaged: int
    averaged_from: int
    pooled: bool
    labels: list[LabelReport]
    confusions: list[Confusion]
    score_bins: list[ScoreBin]
    measurable: bool
    filling: dict[str, FillRate] = field(default_factory=dict)
    outlook: Outlook | None = None


def share_right(value: float | None, low: float | None, high: float | None, of: str = "these") -> str:
    """Return the sentence in which every command states an expected share, or "" if there is no estimate."""
    if value is None or low is None or high is None:
        return ""
    spread = (
        f"between {low:.0%} and {high:.0%}" if high - low <= 0.75 else "a rough figure, since they are few"
    )
    return f"About {min(value, 0.99):.0%} of {of} should be right ({spread})."
