"""Configuration files as people write them."""

import random

import pytest

from accel_agent.common.clients import ServiceClient
from accel_agent.config import file_reader, loading
from accel_agent.hardware.settings import Scope, read_settings
from accel_drivers import ConfigError, Scanner
from accel_drivers.testing import Tree

CLEAN = {
    "DEFAULT": {"host": "compute-1"},
    "agent": {"enabled_drivers": "gpu,usb", "interval": "30"},
    "api": {"auth_strategy": "noauth"},
    "gpu": {"exclude": "0000:af:00.0,10de:20b0"},
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "my.conf"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return loading.read_files([str(file)])

    return read


def untidy(rng):
    def case(text):
        return rng.choice([str.lower, str.upper, str.title])(text)

    def comment():
        return rng.choice(["", " ", "  # Zoë's choice = 3", "\t; see [gpu]"])

    lines = []
    for section, options in CLEAN.items():
        indent = rng.choice(["", "  ", "\t"])
        lines.append(f"{indent}[{rng.choice(['', ' '])}{case(section)}]{comment()}")
        for name, value in options.items():
            if name != "host":
                value = case(value)
            if "," in value and rng.random() < 0.3:
                value = value.replace(",", f",{comment()}\n      ") + ","
            elif rng.random() < 0.5:
                value = rng.choice(['"{}"', "'{}'", "\u201c{}\u201d", "{},"]).format(value)
            elif "," in value:
                value = '"' + value.replace(",", '", "') + '"'
            name = case(name).replace("_", rng.choice("_-"))
            equals = rng.choice(["=", " = ", ": ", "\t=\t"])
            lines.append(f"{indent}{rng.choice(['', ' '])}{name}{equals}{value}{comment()}")
            lines += rng.choice([[], [""], ["  # a note"]])
    text = "\n".join(lines).replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    return text.encode(rng.choice(["utf-8", "utf-8-sig"]))


def test_an_untidy_file_reads_like_a_clean_one(read, tmp_path):
    tree = Tree(tmp_path / "root")
    tree.add_gpu("0000:3b:00.0")
    tree.add_gpu("0000:af:00.0")
    tree.add_gpu("0000:d8:00.0", "10de:20b0")
    for seed in range(100):
        content = untidy(random.Random(seed))
        conf = read(content)
        values = (
            conf.host,
            conf.agent.enabled_drivers,
            conf.agent.interval,
            conf.api.auth_strategy,
        )
        assert values == ("compute-1", ["gpu", "usb"], 30, "noauth"), content
        found = Scanner(conf, ["gpu"]).scan(tree.path).devices
        assert [device.address for device in found] == ["0000:3b:00.0"], content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[gpu]\nexlude = 10de", r"line 2: \[gpu\] exlude is not an option. Is it exclude\?"),
        ("[agent]\nintervall = 5", "Is it interval"),
        ("[DEFAULT]\nhots = a", "Is it host"),
        ("[gpus]\nexclude = 10de", r"no such section. Is it \[gpu\]"),
        ("[DEFAULT]\nenabled_drivers = gpu", r"belongs in \[agent\]"),
        ("[agent]\nhost = a", r"belongs in \[DEFAULT\]"),
        ("[gpu]\nexclude = 10de\nexclude = 1002", "exclude is set again on line 3"),
        ("[agent]\ninterval = soon", r"line 2: \[agent\] interval is not valid"),
        ("[agent]\ninterval = nan", "give a number"),
        ("[DEFAULT]\nhost = a b", "host is not valid"),
        ("host = a", "put a section"),
        ("[agent\ninterval = 5", "line 1: expected"),
        ("[placement]\nauth_type = pasword", "auth_type is unknown"),
        ("[DEFAULT]\nhost = a".encode("utf-16"), "save it as UTF-8"),
        ("[DEFAULT]\nhost = é".encode("latin-1"), "save it as UTF-8"),
        pytest.param("#" * (file_reader.MAX_BYTES + 1), "larger than 1 MiB", id="huge"),
        pytest.param("\n" * 20_001, "more than 20000 lines", id="lines"),
        pytest.param("[a]\n" + "b = 1\n" * 1001, "more than 1000 options", id="options"),
        pytest.param(f"[a]\n{'b' * 201} = 1", "line 2: a name has at most 200", id="name"),
        # A reader that tried each split of these spaces would not finish in a lifetime.
        pytest.param("[" + " " * 1_000_000 + "x", "line 1: expected", id="spaced section"),
        pytest.param("[gpu]\na" + " " * 1_000_000 + "b", "line 2: expected", id="spaced name"),
        pytest.param(
            f"[DEFAULT]\nhost = a\n[agent]\nroot_provider = {'$host' * 999}\n"
            f"root = {'$root_provider' * 999}",
            "root is too long once",
            id="expansion",
        ),
        ("[agent]\nroot = $root_provider\nroot_provider = $root", "leads back to it"),
        ("[api]\nhost_ip = 0.0.0.0", r"Cyborg's option. Here it is \[api\] bind_host"),
        ("[api]\nport = 6667", r"Here it is \[api\] bind_port"),
        ("[api]\nenable_ssl_api = true", "plain HTTP"),
        ("[agent]\nresource_provider_name = a", r"Here it is \[agent\] root_provider"),
        ("[agent]\nenabled_drivers = usb, nvidia_gpu_driver", "Cyborg's name for gpu"),
        ('[pci]\npassthrough_whitelist = {"vendor_id": "1af4"}', r"Here it is \[pci\] include"),
        ("[pci]\npassthrough_whitelist =", r"Here it is \[pci\] include"),
        ("[nvme]\ndevice_spec = {}", r"Here it is \[nvme\] include"),
        ("[mdev]\ndevice_spec = {}", r"Here it is \[mdev\] types"),
        ("[gpu_devices]\nenabled_vgpu_types = nvidia-35", r"Here it is \[gpu\] vgpu_types"),
        ("[vgpu_nvidia-35]\ndevice_addresses = 0000:84:00.0", r"it is \[gpu\] vgpu_types"),
        ("[x710_static]\nphysical_device_mappings = a:eth2", r"is \[nic\] physical_networks"),
    ],
)
def test_a_mistake_is_named_with_its_file(read, content, message):
    with pytest.raises(ConfigError, match=message) as caught:
        read(content)
    assert "my.conf" in str(caught.value)


