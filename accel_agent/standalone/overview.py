"""What `accel standalone` prints."""

import shlex
import sys
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session, undefer

from accel_agent.db.database import Database
from accel_agent.db.models import DeviceRow, Host
from accel_agent.placement.client import Placement, Provider
from accel_agent.standalone.placement import LOOPBACK
from accel_drivers.names import counted, printable


def print_trees(
    placement: Placement, database: Database, hosts: Sequence[str], made_up: Container[str]
) -> None:
    """Print what was found, then the providers of each host, and last the hosts that have none."""

    def read(session: Session) -> tuple[dict[str, Host], Sequence[DeviceRow]]:
        known = session.scalars(sa.select(Host).options(undefer(Host.verdicts)))
        rows = session.scalars(sa.select(DeviceRow).order_by(DeviceRow.id)).all()
        return {host.name: host for host in known}, rows

    records, devices = database.transact(read)
    reasons = {row.uuid: row.reasons() for row in devices}
    models: dict[str, Counter[str]] = {name: Counter() for name in hosts}
    names = {host.id: name for name, host in records.items()}
    for row in devices:
        if names[row.host_id] in models and not row.missing:
            models[names[row.host_id]][row.model_name] += 1
    found = [name for name in hosts if models[name]]
    if found:
        total = sum(each.total() for each in models.values())
        print(f"Found {counted(total, 'device')} on {counted(len(found), 'host')}:")
        for name in found:
            listed = ", ".join(f"{count} x {model}" for model, count in models[name].items())
            print(printable(f"  {name}{' (made up)' * (name in made_up)}: {listed}"))
        print()
    print("Resource providers, as read back from Placement:")
    for name in sorted(hosts, key=lambda name: name not in found):
        label = "  (a made-up sample host)" if name in made_up else ""
        print(f"\n{printable(name)}{label}")
        if (host := records.get(name)) and host.root_uuid:
            tree = sorted(placement.find(in_tree=host.root_uuid), key=lambda p: p.name)
            lines = list(_branches(placement, tree, host.root_uuid, reasons))
            for verdict in host.verdicts:
                if len(tree) == 1 or verdict["status"] != "ok":
                    lines.append(f"   {verdict['driver']}: {verdict['detail']}")
            for line in lines:
                print(printable(line))


def _branches(
    placement: Placement, tree: Sequence[Provider], parent: str, reasons: Mapping[str, str | None]
) -> Iterator[str]:
    children = [provider for provider in tree if provider.parent == parent]
    for provider in children:
        last = provider is children[-1]
        words = [f"{'└─' if last else '├─'} {provider.name}"]
        for name, stock in placement.inventory(provider.uuid)[1].items():
            reserved = f" ({stock.reserved} reserved)" if stock.reserved else ""
            words.append(f"{name}={stock.total}{reserved}")
        if reason := reasons.get(provider.uuid):
            words.append(f"withheld: {reason}")
        yield "  ".join(words)
        for line in _branches(placement, tree, provider.uuid, reasons):
            yield ("   " if last else "│  ") + line


def print_next_steps(clouds: Path, host: str, state: Path, metrics_port: int | None) -> None:
    if metrics_port:
        print(f"\nThe metrics are at http://{LOOPBACK}:{metrics_port}/metrics")
    config, programs = shlex.quote(str(clouds)), shlex.quote(str(Path(sys.executable).parent))
    print(
        f"""
In another terminal, try:

  export OS_CLIENT_CONFIG_FILE={config} OS_CLOUD=accel PATH={programs}:"$PATH"
  openstack accel capacity list
  openstack accel device list
  openstack accel host tree {shlex.quote(host)}
  openstack accel host show {shlex.quote(host)}
  openstack resource provider list
  openstack allocation candidate list --resource PGPU=1

The logs are in {state}. Ctrl-C stops everything.""",
        flush=True,
    )
