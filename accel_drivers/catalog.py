"""The IDs that the built-in drivers know. The machine's `pci.ids` is never read."""

from accel_drivers.pci import Bus, Function


def table(vendor: str, models: dict[str, str]) -> dict[str, str]:
    """`{vendor:product: model}` from `{model: "product product ..."}`."""
    return {f"{vendor}:{p}": model for model, products in models.items() for p in products.split()}


NVIDIA, AMD, INTEL, XILINX, AMAZON, INSPUR = "10de", "1002", "8086", "10ee", "1d0f", "1bd4"
_MELLANOX = "15b3"

VENDORS = {
    NVIDIA: "NVIDIA",
    AMD: "AMD",
    INTEL: "Intel",
    XILINX: "Xilinx",
    AMAZON: "AWS",
    INSPUR: "Inspur",
    "1022": "AMD",
    "102b": "Matrox",
    "1172": "Altera",
    "19e5": "Huawei",
    "1ac1": "Coral",
    "1c2c": "Silicom",
    "1da3": "Habana",
    "1e60": "Hailo",
}

#: Data-centre GPUs whose own memory has ECC, and their VFs. One that is listed here goes to the
#: next guest uncleaned, so leave out a card whose ECC is absent or normally off. NVIDIA's IDs are
#: from the README of its open kernel modules or, before Turing, the PCI ID database. AMD's are
#: those of libdrm's amdgpu.ids, and Intel's those of its compute runtime.
ECC_GPUS = {
    **table(
        NVIDIA,
        {
            "P4": "1bb3",
            "P40": "1b38",
            "P100": "15f7 15f8 15f9",
            "T4": "1eb8",
            "V100": "1db1 1db2 1db3 1db4 1db5 1db6 1db7 1db8 1df6",
            "A100": "20b0 20b1 20b2 20b5 20f1",
            "A800": "20bd 20f3 20f5",
            "A30": "20b7",
            "A40": "2235",
            "A10": "2236",
            "A10G": "2237",
            "A2 or A16": "25b6",
            "L2": "27b6",
            "L4": "27b8",
            "L20": "26ba",
            "L40": "26b5",
            "L40S": "26b9",
            "H20": "2329 232c",
            "H100": "2321 2330 2331 2339",
            "H200": "2335 233b",
            "H800": "2322 2324 233a",
            "GH200": "2342 2348",
            "B200": "2901 2909",
            "B300": "3182",
            "GB200": "2941",
            "GB300": "31c2 31c3",
            "RTX PRO 6000 Server": "2bb5",
        },
    ),
    **table(
        AMD,
        {
            "Instinct MI50 or MI60": "66a1",
            "Instinct MI100": "738c 738e",
            "Instinct MI210": "740f",
            "Instinct MI250": "740c 7408",
            "Instinct MI300X": "74a1 74a9 74b5 74bd",
            "Instinct MI308X": "74a2 74a8 74b6",
            "Instinct MI325X": "74a5 74b9",
            "Instinct MI350X": "75a0 75b0",
            "Instinct MI355X": "75a3 75b3",
            "Radeon Pro V620": "73a1 73ae",
        },
    ),
    **table(
        INTEL,
        {
            "Flex 170": "56c0 56c2",
            "Flex 140": "56c1",
            "Max": "0b69 0b6e 0bd4 0bd5 0bd6 0bd7 0bd8 0bd9 0bda 0bdb",
        },
    ),
}
#: All known GPUs. The two added here are not in ECC_GPUS, because the MI300A shares the host's
#: memory, and the S7150's ECC is optional.
GPUS = {**ECC_GPUS, **table(AMD, {"Instinct MI300A": "74a0", "FirePro S7150": "6929 692f"})}
#: The GPUs that share a Grace CPU's memory space. Linux's `nvgrace-gpu` driver lists all but 31c3.
GRACE_GPUS = table(NVIDIA, {"GH200": "2342 2345 2348", "GB200": "2941", "GB300": "31c2 31c3"})
#: How the product IDs of DG1, Arc, Flex and Max begin, by Linux's `drm/intel/pciids.h`.
INTEL_DISCRETE = ("490", "569", "56a", "56b", "56c", "e20", "e21", "e22", "0bd", "0be", "0b6")

