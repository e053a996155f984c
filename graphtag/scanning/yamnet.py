"""Finds YAMNet's file, or downloads it once for all of a user's libraries."""

import os
import sys
from importlib import import_module
from pathlib import Path

import platformdirs

from graphtag.download import download, has_digest
from graphtag.errors import GraphtagError, InputError
from graphtag.names import printable
from graphtag.progress import Progress

FILE = "yamnet.tflite"
SHA256 = "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de"
_BASE_URL = "https://storage.googleapis.com/mediapipe-assets"
_PUBLISHED_NAME = "yamnet_audio_classifier_with_metadata.tflite"
ADDRESSES = (  # Both serve the same bytes.
    (f"{_BASE_URL}/tasks/testdata/audio", f"{_PUBLISHED_NAME}?generation=1782183748090824"),
    (_BASE_URL, f"{_PUBLISHED_NAME}?generation=1661875980774466"),
)
MIRROR = "GRAPHTAG_MODELS_MIRROR"
_TIMEOUT = 6  # seconds: a DNS look-up takes 5 to give up its first name server


def load_model(progress: Progress) -> bytes:
    """Return the bytes of yamnet.tflite, from the folder GRAPHTAG_MODELS or else from the user's cache.

    Raises GraphtagError with the reason if the model cannot be obtained or run.
    """
    _check_runtime()
    folder = os.environ.get("GRAPHTAG_MODELS")
    try:
        if folder:
            path = Path(folder).expanduser() / FILE
            _check_supplied_file(path)
        else:
            path = platformdirs.user_cache_path("graphtag", appauthor=False) / "models" / FILE
            download(ADDRESSES, SHA256, path, mirror=MIRROR, timeout=_TIMEOUT, progress=progress)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{printable(str(error.filename))} cannot be used: {error.strerror}.") from error


def _check_runtime() -> None:
    """Raise GraphtagError unless LiteRT, which runs the model, can be imported."""
    try:
        for module in ("interpreter", "schema_py_generated"):
            import_module(f"ai_edge_litert.{module}")
    except ModuleNotFoundError as error:
        raise GraphtagError(
            f"It needs the package ai-edge-litert, which not every computer can have ({error})."
        ) from error
    except (ImportError, OSError) as error:
        advice = " Install the Microsoft Visual C++ Redistributable (x64), which it needs."
        raise GraphtagError(
            f"The package ai-edge-litert does not load ({error}).{advice if sys.platform == 'win32' else ''}"
        ) from error


def _check_supplied_file(path: Path) -> None:
    """Raise InputError unless the user's own copy of the model exists and has the pinned digest."""
    advice = f"Save {'/'.join(ADDRESSES[-1])} under that name, or unset GRAPHTAG_MODELS to have it fetched."
    if not path.is_file():
        raise InputError(
            f"GRAPHTAG_MODELS names {printable(str(path.parent))}, which holds no {FILE}. {advice}"
        )
    if not has_digest(path, SHA256):
        raise InputError(
            f"{printable(str(path))} is damaged, or one of Google's other files of that name. graphtag needs "
            f"the one whose SHA-256 is {SHA256}. {advice}"
        )
