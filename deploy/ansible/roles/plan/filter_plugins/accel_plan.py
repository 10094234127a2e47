"""The filters that work out what a host needs, from what the module accel_facts found there.

They read the host's files with accel-agent's own parser. So they see an option as the agent will,
however it is written, and a mistake is found before anything is changed.
"""

import contextlib
import hashlib
import importlib.util
import json
import secrets
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit


def _later(name):
    """A module that is imported at its first use. Ansible loads this file anew for every task."""

    class Module:
        def __getattr__(self, attribute):
            return getattr(importlib.import_module(name), attribute)

    return Module()


if not importlib.util.find_spec("accel_agent"):
    raise ImportError("accel-agent is missing: run `pip install -e .` in Ansible's environment")
accel_drivers = _later("accel_drivers")
file_reader, loading = (
    _later("accel_agent.config.file_reader"),
    _later("accel_agent.config.loading"),
)
hardware = _later("accel_agent.hardware.settings")

CHECKOUT = Path(__file__).resolve().parents[5]
#: Where the checkout has a runtime's units, where a host has them, and how their names end.
RUNTIMES = {
    "systemd": (CHECKOUT / "etc/systemd", "/etc/systemd/system", "service"),
    "podman": (CHECKOUT / "etc/quadlet", "/etc/containers/systemd", "container"),
}
CONFIG = "/etc/accel-agent"
MAIN = "accel-agent.conf"
GENERATED, OPTIONS = (f"{MAIN}.d/{name}" for name in ("ansible.conf", "ansible.options.conf"))
#: The PCI vendors whose cards the agent asks about through /dev: NVIDIA, AMD and Amazon.
VENDORS_WITH_NODES = {"10de", "1002", "1d0f"}
#: The options that name the authority's file, which the playbook may move to its own copy.
CA_OPTIONS = ("cafile", "ssl_ca_file")


def accel_secrets(hosts, user):
    """The passwords of `user` from the first of `hosts` that has them, or else new ones.

    The hosts' own files are the only store of passwords, so those made by hand are kept too.
    """
    for found in hosts:
        values = _values(found["files"])
        broker = values.get(("DEFAULT", "transport_url"))
        keystone = values.get(("placement", "password"))
        if values.get(("placement", "username")) == user and broker and keystone:
            database = _password_in(values.get(("database", "connection"), ""))
            return {
                "are_new": False,
                "keystone": keystone.replace("$$", "$"),
                "broker": _password_in(broker),
                "database": database or secrets.token_hex(24),
            }
    made = {name: secrets.token_hex(24) for name in ("keystone", "broker", "database")}
    return {"are_new": True, **made}


def accel_programs_fpgas(found, options):
    values = _values({**found["files"], OPTIONS: options})
    return values.get(("hardware", "program_fpgas"), "").lower() in ("true", "yes", "on", "1")


def accel_plan(found, *, generated, options, ca, runtime, image, is_node, more_drop_ins):
    """What to install on a host. If the result has `problems`, it has nothing else."""
    ours = {GENERATED: str(generated), OPTIONS: str(options)}
    files = {**found["files"], **ours}
    try:
        _refuse_other_runtime(found, runtime)
        conf = _load(files, is_node)
        _refuse_disagreement(found, ours)
        drop_ins = _drop_ins(conf, found, runtime, more_drop_ins) if is_node else {}
    except accel_drivers.ConfigError as error:
        return {"problems": str(error)}
    release = image if runtime == "podman" else _source_digest()
    units = {
        "controller": _units(runtime, "accel-conductor", "accel-api"),
        "agent": _units(runtime, "accel-agent") | drop_ins,
    }
    return {
        "release": release,
        "files": {f"{CONFIG}/{name}": text for name, text in ours.items()}
        | ({f"{CONFIG}/ca.pem": ca} if ca else {}),
        "units": units,
        # A service is restarted until it has been started with this fingerprint, so a run that
        # was interrupted is finished by the next one.
        "fingerprints": {
            part: _digest(release, sorted(files.items()), ca, [*filter(None, texts.values())])
            for part, texts in units.items()
        },
    }


def _units(runtime, *services):
    shipped, directory, suffix = RUNTIMES[runtime]
    names = [f"{service}.{suffix}" for service in services]
    return {f"{directory}/{name}": (shipped / name).read_text() for name in names}


def _refuse_other_runtime(found, runtime):
    for other, services in found["units"].items():
        if other != runtime and services:
            raise accel_drivers.ConfigError(
                f"accel_runtime is {runtime}, but {', '.join(services)} is installed for {other}. "
                "To change over, first stop the services, and delete their units and drop-ins"
            )


