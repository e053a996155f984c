"""Marks for the tests that need a package which some systems lack."""

from importlib.util import find_spec

import pytest

needs_librosa = pytest.mark.skipif(not find_spec("librosa"), reason="librosa is not installed")
