"""Parse musical keys and tempi as people and DJ programs write them, and compare keys for mixing.

A key is one of the 24 names in `KEYS`, such as `A`, `F#m` or `Bb`.
"""

import re
from functools import lru_cache

KEYS = (
    *("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"),
    *("Cm", "C#m", "Dm", "Ebm", "Em", "Fm", "F#m", "Gm", "G#m", "Am", "Bbm", "Bm"),
)
"""The majors and then the minors, each by semitones above C."""
_MIN_BPM, _MAX_BPM = 20, 500

# The Camelot wheel is the circle of fifths, with C major at 8B and A minor at 8A.
_WHEEL = {key: ((7 * i + (4 if i >= 12 else 7)) % 12 + 1, "BA"[i // 12]) for i, key in enumerate(KEYS)}
_KEY_AT = {place: key for key, place in _WHEEL.items()}
_NOTES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11, "h": 11}
_SHIFTS = {"#": 1, "♯": 1, "sharp": 1, "is": 1, "b": -1, "♭": -1, "flat": -1, "es": -1, "s": -1}
_NUMBERED = re.compile(r"0?([1-9]|1[0-2]) ?([abdm])", re.IGNORECASE)
_NAMED = re.compile(
    r"([a-h])[ -]?(#|♯|sharp|is|b|♭|flat|es|(?<=[ae])s)?[ :_-]?(maj(?:or)?|dur|m(?:in(?:or)?|oll)?)?\.?",
    re.IGNORECASE,
)
_NOTATION_SEPARATOR = re.compile(r"\s*[/(,;|]| - |(?<=\d[abdm])[ -]", re.IGNORECASE)
_BPM = re.compile(r"\s*(\d{1,4}(?:[.,]\d+)?)\s*(?:bpm)?\s*", re.IGNORECASE)


@lru_cache(maxsize=4096)
def parse_key(text: str | None) -> str | None:
    """Return the key that a text names, or None.

    It takes names (`F#m`, `G♭ minor`, `fis-Moll`), Camelot (`11A`) and Open Key (`4m`). Of several
    notations (`11A - F#m`, `F♯/G♭`) the first counts. A lower-case letter with no mode is minor.
    """
    first = _NOTATION_SEPARATOR.split(" ".join((text or "").replace("\0", " ").split()))[0]
    if numbered := _NUMBERED.fullmatch(first):
        number, letter = int(numbered[1]), numbered[2].upper()
        if letter in "DM":  # Open Key counts from C major and A minor.
            number, letter = (number + 6) % 12 + 1, "B" if letter == "D" else "A"
        return _KEY_AT[number, letter]
    if not (named := _NAMED.fullmatch(first)):
        return None
    note, sign, mode = (part.casefold() for part in named.groups(""))
    shift = -1 if note == "b" and mode in ("dur", "moll") else _SHIFTS.get(sign, 0)  # German B is B flat.
    minor = mode in ("m", "min", "minor", "moll") if mode else first[0].islower()
    return KEYS[(_NOTES[note] + shift) % 12 + (12 if minor else 0)]


def parse_bpm(value: str | float | None) -> float | None:
    """Return the tempo in `128`, `127.99`, `127,99` or `128 BPM`, or None. Programs write 0 for none."""
    match = _BPM.fullmatch(str(value).replace("\0", ""))
    bpm = round(float(match[1].replace(",", ".")), 2) if match else 0
    return bpm if _MIN_BPM <= bpm <= _MAX_BPM else None


def camelot(key: str) -> str:
    """Return a key in Camelot notation, such as `8A` for `Am`."""
    number, letter = _WHEEL[key]
    return f"{number}{letter}"


def key_distance(one: str, other: str) -> int:
    """Count the steps on the Camelot wheel, 0 to 7. A step is a fifth up or down, or to the relative key."""
    (number, letter), (other_number, other_letter) = _WHEEL[one], _WHEEL[other]
    return min((number - other_number) % 12, (other_number - number) % 12) + (letter != other_letter)


def mixing_keys(key: str) -> list[str]:
    """Return the key and its three neighbours on the Camelot wheel."""
    return [other for other in KEYS if key_distance(key, other) <= 1]
