"""The starter's labels, and the AudioSet classes that each starts from.

After a change here, run `python -m benchmarks.starter DATA --write`.
"""

from typing import NamedTuple


class Label(NamedTuple):
    name: str
    classes: tuple[str, ...]
    parent: str | None = None  # the label whose score includes this one's
    otherwise: str | None = None  # where it counts for an owner who does not tell it apart
    frequency: float = 1  # a rough guess at libraries in general, against the other genres


def _label(name: str, *classes: str, **more: str | float) -> Label:
    return Label(name, classes, **more)  # type: ignore[arg-type]


SPEECH = "Spoken Word"

# A song's scores for these sum to 1.
GENRES = (
    _label("Ambient", "Ambient music", otherwise="Electronic"),
    _label("Blues", "Blues"),
    _label("Children's", "Music for children", "Child singing", frequency=0.3),
    _label("Classical", "Classical music", "Orchestra", "Opera", frequency=2),
    _label("Country", "Country", "Bluegrass"),
    _label("Disco", "Disco"),
    _label(
        "Electronic",
        *("Electronic music", "Electronica", "Electronic dance music", "House music", "Techno"),
        *("Trance music", "Dubstep", "Drum and bass"),
        frequency=3,
    ),
    _label("Folk", "Folk music", "Acoustic guitar"),
    _label("Funk", "Funk", otherwise="Soul"),
    _label("Hip-Hop", "Hip hop music", "Rapping", frequency=2),
    _label("Holiday", "Christmas music", frequency=0.3),
    _label("Jazz", "Jazz", "Swing music", frequency=2),
    _label("Latin", "Music of Latin America", "Salsa music"),
    _label("Metal", "Heavy metal", otherwise="Rock", frequency=2),
    _label("New Age", "New-age music"),
    _label("Pop", "Pop music", frequency=3),
    _label("Punk", "Punk rock", otherwise="Rock"),
    _label("R&B", "Rhythm and blues"),
    _label("Reggae", "Reggae"),
    _label("Religious", "Christian music", "Gospel music", frequency=0.5),
    _label(
        "Rock", "Rock music", "Grunge", "Progressive rock", "Rock and roll", "Psychedelic rock", frequency=4
    ),
    _label("Ska", "Ska", otherwise="Reggae", frequency=0.3),
    _label("Soul", "Soul music", otherwise="R&B"),
    _label("Soundtrack", "Soundtrack music", "Theme music"),
    _label(SPEECH, "Speech", "Narration, monologue"),
    _label("Vocal", "Vocal music", "A capella", frequency=0.5),
    _label(
        "World",
        *("Music of Africa", "Music of Asia", "Middle Eastern music", "Carnatic music"),
        *("Music of Bollywood", "Flamenco", "Traditional music"),
    ),
)

# Each takes a share of its parent's score.
STYLES = (
    _label("House", "House music", parent="Electronic"),
    _label("Techno", "Techno", parent="Electronic"),
    _label("Trance", "Trance music", parent="Electronic"),
    _label("Dubstep", "Dubstep", parent="Electronic"),
    _label("Drum & Bass", "Drum and bass", parent="Electronic"),
    _label("Opera", "Opera", parent="Classical"),
    _label("Bluegrass", "Bluegrass", parent="Country"),
    _label("Swing", "Swing music", parent="Jazz"),
    _label("Salsa", "Salsa music", parent="Latin"),
    _label("Gospel", "Gospel music", parent="Religious"),
    _label("Grunge", "Grunge", parent="Rock"),
    _label("Progressive Rock", "Progressive rock", parent="Rock"),
    _label("Psychedelic Rock", "Psychedelic rock", parent="Rock"),
    _label("Rock & Roll", "Rock and roll", parent="Rock"),
    _label("Flamenco", "Flamenco", parent="World"),
)

# The quadrants of valence and arousal. A song's scores for these sum to 1.
MOODS = (
    _label("happy", "Happy music", parent="energetic"),
    _label("angry", "Angry music", parent="energetic"),
    _label("sad", "Sad music", parent="calm"),
    _label("tender", "Tender music", parent="calm"),
)
AROUSALS = (_label("energetic"), _label("calm"))
SPEECH_TAG = _label("speech")

INSTRUMENTS = (
    _label("vocals", "Singing"),
    _label("instrumental", "Singing"),
    _label("rapping", "Rapping"),
    _label("choir", "Choir"),
    _label("acoustic guitar", "Acoustic guitar"),
    _label("electric guitar", "Electric guitar"),
    _label("guitar", "Guitar"),
    _label("banjo", "Banjo"),
    _label("sitar", "Sitar"),
    _label("harp", "Harp"),
    _label("piano", "Piano"),
    _label("organ", "Organ"),
    _label("harpsichord", "Harpsichord"),
    _label("synthesizer", "Synthesizer"),
    _label("drums", "Drum kit"),
    _label("drum machine", "Drum machine"),
    _label("orchestra", "Orchestra"),
    _label("strings", "Bowed string instrument"),
    _label("brass", "Brass instrument"),
    _label("saxophone", "Saxophone"),
    _label("flute", "Flute"),
    _label("harmonica", "Harmonica"),
    _label("accordion", "Accordion"),
)

LABELS = {"genres": (*GENRES, *STYLES), "tags": (*MOODS, *AROUSALS, SPEECH_TAG, *INSTRUMENTS)}