#: NVSwitch chips, from `nvswitch.c` in NVIDIA's open kernel modules. The V100's ID is from the PCI
#: ID database.
NVSWITCHES = table(
    NVIDIA,
    {
        "V100 NVSwitch": "1ac2",
        "A100 NVSwitch": "1ae8 " + " ".join(f"1af{digit:x}" for digit in range(16)),
        "H100 NVSwitch": " ".join(f"22a{digit}" for digit in range(8)),
    },
)
#: From Linux's `vfio_pci.c`: devices with errata that let a guest harm the host.
VFIO_DENYLIST = table(
    INTEL, {"QuickAssist": "0435 0443 19e2 19e3 37c8 37c9", "DSA": "0b25", "IAA": "0cfe"}
)

_BMC, _VIRTUAL = "a BMC's console display", "a virtual display"
#: Display controllers that are no accelerators, from the PCI ID database.
CONSOLES = {
    **table("1a03", {_BMC: "2000"}),
    **table("102b", {_BMC: "0522 0532 0533 0534 0536 0538"}),
    **table("19e5", {_BMC: "1711"}),
    # ATI chips that serve as servers' consoles, and the two that QEMU emulates.
    **table(AMD, {_BMC: "515e 4752", _VIRTUAL: "5046 5159"}),
    **table("1414", {_VIRTUAL: "5353 008e"}),
    **dict.fromkeys(
        ("1013:00b8", "1af4:1050", "1b36:0100", "15ad:0405", "1234:1111", "1d0f:1111"), _VIRTUAL
    ),
}

#: PFs and VFs, from Linux's `dfl-pci.c` and OPAE's `opae.cfg`.
INTEL_FPGAS = {
    **table(
        INTEL,
        {
            "Xeon integrated": "bcbd bcc0 bcbf bcc1",
            "PAC Arria10": "09c4 09c5",
            "PAC D5005": "0b2b 0b2c",
            "PAC N3000": "0b30 0b31",
            "OFS": "bcce bccf af00 af01",
        },
    ),
    **table("1c2c", {"N5010": "1000", "N5011": "1001", "N5013": "1002", "N5014": "1003"}),
}
#: OFS cards share their IDs and differ in `subsystem_device`.
OFS_MODELS = {"138d": "D5005", "1770": "N6000", "1771": "N6001", "17d4": "C6100"}

#: An N3000 has a switch of its own, behind which are its FPGA's two endpoints and two NICs.
N3000, N3000_SWITCH = "8086:0b30", "10b5:8747"
_DFL_DRIVERS = ("dfl-pci", "intel-fpga-pci")

#: From XRT's `devices.h` and, for the V80, AMD's SLASH driver. The columns are the management
#: function, the user function, and the only function of the factory image.
_ALVEOS = {
    "U200": ("5000", "5001", "d000"),
    "U250": ("5004", "5005", "d004"),
    "U280": ("5008 500c", "5009 500d", "d008 d00c"),
    "U50": ("5020", "5021", "d020"),
    "U50LV": ("5060", "5061", ""),
    "U50C": ("506c", "506d", ""),
    "U55N": ("5058", "5059", ""),
    "U55C": ("505c", "505d", ""),
    "U25": ("5050", "5051", "d04c"),
    "U26Z": ("504e", "504f", ""),
    "U30": ("503c 513c", "503d 513d", "d03c"),
    "U2": ("5034 6987", "5035 6988", "e987 f987"),
    "X3522PV": ("5074", "5075 5086", ""),
    "VCK190": ("6098", "6099", "e098"),
    "VCK5000": ("5044 5048", "5045 5049", ""),
    "V65": ("5078", "5079", ""),
    "V70": ("5094", "5095", ""),
    "V80": ("50b4", "50b5 50bd 50c1", ""),
    # Older shells and prototypes, whose IDs tell no model.
    "": (
        "4b87 5028 5030 5098 684f 688f 694f 698f 6a4f 6a8f 6a9f 6b0f 6e4f 6e8f 788f 798f 888f "
        "898f a883 a983",
        "",
        "d030 eb10",
    ),
}
ALVEO_MANAGERS, ALVEO_USERS, ALVEO_FACTORY_IMAGES = (
    table(XILINX, {model: row[column] for model, row in _ALVEOS.items()}) for column in range(3)
)
#: All Alveo functions, including the V80's third one, which has its registers.
ALVEOS = ALVEO_MANAGERS | ALVEO_USERS | ALVEO_FACTORY_IMAGES | table(XILINX, {"V80": "50b6 50c2"})

