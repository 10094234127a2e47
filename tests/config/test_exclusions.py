"""However an exclusion is written, it takes effect or the file is refused."""

import random

import pytest

from accel_agent.config import loading
from accel_drivers import ConfigError, Scanner
from accel_drivers.testing import Tree

A, B = "0000:3b:00.0", "0000:af:00.0"


@pytest.fixture
def read(tmp_path):
    def read(*contents, prog="accel-agent"):
        argv = []
        for number, content in enumerate(contents, 1):
            (tmp_path / f"{number}.conf").write_text(content)
            argv.append(f"--config-file={tmp_path}/{number}.conf")
        return loading.parse(loading.new_conf(), argv, prog)

    return read


@pytest.fixture
def offered(tmp_path):
    tree = Tree(tmp_path / "root")
    tree.add_gpu(A)
    tree.add_gpu(B, "10de:20b0")

    def offered(conf):
        scan = Scanner(conf, conf.agent.enabled_drivers).scan(tree.path)
        return [device.address for device in scan.devices]

    return offered


def test_a_later_pattern_does_not_stand_for_its_vendor(read):
    with pytest.raises(ConfigError, match="without 10de"):
        read("[gpu]\nexclude = 10de", "[gpu]\nexclude = 10de@3b:*.*")


@pytest.mark.parametrize(
    "content",
    [
        # In a group that no driver reads.
        f"[nvidia]\nexclude = {B}",
        "[nvidia]\nexclude = T4",
        "[nvidia]\nkeep_for_host = *:af:*.*",
        f"[nvidia]\nkeep_for_host = gpu_{B}@compute-1",
        f"[gpu]\nexclude = {A} ; *:af:*.*",
        "[nvidia]\nexlude = abcd",
        f"[nvidia]\ninclude = {A}",
        f"[nvidia]\nkeep_for_host = {B}",
        "[exclude]\nmodel = T4",
        "[blacklist]\naf:00.0",
        "[accel]\nenabled_drivers = usb",
        f"[placement]\nexclude = {B}",
        f"[database]\nexclude = {B}",
        "[DEFAULT]\nblacklist = 10de",
        "[DEFAULT]\ngpu_exclude = abcd",
        "[agent]\nskip_drivers = gpu",
        "[agent]\ndrivers = usb",
        # Under another name.
        *(
            f"[gpu]\n{name} = abcd"
            for name in [
                "exclude_devices",
                "exclude_list",
                "excluded_pci_ids",
                "blacklist",
                "black-list",
                "blocklist",
                "denylist",
                "deny",
                "ignore",
                "ignored_devices",
                "skip",
                "omit",
                "hide",
                "disabled_cards",
                "reserved",
                "whitelist",
                "allowlist",
                "only",
                "passthrough_whitelist",
            ]
        ),
        "[gpu]\nenabled = false",
        "[nvidia]\nenabled = false",
        "[gpu]\nexclude = 1002,\n[10de]",
        "[gpu]\nexclude_boot_display = true",
        f"[gpu]\nnot_these = {B}",
        "[gpu]\nvendor_id = 1002",
        "[usb]\nbroken = 0000:00:14.0-3.1",
        # Taken for a comment.
        f"[gpu]\nexclude = {A} ; {B}",
        f"[gpu]\nexclude = {A} ;{B} (bad fan)",
        f"[gpu]\nexclude = {A} # {B}",
        f"[gpu]\nexclude = {A}, #10de:20b0, 1002  # why",
        f"[gpu]\nexclude = {A} ; bad fan ; {B}",
        f'[gpu]\nexclude = "{A}";"{B}"',
        "[gpu]\nexclude = 1002 ; 10DE",
        f"[gpu]\ninclude = ; {A}",
        f"[gpu]\nexclude = 1002,\n  {A} ; {B}",
        f"[gpu]\ninclude = 10de ; exclude = {B}",
        f"[gpu] ; exclude = {B}",
        "[agent]\nenabled_drivers = acme\n[acme]\nexclude = npu0 ; npu1",
        "[agent]\nenabled_drivers = acme\n[acme]\nexclude = npu0;npu1",
        # Continued without indentation.
        *(
            f"[gpu]\nexclude = {A},\n{item}"
            for item in (B, "af:00.0", "abcd:1234", f"pci:{B}", f"gpu_{B}", "[10de:20b0]")
        ),
        f"[gpu]\nexclude = {A},\n  [10de:20b0]",
        f"[gpu]\nexclude = {A},\n\n  af:00.0",
        "[usb]\nexclude = 1a6e:089a\nusb:0000:00:14.0-3.1",
        "[gpu]\nexclude = 1002\nplatform:npu1",
    ],
)
def test_an_exclusion_that_would_be_lost_is_refused_by_its_line(read, content):
    last = content.count("\n") + 1
    with pytest.raises(ConfigError, match=rf"1\.conf, line {last}: "):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        *(
            f"[gpu]\nexclude = {B}  {comment}"
            for comment in (
                "# bad fan",
                "; bad fan",
                "# A100",
                "; A100",
                "# dead",
                "# 2024",
                "# ticket 1234",
                "# 10de:20b0 with a bad fan",
                f"; unlike {A}, it is for the host",
            )
        ),
        f"[gpu]\nexclude =\n  # {A}\n  {B}",
        f"[gpu]\n# exclude = {A}\nexclude:{B}",
        f"[gpu]\nexclude = {B}\nflux = 1000\nenable_flux: true\nsizes = 10de:1eb8=T4-4Q",
        f"[gpu]\nflux =\n  exclude={B}",
        f"[gpu]\nexclude = {B}\n[keystone_authtoken]\ninclude_service_catalog = false\n"
        "username = 1002\n[cors]\nallowed_origin = x\n[profiler]\nenabled = true\nport = 8086",
    ],
)
def test_what_is_ordinary_is_still_read(read, offered, content):
    assert offered(read(content)) == [A]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"exclude = {B}", f"exclude = {A}"),
        ("exclude = 10de", "exclude ="),
        ("include = 1002", "include ="),
    ],
)
def test_a_later_file_cannot_undo_an_exclusion(read, first, second):
    with pytest.raises(ConfigError, match=r"1\.conf, line 2: .*2\.conf, line 3"):
        read(f"[gpu]\n{first}", f"\n[gpu]\n{second}")


