"""Predict how our drivers will describe the hardware that Cyborg reported. There is no I/O here."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from accel_agent.cyborg.database.source import Deployable
from accel_agent.db.models import UNKNOWN_CARD
from accel_agent.db.queries import CLASS_KEY, TRAIT_PREFIX
from accel_drivers import catalog, model
from accel_drivers.names import custom, printable

#: The resource classes that our drivers give to the same hardware as Cyborg. The import does not
#: store these as an operator's `rc` attribute, or a card would stay PGPU once set up for vGPUs.
_SAME_CLASSES = {
    "gpu": ("PGPU", "VGPU"),
    "fpga": ("FPGA",),
    "nic": ("CUSTOM_NIC",),
    "pci": ("CUSTOM_QAT",),
}
#: Cyborg's traits that our drivers report too. The import does not store these as operators'
#: attributes, or a slot would keep its old card's traits after a swap.
_SAME_TRAITS = {
    "gpu": r"OWNER_CYBORG|CUSTOM_NVIDIA_{product}(_.*)?",
    "fpga": r"CUSTOM_FPGA_(INTEL|INTEL_PAC_ARRIA10|XILINX|INSPUR|PRODUCT_ID_{product})",
    "mdev": r"OWNER_CYBORG",
    "nic": r"CUSTOM_(PF|VF)|{network}",
    # Cyborg's SSD driver knows only Inspur's drives.
    "nvme": r"OWNER_CYBORG|CUSTOM_SSD_(INSPUR|PRODUCT_ID_{product})",
    "pci": r"OWNER_CYBORG|CUSTOM_PCI_({vendor}|PRODUCT_ID_{product})",
}
#: The traits of an FPGA's loaded design. When Cyborg programs a card it changes them only in
#: Placement, and not in its database.
_DESIGN_TRAITS = ("CUSTOM_FPGA_FUNCTION_ID_", "CUSTOM_FPGA_REGION_")
_DRIVERS_BY_KIND = {"FPGA": "fpga", "MDEV": "mdev", "NIC": "nic", "NVME": "nvme", "SSD": "nvme"}
_FAKE = "fake"
_PF = "physical_function"


def stand_in(deployable: Deployable) -> model.Device | None:
    """A provisional Device, used until a driver reports the same key. None without an address."""
    handles = tuple(deployable.handles.values())
    ids = f"{deployable.vendor_id}:{deployable.product_id}"
    driver = _driver(deployable, ids)
    # An FPGA or a parent of mdevs is one device, whichever function a guest gets. Any other VF
    # is a device itself.
    whole = driver in ("fpga", "mdev") or not handles
    address = deployable.address if whole else handles[0].address
    if address is None:
        return None
    pf = deployable.address if deployable.address != address else None
    # Predict whether our driver will say that the device keeps a tenant's data. For the drivers
    # that are not listed, None leaves that to `retention.keeps_data`, which goes by the IDs.
    keeps_data = {_FAKE: False, "mdev": False, "nic": not pf}.get(driver)
    return model.Device(
        driver=driver,
        bus=_FAKE if driver == _FAKE else "pci",
        address=f"{address[:-1]}0" if ids in catalog.ALVEOS else address,
        kind=deployable.kind,
        vendor_id=deployable.vendor_id,
        product_id=deployable.product_id,
        identity=UNKNOWN_CARD,
        model=printable(deployable.model, 255),
        resource_class=dict(deployable.attributes).get(CLASS_KEY, "CUSTOM_PCI"),
        total=deployable.total,
        handles=handles,
        attributes={_PF: pf} if pf else {},
        keeps_data=keeps_data,
        driver_work=driver == "nvme",
    )


def listed_traits(deployable: Deployable) -> set[str]:
    return {value for key, value in deployable.attributes if key.startswith(TRAIT_PREFIX)}


def keeps_class_anyway(spec: model.Device) -> bool:
    """Whether our driver will give the device the resource class that it has under Cyborg."""
    if spec.driver == "mdev":
        return spec.resource_class == custom("MDEV", _handle(spec).mdev_type or "")
    return spec.resource_class in _SAME_CLASSES.get(spec.driver, ())


def drivers_traits(
    spec: model.Device, listed: Collection[str], placed: Collection[str]
) -> set[str]:
    """The traits that our driver will report by itself, so that they need no attribute.

    `listed` are the traits in Cyborg's attributes, and `placed` are those in Placement.
    """
    vendor = catalog.VENDORS.get(spec.vendor_id, spec.vendor_id).upper()
    same = _SAME_TRAITS.get(spec.driver, "").format(
        vendor=vendor,
        product=spec.product_id.upper(),
        network=custom(_handle(spec).physical_network or ""),
    )
    designs = {trait for trait in (*listed, *placed) if trait.startswith(_DESIGN_TRAITS)}
    return designs | {trait for trait in listed if re.fullmatch(same, trait)}


def why_unreported(spec: model.Device, neighbours: Sequence[model.Device]) -> str | None:
    """Why no driver will report the device until an operator acts, or None if one will."""
    if spec.driver == _FAKE:
        return "it is from Cyborg's fake driver"
    if spec.driver == "nic" and not _handle(spec).physical_network:
        pair = f"{spec.attributes.get(_PF, spec.address)}=<network>"
        return f"Cyborg has no physical network for it, so add {pair} to [nic] physical_networks"
    if (pf := _nvidia_pf(spec, neighbours)) != spec.address:
        return f"it is a VF, and here its vGPUs are offered by the GPU itself, {pf}"
    return None


def settings(specs: Sequence[model.Device]) -> Iterator[str]:
    """The options without which a host's agent would not offer what Cyborg's did."""

    def of(driver: str) -> list[model.Device]:
        return [spec for spec in specs if spec.driver == driver]

    def pairs(values: Mapping[str, str | None]) -> list[str]:
        return [f"{address}={value}" for address, value in values.items() if value]

    vgpus = [spec for spec in of("gpu") if _handle(spec).mdev_type]
    networks = {s.attributes.get(_PF, s.address): _handle(s).physical_network for s in of("nic")}
    unlisted = any(spec.kind not in ("QAT", "AICHIP") for spec in of("pci"))
    # Select by address and not by IDs, since Cyborg records a VF under its PF's IDs.
    options = {
        "[gpu] vgpu_types": pairs({_nvidia_pf(s, specs): _handle(s).mdev_type for s in vgpus}),
        "[mdev] types": pairs({spec.address: _handle(spec).mdev_type for spec in of("mdev")}),
        "[hardware] manage_mdevs": ["true"] if of("mdev") else [],
        "[nic] include": [spec.address for spec in of("nic")],
        "[nic] physical_networks": pairs(networks),
        "[nvme] include": [spec.address for spec in of("nvme")],
        "[hardware] driver_work": ["nvme"] if of("nvme") else [],
        "[pci] include": [spec.address for spec in of("pci") if unlisted],
    }
    return (f"{option} = {', '.join(values)}" for option, values in options.items() if values)


def differences(specs: Sequence[model.Device]) -> Iterator[str]:
    """Advice on where new instances get less than Cyborg gave them, and how to change that."""
    pairs = [s.address for s in specs if s.vendor_id == catalog.XILINX and len(s.handles) > 1]
    if pairs:
        yield (
            "new instances do not get an Alveo's management function, which can write its flash, "
            "and running ones keep it. To give it as Cyborg does, set "
            f"[fpga] with_management = {', '.join(pairs)}"
        )
    pfs = [s for s in specs if s.driver == "nic" and _PF not in s.attributes]
    for network in sorted({_handle(spec).physical_network or "" for spec in pfs} - {""}):
        yield (
            f"a NIC without VFs loses the trait {custom(network)}, because a port cannot use it. "
            f"A flavor's profile that wants one must ask for {custom('PF', network)}"
        )


def _handle(spec: model.Device) -> model.Handle:
    """The device's first handle, or a blank one if it has none."""
    return next(iter(spec.handles), model.Handle("", ""))


def _driver(deployable: Deployable, ids: str) -> str:
    """Guess which of our drivers will report the device. A wrong guess costs only a rename.

    Cyborg's type is not enough, since its generic driver calls everything a GPU.
    """
    if any(handle.type == "TEST_PCI" for handle in deployable.handles.values()):
        return _FAKE
    if driver := _DRIVERS_BY_KIND.get(deployable.kind):
        return driver
    if ids in catalog.ALVEOS or ids in catalog.INTEL_FPGAS:
        return "fpga"
    if dict(deployable.attributes).get(CLASS_KEY) in _SAME_CLASSES["gpu"] or ids in catalog.GPUS:
        return "gpu"
    return "inferentia" if ids in catalog.NEURON_CHIPS else "pci"


def _nvidia_pf(spec: model.Device, neighbours: Sequence[model.Device]) -> str:
    """The address of an NVIDIA VF's PF, or else the device's own address.

    Cyborg lists NVIDIA's VFs as GPUs. Their PF is the function 00.0 on the same bus.
    """
    first = f"{spec.address[:-4]}00.0"
    gpus = {s.address for s in neighbours if (s.driver, s.vendor_id) == ("gpu", catalog.NVIDIA)}
    return first if {spec.address, first} <= gpus else spec.address
