"""Finds YAMNet's file, or fetches it once for all of a user's libraries."""

import hashlib
import os
import sys
from importlib import import_module
from pathlib import Path

import platformdirs

from graphtag.errors import GraphtagError, InputError
from graphtag.names import printable
from graphtag.progress import Progress

FILE = "yamnet.tflite"
SHA256 = "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de"
_ROOT = "https://storage.googleapis.com/mediapipe-assets"
_PUBLISHED = "yamnet_audio_classifier_with_metadata.tflite"
ADDRESSES = (  # of the same bytes
    (f"{_ROOT}/tasks/testdata/audio", f"{_PUBLISHED}?generation=1782183748090824"),
    (_ROOT, f"{_PUBLISHED}?generation=1661875980774466"),
)
MIRROR = "GRAPHTAG_MODELS_MIRROR"
_PATIENCE = 6  # seconds: time for a look-up to give up its first name server, which takes 5


def load_model(progress: Progress) -> bytes:
    """The bytes of yamnet.tflite. Raises GraphtagError with the reason if it cannot be had or run."""
    try:
        for module in ("interpreter", "schema_py_generated"):
            import_module(f"ai_edge_litert.{module}")
    except ModuleNotFoundError as error:
        raise GraphtagError(
            f"It needs the package ai-edge-litert, which not every computer can have ({error})."
        ) from error
    except (ImportError, OSError) as error:
        runtime = " Install the Microsoft Visual C++ Redistributable (x64), which it needs."
        raise GraphtagError(
            f"The package ai-edge-litert does not load ({error}).{runtime if sys.platform == 'win32' else ''}"
        ) from error
    folder = os.environ.get("GRAPHTAG_MODELS")
    try:
        return _given(Path(folder).expanduser() / FILE) if folder else _fetched(progress)
    except OSError as error:
        raise InputError(f"{printable(str(error.filename))} cannot be used: {error.strerror}.") from error


def _given(path: Path) -> bytes:
    cure = f"Save {'/'.join(ADDRESSES[-1])} under that name, or unset GRAPHTAG_MODELS to have it fetched."
    if not path.is_file():
        raise InputError(
            f"GRAPHTAG_MODELS names {printable(str(path.parent))}, which holds no {FILE}. {cure}"
        )
    model = path.read_bytes()
    if hashlib.sha256(model).hexdigest() != SHA256:
        raise InputError(
            f"{printable(str(path))} is damaged, or one of Google's other files of that name. graphtag needs "
            f"the one whose SHA-256 is {SHA256}. {cure}"
        )
    return model


def _fetched(progress: Progress) -> bytes:
    from graphtag.download import download

    path = platformdirs.user_cache_path("graphtag", appauthor=False) / "models" / FILE
    download(ADDRESSES, SHA256, path, mirror=MIRROR, patience=_PATIENCE, waits=(1,), progress=progress)
    return path.read_bytes()
