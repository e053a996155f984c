import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

FILE = Path(__file__).parents[2] / "docker-compose.yml"


def compose_config(password):
    if not shutil.which("docker") or subprocess.run(["docker", "compose"], capture_output=True).returncode:
        pytest.skip("Docker Compose is not installed")
    command = ["docker", "compose", "--file", FILE, "config", "--format", "json"]
    environment = os.environ | {"NEO4J_PASSWORD": password}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_compose_serves_loopback_only_with_the_given_password_and_no_telemetry():
    service = json.loads(compose_config("a long password").stdout)["services"]["neo4j"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"] * 2
    assert service["environment"]["NEO4J_AUTH"] == "neo4j/a long password"
    assert service["environment"]["NEO4J_dbms_usage__report_enabled"] == "false"
    assert [volume["target"] for volume in service["volumes"]] == ["/data"]


def test_compose_has_no_default_password():
    result = compose_config("")
    assert result.returncode != 0
    assert "set NEO4J_PASSWORD" in result.stderr
