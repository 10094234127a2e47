"""The distribution as users get it, run outside the checkout."""

import json
import re
import shutil
import signal
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
import yaml

from tests.support.placement import PlacementClient
from tests.support.processes import Process, wait_until

CHECKOUT = Path(__file__).parents[2]
SOURCES = ("accel_agent", "accel_drivers", "db")


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy, so that building leaves nothing in the checkout."""
    copy = tmp_path / "source"
    for name in SOURCES:
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, copy)
    return copy


def from_wheel(source):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    [wheel] = source.glob("dist/*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())
    files = (path for name in SOURCES for path in (source / name).rglob("*") if path.is_file())
    wanted = {re.sub("^db/", "accel_agent/", str(path.relative_to(source))) for path in files}
    assert wanted <= packed
    return str(wheel)


def from_git(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "test"]):
        call("git", *words, cwd=source)
    return f"git+file://{source}"


@pytest.mark.parametrize("build", [from_wheel, from_git])
def test_it_runs_from_an_installation(source, tmp_path, build):
    venv = tmp_path / "venv"
    call(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    # Borrow the dependencies. A path from a .pth file does not bring the editable install along.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    pip = [venv / "bin/python", "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    call(*pip, "--ignore-installed", build(source), cwd=tmp_path)
    shutil.rmtree(source)

    where = "import accel_agent; print(accel_agent.__file__)"
    assert call(venv / "bin/python", "-c", where, cwd=tmp_path).startswith(str(venv))
    (tmp_path / "empty/sys/bus/pci/devices").mkdir(parents=True)
    command = [venv / "bin/accel", "standalone", "--once", "--sample", "--host", "bare=empty"]
    output = call(*command, cwd=tmp_path)
    for kind in ("gpu", "fpga", "usb", "inferentia"):
        assert re.search(rf"{kind}_\S+@sample-", output)
    assert output.index("Found 30 devices") < output.rindex("@sample-") < output.index("no devices")
    assert output.count("gpu_0000:3b:00.0@") == 2


def test_standalone_serves_until_ctrl_c_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "empty/sys/bus/pci/devices").mkdir(parents=True)
    state = tmp_path / "state $dir"
    command = ["accel", "standalone", "--sample", "--host", "bare=empty", "--state-dir", state]
    with Process(command, tmp_path / "log", cwd=tmp_path) as process:
        setup = process.wait_for_log(r"^  (export .*)$")[1]
        process.wait_for_log("Ctrl-C")
        cloud = yaml.safe_load((state / "clouds.yaml").read_text())["clouds"]["accel"]
        offered = PlacementClient(cloud["auth"]["endpoint"]).candidates("resources=PGPU:1")
        suggested = process.wait_for_log(r"^  (openstack allocation candidate .*)$")[1]
        listed = json.loads(call("sh", "-c", f"{setup}; {suggested} -f json", cwd=tmp_path))
        assert {row["resource provider"] for row in listed} == {u for c in offered for u in c}
        assert len(listed) == 12

        children = psutil.Process(process.pid).children(recursive=True)
        process.signal_group(signal.SIGINT)
        assert process.wait() == 0
        assert children
        wait_until(lambda: not any(child.is_running() for child in children))
        assert "Traceback" not in process.log
