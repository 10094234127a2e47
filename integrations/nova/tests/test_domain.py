"""Where a guest sees its accelerators."""

import unittest

from lxml import etree

from accel_agent_nova.domain import with_accelerators


def request(address, node=0, card=None):
    bus, device, function = address.replace(".", ":").split(":")
    info = {"domain": "0000", "bus": bus, "device": device, "function": function}
    return {
        "uuid": address,
        "attach_handle_type": "PCI",
        "attach_handle_info": {**info, "managed": True, "numa_node": node},
        **({"companion_of": card} if card else {}),
    }


def placed(machine, requests, cells=()):
    """By host address: the guest's cell, bus, slot and function, and `multifunction`."""
    nodes = "".join(f"<memnode cellid='{n}' nodeset='{node}'/>" for n, node in enumerate(cells))
    xml = f"<domain><os><type machine='{machine}'/></os><numatune>{nodes}</numatune><devices/>"
    devices = etree.fromstring(with_accelerators(f"{xml}</domain>", requests)).find("devices")
    controllers = {int(each.get("index")): each for each in devices.findall("controller")}
    found = {}
    for hostdev in devices.findall("hostdev"):
        name = "{bus}:{slot}.{function}".format(**hostdev.find("source/address").attrib)
        address, place = hostdev.find("address"), None
        if address is not None:
            bus, slot, function = (int(address.get(n), 16) for n in ("bus", "slot", "function"))
            port = controllers[bus].find("address") if bus else None
            above = None if port is None else controllers[int(port.get("bus"), 16)]
            cell = None if above is None else int(above.findtext("target/node"))
            place = cell, bus, slot, function, address.get("multifunction")
        found[name.replace("0x", "")] = place
    return found


def written(devices, requests):
    xml = f"<domain><os><type machine='q35'/></os><devices>{devices}</devices></domain>"
    return etree.fromstring(with_accelerators(xml, requests)).find("devices")


class Placing(unittest.TestCase):
    def test_a_cards_functions_are_one_device(self):
        requests = [
            *(request("3b:00.0"), request("3b:00.1", card="3b:00.0")),
            *(request("07:00.0", card="3b:00.0"), request("5e:00.4"), request("5e:00.5")),
            *(request("86:00.1"), request("86:00.3", card="86:00.1")),
        ]
        self.assertEqual(
            {
                "3b:00.0": (None, 0, 16, 0, "on"),
                "3b:00.1": (None, 0, 16, 1, None),
                "86:00.1": (None, 0, 17, 0, "on"),
                "86:00.3": (None, 0, 17, 1, None),
                **dict.fromkeys(("07:00.0", "5e:00.4", "5e:00.5")),
            },
            placed("pc", requests),
        )
        self.assertEqual(
            {"3b:00.0": (None, 1, 0, 0, "on"), "3b:00.1": (None, 1, 0, 1, None)},
            placed("pc-q35-8.2", requests[:2]),
        )

    def test_each_card_is_on_the_cell_of_its_node(self):
        requests = [request("10:00.0", 3), request("20:00.0", 1), request("30:00.0", None)]
        cells = {name: place[0] for name, place in placed("q35", requests, [1, 3]).items()}
        self.assertEqual({"10:00.0": 1, "20:00.0": 0, "30:00.0": None}, cells)
        self.assertEqual({None}, set(placed("q35", requests, [1]).values()))
        self.assertEqual({None}, set(placed("pc", requests, [1, 3]).values()))

    def test_a_port_stays_free_for_attaching_a_volume(self):
        requests = [request("3b:00.0"), request("3b:00.1", card="3b:00.0")]
        own = "<disk/><interface/><memballoon/>"
        ports = "<controller type='pci' model='pcie-root-port'/>" * 8
        for devices, expected in ((own, 1 + 3 + 1), (own + ports, 1 + 8)):
            found = written(devices, requests).findall("controller[@model='pcie-root-port']")
            self.assertEqual(expected, len(found))

    def test_a_ports_function_is_not_named_twice(self):
        address = "<address type='pci' domain='0x0000' bus='0x5E' slot='0x00' function='0x4'/>"
        port = f"<interface type='hostdev'><source>{address}</source></interface>"
        devices = written(port, [request("5e:00.4"), request("3b:00.0")])
        self.assertEqual(["0x3b"], devices.xpath("hostdev/source/address/@bus"))
