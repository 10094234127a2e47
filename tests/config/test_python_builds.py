"""Loading the configuration needs nothing that a build of Python or a container may lack."""

import tempfile

from accel_agent.config import loading


def test_it_loads_without_memfd_create_or_a_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.delattr("os.memfd_create", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    name = "n" * 200_000  # More than a pipe holds.
    (tmp_path / "accel.conf").write_text(f"[agent]\nroot_provider = {name}\ninterval = 7\n")

    conf = loading.read_files([str(tmp_path / "accel.conf")])

    assert (conf.agent.root_provider, conf.agent.interval) == (name, 7)
