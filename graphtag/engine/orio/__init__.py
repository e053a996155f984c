"""Orio and Piva, "Combining timbric and rhythmic features for semantic music tagging" (ISMIR 2013)."""

from graphtag.engine.orio.tagger import AS_PRINTED, WalkTagger

__all__ = ["AS_PRINTED", "WalkTagger"]
