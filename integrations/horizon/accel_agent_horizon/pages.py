"""What all pages share: they load through the API, and say so if that fails."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from horizon import forms, views

from accel_agent_horizon.client import Api, ApiError, Json

LOG = logging.getLogger(__name__)

#: The end of a URL that names a host, a device, a profile or an instance. A name may have a slash.
SUBJECT = "<path:subject>/"
#: What the API's parameter `quick` leaves out.
QUICK_NOTE = "In a cloud of more than 100 hosts, instances that are being built are not counted."


def loaded(request: HttpRequest, load: Callable[[Api], Json]) -> Json:
    """The template's context: what `load` returns and the API's `warnings`, or else an `error`."""
    api = Api(request)
    try:
        return {**load(api), "warnings": api.warnings}
    except ApiError as error:
        return {"error": str(error)}
    except (AttributeError, LookupError, TypeError):
        LOG.exception("An answer of the accelerator service lacks what this page needs")
        return {
            "error": "The accelerator service gave an answer that this page cannot read. An "
            "operator must check that accel-api is at least as new as accel-agent-horizon."
        }


def is_admin_page(request: HttpRequest) -> bool:
    """Below Project, an admin sees what a member sees: one project, and no host."""
    return bool(request.horizon["dashboard"].slug == "admin")


def project_of(request: HttpRequest) -> Json:
    """The API's filter for this page. Without it, the API would show an admin all projects."""
    return {} if is_admin_page(request) else {"project": request.user.project_id}


class Filters(forms.Form):
    """Fields above a table. They travel in the query, so a filtered page can be bookmarked."""

    #: The fields that are left out below Project.
    for_admins: tuple[str, ...] = ()

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET)
        for name in () if is_admin_page(request) else self.for_admins:
            del self.fields[name]
        for field in self.fields.values():
            field.required = False
            field.widget.attrs["class"] = "form-control"


class Page(views.HorizonTemplateView):
    """Horizon runs the attribute `page_title` as a template, so never put data into that."""

    template_name = "accel_agent_horizon/page.html"
    intro = ""
    filters_class = Filters

    def load(self, api: Api, filters: Json) -> Json:
        """Call the API, and return the context. The template shows its `tables` and `actions`."""
        raise NotImplementedError

    def get_context_data(self, **kwargs: Any) -> Json:
        form = self.filters_class(self.request)
        if not form.is_valid():
            return self.frame(form)
        return self.frame(form) | loaded(
            self.request, lambda api: self.load(api, form.cleaned_data)
        )

    def frame(self, form: Filters) -> Json:
        """The part of the context that needs no call."""
        title = self.kwargs.get("subject", self.page_title)
        return {"page_title": title, "intro": self.intro, "filters": form, "view": self}
