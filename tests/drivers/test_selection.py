import pytest
from oslo_config import cfg

import accel_drivers
from accel_drivers import ConfigError, Scanner
from accel_drivers.testing import make_scanner, scan
from accel_drivers.testing.peripherals import add_drive, add_nic
from tests.drivers.helpers import by_address, offered, skipped, warnings

T4, MI210 = "0000:3b:00.0", "0000:5e:00.0"
FORMS = ["10de", "0x10DE", "10DE:1EB8", "0x10de:0x1eb8", "[10de:1eb8]", "10de:*", "10de:"]
FORMS += ["3b:00.0", "3B:0.0", "0000:3B:00.0", "00000000:3B:00.0", "pci_0000_3b_00_0"]
FORMS += [f"pci:{T4}", f"gpu_{T4}", f"pci@{T4}", "'10de', \"10de:1eb8\"", "10de\n  3b:00.0 ,"]
FORMS += ["*:3B:*.*", "3b:0.*", "10de@*", "*:1eb8@*:*:00.0", "0x10DE:1eb8@3b:00.0", f"*@{T4}"]
FORMS += [f"{driver}_{T4}" for driver in ("mdev", "nic", "nvme")]
TYPOS = ["*", "*@*", "*:*:*.*", "3*:00.0", "*:3b:*", "*:3b:20.*", "10d@*", "10de@", "@3b:*.*"]


@pytest.fixture
def tree(tree):
    tree.add_gpu(T4)
    tree.add_gpu(MI210, "1002:740f", pci_class="0380")
    return tree


@pytest.mark.parametrize("selector", FORMS)
def test_every_form_that_people_paste(tree, selector):
    included = scan(tree, f"[gpu]\r\ninclude = {selector}\r\n")
    assert (offered(included), warnings(included)) == ([T4], "")
    assert skipped(included) == {MI210: "not named by [gpu] include"}
    assert offered(scan(tree, f"[gpu]\nexclude = {selector}")) == [MI210]


@pytest.mark.parametrize("pattern", ["1002@3b:00.0", "10de:20b0@*", "0001:*:*.*", "*:3b:*.1"])
def test_all_of_a_pattern_must_match(tree, pattern):
    result = scan(tree, f"[gpu]\ninclude = {pattern}")
    assert (offered(result), "matches nothing" in warnings(result)) == ([], True)


@pytest.mark.parametrize("selector", ["*:02:*.*", "*@02:00.0", "10de:1eb8@02:00.0", "02:00.0"])
def test_only_a_plain_address_overrides_the_hosts_use(tree, selector):
    tree.add_gpu("0000:02:00.0", pci_class="0300")
    tree.set("0000:02:00.0", {"boot_vga": 1})
    (gpu,) = scan(tree, f"[gpu]\ninclude = {selector}").devices
    assert bool(gpu.host_use) == (selector != "02:00.0")


@pytest.mark.parametrize("driver", ["pci", "nic"])
@pytest.mark.parametrize(
    ("selector", "functions"),
    [
        ("18:00.0", "45"),
        ("*:18:00.0", ""),
        ("8086:158b@*", ""),
        ("*:18:*.5", "5"),
        ("18:*.*", "45"),
    ],
)
def test_a_pattern_takes_only_the_vfs_that_it_matches(tree, driver, selector, functions):
    add_nic(tree, "0000:18:00.0", vfs=2)
    result = scan(tree, f"[{driver}]\ninclude = {selector}", drivers=[driver])
    assert [device.address[-1] for device in result.devices] == list(functions)


def test_a_pattern_adds_only_hardware_of_the_drivers_kind(tree):
    add_drive(tree, "0000:d0:00.0", "S1")
    tree.add_pci("0000:00:04.0", "8086:2021", "088000")
    assert offered(scan(tree, "[nvme]\ninclude = 0000:*:*.*", drivers=["nvme"])) == ["0000:d0:00.0"]
    assert not scan(tree, "[pci]\ninclude = *:00:*.*", drivers=["pci"]).devices


def test_a_pattern_in_another_drivers_exclude_holds(tree):
    assert offered(scan(tree, "[pci]\nexclude = *:3b:*.*")) == [MI210]


