"""Which pretrained encoders a scan uses.

YAMNet runs in the workers with the rest of the analysis. A Hugging Face model runs afterwards, in this
process, and is used beside it.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from graphtag import trust
from graphtag.download import download, has_digest
from graphtag.errors import GraphtagError, InputError
from graphtag.loaders.features import layout
from graphtag.loaders.features.listening import Listener
from graphtag.loaders.workers import Failure
from graphtag.names import printable
from graphtag.progress import Progress
from graphtag.results import Problem
from graphtag.store import features, library
from graphtag.store.features import NO_ENCODER, YAMNET
from graphtag.workspace import Workspace, log

if TYPE_CHECKING:
    from graphtag.loaders.audio.encoder import Encoder


# Finds YAMNet's file, or downloads it once for all of a user's libraries.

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


_BATCH = 8
_WITHOUT = "Guesses are somewhat less accurate without it, and there are none until you have labels."


@dataclass(frozen=True)
class Encoders:
    """`listen` analyses a file. `other` names the Hugging Face model, if any, that `load_other` gives."""

    listen: Listener
    other: str | None
    load_other: Callable[[], "Encoder"]
    unheard: int  # songs without YAMNet before the scan


def choose(ws: Workspace, name: str | None) -> Encoders:
    """The encoders for this scan. A `name` ("yamnet", "none" or a Hugging Face model) is remembered."""
    state = library.state(ws.db)
    wanted = _spelled(name) if name else state.get("wanted_encoder") or YAMNET
    other = None if wanted in (YAMNET, NO_ENCODER) else wanted

    @cache
    def load_other() -> "Encoder":
        from graphtag.loaders.audio.encoder import Encoder

        ws.progress("Loading the encoder", 0, 0)
        return Encoder(wanted)

    if other and name:
        load_other()  # One that does not load is not remembered.
    elif other:
        trust.require(ws.folder, f"load the encoder {printable(other)} unless you name it with --encoder")
    if name:
        with ws.db.transaction() as tx:
            library.update(
                tx, wanted_encoder=wanted, encoder=other if other == state.get("encoder") else None
            )
    listen = Listener(_yamnet(ws, wanted, state.get("yamnet_absent")))
    return Encoders(listen, other, load_other, features.count_by_yamnet(ws.db, heard=False))


def outdated_songs(ws: Workspace, encoders: Encoders) -> tuple[set[str], dict[str, str]]:
    """The songs to analyse again, and the full digests of those whose id is contested."""
    versions = features.outdated(ws.db, yamnet=encoders.listen.yamnet is not None)
    if old := [version for version in versions.values() if version != layout.VERSION]:
        log.warning(
            "%d songs have features of version %d, and this graphtag uses version %d. Those whose audio "
            "is scanned will be analysed again; their labels stay.",
            *(len(old), min(old), layout.VERSION),
        )
    return set(versions), features.digests(ws.db)


def encode(ws: Workspace, encoders: Encoders) -> list[Problem]:
    """End a scan's listening. What it changed comes into use only now, so the library works meanwhile."""
    failed = _encode_other(ws, encoders.other, encoders.load_other) if encoders.other else []
    if encoders.listen.yamnet and features.count_by_yamnet(ws.db, heard=False) > encoders.unheard:
        log.warning("Some workers lack the package ai-edge-litert, so YAMNet did not hear their songs.")
    state = library.state(ws.db)
    if state.get("encoder") != encoders.other or state.get("reanalysed"):
        with ws.db.transaction() as tx:
            library.update(tx, encoder=encoders.other, reanalysed=None)
            if state.get("reanalysed"):
                library.touch(tx, "revision")
    return failed


def _spelled(name: str) -> str:
    if name.lower() in (YAMNET, NO_ENCODER):
        return name.lower()
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def _yamnet(ws: Workspace, wanted: str, absent_before: str | None) -> bytes | None:
    """YAMNet's bytes or None. Its absence is reported once, until the reason changes."""
    model = absent = None
    if wanted == NO_ENCODER:
        absent = f"The encoder YAMNet is switched off. {_WITHOUT} `graphtag ingest --encoder yamnet` adds it."
    else:
        try:
            model = load_model(ws.progress)
        except GraphtagError as error:
            absent = (
                f"The encoder YAMNet is not available. {error} {_WITHOUT} A later scan adds it if it can."
            )
    if absent != absent_before:
        if absent:
            log.warning("%s", absent)
        with ws.db.transaction() as tx:
            library.update(tx, yamnet_absent=absent)
    return model


def _encode_other(ws: Workspace, name: str, load: Callable[[], "Encoder"]) -> list[Problem]:
    todo, failed = features.unencoded(ws.db, name), []
    for batch in ws.batches("Encoding", todo.items(), len(todo), _BATCH):
        values = {}
        for id, (path, span) in batch:
            embedding = load().embed(path, span)
            if isinstance(embedding, Failure):
                failed.append(Problem(path, f"The encoder could not hear it. {embedding.reason}"))
            else:
                values[id] = {"encoder": layout.pack("encoder", embedding), "encoder_name": name}
        if values:
            with ws.db.transaction() as tx:
                features.update(tx, values)
                library.touch(tx, "sound")
    return failed
