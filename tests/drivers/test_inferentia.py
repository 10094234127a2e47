import json
import re

import pytest

from accel_drivers.drivers.inferentia import neuron
from accel_drivers.testing import neuron_ls_output, scan
from tests.drivers.helpers import by_address, offered, warnings

MACHINES = [("inf1", 4), ("inf1", 16), ("inf2", 6), ("inf2", 12), ("trn1", 16), ("trn3", 4)]


@pytest.fixture(autouse=True)
def no_neuron_driver_here(monkeypatch):
    """The tests' neuron-ls must run on a machine that has such chips too."""
    monkeypatch.setattr(neuron, "CLASS", "sys/class/made_up_neuron_device")


def links(found):
    return {address: device.link for address, device in by_address(found).items()}


def indices(found, chips):
    return [links(found)[chip].index for chip in chips]


@pytest.mark.parametrize(
    ("family", "count", "resource_class", "topology"),
    [
        ("inf1", 1, "CUSTOM_INFERENTIA", "chain"),
        ("inf2", 1, "CUSTOM_INFERENTIA", "chain"),
        ("inf2", 12, "CUSTOM_INFERENTIA", "chain"),
        ("trn2", 16, "CUSTOM_TRAINIUM", "torus"),
        ("trn3", 4, "CUSTOM_TRAINIUM", "switch"),
    ],
)
def test_families(tree, family, count, resource_class, topology):
    chips = tree.add_neuron(family, count, indexed=count > 1)
    tree.add_pci("0000:00:05.0", "1d0f:ec20", "0200")
    found = scan(tree, "[inferentia]\ninclude = 1d0f")
    assert indices(found, chips) == list(range(count))
    assert {
        (d.resource_class, d.total, d.link.group, d.link.topology, d.link.size)
        for d in found.devices
    } == {(resource_class, 1, "inferentia_group0", topology, count)}


@pytest.mark.parametrize(("family", "count"), MACHINES)
def test_a_missing_or_excluded_chip_shifts_no_other(tree, family, count):
    chips = tree.add_neuron(family, count)
    complete = links(scan(tree))
    for gone in (chips[0], chips[1], chips[-1]):
        expected = {chip: link for chip, link in complete.items() if chip != gone}
        assert links(scan(tree, f"[inferentia]\nexclude = {gone}")) == expected
        tree.remove(gone)
        assert links(scan(tree)) == expected
        tree.add_neuron(family, addresses=[gone], indexed=False)


def test_inf1_ignores_the_shifted_numbers_of_a_driver_that_lacks_a_chip(tree):
    chips = tree.add_neuron("inf1", 4)
    tree.bind(chips[1], "vfio-pci")
    tree.record_answer("neuron-ls", neuron_ls_output([chips[0], *chips[2:]]))
    assert indices(scan(tree), chips) == [0, 1, 2, 3]


def test_an_inf1_gap_is_placed_or_the_indices_are_unknown(tree):
    chips = tree.add_neuron(addresses=[f"0000:00:0{slot}.0" for slot in (4, 5, 7)])
    assert indices(scan(tree), chips) == [0, 1, 3]
    tree.remove(chips.pop())
    assert indices(scan(tree), chips) == [None, None]
    assert {link.size for link in links(scan(tree)).values()} == {4}


def test_the_printed_map_keeps_the_indices_under_vfio(tree, program):
    chips = tree.add_neuron("trn1", 16, indexed=False)
    program("neuron-ls", f"[ $1 = --json-output ] && echo 'a warning\n{neuron_ls_output(chips)}'")
    live = scan(tree)
    assert indices(live, chips) == list(range(16))
    program("neuron-ls", "exit 1")
    blind = scan(tree)
    assert indices(blind, chips) == [None] * 16
    assert "only singly" in warnings(blind)
    assert len(offered(blind)) == 16
    setting = re.search(r"\[inferentia\] (indices = \S+)", warnings(live))[1]
    assert links(scan(tree, f"[inferentia]\n{setting}")) == links(live)


def test_the_one_unlisted_chip_has_the_one_vacant_index(tree):
    chips = tree.add_neuron("inf2", 6)
    tree.record_answer("neuron-ls", neuron_ls_output(chips[:5]))
    assert indices(scan(tree), chips) == list(range(6))
    tree.record_answer("neuron-ls", neuron_ls_output(chips[:4]))
    assert indices(scan(tree), chips) == [0, 1, 2, 3, None, None]


