"""Real Keystone, with the users of a small cloud."""

import base64
import contextlib
import os
import sqlite3

from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from tests.support.environments import environment
from tests.support.processes import LOOPBACK, Server, free_port, render_config

PASSWORD = "test-password"
REGION = "RegionOne"

# Besides admin, in the project admin.
USERS = {
    "accel": ("service", ["admin", "service"]),
    "accel-agent": ("service", ["service"]),
    "nova": ("service", ["admin", "service"]),
    "placement": ("service", ["service"]),
    "demo": ("demo", ["member"]),
}


class Keystone(Server):
    """Its catalog expects the accelerator API on `accelerator_port`, for a test to serve."""

    def __init__(self, environment_name="openstack"):
        self.environment = environment(environment_name)
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}/v3"
        self.accelerator_port = free_port()
        self.accelerator_url = f"http://{LOOPBACK}:{self.accelerator_port}/v2"
        self._projects = {"admin": "admin"}
        self._sessions = {}

    def create_user(self, name, project, roles, domain="Default"):
        """Make the project, the roles and the domain too, if they are new. Return the user's ID."""
        project_id = self.project_id(project)
        domain_id = self._ensure("domain", name=domain)
        user_id = self._create("user", name=name, password=PASSWORD, domain_id=domain_id)
        for role in roles:
            role_id = self._ensure("role", name=role)
            self.session().put(f"{self.url}/projects/{project_id}/users/{user_id}/roles/{role_id}")
        if domain == "Default":
            self._projects[name] = project
        return user_id

    def project_id(self, name):
        """Make the project if it is new."""
        return self._ensure("project", name=name)

    def session(self, user="admin"):
        """A keystoneauth session, which also knows get_project_id() and get_user_id()."""
        if user not in self._sessions:
            self._sessions[user] = Session(v3.Password(**self._login(user)), timeout=120)
            self._sessions[user].session.trust_env = False
        return self._sessions[user]

    def token(self, user="admin"):
        return self.session(user).get_token()

    def token_by_id(self, user_id, project):
        """For a user of any domain."""
        scope = {"project_name": project, "project_domain_id": "default"}
        session = Session(v3.Password(self.url, user_id=user_id, password=PASSWORD, **scope))
        session.session.trust_env = False
        return session.get_token()

    def set_endpoint(self, service_type, url):
        """Register a service or move it. Tokens issued before may still show the old catalog."""
        service_id = self._ensure("service", type=service_type, name=service_type)
        for endpoint in self._list("endpoint", service_id=service_id):
            self.session().delete(f"{self.url}/endpoints/{endpoint['id']}")
        for interface in ("public", "internal"):
            self._create(
                "endpoint", service_id=service_id, interface=interface, region_id=REGION, url=url
            )
        for session in self._sessions.values():
            session.invalidate()

    def options(self, user):
        """keystoneauth's options, for a section such as [placement]."""
        return {"auth_type": "password", **self._login(user)}

    def authtoken_options(self, user):
        """The options of [keystone_authtoken]."""
        return {
            **self.options(user),
            "www_authenticate_uri": self.url,
            "service_token_roles_required": True,
        }

    def config_section(self, section, user):
        options = self.authtoken_options if section == "keystone_authtoken" else self.options
        return render_config({section: options(user)})

    def variables(self, user="admin"):
        """The OS_* environment of the openstack command."""
        return {f"OS_{name.upper()}": value for name, value in self.options(user).items()}

    def prepare(self):
        keys = self.directory / "keys"
        keys.mkdir(mode=0o700)
        for name in ("0", "1"):  # the staged key and the primary one
            (keys / name).write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
        database = self.directory / "keystone.db"
        # Keystone reads on one connection while it writes on another.
        with contextlib.closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        config = self.directory / "keystone.conf"
        sections = {
            "cache": {"enabled": True, "backend": "dogpile.cache.memory"},
            "credential": {"key_repository": keys},
            "database": {"connection": f"sqlite:///{database}", "sqlite_synchronous": False},
            "fernet_receipts": {"key_repository": keys},
            "fernet_tokens": {"key_repository": keys},
            "identity": {"password_hash_rounds": 4},
            "token": {"expiration": 24 * 3600},
        }
        config.write_text(render_config(sections))
        bootstrap = ["bootstrap", "--bootstrap-password", PASSWORD, "--bootstrap-region-id", REGION]
        bootstrap += ["--bootstrap-public-url", self.url, "--bootstrap-internal-url", self.url]
        for arguments in (["db_sync"], bootstrap):
            command = ["keystone-manage", "--config-file", config, *arguments]
            self.environment.start(command, self.directory / "manage.log").check()

    def start(self):
        is_first_start = self.process is None
        self.process = self.environment.serve(
            "keystone.wsgi.api",
            self.port,
            self.directory / "keystone.log",
            env={"OS_KEYSTONE_CONFIG_DIR": self.directory},
            threads=1,
        )
        self.process.wait_for_port(self.port, timeout=300)
        if is_first_start:
            for name, (project, roles) in USERS.items():
                self.create_user(name, project, roles)
            # With the version: Nova does no discovery on this endpoint.
            self.set_endpoint("accelerator", self.accelerator_url)

    def _login(self, user):
        return {
            "auth_url": self.url,
            "username": user,
            "password": PASSWORD,
            "project_name": self._projects[user],
            "user_domain_id": "default",
            "project_domain_id": "default",
        }

    def _list(self, kind, **filters):
        return self.session().get(f"{self.url}/{kind}s", params=filters).json()[f"{kind}s"]

    def _create(self, kind, **fields):
        return self.session().post(f"{self.url}/{kind}s", json={kind: fields}).json()[kind]["id"]

    def _ensure(self, kind, **fields):
        found = self._list(kind, **fields)
        return found[0]["id"] if found else self._create(kind, **fields)
