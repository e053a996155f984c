"""GraphML, written as it comes. networkx's writers need the whole graph in memory."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, TextIO
from xml.sax.saxutils import escape, quoteattr

from graphtag.songs.attributes import ATTRIBUTES

Node = tuple[str, dict[str, Any]]
Edge = tuple[str, str, dict[str, Any]]
_TYPES: dict[type, str] = {int: "long", float: "double", str: "string"}
NODE_KEYS = {
    **dict.fromkeys(("kind", "label", "name", "path", "title", "artist", "album"), "string"),
    "duration": "double",
    **{name: _TYPES[attribute.type] for name, attribute in ATTRIBUTES.items()},
    "missing": "boolean",
}
EDGE_KEYS = {
    **dict.fromkeys(("type", "source", "method"), "string"),
    **dict.fromkeys(("weight", "score"), "double"),
    **dict.fromkeys(("confident", "chosen", "stale", "featured"), "boolean"),
    **dict.fromkeys(("disc", "track"), "long"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(file: TextIO, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for element, keys in (("node", NODE_KEYS), ("edge", EDGE_KEYS)):
        for key, type in keys.items():
            file.write(f'<key id="{key}" for="{element}" attr.name="{key}" attr.type="{type}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    for name, values in nodes:
        file.write(f"<node id={_id(name)}>{_data(values)}</node>\n")
    for start, end, values in edges:
        file.write(f"<edge source={_id(start)} target={_id(end)}>{_data(values)}</edge>\n")
    file.write("</graph>\n</graphml>\n")


def _data(values: Mapping[str, Any]) -> str:
    return "".join(f'<data key="{key}">{_text(value)}</data>' for key, value in values.items())


def _text(value: object) -> str:
    if isinstance(value, bool | float):
        return str(value).lower()
    return escape(_allowed(str(value)), {"\r": "&#13;"})


@lru_cache(maxsize=2**17)
def _id(name: str) -> str:
    """Backslashes are doubled, so that two names never share an id."""
    return quoteattr(_allowed(name.replace("\\", "\\\\")))


def _allowed(text: str) -> str:
    r"""The text with the characters that XML cannot hold shown as `\x01`."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
