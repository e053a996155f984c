"""Analysis by other means: a pretrained encoder, and a cluster."""

import pytest

from tests.audio.test_encoder import hub, wav2vec  # noqa: F401
from tests.library.looking import edges
from tests.support import CLIPS


def test_an_encoder_is_remembered_changes_the_edges_and_can_be_dropped(library, hub, tmp_path):  # noqa: F811
    for part in wav2vec(hub):
        part.save_pretrained(tmp_path / "model")
    library.ingest(*CLIPS[:4])
    plain = edges(library, "SIMILAR_TIMBRE")
    library.ingest(encoder=str(tmp_path / "model"))
    assert edges(library, "SIMILAR_TIMBRE") != plain
    library.ingest(encoder="none")
    assert edges(library, "SIMILAR_TIMBRE") == plain
    library.ingest(encoder=str(tmp_path / "model"))
    library.ingest(CLIPS[4])
    assert (library.status().encoder, library.status().outdated) == (str(tmp_path / "model"), 0)
    assert len(library.similar(CLIPS[4], per_artist=None)) == 4


def test_a_cluster_that_loses_a_worker_gives_the_graph_of_a_local_run(library):
    distributed = pytest.importorskip("distributed", reason="The extra `cluster` is not installed.")
    import psutil

    def graph():
        return library.find(), edges(library, "SIMILAR_TIMBRE"), edges(library, "SIMILAR_RHYTHM")

    library.ingest(*CLIPS[:16])
    local = graph()
    library.query("MATCH (n) WHERE NOT n:Graphtag DETACH DELETE n")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        victims = [next(iter(cluster.workers.values())).pid]

        def kill_one(step, done, total):
            if step == "Analysing audio" and done == 2:
                psutil.Process(victims.pop()).kill()

        with type(library)(progress=kill_one) as remote:
            report = remote.ingest(*CLIPS[:16], scheduler=cluster.scheduler_address)
    assert (victims, report.added) == ([], 16)
    assert graph() == local
