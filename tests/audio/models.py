"""The copy of YAMNet that tests use. They never download it."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

YAMNET = Path(os.environ.get("GRAPHTAG_MODELS", "no folder")) / "yamnet.tflite"
needs_yamnet = pytest.mark.skipif(
    not (YAMNET.is_file() and find_spec("ai_edge_litert")),
    reason="YAMNet needs ai-edge-litert, and yamnet.tflite in the folder that GRAPHTAG_MODELS names.",
)
