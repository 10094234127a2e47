"""The tab "Accelerators" on Horizon's own page of an instance."""

from __future__ import annotations

from typing import Any

from django.http import HttpRequest
from horizon import tabs

from accel_agent_horizon import instances
from accel_agent_horizon.client import Json
from accel_agent_horizon.pages import loaded


class AcceleratorsTab(tabs.Tab):
    name, slug = "Accelerators", "accelerators"
    template_name = "accel_agent_horizon/tab.html"
    permissions = ("openstack.services.accelerator",)
    # The API is called only once this tab is opened, so its outage never delays the other tabs.
    preload = False

    def get_context_data(self, request: HttpRequest, **kwargs: Any) -> Json:
        uuid = self.tab_group.kwargs["instance"].id
        return loaded(request, lambda api: instances.explanation(request, api, uuid))
