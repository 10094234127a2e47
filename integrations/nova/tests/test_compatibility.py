import unittest
from pathlib import Path
from unittest import mock

import nova.virt.accel
import nova.virt.driver

import accel_agent_nova
from accel_agent_nova import compatibility
from accel_agent_nova.compatibility import UnsupportedNova, Use, require

HOST_STATE = "nova.scheduler.host_manager:HostState"


class Compatibility(unittest.TestCase):
    def test_the_wheel_installs_its_package_and_one_module_into_novas(self):
        site_packages = Path(accel_agent_nova.__file__).parents[1]
        self.assertEqual("site-packages", site_packages.name)
        for module in (nova.virt.accel, nova.virt.driver):
            self.assertEqual(site_packages / "nova/virt", Path(module.__file__).parent)

    def test_this_nova_has_all_that_the_tables_list(self):
        self.assertIsNone(require([*compatibility.SCHEDULER, *compatibility.COMPUTE_DRIVER]))

    def test_an_unknown_release_is_refused(self):
        for release in ("30.2.0", "35.0.0.0rc1"):
            with mock.patch("nova.version.version_string", return_value=release):
                message = f"Nova {release}: it knows only Nova 31 to 34"
                self.assertRaisesRegex(UnsupportedNova, message, require, [])

    def test_the_refusal_names_all_that_nova_lacks(self):
        uses = {
            Use("nova.gone:anything"): "nova.gone:anything is missing",
            Use(f"{HOST_STATE}.gone"): "HostState.gone is missing",
            Use(f"{HOST_STATE}.update", ("compute", "gone")): "update has no parameter gone",
            Use(f"{HOST_STATE}.__init__", attributes=("limits", "gone")): "does not use gone",
            Use("nova.version:NOVA_VENDOR", ("context",)): "NOVA_VENDOR is not a function",
        }
        with self.assertRaises(UnsupportedNova) as refusal:
            require(uses)
        for problem in uses.values():
            self.assertIn(problem, str(refusal.exception))
        self.assertEqual(len(uses) - 1, str(refusal.exception).count(";"))
