"""`accel-manage cyborg config`."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import pytest
from oslo_context.context import RequestContext

from accel_agent.api.http.policy import Policy, list_rules
from accel_agent.common.clients import ServiceClient
from accel_agent.config import loading
from accel_agent.cyborg.files import convert
from accel_drivers import ConfigError, Scanner
from accel_drivers.testing import Tree
from accel_drivers.testing.peripherals import add_drive, add_interface, add_nic
from tests.support.environments import GUEST_PATH
from tests.support.processes import Process

FILES = Path(__file__).with_name("files")
PCI = "[agent]\nenabled_drivers = pci_driver\n[pci]\npassthrough_whitelist = "
VGPU = "[agent]\nenabled_drivers = nvidia_gpu_driver\n[gpu_devices]\nenabled_vgpu_types = "
NVME = "[agent]\nenabled_drivers = nvme_driver\n[nvme]\ndevice_spec = "
MDEV = "[agent]\nenabled_drivers = mdev_driver\n[mdev]\ndevice_spec = "


@dataclass
class Converted:
    status: int
    text: str
    said: str
    conf: object

    def devices(self, tree):
        scan = Scanner(self.conf, self.conf.agent.enabled_drivers).scan(tree.path)
        return {device.address.removeprefix("0000:"): device for device in scan.devices}


@pytest.fixture
def converted(tmp_path, capsys, caplog):
    def converted(text, tree=None, database=None):
        (tmp_path / "cyborg.conf").write_text(text)
        status = convert.run([tmp_path / "cyborg.conf"], tree and tree.path, database)
        output, said = capsys.readouterr()
        (tmp_path / "ours.conf").write_text(output)
        caplog.clear()
        conf = loading.read_files([str(tmp_path / "ours.conf")])
        assert not caplog.messages
        assert "pw" not in said.replace(str(tmp_path), "")
        return Converted(status, output, said, conf)

    return converted


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    tree = Tree(tmp_path_factory.mktemp("host"))
    tree.add_gpu("0000:3b:00.0")
    tree.add_gpu("0000:3c:00.0", "10de:20b0")
    tree.add_gpu("0000:3d:00.0", "1002:740f")
    tree.add_vgpu_parent("0000:84:00.0")
    tree.add_vgpu_parent("0000:85:00.0")
    tree.add_vgpu_parent("0000:86:00.0", vfs=3)
    tree.add_pci("0000:5e:00.0", "1da3:1020")
    tree.add_pci("0000:5f:00.0", "1da3:1020")
    tree.add_pci("0000:60:00.0", "1ac1:089a", "088000")
    tree.add_pci("0000:61:00.0", "8086:37c8", "0b4000")
    tree.add_vfs("0000:61:00.0", 1, "8086:37c9")
    tree.add_pci("0000:62:00.0", "10ee:7011", "058000")
    tree.add_fpga("0000:af:00.0")
    tree.add_alveo("0000:b0:00.0")
    add_nic(tree, "0000:18:00.0", vfs=2, up=True)
    tree.add_pci("0000:19:00.0", "8086:1572", "020000")
    add_interface(tree, "0000:19:00.0", "eth9")
    add_drive(tree, "0000:d0:00.0", "S1")
    add_drive(tree, "0000:d1:00.0", "S2", 1, ids="1bd4:1001")
    tree.add_edge_tpu()
    return tree


def test_kollas_file(converted, host):
    result = converted((FILES / "kolla.conf").read_text(), database="accel")
    assert result.status == 0
    assert set(result.devices(host)) == {"3c:00.0", "5e:00.0", "61:00.4"}
    assert (result.conf.api.bind_host, result.conf.api.bind_port) == ("192.0.2.1", 6667)
    assert "://cyborg:databasepw@192.0.2.9:3306/accel?ssl_ca=" in result.text
    for line in ("password = keystonepw", "rabbit_quorum_queue = true", "password = novapw"):
        assert line in result.text


def test_helms_file(converted, host):
    result = converted((FILES / "helm.conf").read_text(), database="accel")
    assert (result.status, result.said) == (0, "")
    assert set(result.devices(host)) == {"3b:00.0", "3c:00.0", "84:00.0", "85:00.0", "86:00.0"}
    assert "lock_path = /var/lib/cyborg/lock" in result.text


def test_the_guides_file_on_its_host(converted, host):
    result = converted((FILES / "guide.conf").read_text(), host)
    devices = result.devices(host)
    # That GPU has VFs and no vGPU type, so it is withheld.
    lost = [line for line in result.said.splitlines() if not line.startswith("Note")]
    assert lost
    assert all(line.startswith("Not carried over: 0000:86:00.") for line in lost)
    assert {address: device.resource_class for address, device in devices.items()} == {
        "18:00.5": "CUSTOM_NIC",
        "19:00.0": "CUSTOM_NIC",
        "3b:00.0": "PGPU",
        "3c:00.0": "PGPU",
        "5e:00.0": "CUSTOM_PCI",
        "60:00.0": "CUSTOM_EDGE_TPU",
        "84:00.0": "VGPU",
        "85:00.0": "VGPU",
        "86:00.0": "PGPU",
        "af:00.0": "FPGA",
    }
    assert {"CUSTOM_GTPV1", "CUSTOM_PHYSNET1"} <= set(devices["18:00.5"].traits)
    assert devices["19:00.0"].handles[0].physical_network == "physnet1"
    agent = result.conf.agent
    assert (agent.root_provider, agent.interval) == ("compute-1.example.com", 30)


@pytest.mark.parametrize(
    ("text", "on_host", "addresses", "lost"),
    [
        ("[DEFAULT]\ndebug = true", False, "", ""),
        ("[agent]\nenabled_drivers = fake_driver", False, "", "no such driver"),
        ("[agent]\nenabled_drivers = pci_driver", False, "", ""),
        ("[agent]\nEnabled_Drivers = nvidia_gpu_driver", False, "", "no such option"),
        ("[agent]\nenabled_drivers = xilinx_fpga_driver", False, "b0:00.0", ""),
        ("[agent]\nenabled_drivers = xilinx_fpga_driver", True, "b0:00.0", ""),
        ("[agent]\nenabled_drivers = inspur_nvme_ssd_driver", False, "d1:00.0", "driver_work"),
        ('[pci]\npassthrough_whitelist = {"vendor_id": "1da3"}', False, "", ""),
        (PCI + '{"vendor_id": "0x1DA3", "product_id": "*"}', False, "5e:00.0 5f:00.0", ""),
        (PCI + '{"address": "*:5e:00.*"}', False, "5e:00.0", ""),
        (PCI + '{"address": "*:5e:*.*"}', False, "5e:00.0", ""),
        (PCI + '{"product_id": "089a"}', False, "60:00.0", ""),
        (PCI + '{"vendor_id": "1da3", "address": "0000:5e:00.0"}', False, "5e:00.0", ""),
        (PCI + '{"address": {"domain": "0", "bus": "5e"}}', False, "", "--root"),
        (PCI + '{"address": {"domain": "0", "bus": "5e"}}', True, "5e:00.0", ""),
        (PCI + '{"address": "0000:18:00.0"}', False, "", ""),
        (PCI.replace("pci_", "intel_qat_driver,pci_") + '{"product_id": "089a"}', False,
         "60:00.0 61:00.4", ""),
        (PCI.replace("pci_", "xilinx_fpga_driver,pci_") + '{"vendor_id": "10ee"}', False,
         "b0:00.0", "move it to [fpga]"),
        (PCI + '{"address": "*:18:00.*"}', True, "18:00.4 18:00.5", "SR-IOV is on"),
        (PCI + '{"vendor_id": "8086", "product_id": "158b"}', False, "", ""),
        (PCI + '{"devname": "eth9"}', False, "", "--root"),
        (NVME + '{"address": "*:*:*.*"}', True, "", "every device"),
        (NVME + '{"address": "*:d1:*.*"}', False, "d1:00.0", "driver_work"),
        (PCI + '{"address": {"domain": "0000", "bus": "5[ef]", "slot": "00$"}}', False,
         "5e:00.0 5f:00.0", ""),
        (PCI + '{"vendor_id": "10de", "address": "0000:5e:00.0"}', False, "", ""),
        (PCI + '{"vendor_id": "10de", "address": "0000:5e:00.0"}', True, "", ""),
        (PCI + '{"devname": "eth9"}', True, "19:00.0", ""),
        (PCI + '{"vendorid": "1da3"}', True, "", "'vendorid' is not a known key"),
        (PCI + "{}", True, "", "every device"),
        (PCI + '{"vendor_id": "1da3"} # Gaudi', False, "", "not JSON"),
        (PCI + '{"vendor_id": "1da3"}\nexclude_list = {}', False, "", "by hand"),
        (PCI + '{"vendor_id": "8086", "product_id": "158b"}', True, "", "SR-IOV is on"),
        (NVME + '{"vendor_id": "144d"}', False, "d0:00.0", "driver_work"),
        (NVME + '{"vendor_id": "144d", "clear_strategy": "crypto"}', False, "", "strongest"),
        (MDEV + '{"address": "0000:84:00.0", "mdev_type": "nvidia-222"}', False, "84:00.0", ""),
        (MDEV + '{"address": "0000:84:00.0", "mdev_type": "a", "max_instances": 1}', False, "",
         "all the mdevs"),
        (VGPU + "nvidia-222", False, "", "device_addresses is not set"),
    ],
)  # fmt: skip
def test_no_more_is_selected_than_in_cyborg(converted, host, text, on_host, addresses, lost):
    result = converted(text, host if on_host else None)
    assert sorted(result.devices(host)) == addresses.split()
    assert result.status == bool(lost)
    assert lost in result.said


def test_vgpus_on_some_vfs_stay_on_those(converted, host):
    text = VGPU + "nvidia-222\n[vgpu_nvidia-222]\ndevice_addresses = 0000:86:00.4,0000:86:00.6"
    gpu = converted(text, host).devices(host)["86:00.0"]
    assert [handle.address for handle in gpu.handles] == ["0000:86:00.4", "0000:86:00.6"]
    assert gpu.total == 2
    assert "86:00.0" not in converted(text).devices(host)


@pytest.mark.parametrize("option", ["connection", "sql_connection", "Connection"])
def test_cyborgs_database_is_never_ours(converted, option):
    result = converted(f"[database]\n{option} = mysql+pymysql://cyborg:pw@db/cyborg")
    assert (result.status, "mysql" in result.text) == (1, False)
    with pytest.raises(ConfigError, match="Cyborg's own"):
        converted("[database]\nconnection = mysql+pymysql://a:pw@db/cyborg", database="Cyborg")


@pytest.mark.parametrize(
    ("written", "meant"),
    [("pw #1", "pw #1"), ("pw$$1", "pw$1"), (r"pw\$1", "pw$1"), ("pw$", "pw$"), ("pw,", "pw,"),
     ("'pw '", "pw "), ("""p"w'""", """p"w'"""), ('"pw', '"pw')],
)  # fmt: skip
def test_a_password_is_kept_to_the_letter(converted, written, meant):
    result = converted(f"[placement]\nauth_type=password\nauth_url=http://x\npassword={written}")
    ServiceClient(result.conf, "placement")
    assert result.conf.placement.password == meant


