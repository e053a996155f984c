"""The Python interface, in a module a subject. A method imports its subject's code when it is called."""

from graphtag.library.history import HistoryMethods
from graphtag.library.labels import LabelMethods
from graphtag.library.scanning import ScanMethods
from graphtag.library.search import SearchMethods
from graphtag.library.sources import SourceMethods
from graphtag.library.tidying import TidyMethods
from graphtag.library.transfer import TransferMethods
from graphtag.library.updating import UpdateMethods
from graphtag.library.viewing import ViewMethods


class Library(
    ScanMethods,
    SourceMethods,
    ViewMethods,
    LabelMethods,
    SearchMethods,
    HistoryMethods,
    TidyMethods,
    TransferMethods,
    UpdateMethods,
):
    """A music library: `folder`, else `GRAPHTAG_LIBRARY`, else one in the user's data directory.

    It connects when first used, to `NEO4J_URI` if that is set and else to its own Neo4j, which it starts.
    Threads may share it. Errors are `GraphtagError`s, and notices go to the `graphtag` logger.
    """