def _load(files, is_node):
    with _on_disk(files) as paths:
        conf = loading.load(
            loading.new_conf(), paths, [], "accel-agent" if is_node else "accel-api"
        )
    if is_node:
        # Starting the drivers checks their selectors, and reads no hardware.
        enabled = [name for name in conf.agent.enabled_drivers if name in accel_drivers.BUILT_IN]
        accel_drivers.Scanner(conf, enabled)
    return conf


def _refuse_disagreement(found, ours):
    """At the first run on a host, override nothing that was set there by hand."""
    if GENERATED in found["files"]:
        return
    by_hand, wanted = _values(found["files"]), _values(ours)
    if any("accel-agent" in services for services in found["units"].values()):
        by_hand.setdefault(("DEFAULT", "host"), found["hostname"])
    differing = [
        f"[{section}] {name}"
        for (section, name), value in wanted.items()
        if by_hand.get((section, name), value).lower() != value.lower() and name not in CA_OPTIONS
    ]
    if differing:
        raise accel_drivers.ConfigError(
            f"the playbook would change what was set by hand: {', '.join(differing)}. Make the "
            "variables agree with the files in /etc/accel-agent, or change those options there"
        )


def _drop_ins(conf, found, runtime, more):
    """The text of each drop-in by its path on the host, or None for one that is to be removed."""
    shipped, directory, suffix = RUNTIMES[runtime]
    settings = hardware.read_settings(conf)
    cleaners = {words[0].lower() for words in settings.clean_commands.values()}
    rules = {
        "device-nodes.conf": runtime == "systemd" and VENDORS_WITH_NODES & set(found["vendors"]),
        "hardware.conf": settings.needs_privilege,
        "nvme.conf": "nvme" in settings.driver_work,
        "sriov.conf": "gpu" in settings.driver_work and conf.gpu.shapes,
        "cuda.conf": "builtin:cuda-overwrite" in cleaners,
    }
    if unknown := sorted(set(more) - set(rules)):
        raise accel_drivers.ConfigError(
            f"accel_drop_ins has {unknown[0]}, which is not one of {', '.join(rules)}"
        )
    needed = {name for name, is_needed in rules.items() if is_needed} | set(more)
    present = set(found["drop_ins"][runtime]) & set(rules)
    by_hand = present - set(found["applied"].get("drop-ins", ()))
    if lacking := sorted(name for name in needed if not (shipped / name).exists()):
        raise accel_drivers.ConfigError(
            f"the host's options need {', '.join(lacking)}, and tools that the image lacks. "
            "Set accel_runtime to systemd for this host"
        )
    # The list tells the next run which drop-ins it may remove. Those installed by hand stay.
    texts = {f"{CONFIG}/ansible/drop-ins.json": json.dumps(sorted(needed - by_hand))}
    for name in sorted(name for name in needed | present if (shipped / name).exists()):
        text = (shipped / name).read_text() if name in needed | by_hand else None
        texts[f"{directory}/accel-agent.{suffix}.d/{name}"] = text
    return texts


def _values(files):
    """Each option's last value, as written. A file's mistake is left for `accel_plan` to name."""
    with contextlib.suppress(accel_drivers.ConfigError), _on_disk(files) as paths:
        return {(s.section, s.name): s.value for path in paths for s in file_reader.read(path)}
    return {}


@contextlib.contextmanager
def _on_disk(files):
    """The paths of private copies of a host's files, in the order in which services read them."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, f"{MAIN}.d").mkdir()
        paths = []
        for name in sorted(files):
            # The names come from the host, which must not choose where this machine writes.
            paths.append(Path(directory, MAIN if name == MAIN else f"{MAIN}.d/{Path(name).name}"))
            paths[-1].write_text(str(files[name]), "utf-8")
        try:
            yield paths
        except accel_drivers.ConfigError as error:
            message = str(error).replace(f"{directory}/{OPTIONS}", "accel_config")
            raise type(error)(message.replace(directory, CONFIG)) from None


def _password_in(url):
    """A broker's URL may list several servers, with commas between them."""
    return unquote(urlsplit(url.split(",")[0].replace("$$", "$")).password or "")


def _source_digest():
    """What tells one build from another, since many commits have the same version."""
    files = [
        f for top in ("accel_agent", "accel_drivers", "db") for f in (CHECKOUT / top).rglob("*.py")
    ]
    return _digest([file.read_text("utf-8") for file in (CHECKOUT / "setup.cfg", *sorted(files))])


def _digest(*parts):
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class FilterModule:
    def filters(self):
        return {each.__name__: each for each in (accel_secrets, accel_programs_fpgas, accel_plan)}
