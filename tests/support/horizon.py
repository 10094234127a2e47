"""Real Horizon with accel-agent-horizon. Nothing is written into Horizon's environment."""

import os
import secrets
import shutil

import requests

from tests.support.environments import GUEST_PATH
from tests.support.processes import CHECKOUT, LOOPBACK, Server, free_port

SOURCE = CHECKOUT / "integrations/horizon"
#: Compiling Horizon's styles takes most of its start, and only a browser needs them.
WITHOUT_STYLES = {"COMPRESS_ENABLED": False, "COMPRESS_PRECOMPILERS": ()}
#: With the default of 300 entries, those for Horizon's static files would push out the sessions.
_CACHE = {
    "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
    "OPTIONS": {"MAX_ENTRIES": 100_000},
}

_LOCAL_SETTINGS = """
from openstack_dashboard.local import enabled as _enabled
from openstack_dashboard.settings import HORIZON_CONFIG

_enabled.__path__.append({enabled!r})
# Horizon's own first page needs Nova and Neutron.
HORIZON_CONFIG["user_home"] = lambda user: (
    "/admin/accel_status/" if user.is_superuser else "/project/accel_flavors/"
)
globals().update({settings!r})
"""


class Horizon(Server):
    """`plugin` is the directory that holds the package. `settings` amend local_settings.py."""

    def __init__(self, keystone, plugin=SOURCE, settings=None, port=None):
        self.port = port or free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.environment = keystone.environment
        self._keystone, self._plugin, self._settings = keystone, plugin, settings or {}

    @property
    def variables(self):
        return {"PYTHONPATH": os.pathsep.join(map(str, (GUEST_PATH, self.directory, self._plugin)))}

    def prepare(self):
        enabled = self.directory / "local/enabled"
        enabled.mkdir(parents=True)
        for file in self._plugin.glob("accel_agent_horizon/enabled/_[0-9]*.py"):
            shutil.copy(file, enabled)
        settings = {
            "ALLOWED_HOSTS": [LOOPBACK, "localhost"],
            "CACHES": {"default": _CACHE},
            "LOGGING": {
                "version": 1,
                "disable_existing_loggers": False,
                "handlers": {"log": {"class": "logging.StreamHandler"}},
                "root": {"handlers": ["log"], "level": "WARNING"},
            },
            "OPENSTACK_KEYSTONE_URL": self._keystone.url,
            "SECRET_KEY": secrets.token_hex(),
            "STATIC_ROOT": str(self.directory / "static"),
            **self._settings,
        }
        (self.directory / "local/__init__.py").touch()
        (self.directory / "local/local_settings.py").write_text(
            _LOCAL_SETTINGS.format(enabled=str(enabled), settings=settings)
        )

    def start(self):
        log_file = self.directory / "horizon.log"
        self.process = self.environment.serve(
            "horizon_wsgi", self.port, log_file, env=self.variables
        )
        self.process.wait_for_port(self.port, timeout=300)
        # The first page compiles the styles and scripts, which would otherwise delay a user.
        with requests.Session() as session:
            session.trust_env = False
            if not session.get(f"{self.url}/auth/login/", timeout=600).ok:
                raise RuntimeError(f"Horizon cannot show its login page:\n{self.process.log}")
