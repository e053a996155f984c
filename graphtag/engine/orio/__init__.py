"""Orio and Piva, "Combining timbric and rhythmic features for semantic music tagging" (ISMIR 2013)."""

from graphtag.engine.orio.tagger import WalkTagger

__all__ = ["WalkTagger"]
