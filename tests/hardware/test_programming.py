import tempfile
from pathlib import Path
from uuid import UUID, uuid4

import pytest

from accel_agent.common.errors import Conflict, HardwareFailed, Invalid, NotFound, Unavailable
from accel_agent.rpc.messages import Programming
from accel_drivers.testing import FUNCTION_ID, INTERFACE_ID
from tests.hardware.fakes import SHELL, gbs, partition, xclbin
from tests.support.constants import TOKEN
from tests.support.processes import free_port, render_config, wait_until

CARD = "0000:5e:00.0"
OTHER_INTERFACE = "1" * 32


@pytest.fixture
def function():
    """New in each test, since they share Glance."""
    return uuid4().hex


@pytest.fixture
def start(bench, tools, glance, tmp_path, monkeypatch):
    spool = tmp_path / "spool"
    spool.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spool))

    def start(url=glance.url, bind_timeout=240, **options):
        bench.start(DEFAULT={"bind_timeout": bind_timeout}, **sections(url, **options))

    yield start
    assert not list(spool.iterdir())


@pytest.fixture
def intel(bench, start):
    bench.tree.add_fpga(CARD)
    start()


def sections(url, **options):
    glance = {"auth_type": "admin_token", "token": "admin", "endpoint": url}
    return {"hardware": {"program_fpgas": True, **options}, "glance": glance}


def program(bench, **image):
    return bench.prepare(bench.directive(programming=Programming(token=TOKEN, **image)))


def loaded(bench):
    return bench.scan().devices[0].attributes.get("function_id")


def test_a_card_is_not_bound_while_its_tool_runs(bench, intel, tools, glance, function):
    done = tools.directory / "done"
    tool = (tools.directory / "fpgaconf").read_text().split("\n", 2)[2]
    tools.install("fpgaconf", f"{tool}\n(until [ -e {done} ]; do sleep 0.02; done) &")
    try:
        program(bench, bitstream_id=glance.add_image(gbs(function)))
        with pytest.raises(Conflict, match="has not ended"):
            bench.prepare(bench.directive(bindings=(bench.binding(pending=TOKEN),)))
    finally:
        done.touch()


def test_an_intel_card_is_programmed(bench, intel, tools, glance, function):
    assert program(bench, bitstream_id=glance.add_image(gbs(function)).upper())
    assert loaded(bench) == function
    [call] = tools.calls
    assert call.startswith("fpgaconf -S 0x0000 -B 0x5e -D 0x00 -F 0x0 /")


@pytest.mark.parametrize(
    "built_for",
    [
        {"shell": "the_platform"},
        {"interface_id": None},
        # Before XRT 2.15 the header has the feature ROM's UUID, if any.
        {"interface_id": None, "shell": "the_platform", "partition": partition(INTERFACE_ID)},
        {"interface_id": "2" * 32, "shell": "the_platform", "partition": partition(INTERFACE_ID)},
    ],
)
def test_an_alveo_is_programmed_by_interface_or_else_by_shell(
    bench, start, tools, glance, function, built_for
):
    bench.tree.add_alveo(CARD)
    start()
    assert program(bench, bitstream_id=glance.add_image(xclbin(function, **built_for)))
    assert loaded(bench) == function
    [call] = tools.calls
    assert call.startswith("xrt-smi program --device 0000:5e:00.1 --user /")


def test_an_image_fits_any_of_a_shells_interfaces(bench, start, glance, function):
    bench.tree.add_alveo(CARD, interface_id=f"{OTHER_INTERFACE}\n{INTERFACE_ID}")
    start()
    assert program(bench, bitstream_id=glance.add_image(xclbin(function)))
    assert loaded(bench) == function


def test_a_function_is_found_among_builds_for_other_cards(bench, intel, tools, glance, function):
    label = {"accel:function_id": str(UUID(function))}
    glance.add_image(gbs(function), label)
    for misfit in (gbs(function, OTHER_INTERFACE), xclbin(function), gbs(uuid4().hex)):
        glance.add_image(misfit, label, created_at="2027-01-01T00:00:00Z")
    assert program(bench, function_id=function.upper())
    assert (loaded(bench), len(tools.calls)) == (function, 1)


def test_a_function_without_an_image_is_named(bench, intel, function):
    with pytest.raises(NotFound, match=f"{function} that is public or .* image_owners"):
        program(bench, function_id=function)


def test_a_loaded_function_needs_no_programming_at_all(bench, tools):
    bench.tree.add_fpga(CARD)
    bench.start()
    assert not program(bench, function_id=str(UUID(FUNCTION_ID)))
    with pytest.raises(Conflict, match="program_fpgas is off"):
        program(bench, function_id=uuid4().hex)
    assert tools.calls == []


