"""The loader on tiny models of each kind, with random weights, so that nothing is downloaded."""

import json
import sys

import numpy as np
import pytest

from graphtag.errors import InputError
from graphtag.loaders.audio.encoder import Encoder
from tests.audio.sounds import music, silence, write

SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}


@pytest.fixture
def hub():
    pytest.importorskip("torch", reason="The extra `encoder` is not installed.").manual_seed(0)
    return pytest.importorskip("transformers", reason="The extra `encoder` is not installed.")


def whisper(hub):
    sizes = {"d_model": 16, "encoder_layers": 3, "decoder_layers": 1, "encoder_ffn_dim": 16}
    config = hub.WhisperConfig(encoder_attention_heads=1, decoder_attention_heads=1, **sizes)
    return hub.WhisperModel(config), hub.WhisperFeatureExtractor()


def wav2vec(hub):
    config = hub.Wav2Vec2Config(conv_dim=[8] * 7, num_conv_pos_embedding_groups=2, **SIZES)
    return hub.Wav2Vec2Model(config), hub.Wav2Vec2FeatureExtractor()


def spectrogram_transformer(hub):
    return hub.ASTModel(hub.ASTConfig(**SIZES)), hub.ASTFeatureExtractor()


def clap(hub):
    audio = {
        "patch_embeds_hidden_size": 8,
        "hidden_size": 64,
        "depths": [1] * 4,
        "num_attention_heads": [1] * 4,
    }
    config = hub.ClapConfig(text_config=SIZES, audio_config=audio)
    return hub.ClapModel(config), hub.ClapFeatureExtractor(truncation="rand_trunc")


@pytest.mark.parametrize("kind", [whisper, wav2vec, spectrogram_transformer, clap])
def test_a_model_in_a_folder_tells_songs_apart_whatever_their_gain(kind, hub, tmp_path):
    for part in kind(hub):
        part.save_pretrained(tmp_path / "model")
    sounds = [music(0), music(0) / 4, music(1), silence(3)]
    paths = [write(tmp_path / f"{n}.wav", sound, codec="pcm_f32le") for n, sound in enumerate(sounds)]
    song, quieter, other, failure = map(Encoder(str(tmp_path / "model")).embed, paths)
    assert song.ndim == 1
    assert np.linalg.norm(song - quieter) < 0.01 * np.linalg.norm(song - other)
    assert "silence" in failure.reason


def test_a_models_own_code_is_refused(hub, tmp_path):
    wav2vec(hub)[1].save_pretrained(tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(InputError, match="custom code"):
        Encoder(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"install .*encoder"):
        Encoder("openai/whisper-base")
