"""Labels: what sources state and the owner decides about songs, and the label edges that follow from it.

`statements` reads a source's values, `vocabulary` says what each name means, `resolve` computes one song's
edges, and `derive` stores them. Every command changes labels by handing new inputs to `derive`.
"""
