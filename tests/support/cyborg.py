"""Real Cyborg 17 on loopback, without Keystone, whose NVIDIA driver reads a fake `lspci`."""

import contextlib
import os
import re
from pathlib import Path

import oslo_messaging
import psutil
import requests
from oslo_config import cfg

from tests.support.environments import environment
from tests.support.processes import LOOPBACK, Server, free_port, render_config, wait_until
from tests.support.standins import StandIn

T4 = "3D controller [0302]: NVIDIA Corporation TU104GL [Tesla T4] [10de:1eb8] (rev a1)"
BRIDGE = "PCI bridge [0604]: Intel Corporation Sky Lake-E PCI Express Root Port A [8086:2030]"
RPC_TIMEOUT = 1800  # a report of 512 devices takes it many minutes
SERVING = "Created RPC server"
PROJECT = "0f7c5b1e9a2d4c6b8e3f1a5d7c9b2e40"

# What its privsep daemon insists on: CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER and SYS_ADMIN.
_PRIVSEP_CAPABILITIES = 0b1111 | 1 << 21
_AGENT_WITHOUT_PRIVSEP = """
from cyborg.cmd.agent import main
from cyborg.privsep import sys_admin_pctxt
sys_admin_pctxt.set_client_mode(False)
main()
"""
_PASTE = {
    "pipeline:main": {"pipeline": "request_id api_v2"},
    "app:api_v2": {"paste.app_factory": "cyborg.api.app:app_factory"},
    "filter:request_id": {"paste.filter_factory": "oslo_middleware:RequestId.factory"},
}
# As the token middleware would describe an administrator whose call Nova passes on.
_HEADERS = {
    "X-Roles": "admin,manager,member,reader",
    "X-User-Id": "user",
    "X-Project-Id": PROJECT,
    "X-Service-Roles": "service",
    "OpenStack-API-Version": "accelerator 2.3",
    "Connection": "close",
}


def create_schema(database_url, directory):
    """Run Cyborg's own migrations, which need MariaDB."""
    file = Path(directory, "dbsync.conf")
    file.write_text(render_config({"database": {"connection": database_url}}))
    command = ["cyborg-dbsync", "--config-file", file, "upgrade"]
    environment("cyborg").start(command, file.with_suffix(".log")).check()


