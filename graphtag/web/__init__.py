"""The local page on which the owner listens and decides: a thin layer over `graphtag.Library`."""

from graphtag.web.server import serve

__all__ = ["serve"]
