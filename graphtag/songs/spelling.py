"""When two spellings of an artist's or an album's name are the same name."""

import re
import unicodedata

from graphtag.store.songs import searchable

ADDRESS = re.compile(r"https?://|\bwww\.", re.IGNORECASE)  # Download sites sign files with theirs.
_KEY_LENGTH = 300  # Keys are indexed, and Neo4j limits an index entry to about 8 kB.


def name_key(name: str) -> str:
    """The name without case, accents, spaces and punctuation. One like `!!!` has nothing else, and stays."""
    text = searchable(name.replace("&", " and "))
    letters = "".join(letter for letter in text if unicodedata.category(letter)[0] in "LMN")
    return (letters or text.strip())[:_KEY_LENGTH]
