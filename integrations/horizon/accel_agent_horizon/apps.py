"""Keeps Horizon from starting with this package, unless it is a Horizon that we know.

Horizon only logs a panel or a tab that it cannot load, and ignores a tab for a page that has been
renamed. Without this check, an upgrade of Horizon could remove our pages and nobody would be told.
"""

from importlib import import_module, metadata

from django.apps import AppConfig
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

#: The major versions of Horizon that this package was tested on, or that lie between two such.
RELEASES = range(27, 28)


class AccelAgentConfig(AppConfig):
    name = "accel_agent_horizon"

    def ready(self) -> None:
        release = metadata.version("horizon")
        if int(release.partition(".")[0]) not in RELEASES:
            raise _unsupported(release, f"it knows only Horizon {', '.join(map(str, RELEASES))}")
        extra_tabs = import_module(f"{self.name}.enabled._1200_accel_agent").EXTRA_TABS
        try:
            for group, tabs in extra_tabs.items():
                for name in (group, *tabs):
                    import_string(name)
        except ImportError as error:
            raise _unsupported(release, str(error)) from error


def _unsupported(release: str, why: str) -> Exception:
    error: Exception = ImproperlyConfigured(
        f"accel-agent-horizon cannot run on Horizon {release}: {why}. Install the release of "
        "accel-agent-horizon that supports this Horizon, or remove its files from "
        "openstack_dashboard/local/enabled/."
    )
    return error
