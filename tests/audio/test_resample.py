import numpy as np
import pytest

from graphtag.errors import AudioError
from graphtag.loaders.audio.resample import resampled


def sine(hertz, rate, seconds=0.2):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate).astype(np.float32)


@pytest.mark.parametrize("old", [8000, 11025, 22050, 32000, 44100, 48000, 96000, 352800])
@pytest.mark.parametrize("new", [16000, 48000])
def test_a_tone_keeps_its_pitch_level_and_phase(old, new):
    for hertz in (50, 1000, 0.43 * min(old, new)):
        error = resampled(sine(hertz, old), old, new) - sine(hertz, new)
        assert np.abs(error[200:-200]).max() < 0.01


@pytest.mark.parametrize("old", [22050, 44100, 48000, 96000])
def test_what_the_new_rate_cannot_hold_is_removed(old):
    for hertz in np.linspace(8700, old / 2, 40):
        assert np.abs(resampled(sine(hertz, old), old, 16000)[20:-20]).max() < 10 ** (-48 / 20)


@pytest.mark.parametrize("old", [5513, 15999, 44056, 48001, 48020])
def test_an_odd_rate_stays_in_tune(old):
    sound = resampled(sine(1000, old, seconds=4), old, 16000)
    assert len(sound) == pytest.approx(64000, rel=1e-3)
    assert np.abs(np.fft.rfft(sound, 64000)).argmax() / 4 == pytest.approx(1000, abs=0.5)


@pytest.mark.parametrize("length", [0, 1, 440, 441, 442])
def test_a_scrap_has_its_share_of_samples(length):
    assert len(resampled(np.ones(length, np.float32), 44100, 16000)) == round(length * 160 / 441)


@pytest.mark.parametrize("old", [1, 2**31 - 1])
def test_an_absurd_rate_is_refused(old):
    with pytest.raises(AudioError, match="sample rate"):
        resampled(np.ones(100, np.float32), old, 16000)
