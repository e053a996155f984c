"""pip takes a package's newest release even if it must compile it, so old systems need upper bounds."""

import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support import ROOT


@pytest.mark.parametrize(("kernel", "has_wheel_of_16"), [("22.6.0", False), ("23.1.0", True)])
def test_macos_13_on_apple_silicon_gets_the_last_av_with_a_wheel(kernel, has_wheel_of_16):
    mac = {"sys_platform": "darwin", "platform_machine": "arm64"}
    mac["platform_version"] = f"Darwin Kernel Version {kernel}: root:xnu/RELEASE_ARM64_T8103"
    required = map(
        Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    )
    bounds = [r.specifier for r in required if r.name == "av" and (not r.marker or r.marker.evaluate(mac))]
    assert all("15.1.0" in bound for bound in bounds)
    assert all("16.0.0" in bound for bound in bounds) == has_wheel_of_16