@pytest.mark.parametrize(
    ("text", "named", "absent"),
    [
        ("[api]\nenable_ssl_api = true\nhost_ip = 0.0.0.0", "plain HTTP", "bind_host"),
        ("[api]\npublic_endpoint = https://a", "public_endpoint", "https"),
        ("[DEFAULT]\nauth_strategy = noauth", "still checked", "noauth"),
        ("[keystone_authtoken]\nauth_type = password.", "is unknown", "password"),
        ("[api]\nport = many", "bind_port is not valid", "many"),
        ("[placement]\nusernme = a", "Is it username", "usernme"),
        ("[placement]\npassword = a$pw", "names no option", "password"),
        ("[DEFAULT]\nlog_dir = /var/log # here", "comment", "log_dir"),
        ("[DEFAULT]\nstate_path = /a\n  host = b", "indented option", "host"),
    ],
)
def test_what_is_left_out_is_named(converted, text, named, absent):
    result = converted(text)
    assert (result.status, named in result.said, absent in result.text) == (1, True, False)


def test_a_swallowed_password_is_not_repeated(converted):
    assert converted("[agent]\nenabled_drivers = pci_driver\n  password = pw").status == 1


@pytest.mark.parametrize(
    "name", ["cyborg.conf.d/a.conf", "cyborg-agent.conf.d/a.conf", "cyborg-agent.conf"]
)
def test_a_file_that_cyborg_also_read_is_named(converted, tmp_path, name):
    (other := tmp_path / name).parent.mkdir(exist_ok=True)
    other.write_text("[agent]\nenabled_drivers = pci_driver")
    result = converted("[agent]\nenabled_drivers = nvidia_gpu_driver")
    assert (result.status, str(other) in result.said) == (1, True)
    assert convert.run([tmp_path / "cyborg.conf", other], None, None) == 0


