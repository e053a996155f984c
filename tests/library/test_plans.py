"""Neo4j keeps a query's plan for a minute, in which a scan may multiply the library."""

from graphtag.store.connection import _queries, cypher
from tests.support import CLIPS


def index_scans_for_each_row(plan, repeated=False):
    """Those on the right of an Apply or a cartesian product, which runs for every row of the left."""
    name, children = plan["operatorType"].partition("@")[0], plan.get("children", [])
    if repeated and name == "NodeIndexScan":
        yield plan["args"]["Details"]
    loops = ("Apply" in name or name == "CartesianProduct") and has_many_rows(children[0])
    for place, child in enumerate(children):
        yield from index_scans_for_each_row(child, repeated or (loops and place > 0))


def has_many_rows(plan):
    unwinds = plan["operatorType"].startswith("Unwind") and not plan["args"]["Details"].endswith("AS once")
    return unwinds or any(map(has_many_rows, plan.get("children", [])))


def test_after_a_first_scan_no_query_reads_an_index_for_each_of_its_rows(library):
    library.open()
    library.query("CALL db.prepareForReplanning()")  # The indexes are empty.
    library.ingest(*CLIPS[:12])
    names = [f"{file}.{name}" for file in ("files", "features", "journal") for name in _queries(file)]
    with library._ws.db._session() as session:
        plans = {name: session.run(f"EXPLAIN {cypher(name)}").consume().plan for name in names}
    assert "journal.own_records" in plans
    assert [(name, scan) for name, plan in plans.items() for scan in index_scans_for_each_row(plan)] == []
