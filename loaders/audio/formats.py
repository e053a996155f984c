"""Name a file's format from its first bytes, whatever its extension says."""

import re

from graphtag.loaders.audio.payload import Untagged

_SIGNATURES = {  # The first that matches counts.
    "FLAC": rb"fLaC",
    "Speex": rb"OggS.{24}Speex",
    "Theora": rb"OggS.{24}\x80theora",
    "Ogg": rb"OggS",
    "M4A": rb"....ftyp",
    "WAV": rb"RIFF....WAVE",
    "AIFF": rb"FORM....AIF[FC]",
    "RF64": rb"RF64|BW64",
    "RIFX": rb"RIFX",
    "Wave64": rb"riff",
    "DSF": rb"DSD ",
    "DSDIFF": rb"FRM8",
    "WMA": rb"\x30\x26\xb2\x75",
    "Monkey's Audio": rb"MAC ",
    "WavPack": rb"wvpk",
    "Musepack": rb"MPCK|MP\+",
    "True Audio": rb"TTA1",
    "TAK": rb"tBaK",
    "Shorten": rb"ajkg",
    "Matroska": rb"\x1a\x45\xdf\xa3",
    "CAF": rb"caff",
    "AU": rb"\.snd",
    "AC-3": rb"\x0b\x77",
    "raw AAC": rb"ADIF|\xff[\xf0\xf1\xf8\xf9]",
}


def format_name(file: Untagged) -> str:
    """Return the format's usual name. MP3 has no signature and may follow junk, so it is the default."""
    head = file.at(0, 64)
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), "MP3")