def test_the_api_does_not_start_until_cyborgs_policy_is_converted(converted, tmp_path):
    (tmp_path / "policy.json").write_text("{}")
    assert converted("[DEFAULT]\ndebug = true").status == 0
    (tmp_path / "policy.json").write_text('{"cyborg:arq:create": "!"}')
    result = converted("[DEFAULT]\ndebug = true")
    assert result.status == 1
    with pytest.raises(ConfigError, match="does not exist"):
        Policy(result.conf)


def test_the_command_needs_no_other_configuration(tmp_path):
    command = ["accel-manage", "cyborg", "config", FILES / "helm.conf"]
    with Process(command, tmp_path / "log") as process:
        assert process.wait() == 1
    assert "enabled_drivers = gpu\n" in process.log
    assert "line 14: [database] connection: that is Cyborg's database" in process.log


ROLES = ["reader", "member", "manager", "admin"]
#: As Keystone's implied roles have it.
CALLERS = [
    [*ROLES[:count], *more] for count in range(5) for more in ([], ["gpu"], ["service"])
]  # fmt: skip


def allowed_here(tmp_path, capsys, rules):
    """The exit status, and for each of the CALLERS, the rules that they pass."""
    (tmp_path / "cyborg.yaml").write_text(json.dumps(rules, indent=1))
    status = convert.run([tmp_path / "cyborg.yaml"], None, None)
    (tmp_path / "policy.yaml").write_text(capsys.readouterr().out)
    (tmp_path / "api.conf").touch()
    policy = Policy(loading.read_files([str(tmp_path / "api.conf")]))
    names = [rule.name[6:] for rule in list_rules() if rule.name.startswith("accel:")]
    contexts = (
        RequestContext(user_id="u", project_id="p", roles=roles, service_roles=["service"])
        for roles in CALLERS
    )
    return status, [{name for name in names if policy.allows(c, name)} for c in contexts]


