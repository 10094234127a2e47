"""Nova's libvirt driver, with a guest's accelerators in every domain that it writes."""

from __future__ import annotations

from typing import Any

import nova.conf
from nova.compute import power_state
from nova.virt.libvirt import driver as libvirt_driver

from accel_agent_nova import cards, compatibility, domain, numa
from accel_agent_nova.binding import BindsAccelerators
from accel_agent_nova.client import Refused, Request

compatibility.require(compatibility.COMPUTE_DRIVER)

CONF = nova.conf.CONF


class Driver(BindsAccelerators, libvirt_driver.LibvirtDriver):
    def libvirt_version(self) -> str:
        number = self._host.get_connection().getLibVersion()
        return f"{number // 1_000_000}.{number // 1000 % 1000}.{number % 1000}"

    def prepare_accelerators(self, requests: list[Request]) -> None:
        """Check every card before any mdev is made, so that nothing is made on a stranger."""
        attached = [each for each in requests if each["attach_handle_type"] in ("PCI", "MDEV")]
        for request in attached:
            if request["card_lost"]:
                problem = "a card is gone or was swapped: see `openstack accel instance explain`"
                raise Refused(problem, "accel.device_dead", passing=False)
            if lack := cards.why_not_ready(request):
                raise Refused(lack, "accel.device_withheld", passing=True)
            if difference := cards.why_another_card(request):
                problem = f"{difference}: put the card back, or shelve and unshelve the instance"
                raise Refused(problem, "accel.device_dead", passing=False)
        for request in attached:
            if request["attach_handle_type"] == "MDEV":
                self._provide_mdev(request)

    def unrescue(self, context: Any, instance: Any) -> None:
        """Nova starts the domain that it saved before the rescue, without writing a new one."""
        # A rescue guest that still runs has the cards open, so they cannot have been swapped.
        if self.get_info(instance).state != power_state.RUNNING:
            self.accelerators(instance)
        super().unrescue(context, instance)

    def _get_guest_xml(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> str:
        requests = self.accelerators(instance)
        # Nova copies mdevs from the former domain. Unless Nova has vGPUs of its own, those are all
        # ours, and after a failed resize they need not be the guest's any more.
        if requests and not CONF.devices.enabled_mdev_types:
            kwargs["mdevs"] = None
        xml: str = super()._get_guest_xml(context, instance, *args, **kwargs)
        return domain.with_accelerators(xml, requests) if requests else xml

    def _get_host_numa_topology(self) -> Any:
        if topology := super()._get_host_numa_topology():
            numa.add_networks(topology)
        return topology

    def _provide_mdev(self, request: Request) -> None:
        """Make a missing mdev as Nova 34 does, unless the agent must first set its card up."""
        uuid, info = request["attach_handle_uuid"], request["attach_handle_info"]
        if cards.has_mdev(uuid):
            return
        problem = f"the agent has not made the mdev {uuid}"
        if not request["prepared_by_agent"]:
            parent = "pci_{domain}_{bus}_{device}_{function}".format(**info)
            try:
                self._create_mdev(parent, info["asked_type"], uuid=uuid)
                return
            except libvirt_driver.libvirt.libvirtError as error:
                # The vGPU manager may still be starting, or the agent has just made the mdev.
                problem = f"libvirt cannot make the mdev {uuid}: {error}"
        raise Refused(problem, "accel.device_withheld", passing=True)
