"""Finds YAMNet's file, or fetches it once for all of a user's libraries."""

import os
from importlib import import_module
from pathlib import Path

import platformdirs

from graphtag.download import download, is_whole
from graphtag.errors import GraphtagError, InputError
from graphtag.names import printable
from graphtag.progress import Progress

FILE = "yamnet.tflite"
SHA256 = "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de"
ADDRESS = (
    "https://storage.googleapis.com/mediapipe-assets/tasks/testdata/audio",
    "yamnet_audio_classifier_with_metadata.tflite?generation=1782183748090824",
)
_PATIENCE = 3  # seconds


def load_model(progress: Progress) -> bytes:
    """The bytes of yamnet.tflite. Raises GraphtagError with the reason if it cannot be had or run."""
    try:
        import_module("ai_edge_litert.interpreter")
    except (ImportError, OSError) as error:
        raise GraphtagError(
            f"It needs the package ai-edge-litert, which not every computer can have ({error})."
        ) from error
    try:
        return _file(progress).read_bytes()
    except OSError as error:
        raise InputError(f"Its file cannot be read: {error.strerror}.") from error


def _file(progress: Progress) -> Path:
    folder = os.environ.get("GRAPHTAG_MODELS")
    if not folder:
        path = platformdirs.user_cache_path("graphtag", appauthor=False) / "models" / FILE
        mirror = "GRAPHTAG_MODELS_MIRROR"
        download(ADDRESS, SHA256, path, mirror=mirror, patience=_PATIENCE, waits=(1,), progress=progress)
        return path
    path = Path(folder).expanduser() / FILE
    if not path.is_file():
        raise InputError(f"GRAPHTAG_MODELS names {printable(folder)}, which holds no {FILE}.")
    if not is_whole(path, SHA256):
        raise InputError(f"{printable(str(path))} is damaged or another model. Its SHA-256 must be {SHA256}.")
    return path
