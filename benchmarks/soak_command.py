"""A graphtag command as the soak runs it: it marks each query and commit that it sends on standard error.

Its batches are small, so that a small library takes as many transactions as a large one.
"""

import logging
import os
import signal
from unittest.mock import patch

from graphtag.cli import main

MARK = b"\x1e\n"
BATCHES = {
    "scanning.intake._BATCH_FILES": 5,
    "labels.label_sources._BATCH": 5,
    "inference.linking._BATCH": 9,
    "inference.infer._BATCH": 3,
    "export.backups._NODES": 25,
    "export.backups._EDGES": 300,
}


class Marker(logging.Handler):
    def emit(self, record):
        if "C: RUN" in record.msg or "C: COMMIT" in record.msg:
            os.write(2, MARK)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts out ignoring it.
    driver_log = logging.getLogger("neo4j.io")
    driver_log.setLevel(logging.DEBUG)
    driver_log.addHandler(Marker())
    driver_log.propagate = False
    for name, size in BATCHES.items():
        patch(f"graphtag.{name}", size).start()
    main()
