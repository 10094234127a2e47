"""The filter that finds mistakes in the inventory's variables."""

import difflib
from collections.abc import Mapping

CHOICES = {"accel_runtime": ("systemd", "podman"), "accel_interface": ("public", "internal")}
TRUE = ("true", "yes", "on", "1")
BOOLEANS = (*TRUE, "false", "no", "off", "0")
LISTS = ("accel_broker_hosts", "accel_drop_ins", "accel_nova_filters", "accel_packages")


def accel_variable_problems(defaults, values, names):
    """A sentence for each mistake. `names` are those of all variables that the host has."""
    return [*_misspelt(defaults, names), *_wrong(defaults, values)]


def _misspelt(defaults, names):
    for name in sorted(set(names) - set(defaults)):
        is_ours = name.lower().startswith("accel_")
        close = difflib.get_close_matches(name.lower(), defaults, 1, 0.7 if is_ours else 0.92)
        if is_ours or (close and not name.startswith("_")):
            hint = f"Is it {close[0]}?" if close else "See roles/settings/defaults/main.yml."
            yield f"{name} is not a variable of this playbook. {hint}"


def _wrong(defaults, values):
    """No value is repeated in a sentence, because it may be a password."""
    for name, value in values.items():
        if defaults[name] is None and not value:
            yield f"{name} is not set."
        elif name in LISTS:
            if not isinstance(value, list):
                yield f"{name} must be a list."
        elif value is None or isinstance(value, (list, Mapping)):
            yield f"{name} must be text or a single value."
        elif name in CHOICES and value not in CHOICES[name]:
            yield f"{name} must be {' or '.join(CHOICES[name])}."
        elif isinstance(defaults[name], bool) and str(value).lower() not in BOOLEANS:
            yield f"{name} must be true or false."
        elif name.endswith("_port") and not str(value).isdigit():
            yield f"{name} must be a number."
        elif name.endswith("_url") and value and not str(value).startswith(("http://", "https://")):
            yield f"{name} must begin with https:// or http://."
    if values.get("accel_runtime") == "podman" and not values["accel_image"]:
        yield "accel_image is not set, and accel_runtime is podman."
    wants_group = str(values.get("accel_libvirt_group")).lower() in TRUE
    if values.get("accel_runtime") == "podman" and wants_group:
        yield "accel_libvirt_group works only if accel_runtime is systemd."


class FilterModule:
    def filters(self):
        return {"accel_variable_problems": accel_variable_problems}
