"""Brecheisen et al., "Hierarchical genre classification for large music collections" (2006)."""

from graphtag.engine.brecheisen.classifier import TwoLayerClassifier

__all__ = ["TwoLayerClassifier"]
