"""The neo4j.conf of a managed server: private, silent and sized for the machine."""

import psutil

MEGABYTE = 2**20


def memory_megabytes() -> int:
    """The ceiling for the heap, which is taken only as it is needed."""
    return max(512, min(2560, psutil.virtual_memory().total // MEGABYTE // 6))


def page_cache_megabytes() -> int:
    """Return the ceiling for the page cache, which is also taken only as needed.

    2 GB hold the graph of 500,000 songs without their features, which are seldom read.
    """
    return min(memory_megabytes(), 2048)


def configuration(bolt_port: int, http_port: int) -> str:
    """The text of neo4j.conf. It names no path, so a library can be moved."""
    bolt, http = f"127.0.0.1:{bolt_port}", f"127.0.0.1:{http_port}"
    settings = {
        "server.default_listen_address": "127.0.0.1",
        "server.default_advertised_address": "127.0.0.1",
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": bolt,
        "server.bolt.advertised_address": bolt,
        "server.http.enabled": "true",
        "server.http.listen_address": http,
        "server.http.advertised_address": http,
        "server.https.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "server.bolt.telemetry.enabled": "false",
        # Without this policy Neo4j Browser asks outside hosts for news and fonts, whatever the above say.
        "dbms.security.http_static_content_security_policy_header": (
            f"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: ws://{bolt}"
        ),
        # Browser would add every edge between a result's songs, and those hide the answer.
        "browser.post_connect_cmd": "config autoComplete: false",
        "server.memory.pagecache.size": f"{page_cache_megabytes()}m",
        # Planning a query costs more than running it. Neo4j would plan it anew for each size of list,
        # and every ten seconds while a library grows.
        "internal.cypher.use_parameter_size": "false",
        "dbms.cypher.min_replan_interval": "1m",
        # An empty library takes half a gigabyte otherwise.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
        # Only a checkpoint frees the log, which a large ingest grows by gigabytes in the default 15 minutes.
        "db.checkpoint.interval.time": "2m",
        # A commit that met a full disk leaves a torn end on the log. Without this Neo4j never starts again.
        "internal.dbms.tx_log.fail_on_corrupted_log_files": "false",
        # Stopping takes ten seconds otherwise.
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
    }
    lines = [f"{name}={value}\n" for name, value in settings.items()]
    return "# graphtag writes this file anew at every start.\n" + "".join(lines)