#: From `fpga_common.h` in AWS's FPGA kit.
AWS_FPGA_MANAGERS = table(AMAZON, {"F1": "1041", "F2": "9248"})
#: The IDs that AWS sets aside for FPGA images. An image can also use another vendor's IDs.
AWS_FPGA_APPLICATIONS = table(
    AMAZON, {"FPGA": "1042 9048 " + " ".join(f"f0{number:02x}" for number in range(256))}
)
#: The functions that can write a card's flash. A BlueField's also gives its CPU's console.
MANAGEMENT_FUNCTIONS = (
    ALVEO_MANAGERS
    | ALVEO_FACTORY_IMAGES
    | AWS_FPGA_MANAGERS
    | table(_MELLANOX, {"BlueField": "c2d2 c2d3 c2d4 c2d5"})
)

#: From `neuron_device.h` in AWS's driver.
NEURON_CHIPS = table(
    AMAZON,
    {
        "inf1": "7064 7065 7066 7067",
        "inf2": "7264",
        "trn1": "7164",
        "trn2": "7364",
        "trn3": "7564 7565",
    },
)

#: Pairs of a PF and its VF, from Linux's `adf_accel_devices.h` and the PCI ID database.
QUICKASSIST = table(
    INTEL,
    {
        "QuickAssist": "0434 0442 0435 0443 18a0 18a1 18ee 18ef 19e2 19e3 1f18 1f19 37c8 37c9 "
        "4940 4941 4942 4943 4944 4945 4946 4947 4948 4949 6f54 6f55"
    },
)
EDGE_TPU, HABANA = "1ac1:089a", "1da3"
#: Other AI chips. The IDs are from their kernel drivers: apex, intel_vpu, amdxdna, Ascend's,
#: habanalabs and hailo.
AI_CHIPS = {
    EDGE_TPU: "Edge TPU",
    **table(INTEL, {"NPU": "7d1d ad1d 643e b03e fd3e d71d"}),
    **table("1022", {"NPU": "1502 17f0 17f1 17f2 17f3 1b0a 1b0b 1b0c"}),
    **table("19e5", {"Ascend": "d100 d105 d500 d501 d801 d802 d803 d804 d805 d806 d807"}),
    **table(HABANA, {"Goya": "0001", "Greco": "0030", "Gaudi": "1000 1001 1010 1011"}),
    **table(HABANA, {"Gaudi2": "1020 1021", "Gaudi3": "1060 1063"}),
    **table("1e60", {"8": "2864", "10H": "45c4", "15L": "43a2", "Mars": "26a2"}),
}

#: USB accelerators that keep none of a guest's data, with every `vendor:product` that each shows.
#: The IDs are from libedgetpu, XLink and Kneron's `kp_struct.h`. A model's first ID is stored as
#: its identity, so never change that one.
FORGETFUL_USB_ACCELERATORS = {
    "Edge TPU": ("1a6e:089a", "18d1:9302"),
    # All Myriads count as one model, because each shows the ID f63b once its firmware runs.
    "Myriad": ("03e7:2485", "03e7:2150", "03e7:f63b", "03e7:f63c", "03e7:f63d"),
    "Kneron KL520": ("3231:0100",),
    "Kneron KL720": ("3231:0200", "3231:0720"),
}
#: All known USB accelerators. The models added here may keep a guest's data.
USB_ACCELERATORS = FORGETFUL_USB_ACCELERATORS | {
    "Kneron KL530": ("3231:0530",),
    "Kneron KL540": ("3231:0540",),
    "Kneron KL630": ("3231:0630",),
    "Kneron KL730": ("3231:0732",),
    "Kneron KL830": ("3231:0832",),
}
#: The USB vendors that make only accelerators, so that an unknown product is worth mentioning.
USB_VENDORS = {"03e7": "Movidius", "3231": "Kneron"}

