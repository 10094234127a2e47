"""The shipped services as separate processes, on real RabbitMQ, Placement and a database."""

import contextlib
from pathlib import Path

from accel_agent.config import loading
from accel_agent.db import calls, schema
from accel_agent.db.database import Database
from accel_agent.rpc.transport import Broker
from tests.support.cloud import placement_section, unique
from tests.support.processes import Process, render_config


class Services(contextlib.ExitStack):
    """Leaving the `with` block ends every process. Sections given to a method amend the config."""

    def __init__(self, directory, transport_url, database_url, placement_url):
        super().__init__()
        self.directory = Path(directory)
        self.sections = {
            "DEFAULT": {"transport_url": transport_url},
            "placement": placement_section(placement_url),
            "agent": {"interval": 3600, "settle_time": 0},
            "api": {"auth_strategy": "noauth"},
            # By default, each agent waits up to 15 s.
            "oslo_messaging_rabbit": {"kombu_reconnect_delay": 1, "rabbit_retry_interval": 1},
        }
        self.database_section = {"connection": database_url}
        self.conf = loading.read_files([str(self.config_file(database=self.database_section))])
        self.database = Database(self.conf)
        self.callback(self.database.engine.dispose)
        schema.upgrade(self.database)

    def config_file(self, **sections):
        names = {*self.sections, *sections}
        merged = {name: self.sections.get(name, {}) | sections.get(name, {}) for name in names}
        file = self.directory / f"{unique('service')}.conf"
        file.write_text(render_config(merged))
        return file

    def start(self, program, *arguments, env=None, **sections):
        file = self.config_file(**sections)
        command = [program, "--config-file", file, *arguments]
        process = self.enter_context(Process(command, file.with_suffix(".log"), env=env))
        process.config_file = file
        return process

    def conductor(self, **sections):
        sections = {"database": self.database_section, **sections}
        process = self.start("accel-conductor", **sections)
        process.wait_for_log("Serving RPC", count=2)
        return process

    def agent(self, host, root, *arguments, env=None, **sections):
        """Its configuration has no database. It does not wait for the first pass."""
        sections["DEFAULT"] = {"host": host, **sections.get("DEFAULT", {})}
        sections["agent"] = {"root": root, **sections.get("agent", {})}
        return self.start("accel-agent", *arguments, env=env, **sections)

    def operations(self):
        """A client of the conductor, as the API has."""
        broker = Broker(self.conf, for_api=True)
        self.callback(broker.close)
        return broker.operations(calls.signatures(self.database))
