"""The shipped units, as systemd's own tools see them."""

import re
import shutil
import subprocess

import pytest

from tests.support.fixtures import skip_if_missing
from tests.support.processes import CHECKOUT, VENV_BIN, find_program

SHIPPED = CHECKOUT / "etc/systemd"
UNITS = [
    ("accel-agent", None),
    ("accel-agent", "device-nodes.conf"),
    ("accel-agent", "hardware.conf"),
    ("accel-agent", "cuda.conf"),
    ("accel-conductor", None),
    ("accel-api", None),
]


def systemd(program, *arguments):
    with skip_if_missing():
        command = [find_program(program, "systemd"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def install(directory, name, drop_in=None, extra=""):
    """systemd looks for programs only in the system's directories, so name ours in full."""
    text = (SHIPPED / f"{name}.service").read_text()
    text = text.replace("ExecStart=", f"{extra}ExecStart={VENV_BIN}/")
    unit = directory / f"{name}.service"
    unit.write_text(text)
    if drop_in:
        (directory / f"{name}.service.d").mkdir()
        shutil.copy(SHIPPED / drop_in, directory / f"{name}.service.d")
    return unit


def verify(unit):
    return systemd("systemd-analyze", "verify", "--recursive-errors=no", unit)


def exposure(unit):
    _, output = systemd("systemd-analyze", "security", "--offline=true", unit)
    return float(re.search(r"Overall exposure level for \S+: ([\d.]+)", output)[1])


@pytest.mark.parametrize(("name", "drop_in"), UNITS)
def test_unit_is_valid(tmp_path, name, drop_in):
    assert verify(install(tmp_path, name, drop_in)) == (0, "")


def test_a_misspelt_key_would_be_noticed(tmp_path):
    status, output = verify(install(tmp_path, "accel-agent", extra="ProtectHom=yes\n"))
    assert status != 0
    assert "ProtectHom" in output


@pytest.mark.parametrize(("name", "drop_in"), UNITS)
def test_unit_is_sandboxed(tmp_path, name, drop_in):
    limit = 2.5 if drop_in in ("hardware.conf", "cuda.conf") else 2.0
    assert exposure(install(tmp_path, name, drop_in)) <= limit


def test_sysusers_makes_the_users_of_the_units(tmp_path):
    (tmp_path / "etc").mkdir()
    status, output = systemd(
        "systemd-sysusers", "--dry-run", f"--root={tmp_path}", SHIPPED / "sysusers.conf"
    )
    assert status == 0, output
    wanted = {
        re.search("^User=(.*)", unit.read_text(), re.MULTILINE)[1]
        for unit in SHIPPED.glob("*.service")
    }
    assert set(re.findall(r"Creating user '([\w-]+)'", output)) == wanted