@pytest.mark.parametrize(
    ("script", "timeout", "said"),
    [
        ("sleep 60", 0.2, "did not finish in 0.2 s"),
        ("yes", 30, "printed more than"),
        ("echo '[{\"neuron_device\": 0'", 30, "cannot be read"),
        ('echo \'[{"bdf": null, "neuron_device": 0}]\'', 30, "cannot be read"),
        (f"echo '{neuron_ls_output(['e3:00.0', 'e3:00.0'])}'", 30, "repeats"),
        (f"echo '{neuron_ls_output(['11:00.0'])}'", 30, "lists none of them"),
    ],
)
def test_a_bad_neuron_ls_leaves_single_chips(tree, program, script, timeout, said):
    chips = tree.add_neuron("inf2", 6, indexed=False)
    tool = program("elsewhere", script)
    found = scan(tree, f"[inferentia]\nneuron_ls = {tool}\nneuron_ls_timeout = {timeout}")
    assert indices(found, chips) == [None] * 6
    assert said in warnings(found)


def test_this_machines_answers_are_not_mixed_into_another_root(tree, program, monkeypatch):
    chips = tree.add_neuron("inf2", 6, indexed=False)
    program("neuron-ls", f"echo '{neuron_ls_output(chips)}'")
    monkeypatch.setattr(neuron, "CLASS", "proc/self")  # As if the Neuron driver were loaded here.
    found = scan(tree)
    assert indices(found, chips) == [None] * 6
    assert "would describe this machine" in warnings(found)


@pytest.mark.parametrize("file", ["connected_devices", "info/connected_devices"])
def test_both_sysfs_layouts(tree, file):
    chips = tree.add_neuron("inf2", 6)
    tree.write(f"{neuron.CLASS}/neuron0/{file}", "11, 1")
    tree.write(f"{neuron.CLASS}/neuron0/info/serial_number", "0123456789abcdef")
    tree.write(f"{neuron.CLASS}/ultraserver_mode", "")
    first = by_address(scan(tree))[chips[0]]
    assert first.attributes["connected_to"] == "1 11"
    assert first.attributes["chip_serial"] == "0123456789abcdef"
    assert first.link.size == 12  # Its neighbour shows that half of the machine is missing.


def test_a_group_takes_another_class_only_as_a_whole(tree):
    chips = tree.add_neuron()
    partial = scan(tree, f"[inferentia]\nresource_classes = {chips[0]}=CUSTOM_X")
    whole = scan(tree, "[inferentia]\nresource_classes = 1d0f=CUSTOM_X")
    assert {d.resource_class for d in partial.devices} == {"CUSTOM_INFERENTIA"}
    assert "share one class" in warnings(partial)
    assert {d.resource_class for d in whole.devices} == {"CUSTOM_X"}


def test_neuron_ls_is_found_where_its_package_puts_it(tree, program, monkeypatch):
    chips = tree.add_neuron("inf2", 6, indexed=False)
    tool = program("neuron-ls", f"echo '{neuron_ls_output(chips)}'")
    monkeypatch.setenv("PATH", "/nonexistent")
    said = warnings(scan(tree))
    assert "/opt/aws/neuron/bin" in said
    assert "[inferentia] neuron_ls" in said
    monkeypatch.setattr("accel_drivers.drivers.inferentia._TOOL_FOLDER", str(tool.parent))
    assert indices(scan(tree), chips) == list(range(6))


def with_a_process(chips, busy):
    entries = json.loads(neuron_ls_output(chips))
    for entry in entries:
        entry["neuron_processes"] = [{"pid": 7, "command": "infer"}] * (entry["bdf"] == busy)
    return json.dumps(entries)


@pytest.mark.parametrize("configured", [False, True])
@pytest.mark.parametrize(("family", "count"), [("inf1", 4), ("inf2", 6)])
def test_a_chip_with_a_process_is_withheld(tree, family, count, configured):
    chips = tree.add_neuron(family, count, driver="neuron")
    tree.record_answer("neuron-ls", with_a_process(chips, chips[1]))
    pairs = ",".join(f"{chip}={index}" for index, chip in enumerate(chips))
    found = scan(tree, f"[inferentia]\nindices = {pairs * configured}")
    assert set(chips) - set(offered(found)) == {chips[1]}
    assert by_address(found)[chips[1]].users == ("process",)


def test_with_indices_neuron_ls_runs_only_while_a_chip_is_open(tree, program, tmp_path):
    chips, ran = tree.add_neuron("inf2", 6, indexed=False, driver="neuron"), tmp_path / "ran"
    config = "[inferentia]\nindices = " + ",".join(f"{c}={i}" for i, c in enumerate(chips))
    program("neuron-ls", f"touch {ran}; echo '{with_a_process(chips, chips[0])}'")
    tree.write("sys/module/neuron/refcnt", 0)
    assert (len(offered(scan(tree, config))), ran.exists()) == (6, False)
    tree.write("sys/module/neuron/refcnt", 1)
    assert len(offered(scan(tree, config))) == 5
    program("neuron-ls", "exit 1")
    tree.bind(chips[2], "vfio-pci")
    assert offered(scan(tree, config)) == [chips[2]]