#: Names of what is offered only if an operator includes it. Unlike VENDORS, they make no trait.
_OTHER_VENDORS = {
    _MELLANOX: "Mellanox",
    "1344": "Micron",
    "144d": "Samsung",
    "14e4": "Broadcom",
    "1c5c": "SK hynix",
    "1e0f": "Kioxia",
}
_OTHER_MODELS = {
    **NVSWITCHES,
    **VFIO_DENYLIST,
    **table(
        _MELLANOX,
        {
            "ConnectX-4": "1013",
            "ConnectX-4 Lx": "1015",
            "ConnectX-5": "1017",
            "ConnectX-5 Ex": "1019",
            "ConnectX-6": "101b",
            "ConnectX-6 Dx": "101d",
            "ConnectX-6 Lx": "101f",
            "ConnectX-7": "1021",
            "ConnectX-8": "1023",
            "BlueField-2": "a2d6",
            "BlueField-3": "a2dc",
        },
    ),
    **table(
        INTEL, {"X710": "1572", "XL710": "1583 1584", "XXV710": "158b", "E810": "1592 1593 159b"}
    ),
}


def is_gpu(function: Function) -> bool:
    if function.pci_class.startswith("03"):
        return function.vendor in (NVIDIA, AMD, INTEL) and function.ids not in CONSOLES
    if function.pci_class == "1200":
        return function.vendor == AMD
    return not function.pci_class and function.ids in GPUS


def is_nvswitch(function: Function) -> bool:
    """Whether it is an NVSwitch: a known ID, or a recent NVIDIA function of class 0680.

    NVIDIA's driver goes by the class alone, but NVIDIA's old chipsets have that class too.
    """
    return function.vendor == NVIDIA and (
        function.ids in NVSWITCHES or (function.pci_class == "0680" and function.product >= "1ac0")
    )


def manages_nvswitches(bus: Bus, function: Function) -> bool:
    """Whether it is a function of the ConnectX that manages a Blackwell board's NVSwitches.

    It has an ordinary NIC's IDs, and only root can read the `vpd` that tells them apart. But it has
    four InfiniBand functions in one slot, where a NIC has one for each of at most two ports.
    """
    if function.vendor != _MELLANOX or function.pci_class == "0200" or function.physfn:
        return False
    alike = [each for each in (function, *bus.siblings(function)) if each.ids == function.ids]
    return len(alike) > 2 and any(
        gpu.vendor == NVIDIA and is_gpu(gpu) and gpu.product >= "2900" for gpu in bus
    )


def is_fpga(function: Function) -> bool:
    if function.is_uncore:
        return False
    ids = function.ids
    return (
        ids in INTEL_FPGAS
        or ids in ALVEOS
        or ids in AWS_FPGA_MANAGERS
        or ids in AWS_FPGA_APPLICATIONS
        or (
            function.pci_class == "1200"
            and (function.vendor in (XILINX, INSPUR) or function.driver in _DFL_DRIVERS)
        )
    )


def usual_driver(function: Function) -> str | None:
    """The built-in driver, other than `pci`, that offers the function by default."""
    if is_gpu(function):
        return "gpu"
    if is_fpga(function):
        return "fpga"
    return "inferentia" if function.ids in NEURON_CHIPS else None


def model_name(function: Function, model: str | None) -> str:
    vendor = VENDORS.get(function.vendor) or _OTHER_VENDORS.get(function.vendor, "PCI device")
    return f"{vendor} {model or _OTHER_MODELS.get(function.ids, function.ids)}"
