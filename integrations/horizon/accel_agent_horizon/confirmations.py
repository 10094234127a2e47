"""Dialogs that say what an action will do, and then do it."""

from __future__ import annotations

from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern, path, reverse
from horizon import forms, messages, tables

from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.pages import SUBJECT, loaded


class Confirmation(forms.SelfHandlingForm):
    """One action. `subject` is the host, device or profile in the URL, if there is one."""

    #: The first part of the dialog's URL, and that URL's name.
    slug: str
    #: The text of the link that opens the dialog, and of the button that confirms it.
    label: str
    is_dangerous = False

    def __init__(self, request: HttpRequest, subject: str, **kwargs: Any) -> None:
        super().__init__(request, **kwargs)
        self.subject = subject
        self.heading = self.label
        self.context = loaded(request, self._prepare)

    @staticmethod
    def applies_to(row: Json) -> bool:
        """Whether to offer the action for this entry of the API."""
        return True

    def explain(self, api: Api) -> list[str]:
        """Say what will happen, in paragraphs. If this raises ApiError, nothing is done."""
        raise NotImplementedError

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        """Do it. Returns a sentence that says what was done, and the API's answer."""
        raise NotImplementedError

    def handle(self, request: HttpRequest, data: Json) -> bool:
        if "error" not in self.context:
            # The same Api, so that preparing and performing share one deadline.
            self.context |= loaded(request, lambda _: self._perform(data))
        return "error" not in self.context

    def _prepare(self, api: Api) -> Json:
        self._api = api
        return {"paragraphs": self.explain(api)}

    def _perform(self, data: Json) -> Json:
        done, answer = self.perform(self._api, data)
        if note := answer.get("note"):
            done += f" {note[0].upper()}{note[1:]}."
        # A note can say that the device is still withheld, so it must not fade as a success does.
        is_plain = answer.get("applied", True) and not note
        (messages.success if is_plain else messages.warning)(self.request, done)
        for warning in answer.get("warnings", ()):
            messages.warning(self.request, warning)
        return {}


class _Dialog(forms.ModalFormView):
    template_name = "accel_agent_horizon/confirm.html"
    #: The name of the URL to return to. `detail` takes the subject.
    back = "index"

    def get_form_kwargs(self) -> Json:
        return {**super().get_form_kwargs(), "subject": self.kwargs.get("subject", "")}

    def get_context_data(self, **kwargs: Any) -> Json:
        context: Json = super().get_context_data(**kwargs)
        return context | {"page_title": context["form"].heading, "submit_url": self.request.path}

    def form_invalid(self, form: Confirmation) -> Any:
        # Horizon's own method would build a second form, and so call the API again.
        return self.render_to_response(self.get_context_data(form=form))

    def get_success_url(self) -> str:
        subject = [self.kwargs["subject"]] if self.back == "detail" else []
        return str(reverse(f"{self.request.resolver_match.namespace}:{self.back}", args=subject))

    get_cancel_url = get_success_url


def route(form: type[Confirmation], back: str, subject: str = SUBJECT) -> URLPattern:
    dialog = _Dialog.as_view(form_class=form, back=back)
    return path(f"{form.slug}/{subject}", dialog, name=form.slug)


def link(form: type[Confirmation], panel: str, key: str | None = None) -> type[tables.LinkAction]:
    """A table's action that opens the dialog. `key` is the row's field that has the subject."""

    class Link(tables.LinkAction):
        name, verbose_name = form.slug, form.label
        classes = ("ajax-modal",)
        icon = None if key else "plus"
        action_type = "danger" if form.is_dangerous else "default"

        def allowed(self, request: HttpRequest, datum: Json) -> bool:
            return form.applies_to(datum)

        def get_link_url(self, datum: Json | None = None) -> str:
            subject = [datum[key]] if datum and key else []
            return str(reverse(f"horizon:admin:{panel}:{form.slug}", args=subject))

    return Link
