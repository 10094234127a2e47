"""Builds accel-agent-nova, installs it beside a real Nova, and runs its tests there.

Nova's own environment is never written to, so that the tests of stock Nova stay stock. The wheel
goes into a prefix of its own, in which the package `nova` consists of links to Nova's files.
"""

import ast
import fcntl
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.environments import GUEST_PATH, TIER_REQUIREMENTS
from tests.support.processes import CHECKOUT

SOURCE = CHECKOUT / "integrations/nova"
#: What Nova's test fixtures import.
TEST_LIBRARIES = [
    "ddt", "oslotest", "osprofiler", "requests-mock", "testresources", "testscenarios",
    "wsgi-intercept",
]  # fmt: skip
_NOT_SOURCE = shutil.ignore_patterns("tests", "__pycache__", "build", "*.egg-info")


def build(directory, source=SOURCE):
    """Return the path of the wheel, which is built in `directory` from a copy of the source."""
    copy = shutil.copytree(source, Path(directory) / "source", ignore=_NOT_SOURCE)
    script = "import sys, setuptools.build_meta as backend; backend.build_wheel(sys.argv[1])"
    command = [sys.executable, "-c", script, directory]
    built = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    [wheel] = Path(directory).glob("*.whl")
    return wheel


@functools.cache
def variables(environment):
    """What to add to the environment of a program of Nova's, for it to have the wheel."""
    prefix = environment.path / "with-wheel"
    site_packages = prefix / environment.site_packages.relative_to(environment.path)
    prefix.mkdir(exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        made_from = (environment.path / "made-from").read_text()
        _once(prefix / "linked", [made_from, TEST_LIBRARIES], _link, environment, site_packages)
        files = [SOURCE / "pyproject.toml", *SOURCE.glob("*nova/**/*.py")]
        contents = {str(file): file.read_text() for file in sorted(files)}
        _once(site_packages / "installed", contents, _install, environment, site_packages)
    return {"PYTHONPATH": os.pathsep.join(map(str, (GUEST_PATH, site_packages, SOURCE / "tests")))}


def _once(stamp, inputs, step, *arguments):
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        stamp.unlink(missing_ok=True)
        step(*arguments)
        stamp.write_text(digest)


def _link(environment, site_packages):
    shutil.rmtree(site_packages, ignore_errors=True)
    (site_packages / "nova/virt").mkdir(parents=True)
    for package in ("nova", "nova/virt"):
        for entry in (environment.site_packages / package).iterdir():
            if entry.name not in ("virt", "__pycache__"):
                (site_packages / package / entry.name).symlink_to(entry)
    # An old Nova gets the test libraries of its own day.
    requirements = TIER_REQUIREMENTS.get(environment.path.name.removeprefix(".venv-"), [])
    options = [word for word in requirements if word.startswith("--")]
    _pip(environment, site_packages, *options, *TEST_LIBRARIES)


def _install(environment, site_packages):
    for old in site_packages.glob("accel_agent_nova*"):
        shutil.rmtree(old)
    with tempfile.TemporaryDirectory() as directory:
        _pip(environment, site_packages, "--no-index", build(directory))


def _pip(environment, site_packages, *arguments):
    command = [environment.bin / "python", "-m", "pip", "install", "--disable-pip-version-check"]
    options = ["--no-compile", "--no-warn-conflicts", "--prefix", site_packages.parents[2]]
    done = subprocess.run([*command, *options, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_names():
    """The wheel's tests, as pytest's parameters. They are parsed, since they import Nova."""
    for file in sorted(SOURCE.glob("tests/test_*.py")):
        classes = (n for n in ast.parse(file.read_text()).body if isinstance(n, ast.ClassDef))
        for case in classes:
            for test in case.body:
                if isinstance(test, ast.FunctionDef) and test.name.startswith("test"):
                    is_slow = "slow" in map(ast.unparse, test.decorator_list)
                    marks = [pytest.mark.slow] if is_slow else []
                    name = f"{file.stem}.{case.name}.{test.name}"
                    yield pytest.param(name, id=name, marks=marks)


class Runner:
    """One process in Nova's environment that runs the wheel's tests, as importing Nova is slow."""

    def __init__(self, environment, directory):
        self._directory = directory
        read, write = os.pipe()
        self._names = os.fdopen(write, "w")
        self._process = environment.start(
            ["python", GUEST_PATH / "wheel_tests.py", directory],
            directory / "runner.log",
            env={**variables(environment), "OS_TEST_TIMEOUT": 500},
            stdin=read,
            cwd=directory,
        )
        os.close(read)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._names.close()
        self._process.kill()

    def run(self, name):
        """Fail or skip the calling test as the wheel's test does."""
        print(name, file=self._names, flush=True)
        result = self._directory / name
        self._process.wait_for(result.exists, 550, f"the result of {name}")
        outcome = json.loads(result.read_text())
        if outcome["problems"]:
            # Each problem is Nova's whole log, and then the traceback.
            ends = (problem[-5000:] for problem in outcome["problems"])
            pytest.fail("\n".join([*ends, f"All of Nova's log is in {result}."]), pytrace=False)
        if outcome["skipped"]:
            pytest.skip(outcome["skipped"][0])
        assert outcome["ran"] == 1