def test_a_narrower_policy_also_narrows_the_calls_that_cyborg_lacks(tmp_path, capsys):
    rules = {"admin_api": "is_admin:True and role:gpu", "cyborg:arq:create": "role:gpu"}
    status, allowed = allowed_here(tmp_path, capsys, rules)
    assert status == 1  # arq:delete is wider than arq:create.
    admin, chosen = (allowed[CALLERS.index(roles)] for roles in (ROLES, [*ROLES, "gpu"]))
    closed = {"host:delete", "device:purge", "device:disable", "profile:write", "request:write"}
    assert closed <= chosen - admin
    assert {"profile:read", "profile:check", "usage:read"} <= allowed[CALLERS.index(["reader"])]


def test_a_rule_over_several_lines_stays_one_condition(tmp_path, capsys):
    rules = {"cyborg:arq:create": "role:gpu\nor\nrole:admin", "cyborg:arq:delete": "role:admin"}
    _, allowed = allowed_here(tmp_path, capsys, rules)
    assert "request:write" not in allowed[CALLERS.index(["gpu"])]


def test_a_policy_directory_that_was_not_given_is_named(tmp_path, capsys):
    (tmp_path / "policy.d").mkdir()
    (narrower := tmp_path / "policy.d/site.yaml").write_text('"cyborg:arq:update": "!"')
    (tmp_path / "policy.yaml").write_text('"cyborg:arq:update": "@"')
    assert convert.run([tmp_path / "policy.yaml"], None, None) == 1
    assert str(narrower) in capsys.readouterr().err
    assert convert.run([tmp_path / "policy.yaml", narrower], None, None) == 0


def ask_cyborg(environment, tmp_path, cases):
    file = tmp_path / "cases.json"
    file.write_text(json.dumps(cases))
    command = ["python", GUEST_PATH / "cyborg_verdicts.py", file]
    with environment("cyborg").start(command, tmp_path / "cyborg.log") as process:
        process.check()
    return json.loads(file.read_text())


