import json
import re
import shutil
import subprocess
import sys

import pytest

from pitwatch.cli.main import COMMANDS

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


@pytest.fixture
def units(deploy, tmp_path):
    """The program must exist where the units say it is."""
    shutil.copytree(deploy / "systemd", tmp_path, dirs_exist_ok=True)
    for unit in tmp_path.glob("*.service"):
        text = unit.read_text().replace("/opt/pitwatch/current/bin/pitwatch", sys.executable)
        unit.write_text(text)
    return sorted([*tmp_path.glob("*.service"), *tmp_path.glob("*.timer")])


def analyze(*words):
    return subprocess.run(["systemd-analyze", *words], capture_output=True, text=True)


@needs_systemd
def test_systemd_finds_nothing_wrong(units):
    result = analyze("verify", *units)
    assert result.returncode == 0, result.stderr
    assert "pitwatch" not in result.stderr


@needs_systemd
def test_every_service_is_in_the_sandbox(units):
    for unit in units:
        if unit.suffix == ".service":
            rated = json.loads(analyze("security", "--offline=yes", "--json=short", unit).stdout)
            met = {each["json_field"] for each in rated if each["set"]}
            assert met >= {"UserOrDynamicUser", "NoNewPrivileges", "ProtectSystem"}, unit.name


def test_units_and_containers_run_commands_that_exist(deploy):
    text = "".join(unit.read_text() for unit in deploy.glob("systemd/*.service"))
    commands = re.findall(r"ExecStart=\S+/pitwatch (\S+)", text)
    commands += re.findall(r"command: \[(\w+)", (deploy / "docker/compose.yaml").read_text())
    assert commands
    assert set(commands) <= COMMANDS.keys()


def test_the_kernel_takes_the_sandboxs_mount_options(deploy, tmp_path):
    """systemd hands them over as written, and its own check does not look at them."""
    text = (deploy / "systemd/pitwatch-.service.d/sandbox.conf").read_text()
    (options,) = re.findall(r"^TemporaryFileSystem=/tmp:(.*)$", text, re.MULTILINE)

    def mounts(options):
        words = ["unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "-o", options]
        return subprocess.run([*words, "tmpfs", tmp_path], capture_output=True).returncode == 0

    if not shutil.which("unshare") or not mounts("rw"):
        pytest.skip("needs user namespaces")
    assert mounts(options)
    assert not mounts("size=25%%")
