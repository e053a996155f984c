"""The default encoder against the published model, and the ways of getting its file."""

import socket
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from graphtag.errors import GraphtagError
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features import layout
from graphtag.loaders.features.analyser import Analyser
from graphtag.loaders.features.spectra import Spectra
from graphtag.loaders.features.yamnet import Yamnet
from graphtag.progress import quiet
from graphtag.scanning import encoders
from tests.audio.models import YAMNET, needs_yamnet
from tests.audio.sounds import music, write
from tests.support import CLIPS

pytestmark = needs_yamnet


def test_the_cut_network_scores_as_the_published_one():
    from ai_edge_litert.interpreter import Interpreter

    ours, published = Yamnet(YAMNET.read_bytes()), Interpreter(str(YAMNET))
    published.allocate_tensors()
    for clip in CLIPS[::12]:
        patch = Spectra(excerpts(str(clip)).samples).samples[:1, :15600]
        published.set_tensor(published.get_input_details()[0]["index"], patch[0] * np.float32(0.1))
        published.invoke()
        expected = published.get_tensor(published.get_output_details()[0]["index"])
        assert expected.max() > 0.3
        np.testing.assert_allclose(ours.classify(ours.embed(ours.patches(patch))), expected, atol=0.06)


def test_it_ignores_gain_and_embeds_even_one_second(tmp_path):
    analyse = Analyser(YAMNET.read_bytes())
    sounds = music(0), music(0) / 8, music(1), music(0, seconds=1)
    paths = [write(tmp_path / f"{n}.wav", sound, codec="pcm_f32le") for n, sound in enumerate(sounds)]
    embeddings = layout.unpack(layout.EMBEDDING, [analyse(path).features[layout.EMBEDDING] for path in paths])
    _, quieter, other, short = np.linalg.norm(embeddings - embeddings[0], axis=1)
    assert quieter < 0.05 * other
    assert np.isfinite(short)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The file that a server on loopback offers in place of the makers' address."""
    monkeypatch.delenv("GRAPHTAG_MODELS")
    monkeypatch.setattr(encoders.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    monkeypatch.setenv(encoders.MIRROR, f"http://127.0.0.1:{server.server_port}")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield tmp_path / encoders.ADDRESSES[0][1].partition("?")[0]
    server.shutdown()
    server.server_close()


def test_it_is_fetched_once_and_only_if_it_is_the_pinned_file(mirror, monkeypatch):
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    steps = []
    mirror.write_bytes(YAMNET.read_bytes()[:-1] + b"x")
    with pytest.raises(GraphtagError, match="checksum"):
        encoders.load_yamnet(quiet)
    mirror.write_bytes(YAMNET.read_bytes())
    assert encoders.load_yamnet(lambda *step: steps.append(step)) == YAMNET.read_bytes()
    assert steps[-1] == ("Downloading yamnet.tflite (once)", YAMNET.stat().st_size, YAMNET.stat().st_size)
    mirror.unlink()
    assert encoders.load_yamnet(quiet) == YAMNET.read_bytes()


def test_the_older_address_serves_when_the_newer_is_gone(mirror, monkeypatch):
    def only_older(handler):
        return get(handler) if handler.path.endswith("=1661875980774466") else handler.send_error(404)

    get = SimpleHTTPRequestHandler.do_GET
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", only_older)
    mirror.write_bytes(YAMNET.read_bytes())
    assert encoders.load_yamnet(quiet) == YAMNET.read_bytes()


def test_a_server_that_never_answers_is_given_up(mirror, monkeypatch):
    monkeypatch.setattr(encoders, "_TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv(encoders.MIRROR, f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(GraphtagError, match="Could not download"):
            encoders.load_yamnet(quiet)


def test_with_a_folder_of_models_nothing_is_fetched(mirror, tmp_path, monkeypatch):
    mirror.write_bytes(YAMNET.read_bytes())
    monkeypatch.setenv("GRAPHTAG_MODELS", str(tmp_path))
    with pytest.raises(GraphtagError, match=r"holds no yamnet\.tflite"):
        encoders.load_yamnet(quiet)
    (tmp_path / "yamnet.tflite").write_bytes(b"half")
    with pytest.raises(
        GraphtagError, match=r"other files of that name.*Save https://\S+generation=1661875980774466"
    ):
        encoders.load_yamnet(quiet)


def test_a_litert_that_does_not_load_names_the_runtime_that_windows_may_lack(tmp_path, monkeypatch):
    (tmp_path / "interpreter.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.setattr("ai_edge_litert.__path__", [str(tmp_path)])
    monkeypatch.delitem(sys.modules, "ai_edge_litert.interpreter", raising=False)
    with pytest.raises(GraphtagError, match=r"does not load \(DLL load failed") as error:
        encoders.load_yamnet(quiet)
    assert ("Visual C++" in str(error.value)) == (sys.platform == "win32")


def test_without_litert_the_analysis_goes_on(monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    with pytest.raises(GraphtagError, match="ai-edge-litert"):
        encoders.load_yamnet(quiet)
    features = Analyser(b"never read")(str(CLIPS[0])).features
    assert not features["has_yamnet"]
    assert features.keys() >= layout.SHAPES.keys()
