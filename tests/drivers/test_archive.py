import gzip
import io
import os
import tarfile

import pytest

from accel_drivers import ConfigError, open_root
from accel_drivers.scanning import archive
from accel_drivers.scanning.capture import capture
from accel_drivers.testing import make_scanner, scan
from tests.drivers.helpers import as_placement_sees, offered

FILE, LINK = tarfile.REGTYPE, tarfile.SYMTYPE


def write_archive(path, *entries):
    with tarfile.open(path, "w:gz") as tar:
        for name, kind, target in [("sys", tarfile.DIRTYPE, ""), *entries]:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            tar.addfile(info, io.BytesIO())
    return path


def refusal(path):
    with pytest.raises(ConfigError) as raised, open_root(path):
        pass
    return str(raised.value)


@pytest.mark.parametrize(
    "entries",
    [
        [("../escaped", FILE, "")],
        [("sys/../../escaped", FILE, "")],
        [("{outside}/escaped", FILE, "")],
        [("sys/out", LINK, "{outside}")],
        [("sys/out", LINK, "../..")],
        [("sys/up", LINK, ".."), ("sys/up/out", LINK, "../..")],
        [("sys/up", LINK, ".."), ("sys/up/file", FILE, "")],
        [("sys/hard", tarfile.LNKTYPE, "../escaped")],
        [("sys/pipe", tarfile.FIFOTYPE, "")],
        [("sys" + "/d" * 100, FILE, "")],
    ],
)
def test_an_archive_cannot_reach_outside_itself(tmp_path, entries):
    entries = [(n.format(outside=tmp_path), k, t.format(outside=tmp_path)) for n, k, t in entries]
    path, destination = write_archive(tmp_path / "a.tgz", *entries), tmp_path / "root"
    destination.mkdir()
    with pytest.raises(ConfigError, match="cannot use"):
        archive.unpack(path, destination)
    assert sorted(os.listdir(tmp_path)) == ["a.tgz", "root"]  # noqa: PTH208


def test_a_chain_of_links_stays_inside_and_the_copy_is_removed(tmp_path):
    entries = [("sys/up", LINK, ".."), ("sys/out", LINK, "up/..")]
    with open_root(write_archive(tmp_path / "a.tgz", *entries)) as root:
        assert (root / "sys/out").resolve().is_relative_to(root.resolve())
    assert not root.exists()


@pytest.mark.parametrize("kind", [FILE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_huge_entry_is_refused_from_its_header(tmp_path, kind):
    info = tarfile.TarInfo("sys/big")
    info.type, info.size = kind, archive.MAX_UNPACKED_BYTES + 1
    (tmp_path / "a.tgz").write_bytes(gzip.compress(info.tobuf()))
    assert "limit of 128 MiB" in refusal(tmp_path / "a.tgz")


def test_too_many_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_ENTRIES", 5)
    path = write_archive(tmp_path / "a.tgz", *((f"sys/{n}", FILE, "") for n in range(5)))
    assert "limit of 5 entries" in refusal(path)


def test_bad_roots_name_the_cause(tmp_path, tree):
    whole = write_archive(tmp_path / "a.tgz", *((f"sys/{n}", FILE, "") for n in range(300)))
    (tmp_path / "cut.tgz").write_bytes(whole.read_bytes()[:-200])
    (tmp_path / "text").write_text("hello")
    assert "damaged" in refusal(tmp_path / "cut.tgz")
    assert "not a tar archive" in refusal(tmp_path / "text")
    assert "does not exist" in refusal(tmp_path / "absent")
    assert "the one above it" in refusal(tree.path / "sys")


def test_damaged_zstd_is_a_damaged_archive(tmp_path):
    zstd = pytest.importorskip("compression.zstd", reason="tarfile reads zstd from Python 3.14")
    entries = ((f"sys/{n}", FILE, "") for n in range(600))
    plain = gzip.decompress(write_archive(tmp_path / "a.tgz", *entries).read_bytes())
    (tmp_path / "a.zst").write_bytes(zstd.compress(plain[:200_000]) + b"no frame" * 9)
    assert "damaged" in refusal(tmp_path / "a.zst")


def test_a_capture_holds_no_serial_and_nothing_unread(tree, tmp_path):
    tree.add_gpu("0000:01:00.0", files={"serial_number": "SECRET-1", "vpd": "SECRET"})
    tree.add_gpu("0000:02:00.0", "1002:740f", files={"unique_id": "SECRET2"})
    tree.add_alveo("0000:03:00.0")
    tree.set("0000:03:00.1", {"xmc.u.1/serial_num": "SECRET3"})
    for port in (1, 2):
        tree.add_usb(f"1-{port}", "3231:0100", files={"serial": "SECRET-TWINS"})
    tree.set_machine_id("SECRET")
    original = capture(make_scanner(), tree.path, tmp_path / "a.tgz")
    assert b"SECRET" not in gzip.decompress((tmp_path / "a.tgz").read_bytes())
    with open_root(tmp_path / "a.tgz") as root:
        again = scan(root).devices
    assert list(map(as_placement_sees, again)) == list(map(as_placement_sees, original.devices))
    assert [bool(device.serial) for device in again] == [True, True, False, False, False]


def test_a_capture_answers_without_tools_and_for_other_selectors(tree, tmp_path, program):
    tree.add_neuron("inf2", 6, indexed=False)
    nic = tree.add_pci("0000:01:00.0", "8086:1572", "0200")
    original = capture(make_scanner(), tree.path, tmp_path / "a.tgz")
    program("neuron-ls", f"touch {tmp_path}/ran")
    with open_root(tmp_path / "a.tgz") as root:
        assert scan(root) == original
        assert nic in offered(scan(root, "[pci]\ninclude = 8086:1572"))
    assert not (tmp_path / "ran").exists()


def test_a_capture_of_this_machine_scans_the_same(tmp_path):
    scanner = make_scanner()
    with open_root("/") as root:
        live = capture(scanner, root, tmp_path / "a.tgz", mask=False)
    with open_root(tmp_path / "a.tgz") as root:
        assert scanner.scan(root) == live


def test_no_archive_is_opened_by_a_tarfile_that_would_skip_the_limit(tmp_path, monkeypatch):
    (file := tmp_path / "capture.tar").touch()
    monkeypatch.delattr(tarfile.TarInfo, "_proc_member")
    with pytest.raises(ConfigError, match="tarfile has no _proc_member"), open_root(file):
        pass
