"""The server of the local page on which the owner listens and decides: a thin layer over `graphtag.Library`.

`server` runs the FastAPI application of `app`, whose routes are in one module for each subject. The page
itself is in `static/`.
"""

from graphtag.web.server import serve

__all__ = ["serve"]