def test_real_cyborg_selects_the_same(environment, converted, tmp_path):
    rng, tree, lspci = random.Random(17), Tree(tmp_path / "host"), []
    kinds = {"10de:1eb8": "0302", "10de:20b0": "0302", "1da3:1020": "1200", "1af4:1020": "1200"}
    places = [(d, b, s) for d in ("0000", "0001") for b in ("0a", "0b", "a0") for s in ("00", "1f")]
    for place in places:
        address, ids = f"{':'.join(place)}.{rng.choice('03')}", rng.choice(list(kinds))
        tree.add_pci(address, ids, kinds[ids])
        kind = "3D controller" if kinds[ids] == "0302" else "Processing accelerators"
        lspci.append(f"{address} {kind} [{kinds[ids]}]: Some card [{ids}]")
    pf, vf = "8086:4940", "8086:4941"
    tree.add_pci("0000:0c:00.0", pf, "0b4000")
    vfs = dict.fromkeys(tree.add_vfs("0000:0c:00.0", 2, vf), vf)
    for address, ids in {"0000:0c:00.0": pf, **vfs}.items():
        lspci.append(f"{address} Co-processor [0b40]: Some card [{ids}]")
    places += [("0000", "0c", "00")] * 3

    def entry():
        vendor, product = rng.choice([*kinds, pf, vf]).split(":")
        domain, bus, slot = (rng.choice([f, f, f.upper(), "*", ""]) for f in rng.choice(places))
        glob = rng.choice([f"{domain}:{bus}:{slot}"] * 3 + [f"{bus}:{slot}", slot])
        patterns = {"domain": "0000", "bus": rng.choice(["0", "a", ".[ab]"]), "function": "[0-2]"}
        regex = dict(rng.sample(sorted(patterns.items()), rng.randint(1, 3)))
        address = rng.choice([glob + rng.choice(["", ".*", ".0", ".3", ".4"])] * 3 + [regex])
        keys = {"vendor_id": vendor.upper(), "product_id": f"0x{product}", "address": address}
        return dict(rng.sample(sorted(keys.items()), rng.choice([1, 1, 2, 3])))

    texts = []
    for number in range(60):
        drivers = rng.choice(["pci_driver"] * 3 + ["pci_driver,nvidia_gpu_driver"])
        entries = [entry(), entry(), [entry(), entry()]]
        lines = map(json.dumps, rng.sample(entries, rng.choice([1, 1, 2])))
        texts.append(PCI.replace("pci_driver", drivers) + "\npassthrough_whitelist = ".join(lines))
        (tmp_path / f"{number}.conf").write_text(texts[-1])
    cases = [["selected", f"{tmp_path}/{n}.conf", "\n".join(lspci)] for n in range(len(texts))]

    whole = {None: 0, tree: 0}
    for text, theirs in zip(texts, ask_cyborg(environment, tmp_path, cases), strict=True):
        for root in whole:
            result = converted(text, root)
            ours = {device.address for device in result.devices(tree).values()}
            assert ours <= set(theirs), text
            # A PF that has VFs cannot go to a guest. Only a look at the host can name it.
            unusable = set() if root else {"0000:0c:00.0"}
            assert result.status or ours == set(theirs) - unusable, text
            whole[root] += not result.status
    assert whole[None] >= 50
    assert whole[tree] >= 35


def test_real_cyborg_allows_no_less(environment, tmp_path, capsys):
    rng = random.Random(17)
    pairs = {
        "device:read": ["device:get_all", "device:get_one"],
        "device:disable": ["device:disable", "device:enable"],
        "deployable:read": ["deployable:get_all", "deployable:get_one"],
        "deployable:program": ["deployable:program"],
        "attribute:read": ["attribute:get_all", "attribute:get_one"],
        "attribute:write": ["attribute:create", "attribute:delete"],
        "profile:read": ["device_profile:get_all", "device_profile:get_one"],
        "profile:write": ["device_profile:create", "device_profile:delete"],
        "request:read": ["arq:get_all", "arq:get_one"],
        "request:write": ["arq:create", "arq:delete"],
        "request:bind": ["arq:update"],
        "inventory:read": ["device:get_all", "arq:get_all"],
        "host:disable": ["device:disable", "device:enable"],
    }
    calls = sorted({f"cyborg:{name}" for names in pairs.values() for name in names})
    personas = ["admin_api", "admin_or_owner", "project_reader_api", "project_member_or_service"]
    checks = ["!", "@", "role:gpu", "is_admin:True", "role:member and not role:gpu"]
    references = ["rule:admin_api or role:gpu", "not rule:project_reader_or_admin", "rule:default"]
    policies = [
        {name: rng.choice(checks) for name in rng.sample(personas, rng.randint(0, 2))}
        | {name: rng.choice(checks + references) for name in rng.sample(calls, rng.randint(0, 3))}
        for _ in range(25)
    ]
    for number, rules in enumerate(policies):
        (tmp_path / f"{number}.yaml").write_text(json.dumps(rules))
    cases = [["allowed", f"{tmp_path}/{n}.yaml", CALLERS, False] for n in range(len(policies))]
    for rules, theirs in zip(policies, ask_cyborg(environment, tmp_path, cases), strict=True):
        _, ours = allowed_here(tmp_path, capsys, rules)
        for roles, here, there in zip(CALLERS, ours, theirs, strict=True):
            needed = {f"cyborg:{name}" for rule in here for name in pairs.get(rule, ())}
            assert needed <= set(there), (rules, roles)