def test_a_named_image_is_loaded_over_the_same_function(bench, intel, tools, glance):
    assert program(bench, bitstream_id=glance.add_image(gbs(FUNCTION_ID)))
    assert len(tools.calls) == 1


def test_a_function_is_loaded_again_after_a_guest(bench, intel, tools, glance, function):
    glance.add_image(gbs(function), {"accel:function_id": function})
    loads = [program(bench, function_id=function, reload=each) for each in (False, False, True)]
    assert (loads, len(tools.calls)) == ([True, False, True], 2)


def test_a_bind_that_has_programmed_one_card_is_only_refused_by_the_next(
    bench, intel, glance, function
):
    bench.tree.add_fpga("0000:af:00.0", interface_id=OTHER_INTERFACE)
    image = Programming(token=TOKEN, bitstream_id=glance.add_image(gbs(function)))
    with pytest.raises(Invalid, match="built for interface"):
        bench.prepare(*(bench.directive(index, programming=image) for index in (0, 1)))


def test_another_token_is_left_alone(bench, intel, tools, glance, function):
    other = Programming(token="another", bitstream_id=glance.add_image(gbs(function)))
    assert not bench.prepare(bench.directive(programming=other))
    assert tools.calls == []


@pytest.mark.parametrize(
    ("add", "data", "reason"),
    [
        ({}, gbs(FUNCTION_ID, OTHER_INTERFACE), f"built for interface {OTHER_INTERFACE}"),
        ({}, xclbin(FUNCTION_ID), "its format is xclbin, and the card takes GBS"),
        ({}, b"\x19\xfd\xea\xb6" + gbs(FUNCTION_ID), "flash is never written"),
        ({"interface_id": None, "driver": "vfio-pci"}, gbs(FUNCTION_ID), "vendor's driver bound"),
        (None, xclbin(FUNCTION_ID, OTHER_INTERFACE), f"built for interface {OTHER_INTERFACE}"),
        (
            None,
            xclbin(FUNCTION_ID, partition=partition(INTERFACE_ID, OTHER_INTERFACE)),
            f"built for interface {OTHER_INTERFACE},",
        ),
        (None, xclbin(FUNCTION_ID, None, "u50"), f"built for u50, and the card runs {SHELL}"),
        (None, xclbin(FUNCTION_ID, None, ""), "does not say which card"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_that_does_not_fit_never_reaches_the_tool(
    bench, start, tools, glance, add, data, reason
):
    bench.tree.add_alveo(CARD) if add is None else bench.tree.add_fpga(CARD, **add)
    start()
    with pytest.raises(Invalid, match=reason):
        program(bench, bitstream_id=glance.add_image(data))
    assert tools.calls == []


@pytest.mark.parametrize(
    ("record", "more_data", "error", "reason"),
    [
        ({}, 1, Invalid, "does not match the sha512 hash"),
        ({"os_hash_value": None}, 1, Invalid, "does not match the md5 hash"),
        ({"os_hash_value": None, "checksum": None}, 0, Invalid, "no hash"),
        ({"size": 1 << 40}, 0, Invalid, "max_image_size, 1 MiB"),
        ({}, 1 << 20, Invalid, "max_image_size, 1 MiB"),
        ({"status": "deactivated"}, 0, Conflict, "deactivated, not active"),
    ],
)
def test_a_bad_download_never_reaches_the_tool(
    bench, intel, start, tools, glance, function, record, more_data, error, reason
):
    start(max_image_size=1)
    image = glance.add_image(gbs(function))
    glance.images[image].update(record)
    glance.data[image] += bytes(more_data)
    with pytest.raises(error, match=reason) as raised:
        program(bench, bitstream_id=image)
    assert raised.type is error
    assert tools.calls == []


@pytest.mark.parametrize(
    ("image", "error", "reason"),
    [
        ({"bitstream_id": "../tasks"}, Invalid, "not a UUID"),
        ({"function_id": "x&visibility=all"}, Invalid, "not a UUID"),
        ({"bitstream_id": str(UUID(int=1))}, NotFound, "does not show the image"),
    ],
)
def test_a_bad_name_is_refused(bench, intel, image, error, reason):
    with pytest.raises(error, match=reason):
        program(bench, **image)


def test_glance_being_down_touches_nothing(bench, intel, start):
    start(f"http://127.0.0.1:{free_port()}")
    with pytest.raises(Unavailable, match="Glance cannot be reached"):
        program(bench, bitstream_id=str(uuid4()))


def test_a_missing_tool_withholds_only_a_card_that_would_be_programmed(bench, intel, tools):
    assert bench.scan().devices[0].withheld is None
    (tools.directory / "fpgaconf").unlink()
    assert "install fpgaconf" in bench.scan().devices[0].withheld
    bench.start()
    assert bench.scan().devices[0].withheld is None


def test_a_missing_tool_touches_nothing(bench, intel, tools, glance, function):
    (tools.directory / "fpgaconf").unlink()
    with pytest.raises(Conflict, match="fpgaconf cannot be run") as raised:
        program(bench, bitstream_id=glance.add_image(gbs(function)))
    assert raised.type is not HardwareFailed


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (r"printf 'PR\033[2J\nerror' >&2; exit 5", r"fpgaconf exited with 5: PR\\x1b\[2J error"),
        ("kill -9 $$", "killed by signal 9"),
        ("exit 0", f"reported success, but the card holds the function {FUNCTION_ID}"),
        (f'rm "$ACCEL_ROOT/sys/bus/pci/devices/{CARD}"', "finds no device"),
    ],
)
def test_a_failure_of_the_tool_is_one_of_the_card(
    bench, intel, tools, glance, function, script, reason
):
    tools.install("fpgaconf", script)
    with pytest.raises(HardwareFailed, match=reason):
        program(bench, bitstream_id=glance.add_image(gbs(function)))


@pytest.mark.parametrize("status", [1, 2, 3, 4, 6, 7, 8])
def test_fpgaconf_giving_up_before_it_writes_is_a_refusal(bench, intel, tools, glance, status):
    tools.install("fpgaconf", f"echo no slot; exit {status}")
    with pytest.raises(Invalid, match=f"fpgaconf exited with {status}: no slot"):
        program(bench, bitstream_id=glance.add_image(gbs(FUNCTION_ID)))


@pytest.mark.parametrize("status", [0, 1])
def test_an_alveo_that_stays_empty_has_failed(bench, start, tools, glance, function, status):
    bench.tree.add_alveo(CARD)
    start()
    tools.install("xrt-smi", f"echo ERROR: Could not program; exit {status}")
    with pytest.raises(HardwareFailed, match="Could not program"):
        program(bench, bitstream_id=glance.add_image(xclbin(function)))


def test_an_older_xrt_programs_with_xbutil(bench, start, tools, glance, function):
    bench.tree.add_alveo(CARD)
    start()
    (tools.directory / "xrt-smi").rename(tools.directory / "xbutil")
    assert program(bench, bitstream_id=glance.add_image(xclbin(function)))
    assert loaded(bench) == function


def test_a_hung_tool_is_killed_with_its_children(bench, intel, start, tools, glance, function):
    start(bind_timeout=4)
    tools.install("fpgaconf", f"sleep 600 & echo $! > {tools.directory}/child; wait")
    with pytest.raises(HardwareFailed, match="did not finish"):
        program(bench, bitstream_id=glance.add_image(gbs(function)))
    child = Path("/proc", (tools.directory / "child").read_text().strip())
    wait_until(lambda: not (child / "exe").exists())


def test_a_tool_does_not_see_the_agents_secrets(bench, intel, tools, glance, monkeypatch):
    monkeypatch.setenv("OS_PLACEMENT__PASSWORD", "secret")
    tools.install("fpgaconf", f"env > {tools.directory}/seen")
    program(bench, bitstream_id=glance.add_image(gbs(FUNCTION_ID)))
    seen = (tools.directory / "seen").read_text()
    assert f"ACCEL_DEVICE=fpga_{CARD}" in seen
    assert "secret" not in seen.replace(str(bench.directory), "")


def test_traits_follow_a_load_and_a_failure_withholds_the_card(cloud, tools, glance, function):
    node, name = cloud.add_node(config=render_config(sections(glance.url))), f"fpga_{CARD}"
    node.tree.add_fpga(CARD)
    node.sync()
    image = glance.add_image(gbs(function))

    cloud.operations.program(node.devices()[name].uuid, image)
    functions = {trait for trait in node.providers()[name].traits if "FUNCTION_ID" in trait}
    assert functions == {f"CUSTOM_FPGA_FUNCTION_ID_INTEL_{function.upper()}"}
    assert node.offered() == {name: 1}

    tools.install("fpgaconf", "echo it caught fire; exit 5")
    with pytest.raises(HardwareFailed):
        cloud.operations.program(node.devices()[name].uuid, image)
    assert node.offered() == {name: 0}
    assert "it caught fire" in node.devices()[name].reasons()
