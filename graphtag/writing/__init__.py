"""Write labels into audio files, and undo that.

A write passes through these modules:

1. `choosing` picks the guesses for each song, and `planning` makes of them its `TargetTags`.
2. `field_values` computes the new text of a file's fields from those.
3. `changes` has `tags` edit a copy of the file, and verifies the copy.
4. `runs` records the change and its `undo_patch` in the journal.
5. `replacing` puts the copy in the file's place.
"""