@pytest.mark.parametrize("line", ["password = hunter2 # or so", "password = pa$hunter2", "hunter2"])
def test_a_doubtful_secret_is_refused_and_not_repeated(read, line):
    with pytest.raises(ConfigError, match=r"my\.conf, line 2") as caught:
        read(f"[placement]\n{line}")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("a#b;c,", "a#b;c,"), ('"a #b"  # why', "a #b"), ("a$$b", "a$b"), ("'\"a\"'", '"a"')],
)
def test_a_secret_is_kept_to_the_letter(read, written, meant):
    conf = read(f"[placement]\nauth_type = Password\nauth_url = http://x\npassword = {written}")
    ServiceClient(conf, "placement")
    assert conf.placement.password == meant


@pytest.mark.parametrize(
    "content",
    [
        "[oslo_policy]\npolicyfile = strict.yaml",
        "[DEFAULT]\npolicy_file = strict.yaml",
        "[oslo_polcy]\npolicy_file = strict.yaml",
        "[oslo_messaging_rabit]\nssl = true",
    ],
)
def test_a_misplaced_policy_file_or_tls_switch_is_refused(read, content):
    with pytest.raises(ConfigError, match="line 2"):
        read(content)


def test_cyborgs_options_that_change_nothing_are_let_through(read):
    assert read("[gpu_devices]\nenabled_vgpu_types =\n[api]\nenable_ssl_api = False")


def test_the_libraries_other_tls_options_are_no_near_misses(read):
    assert read("[oslo_messaging_rabbit]\nssl_cert_file = a\nssl_key_file = b\nssl_version = c")


def test_what_may_be_from_another_release_only_warns(read, caplog):
    conf = read(
        "[agent]\nflux = 1\ninterval = 1\ninterval = 2\n[placement]\nusernme = a\n[other]\nx = 1"
    )
    assert conf.agent.interval == 2
    interval, flux, username = caplog.messages
    assert "flux is not an option" in flux
    assert "set again on line 4" in interval
    assert "Is it username?" in username


def test_later_files_win_and_a_policy_file_is_found_beside_them(tmp_path):
    (tmp_path / "conf.d").mkdir()
    (tmp_path / "main.conf").write_text("[agent]\ninterval = 1\nscan_timeout = 7")
    (tmp_path / "conf.d/10.conf").write_text("[agent]\ninterval = 2")
    (tmp_path / "policy.yaml").touch()
    argv = ["--config-file", f"{tmp_path}/main.conf", f"--config-dir={tmp_path}/conf.d"]
    conf = loading.parse(loading.new_conf(), argv)
    assert (conf.agent.interval, conf.agent.scan_timeout) == (2, 7)
    assert conf.find_file("policy.yaml") == str(tmp_path / "policy.yaml")


@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("pci=erase --tag #1 --passes 3", 2),
        ("pci=erase ; sync", 2),
        ("pci=erase ;sync", 2),
        (r"pci=find /dev -exec erase {} \;", 2),
        ("pci=erase --separator ,", 2),
        ("pci=erase --separator ,  # why", 2),
        ("pci=sh -c 'erase # all'", 2),
        ("pci=erase \\\n  --passes 3", 2),
        ("pci=erase\n  --tag #1", 3),
        ("pci=erase\n  'a b' #1", 3),
        ("pci=erase\n  passes = 3", 3),
    ],
)
def test_a_command_is_never_cut_short(read, written, line):
    with pytest.raises(ConfigError, match=rf"my\.conf, line {line}: .*clean_command"):
        read(f"[hardware]\nclean_command = {written}")


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("pci=erase --tag=#1 a;b c,d  # why; or not", ["--tag=#1", "a;b", "c,d"]),
        ('"pci=erase --tag #1 ; ,"  ; why', ["--tag", "#1", ";", ","]),
        ("pci=erase 'a b'", ["a b"]),
        ("pci=erase\u00a0--all 'a\u00a0b'", ["--all", "a\u00a0b"]),
        ("pci=erase\n  'a b'  # why\n  --all", ["a b", "--all"]),
        ('"gpu=scrub",\n  "pci=erase #1"', ["#1"]),
        ("pci=erase\n  clean_timeout = 3", []),
    ],
)
def test_a_command_is_kept_to_the_letter(read, written, words):
    conf = read(f"[hardware]\nclean_command = {written}")
    assert read_settings(conf).clean_commands[Scope("pci")] == ("erase", *words)
