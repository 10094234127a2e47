"""Lists that go on over indented lines, as the services read them."""

import pytest
from oslo_config import cfg

from accel_agent.config import loading
from accel_agent.hardware.settings import read_settings
from accel_drivers import Scanner


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "accel.conf"
        file.write_text(content)
        return loading.read_files([str(file)])

    return read


@pytest.mark.parametrize("start", [" ", "\n  "])
@pytest.mark.parametrize("between", [",\n  ", "\n  ", ",  # the old one\n  "])
def test_pairs_are_not_taken_for_options(read, tree, start, between):
    tree.add_usb("2-1", "1234:0001")
    tree.add_usb("2-2", "abcd:0100")
    models = f"models ={start}my_npu=1234:0001{between}dongle=abcd:0100"
    conf = read(f"[usb]\n{models}\n  traits = abcd=CUSTOM_OLD")
    assert [device.traits for device in Scanner(conf, ["usb"]).scan(tree.path).devices] == [
        ("CUSTOM_USB_MY_NPU",),
        ("CUSTOM_OLD", "CUSTOM_USB_DONGLE"),
    ]


@pytest.mark.parametrize("between", ["", ","])
def test_no_cleaning_command_is_lost(read, between):
    conf = read(f"[hardware]\nclean_command = gpu=scrub\n  --all{between}\n  fpga=blank")
    commands = {scope.driver: words for scope, words in read_settings(conf).clean_commands.items()}
    assert commands == {"gpu": ("scrub", "--all"), "fpga": ("blank",)}


def test_a_librarys_list_keeps_its_commas(read):
    conf = read("[keystone_authtoken]\nmemcached_servers = one:11211,  # first\n  two:11211,")
    conf.register_opt(cfg.ListOpt("memcached_servers"), "keystone_authtoken")
    assert conf.keystone_authtoken.memcached_servers == ["one:11211", "two:11211"]
