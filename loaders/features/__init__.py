"""From sound to the numbers that the methods compare. `analysis.analyse` is the way in."""
