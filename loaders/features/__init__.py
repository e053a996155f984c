"""Compute the audio features that the methods compare. Start reading at `analysis.analyse`."""
