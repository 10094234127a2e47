"""The dialogs that disable, enable, clear and clean a device or a host."""

from __future__ import annotations

from horizon import forms

from accel_agent_horizon.client import Api, ApiError, Json
from accel_agent_horizon.confirmations import Confirmation

_DISABLING = {"disabled", "tagged", "host-disabled"}
_ABOUT_DATA = {"new", "dirty"}


def _reason() -> forms.CharField:
    return forms.CharField(label="Reason", max_length=1000, help_text="Other operators see it.")


class _OfDevice(Confirmation):
    def explain(self, api: Api) -> list[str]:
        self.device: Json = api.get("devices", self.subject)["device"]
        # The API of release 2.0 lacks this field. It ignores `dry_run`, so merely opening a dialog
        # would clear the device.
        if "needs_operator" not in self.device:
            raise ApiError("Upgrade accel-api first: it is older than accel-agent-horizon.")
        self.name = self.device["name"]
        self.heading = f"{self.label}: {self.name}"
        return self.effects(api)

    def effects(self, api: Api) -> list[str]:
        raise NotImplementedError

    def send(self, api: Api, action: str, **body: object) -> Json:
        return api.post("devices", self.device["uuid"], action, **body)

    @property
    def card(self) -> str:
        serial = self.device["serial"]
        return f"this {self.device['model']}" + (f", serial {serial}" if serial else "")


class DisableDevice(_OfDevice):
    slug, label = "disable", "Disable"
    reason = _reason()

    @staticmethod
    def applies_to(row: Json) -> bool:
        return bool(row["state"] != "disabled")

    def effects(self, api: Api) -> list[str]:
        return [
            "No new instance gets this device until you enable it again. An instance that holds it "
            "keeps it, and keeps running."
        ]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        return f"Disabled {self.name}.", self.send(api, "disable", reason=data["reason"])


class EnableDevice(_OfDevice):
    slug, label = "enable", "Enable"
    tag = forms.ChoiceField(label="Hold to end", required=False)

    @staticmethod
    def applies_to(row: Json) -> bool:
        # A missing device shows as missing even if it is disabled too.
        return row["state"] in ("disabled", "missing")

    def effects(self, api: Api) -> list[str]:
        holds, tags = self.device["holds"], self.device["tags"]
        choices = [("", holds["disabled"])] if "disabled" in holds else []
        choices += [(tag, f"Tag {tag}: {reason}") for tag, reason in sorted(tags.items())]
        if not choices and "host-disabled" in holds:
            raise ApiError(f"Its whole host is disabled: enable {self.device['host']} instead.")
        if not choices:
            raise ApiError("This device is not disabled.")
        self.fields["tag"].choices = choices
        return ["New instances can get this device again, unless it has another hold."]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        return f"Enabled {self.name}.", self.send(api, "enable", tag=data["tag"] or None)


class ClearDevice(_OfDevice):
    slug, label = "clear", "Clear Fault"

    @staticmethod
    def applies_to(row: Json) -> bool:
        if "holds" in row:
            return bool(row["holds"].keys() - _DISABLING - _ABOUT_DATA)
        # A list does not give the holds. The dialog then says if there is nothing to do.
        return row["state"] in ("withheld", "missing") or bool(row["needs_operator"])

    def effects(self, api: Api) -> list[str]:
        plan = self.send(api, "clear", dry_run=True)
        if not plan["changed"]:
            raise ApiError(f"This device has no fault to clear. {plan['note']}".strip())
        return [
            "Check the card first. This erases nothing, and ends these holds:",
            *self.ending(plan),
        ]

    def ending(self, plan: Json) -> list[str]:
        return [f"`{hold}`: {self.device['holds'].get(hold, '')}" for hold in plan["ended"]]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        return f"Cleared {self.name}.", self.send(api, "clear")


class CleanDevice(_OfDevice):
    slug, label, is_dangerous = "clean", "Erase Data", True
    confirmed = forms.BooleanField(label="Destroy all data on this device")

    @staticmethod
    def applies_to(row: Json) -> bool:
        # Only a device's own page says whether it keeps data.
        return not row["holders"] and bool(row.get("keeps_data", row["state"] == "withheld"))

    def effects(self, api: Api) -> list[str]:
        self.send(api, "clean", dry_run=True)
        return [
            f"Its host's cleaner will destroy all data on {self.card}. That cannot be undone.",
            "Erasing goes on in the background, and the device is offered once it is clean.",
        ]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        return f"{self.name} is being erased.", self.send(api, "clean")


class VouchForDevice(ClearDevice):
    slug, label, is_dangerous = "vouch", "Mark as Erased", True
    confirmed = forms.BooleanField(label="I have made sure that this device holds nobody's data")

    @staticmethod
    def applies_to(row: Json) -> bool:
        if "holds" in row:
            return bool(row["holds"].keys() & _ABOUT_DATA)
        return ClearDevice.applies_to(row)

    def effects(self, api: Api) -> list[str]:
        plan = self.send(api, "clear", data_erased=True, dry_run=True)
        if not plan["changed"]:
            raise ApiError("This device is not waiting to be erased.")
        return [
            f"This erases nothing. The next tenant can read whatever is still on {self.card}.",
            *(["It ends these holds:", *self.ending(plan)] if plan["ended"] else []),
        ]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        return f"Marked {self.name} as erased.", self.send(api, "clear", data_erased=True)


class _OfHost(Confirmation):
    effect: str
    done: str

    def explain(self, api: Api) -> list[str]:
        self.heading = f"{self.label}: {self.subject}"
        return [self.effect]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        return f"{self.done} {self.subject}.", api.post("hosts", self.subject, self.slug, **data)


class DisableHost(_OfHost):
    slug, label, done = "disable", "Disable Host", "Disabled"
    effect = (
        "No new instance gets any of this host's accelerators until you enable it again. Its "
        "instances keep theirs, and keep running. `openstack accel host drain` moves them away."
    )
    reason = _reason()

    @staticmethod
    def applies_to(row: Json) -> bool:
        return row["disabled_reason"] is None


class EnableHost(_OfHost):
    slug, label, done = "enable", "Enable Host", "Enabled"
    effect = "New instances can get this host's devices again, except those with another hold."

    @staticmethod
    def applies_to(row: Json) -> bool:
        return row["disabled_reason"] is not None


class ClearHost(_OfHost):
    slug, label, done, is_dangerous = "clear", "Clear Host", "Cleared", True
    effect = (
        "If the host's agent is silent, its guests may start again with whatever card is in each "
        "slot, so check first that no card was moved. If the host was reinstalled, the next "
        "machine that reports under this name is accepted as this host."
    )
    confirmed = forms.BooleanField(label="I have checked this host")

    @staticmethod
    def applies_to(row: Json) -> bool:
        return bool(row["agent"] != "alive")

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        return super().perform(api, {})


#: A row shows the first action that applies as its button, and the others in its menu.
DEVICE_ACTIONS = (DisableDevice, EnableDevice, ClearDevice, CleanDevice, VouchForDevice)
HOST_ACTIONS = (DisableHost, EnableHost, ClearHost)
