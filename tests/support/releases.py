"""The real code of an earlier release, installed from git."""

import subprocess
import sys

from tests.support.processes import CHECKOUT, MissingService


def install(commit, directory):
    """Its checkout is in `source`, and its package in `installed`, beside our dependencies."""
    archive = ["git", "-C", CHECKOUT, "archive", "--prefix=source/", "-o", directory / "tar"]
    if not (CHECKOUT / ".git").exists() or subprocess.run([*archive, commit]).returncode:
        raise MissingService(f"needs a clone that has the commit {commit}")
    subprocess.run(["tar", "-C", directory, "-xf", directory / "tar"], check=True)
    options = ["install", "-q", "--no-deps", "--no-build-isolation", "--no-index", "--target"]
    pip = [sys.executable, "-m", "pip", *options, directory / "installed", directory / "source"]
    subprocess.run(pip, check=True)
    return directory