def test_nor_can_the_environment(read, monkeypatch):
    monkeypatch.setenv("OS_GPU__EXCLUDE", A)
    with pytest.raises(ConfigError, match=r"1\.conf, line 2: .*OS_GPU__EXCLUDE"):
        read(f"[gpu]\nexclude = {B}")


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("exclude = AF:00.0", f"exclude = {A}, {B}", []),
        ("exclude = 10de:20b0", "exclude = 0x10de", []),
        (f"include = {A}", f"include = {B}", [B]),
    ],
)
def test_a_later_file_wins_otherwise(read, offered, first, second, left):
    assert offered(read(f"[gpu]\n{first}", f"[gpu]\n{second}")) == left


def test_a_controller_needs_no_driver_of_a_shared_file(read, caplog):
    group = f"[acme]\nexclude = {B}\nports = {A}"
    for prog in ("accel-api", "accel-conductor", "accel-manage"):
        read(f"[agent]\nenabled_drivers = gpu, acme\n{group}", prog=prog)
    assert not caplog.messages

    read(group, prog="accel-conductor")
    assert "An agent would refuse" in caplog.messages[0]


def test_a_directory_that_cannot_be_listed_is_not_taken_for_empty(tmp_path, monkeypatch):
    (tmp_path / "accel-agent.conf.d").symlink_to("unmounted")
    monkeypatch.setattr(loading, "_DEFAULT_DIRECTORY", tmp_path)
    with pytest.raises(ConfigError, match=r"cannot list .*accel-agent\.conf\.d"):
        loading.read_files([])


def test_no_way_of_writing_two_exclusions_offers_either(read, offered):
    outcomes = set()
    for seed in range(300):
        pick = random.Random(seed).choice
        second = pick([B, "af:00.0", "AF:00.0", f"gpu_{B}", f"pci:{B}", "10de:20b0", "[10de:20b0]"])
        between = pick(["", ",", " ;", ";", " #", "#"]) + pick([" ", "\t", " \n", "\n  ", "\n\n  "])
        group = pick(["gpu"] * 6 + ["GPU", "gpus", "nvidia", "DEFAULT", "agent", "nova"])
        name = pick(["exclude"] * 6 + ["Exclude", "excludes", "blacklist", "unwanted"])
        content = f"[{group}]\n{name} = {A}{between}{second}\n"
        try:
            assert offered(read(content)) == [], content
            outcomes.add("obeyed")
        except ConfigError:
            outcomes.add("refused")
    assert outcomes == {"obeyed", "refused"}


@pytest.mark.parametrize(
    ("content", "left"),
    [
        (f"[pci]\nexclude = {B}", [A]),
        ("[fpga]\nexclude = 10de:20b0\n[gpu]\ninclude = 10de", [A]),
        ("[pci]\nexclude = 10de", []),
        ("[usb]\nexclude = 0000:00:14.0-3.1", [A, B]),
        (f"[agent]\nenabled_drivers = pci\n[gpu]\nexclude = {B}\n[pci]\ninclude = 10de", [A]),
        # Here the operator has chosen which driver is to offer the card.
        (f"[pci]\nexclude = {B}\n[gpu]\ninclude = {B}", [B]),
        ("[pci]\nexclude = 10de\n[gpu]\ninclude = 10de:20b0", [B]),
    ],
)
def test_an_exclusion_in_another_driver_s_group_holds(read, offered, content, left):
    assert offered(read(content)) == left


def test_excluding_intel_s_gpus_leaves_its_other_cards(read, offered, tmp_path):
    Tree(tmp_path / "root").add_pci("0000:d8:00.0", "8086:4940", pci_class="0b4000")
    assert "0000:d8:00.0" in offered(read("[gpu]\nexclude = 8086"))
    assert offered(read("[agent]\nenabled_drivers = pci\n[fpga]\nexclude = 8086")) == []
