"""The installer's guards. A whole installation takes too long for a test."""

import platform
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def install(deploy, tmp_path):
    """Runs an installer that has no packages over an installed release, and gives its complaint."""
    folder, home = tmp_path / "installer", tmp_path / "root/opt/pitwatch"
    (folder / "wheels").mkdir(parents=True)
    (home / "old").mkdir(parents=True)
    (home / "current").symlink_to("old")
    shutil.copy(deploy / "offline/install.sh", folder)

    def run(arch=None, python=sys.executable, damage=""):
        release = f"version=9\narch={arch or platform.machine()}\npython_version=3\nextras=\n"
        (folder / "release").write_text(release)
        subprocess.run("sha256sum release > SHA256SUMS", shell=True, cwd=folder, check=True)
        (folder / "release").write_text(release + damage)
        done = subprocess.run(
            [folder / "install.sh", "--root", tmp_path / "root"],
            env={"PATH": "/usr/bin:/bin", "PYTHON": python},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 1
        assert sorted(path.name for path in home.iterdir()) == ["current", "old"]
        assert (home / "current").readlink().name == "old"
        return done.stderr

    return run


def test_a_failed_upgrade_says_why_and_changes_nothing(install):
    assert "damaged; copy it again" in install(damage="#")
    assert f"use the one for {platform.machine()}" in install(arch="riscv64")
    assert "name it in $PYTHON" in install(python="/absent/python")
    assert "The packages need" in install()