class Cyborg(Server):
    """Its conductor, API and one host's agent. `with` returns while the first report may still run.

    The root provider `host` must exist before the agent starts, and the virtual host of
    `transport_url` must be this Cyborg's alone. `processes` has the Process of each of `services`;
    start_service() adds one later. The agent also reports by itself, once a minute.
    `uses_privsep` is false without root's capabilities: the agent then runs `lspci` itself.
    """

    def __init__(
        self,
        database_url,
        transport_url,
        placement_url,
        host,
        gpus,
        *,
        other_functions=0,
        services=("conductor", "api", "agent"),
    ):
        self.environment = environment("cyborg")
        self.database_url = database_url
        self.transport_url = transport_url
        self.placement_url = placement_url
        self.host = host
        self.gpus = list(gpus)
        self.other_functions = other_functions
        self.services = services
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}/v2"
        self.uses_privsep = _may_run_privsep()
        self.processes = {}
        self._nova = _NovaEvents()
        self._cleanup = contextlib.ExitStack()
        self._http = requests.Session()
        self._http.trust_env = False
        self._http.headers.update(_HEADERS)

    def prepare(self):
        self._cleanup.enter_context(self._nova)
        self.config_file = self.directory / "cyborg.conf"
        self.config_file.write_text(render_config(self._sections()))
        (self.directory / "api-paste.ini").write_text(render_config(_PASTE))
        lspci = self.directory / "lspci"
        lspci.write_text(f"#!/bin/sh\nexec cat {self.directory}/lspci.txt\n")
        lspci.chmod(0o755)
        self.set_gpus(self.gpus)
        create_schema(self.database_url, self.directory)
        transport = oslo_messaging.get_rpc_transport(cfg.ConfigOpts(), self.transport_url)
        self._cleanup.callback(transport.cleanup)
        target = oslo_messaging.Target("cyborg", "cyborg-agent", server=self.host, version="1.0")
        self._agent = oslo_messaging.get_rpc_client(transport, target, timeout=RPC_TIMEOUT)

    def start(self):
        for name in self.services:
            self.start_service(name)

    def start_service(self, name):
        """Return its Process, once it serves. The conductor must come before the agent."""
        log_file = self.directory / f"{name}.log"
        env = {
            "PATH": f"{self.directory}:{self.environment.variables['PATH']}",
            "HOME": self.directory,  # where the API, which takes no arguments, finds cyborg.conf
        }
        if name == "api":
            process = self.environment.serve("cyborg.wsgi.api", self.port, log_file, env=env)
            self.processes[name] = process
            process.wait_for_port(self.port)
            return process
        program = [f"cyborg-{name}"]
        if name == "agent" and not self.uses_privsep:
            program = ["python", "-c", _AGENT_WITHOUT_PRIVSEP]
        command = [*program, "--config-file", self.config_file]
        process = self.processes[name] = self.environment.start(command, log_file, env=env)
        process.wait_for_log(SERVING)
        return process

    def stop(self):
        while self.processes:
            self.processes.popitem()[1].kill()

    def __exit__(self, *_):
        super().__exit__()
        self._cleanup.close()

    def pids(self, name):
        """A service's master and worker, and for the agent its privsep daemon."""
        group = self.processes[name].pid
        # The daemon is no descendant, since it forks twice, but it stays in the session.
        return sorted(pid for pid in psutil.pids() if _session_of(pid) == group)

    def set_gpus(self, addresses):
        """Put a Tesla T4 at each address, from the next report on."""
        self.gpus = list(addresses)
        others = [f"00ff:{n // 32:02x}:{n % 32:02x}.0" for n in range(self.other_functions)]
        lines = [f"{at} {BRIDGE}\n" for at in others] + [f"{at} {T4}\n" for at in self.gpus]
        (self.directory / "lspci.txt").write_text("".join(lines))

    def report(self):
        """Have the running agent report, after any report in progress, and wait for the end."""
        self._agent.call({"is_admin": True}, "update_available_resource")

    def call(self, method, path, body=None, **params):
        """Call its API under /v2. Returns the decoded body, and raises on an error status."""
        reply = self._http.request(method, self.url + path, json=body, params=params, timeout=600)
        if not reply.ok:
            raise requests.HTTPError(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply.json() if reply.content else None

    def bind(self, profile_name, provider_uuid, instance):
        """Make and bind a profile's requests as Nova does, and return them as Nova reads them."""
        made = self.call("POST", "/accelerator_requests", {"device_profile_name": profile_name})
        target = {"hostname": self.host, "device_rp_uuid": provider_uuid, "instance_uuid": instance}
        patch = [{"op": "add", "path": f"/{name}", "value": to} for name, to in target.items()]
        self.call("PATCH", "/accelerator_requests", {arq["uuid"]: patch for arq in made["arqs"]})

        def bound():
            found = self.call("GET", "/accelerator_requests", instance=instance)["arqs"]
            return {arq["state"] for arq in found} == {"Bound"} and found

        return wait_until(bound, 120, f"Cyborg to bind {instance}")

    def _sections(self):
        helper = f"{self.environment.bin}/privsep-helper --config-file {self.config_file}"
        return {
            "DEFAULT": {
                "host": self.host,
                "transport_url": self.transport_url,
                "state_path": self.directory,
                "rpc_response_timeout": RPC_TIMEOUT,
            },
            "database": {"connection": self.database_url},
            "placement": _without_keystone(self.placement_url),
            "nova": _without_keystone(f"{self._nova.url}/v2.1"),
            "api": {"api_paste_config": self.directory / "api-paste.ini"},
            "agent": {"enabled_drivers": "nvidia_gpu_driver", "resource_provider_name": self.host},
            "cyborg_sys_admin": {"helper_command": helper},
        }


class _NovaEvents(StandIn):
    """Takes the event that Cyborg sends after each bind."""

    version_path = "v2.1"

    def __init__(self):
        super().__init__({"/v2.1/os-server-external-events": "events"})

    def on_post_events(self, request, response):
        response.media = request.media


def _without_keystone(url):
    return {"auth_type": "admin_token", "token": "admin", "endpoint": url, "endpoint_override": url}


def _may_run_privsep():
    held = re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[1]
    return int(held, 16) & _PRIVSEP_CAPABILITIES == _PRIVSEP_CAPABILITIES


def _session_of(pid):
    with contextlib.suppress(OSError):
        return os.getsid(pid)