def test_ids_with_an_address_are_closer_than_the_ids(tree):
    config = "[gpu]\nresource_classes = 10de:1eb8=CUSTOM_T4, 10de:1eb8@3b:*.*=CUSTOM_THESE"
    assert by_address(scan(tree, config))[T4].resource_class == "CUSTOM_THESE"


def test_exclude_always_wins(tree):
    assert not scan(tree, f"[gpu]\ninclude = {T4}\nexclude = 10de").devices


@pytest.mark.parametrize("line", ["include = 10ed", "exclude = 10ed", "traits = 10ed=CUSTOM_A"])
def test_a_selector_that_matches_nothing_warns(tree, line):
    assert (
        warnings(scan(tree, f"[gpu]\n{line}")) == f"[gpu] {line.split()[0]}: 10ed matches nothing"
    )


def test_traits_add_up_and_the_closest_class_wins(tree):
    config = f"""[gpu]
traits = 10de=custom_a, {T4}=CUSTOM_B, 10de=HW_GPU_API_VULKAN
resource_classes = 10de=CUSTOM_NVIDIA, {T4}=CUSTOM_THIS_ONE, 10de:1eb8=CUSTOM_T4
"""
    devices = by_address(scan(tree, config))
    assert {"CUSTOM_A", "CUSTOM_B", "HW_GPU_API_VULKAN"} < set(devices[T4].traits)
    assert [d.resource_class for d in devices.values()] == ["CUSTOM_THIS_ONE", "PGPU"]
    assert "CUSTOM_A" not in devices[MI210].traits


@pytest.mark.parametrize(
    ("group", "line", "said"),
    [
        ("gpu", "include = nvidia", "'nvidia' is not a selector"),
        ("gpu", "include = 10de:1eb88", "not a selector"),
        ("pci", "exclude = 3b:00", "0000:3b:00.0"),
        ("pci", "exclude = 3b:20.0", "not a selector"),
        *(("pci", f"include = {typo}", "not a selector") for typo in TYPOS),
        ("usb", "include = *:3b:*.*", "not a selector"),
        ("usb", "include = 2-1", "bus numbers change"),
        ("usb", "models = x=1234", "my_npu="),
        ("usb", "models = x=1a6e:089a", "already Edge TPU"),
        ("gpu", "traits = CUSTOM_A", "not a pair"),
        ("gpu", "traits = 10de=FAST", "not a trait"),
        ("gpu", "traits = 10de=CUSTOM_ACCEL_MANAGED", "reserved"),
        ("gpu", "resource_classes = 10de=VCPU", "resource class"),
        ("gpu", "vgpu_types = 10de=nvidia-1", "not an address"),
        ("gpu", "vgpu_types = 3b:00.0=a, 0000:3b:00.0=b", "two values"),
        ("gpu", "nvml_timeout = soon", "soon"),
        ("inferentia", "indices = 00:1c.0=first", "not an index"),
        ("inferentia", "indices = 00:1c.0=1, 00:1d.0=1", "same index"),
    ],
)
def test_bad_configuration_names_the_option_and_the_cause(group, line, said):
    with pytest.raises(ConfigError) as raised:
        make_scanner(f"[{group}]\n{line}")
    assert str(raised.value).startswith(f"[{group}] {line.split()[0]}: ")
    assert said in str(raised.value)


def test_an_unknown_driver_lists_the_known_ones():
    with pytest.raises(ConfigError, match=r"no driver named 'gpus'.*fpga, gpu"):
        make_scanner(drivers=["gpus"])


def test_a_scanner_keeps_the_options_that_it_was_built_with(tree):
    conf = cfg.ConfigOpts()
    accel_drivers.register_options(conf, ["gpu"])
    earlier = Scanner(conf, ["gpu"])
    conf.set_override("exclude", ["10de"], "gpu")
    assert offered(earlier.scan(tree.path)) == [T4, MI210]
    assert offered(Scanner(conf, ["gpu"]).scan(tree.path)) == [MI210]


def test_every_driver_lists_its_options():
    groups = {name: {o.dest for o in options} for name, options in accel_drivers.list_options()}
    assert all({"include", "exclude"} < groups[name] for name in accel_drivers.BUILT_IN)
    assert "vgpu_types" in groups["gpu"]


def test_another_drivers_exclude_holds_in_a_program_that_registered_no_options(tree):
    assert [gpu.address for gpu in scan(tree, f"[pci]\nexclude = {T4}\n").devices] == [MI210]
