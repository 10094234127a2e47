"""The upgrade mechanism, with a conductor whose code is really one minor version ahead."""

import shutil
from pathlib import Path

import accel_agent
from accel_agent.rpc.messages import PROTOCOL
from accel_drivers.testing import Tree
from tests.support.cloud import unique
from tests.support.processes import wait_until
from tests.support.services import Services

NEWER = "1.99"
SOURCE = Path(accel_agent.__file__).parent


def edit(file, old, new):
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(text.replace(old, new))


def newer_release(directory):
    """This one, with a field that the conductor sets in every directive."""
    package = Path(shutil.copytree(SOURCE, directory / "accel_agent"))
    shutil.copytree(SOURCE.parent / "db/migrations", package / "migrations")
    messages = package / "rpc/messages.py"
    edit(messages, f'PROTOCOL = "{PROTOCOL}"', f'PROTOCOL = "{NEWER}"')
    colour = '    colour: str = field(default="", metadata={"since": "1.99"})\n'
    edit(messages, "    foreign_units: int = 0\n", f"    foreign_units: int = 0\n{colour}")
    edit(package / "records/directives.py", "return Directive(", 'return Directive(colour="red",')
    return {"PYTHONPATH": str(directory)}


def test_an_older_agent_works_with_a_newer_conductor_but_not_the_reverse(
    placement, transport_url, tmp_path
):
    newer = newer_release(tmp_path / "newer")
    host, tree = unique(), Tree(tmp_path / "root")
    root = placement.create_root(host)
    tree.add_gpu("0000:3b:00.0")
    with Services(tmp_path, transport_url, f"sqlite:///{tmp_path}/db", placement.url) as services:
        conductor = services.conductor()
        too_new = services.agent(host, tree.path, "--once", env=newer)
        assert too_new.wait() == 1
        assert "upgrade conductors first" in too_new.log
        conductor.stop()

        conductor = services.start("accel-conductor", env=newer, database=services.database_section)
        conductor.wait_for_log("Serving RPC", count=2)
        agent = services.agent(host, tree.path)
        agent.wait_for_log("Serving RPC")
        wait_until(lambda: len(placement.tree(root)) == 2, timeout=120)
        tree.add_gpu("0000:af:00.0")
        services.operations().sync_host(host, False)
        assert len(placement.tree(root)) == 3

        agent.stop()
        assert services.agent(host, tree.path, "--once", env=newer).wait() == 0
