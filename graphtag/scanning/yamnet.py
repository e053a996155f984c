"""Finds YAMNet's file, or fetches it once for all of a user's libraries."""

import hashlib
import os
from importlib import import_module
from pathlib import Path

import platformdirs

from graphtag.errors import GraphtagError, InputError
from graphtag.names import printable
from graphtag.progress import Progress

FILE = "yamnet.tflite"
SHA256 = "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de"
ADDRESS = (
    "https://storage.googleapis.com/mediapipe-assets/tasks/testdata/audio",
    "yamnet_audio_classifier_with_metadata.tflite?generation=1782183748090824",
)
MIRROR = "GRAPHTAG_MODELS_MIRROR"
_PATIENCE = 3  # seconds


def load_model(progress: Progress) -> bytes:
    """The bytes of yamnet.tflite. Raises GraphtagError with the reason if it cannot be had or run."""
    try:
        for module in ("interpreter", "schema_py_generated"):
            import_module(f"ai_edge_litert.{module}")
    except (ImportError, OSError) as error:
        raise GraphtagError(
            f"It needs the package ai-edge-litert, which not every computer can have ({error})."
        ) from error
    folder = os.environ.get("GRAPHTAG_MODELS")
    try:
        return _given(Path(folder).expanduser() / FILE) if folder else _fetched(progress)
    except OSError as error:
        raise InputError(f"{printable(str(error.filename))} cannot be used: {error.strerror}.") from error


def _given(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"GRAPHTAG_MODELS names {printable(str(path.parent))}, which holds no {FILE}.")
    model = path.read_bytes()
    if hashlib.sha256(model).hexdigest() != SHA256:
        raise InputError(f"{printable(str(path))} is damaged or another model. Its SHA-256 must be {SHA256}.")
    return model


def _fetched(progress: Progress) -> bytes:
    from graphtag.download import download

    path = platformdirs.user_cache_path("graphtag", appauthor=False) / "models" / FILE
    download(ADDRESS, SHA256, path, mirror=MIRROR, patience=_PATIENCE, waits=(1,), progress=progress)
    return path.read_bytes()
