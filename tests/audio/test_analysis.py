"""What `analyse` gives for the files that real folders hold."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from graphtag.loaders.features import layout
from graphtag.loaders.features.analysis import analyse
from tests.audio.optional import needs_librosa
from tests.audio.sounds import CODECS, RATE, music, silence, tone, write

SONGS = range(8)


def descriptors(path):
    features = analyse(path).features
    return np.concatenate([features[name] for name in layout.DESCRIPTORS])


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    cd_format = [write(folder / f"{seed}.wav", np.stack([music(seed)] * 2), rate=44100) for seed in SONGS]
    return np.stack([descriptors(path) for path in cd_format])


def distances(path, collection):
    return np.square(((collection - descriptors(path)) / collection.std(axis=0)).clip(-4, 4)).mean(axis=1)


def assert_twin(path, collection, margin=0.6):
    """Assert that the file is far closer to song 0 than to any other."""
    twin, *others = distances(path, collection)
    assert twin < margin * min(others)


@pytest.mark.parametrize(("suffix", "codec"), [*CODECS.items(), ("m4a", "alac")])
def test_a_recording_in_another_format_is_its_own_nearest_neighbour(suffix, codec, collection, tmp_path):
    path = Path(write(tmp_path / f"song.{suffix}", music(0), codec=codec, rate=44100))
    assert_twin(str(path.rename(tmp_path / "WRONG.MP3")), collection)


@pytest.mark.parametrize(
    ("rate", "codec", "margin"),
    [
        (8000, "pcm_s16le", 0.8),
        (16000, "pcm_s16le", 0.1),
        (22050, "pcm_u8", 0.6),
        (96000, "pcm_s24le", 0.01),
        (192000, "pcm_s32le", 0.01),
        (48000, "pcm_f64le", 0.01),
    ],
)
def test_rate_and_depth_change_little(rate, codec, margin, collection, tmp_path):
    assert_twin(write(tmp_path / "song.wav", music(0), rate=rate, codec=codec), collection, margin)


@pytest.mark.parametrize(
    ("gains", "channels"),
    [
        ((0.25,), "mono"),
        ((1, -1), "stereo"),
        ((0, 1), "stereo"),
        ((0, 0, 1, 0, 0, 0), "5.1"),
        ((0, 0, 1, 0, 0, 0, 0, 0), "7.1"),
    ],
)
@pytest.mark.parametrize("suffix", ["wav", "wv"])
def test_gain_polarity_and_channels_change_nothing(gains, channels, suffix, collection, tmp_path):
    path = write(tmp_path / f"song.{suffix}", np.outer(gains, music(0)), layout=channels)
    assert_twin(path, collection, 0.01)


ODD_SOUNDS = {
    "jingle": lambda: music(seconds=3),
    "second": lambda: music(seconds=1),
    "drone": lambda: tone(110, 30, harmonics=8),
    "same every frame": lambda: np.resize(tone(RATE / 32, 32 / RATE), 12 * RATE),
    "rumble": lambda: tone(41.2, 12, harmonics=3),
    "whistle": lambda: tone(7500, 12),
    "noise": lambda: 0.1 * np.random.default_rng(0).standard_normal(30 * RATE),
    "one click": lambda: np.concatenate([silence(1), [1.0], silence(1)]),
}


@pytest.mark.parametrize("name", ODD_SOUNDS)
@pytest.mark.filterwarnings("error")
def test_sounds_without_a_beat_give_finite_features_and_no_tempo(name, tmp_path):
    analysis = analyse(write(tmp_path / "odd.wav", ODD_SOUNDS[name]()))
    assert analysis.estimates["bpm"] is None
    assert {key: array.shape for key, array in analysis.features.items()} == layout.SHAPES
    stored = {
        key: layout.unpack(key, [layout.pack(key, array)])[0] for key, array in analysis.features.items()
    }
    assert all(np.isfinite(array).all() for array in stored.values())


@needs_librosa
@pytest.mark.parametrize("name", ODD_SOUNDS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_sounds_give_finite_paper_features_and_a_covariance_that_inverts(name, tmp_path):
    from graphtag.loaders.features import papers

    path = write(tmp_path / "odd.wav", ODD_SOUNDS[name]())
    printed = papers.analyse_as_printed(path, None, analyse(path).duration)
    for features, shapes in ((papers.analyse(path), layout.PAPER_SHAPES), (printed, layout.ORIO_SHAPES)):
        assert {key: array.shape for key, array in features.items()} == shapes
        stored = {key: layout.unpack(key, [layout.pack(key, array)])[0] for key, array in features.items()}
        assert all(np.isfinite(array).all() for array in stored.values())
        assert np.linalg.eigvalsh(stored["mfcc_cov"]).min() > 1e-4


@pytest.mark.parametrize("bpm", [84, 97.5, 112, 124, 128, 140.3])
def test_tempo_is_exact_enough_to_mix_by(bpm, tmp_path):
    assert analyse(write(tmp_path / "song.wav", music(3, 12, bpm))).estimates["bpm"] == pytest.approx(
        bpm, abs=0.3
    )


def test_a_song_packs_into_3_kb_and_comes_back(tmp_path):
    features = analyse(write(tmp_path / "song.wav", music())).features | {"encoder": np.arange(7) * 1e6}
    blobs = {name: layout.pack(name, array) for name, array in features.items()}
    assert sum(map(len, blobs.values())) < 3000
    for name, array in features.items():
        np.testing.assert_allclose(layout.unpack(name, [blobs[name]] * 2), [array] * 2, rtol=1e-3, atol=1e-7)
        assert len(layout.unpack(name, [])) == 0


def test_the_analysis_imports_neither_librosa_nor_numba(tmp_path):
    path = write(tmp_path / "song.wav", music())
    script = (
        "import sys; from graphtag.loaders.features.analysis import analyse; analyse(sys.argv[1]);"
        "print({'librosa', 'numba', 'sklearn', 'scipy.signal'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "set()\n"
