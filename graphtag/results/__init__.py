"""The plain objects that `Library` takes and returns, in a module a subject."""

# ruff: noqa: F403
from graphtag.results.guesses import *
from graphtag.results.history import *
from graphtag.results.labels import *
from graphtag.results.plain import *
from graphtag.results.scanning import *
from graphtag.results.search import *
from graphtag.results.songs import *
from graphtag.results.sources import *
from graphtag.results.tidying import *
from graphtag.results.updating import *
from graphtag.results.writing import *
