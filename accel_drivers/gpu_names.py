"""The names of the GPUs that the catalog lacks. A name decides nothing about a card's offer.

The sources are those of the catalog. Laptops' GPUs are left out. AMD gives several models one
product ID, and tells them apart by the revision, so one name here may list them all.
"""

from accel_drivers.catalog import AMD, GPUS, GRACE_GPUS, INTEL, NVIDIA, VENDORS, table
from accel_drivers.errors import ConfigError

#: The model of every known GPU, by `vendor:product`.
GPU_NAMES = {
    **GRACE_GPUS,
    **GPUS,
    **table(
        NVIDIA,
        {
            "K80": "102d",
            "M10": "13bd",
            "M40": "17fd",
            "M60": "13f2",
            "P6": "1bb4",
            "T4G": "1eb4",
            "A100": "20b3",
            "A100X": "20b8",
            "A30X": "20b9",
            "A10M": "2238",
            "H100 CNX": "2313",
            "GeForce GTX 1050 Ti": "1c82",
            "GeForce GTX 1060": "1c02 1c03",
            "GeForce GTX 1070": "1b81",
            "GeForce GTX 1070 Ti": "1b82",
            "GeForce GTX 1080": "1b80",
            "GeForce GTX 1080 Ti": "1b06",
            "GeForce GTX 1650": "1f82",
            "GeForce GTX 1650 SUPER": "2187",
            "GeForce GTX 1660": "2184",
            "GeForce GTX 1660 SUPER": "21c4",
            "GeForce GTX 1660 Ti": "2182",
            "GeForce RTX 2060": "1e89 1f03 1f08",
            "GeForce RTX 2060 SUPER": "1f06 1f42 1f47",
            "GeForce RTX 2070": "1f02 1f07",
            "GeForce RTX 2070 SUPER": "1e84 1ec2 1ec7",
            "GeForce RTX 2080": "1e82 1e87",
            "GeForce RTX 2080 SUPER": "1e81",
            "GeForce RTX 2080 Ti": "1e04 1e07",
            "GeForce RTX 3050": "2507 2508 2582 2584",
            "GeForce RTX 3060": "2487 24c7 2503 2504 2544",
            "GeForce RTX 3060 Ti": "2414 2486 2489 24c9",
            "GeForce RTX 3070": "2484 2488",
            "GeForce RTX 3070 Ti": "2207 2482",
            "GeForce RTX 3080": "2206 220a 2216",
            "GeForce RTX 3080 Ti": "2208",
            "GeForce RTX 3090": "2204",
            "GeForce RTX 3090 Ti": "2203",
            "GeForce RTX 4060": "2808 2882",
            "GeForce RTX 4060 Ti": "2788 2803 2805",
            "GeForce RTX 4070": "2709 2786",
            "GeForce RTX 4070 SUPER": "2783",
            "GeForce RTX 4070 Ti": "2782",
            "GeForce RTX 4070 Ti SUPER": "2705",
            "GeForce RTX 4080": "2704",
            "GeForce RTX 4080 SUPER": "2702",
            "GeForce RTX 4090": "2684",
            "GeForce RTX 4090 D": "2685",
            "GeForce RTX 5050": "2d83",
            "GeForce RTX 5060": "2d05 2f06",
            "GeForce RTX 5060 Ti": "2d04",
            "GeForce RTX 5070": "2c09 2f04",
            "GeForce RTX 5070 Ti": "2c05",
            "GeForce RTX 5080": "2c02",
            "GeForce RTX 5090": "2b85",
            "GeForce RTX 5090 D": "2b87 2b8c",
            "TITAN Xp": "1b02",
            "TITAN V": "1d81",
            "TITAN RTX": "1e02",
            "Quadro P1000": "1cb1",
            "Quadro P2000": "1c30",
            "Quadro P4000": "1bb1",
            "Quadro P5000": "1bb0",
            "Quadro P6000": "1b30",
            "Quadro GV100": "1dba",
            "T400": "1fb2 1ff2",
            "T600": "1fb1",
            "T1000": "1fb0 1ff0",
            "Quadro RTX 4000": "1eb1",
            "Quadro RTX 5000": "1eb0",
            "Quadro RTX 6000 or 8000": "1e30 1e78",
            "RTX A400": "25b2",
            "RTX A1000": "25b0",
            "RTX A2000": "2531 2571",
            "RTX A4000": "24b0",
            "RTX A4500": "2232",
            "RTX A5000": "2231",
            "RTX A5500": "2233",
            "RTX A6000": "2230",
            "RTX 2000 Ada": "28b0",
            "RTX 4000 Ada": "27b2",
            "RTX 4000 SFF Ada": "27b0",
            "RTX 4500 Ada": "27b1",
            "RTX 5000 Ada": "26b2",
            "RTX 5880 Ada": "26b3",
            "RTX 6000 Ada": "26b1",
            "RTX PRO 2000 Blackwell": "2d30",
            "RTX PRO 4000 Blackwell": "2c34",
            "RTX PRO 4000 Blackwell SFF": "2c33",
            "RTX PRO 4500 Blackwell": "2c31",
            "RTX PRO 5000 Blackwell": "2bb3",
            "RTX PRO 6000 Blackwell": "2bb1",
            "RTX PRO 6000 Blackwell Max-Q": "2bb4",
        },
    ),
    **table(
        AMD,
        {
            "Radeon RX 5600 XT or 5700 or 5700 XT": "731f",
            "Radeon RX 6600 or 6600 XT": "73ff",
            "Radeon RX 6650 XT": "73ef",
            "Radeon RX 6700 or 6700 XT or 6750 XT": "73df",
            "Radeon RX 6800 or 6800 XT or 6900 XT": "73bf",
            "Radeon RX 6900 XT": "73af",
            "Radeon RX 6950 XT": "73a5",
            "Radeon RX 7600 or 7600 XT or Pro W7600": "7480",
            "Radeon RX 7700 XT or 7800 XT": "747e",
            "Radeon RX 7900 GRE or 7900 XT or 7900 XTX": "744c",
            "Radeon RX 9060 or 9060 XT": "7590",
            "Radeon RX 9070 or 9070 XT": "7550",
            "Radeon Pro W6600": "73e3",
            "Radeon Pro W6800": "73a3",
            "Radeon Pro W7500": "7489",
            "Radeon Pro W7700": "7470",
            "Radeon Pro W7800": "7449 745e",
            "Radeon Pro W7900": "7448 744a",
            "Radeon AI PRO R9700": "7551",
        },
    ),
    **table(
        INTEL,
        {
            "Arc A310": "56a6",
            "Arc A380": "56a5",
            "Arc A580": "56a2",
            "Arc A750": "56a1",
            "Arc A770": "56a0",
            "Arc B570": "e20c",
            "Arc B580": "e20b",
            "Arc Pro A40 or A50": "56b1",
            "Arc Pro A60": "56b3",
            "Arc Pro B50": "e212",
            "Arc Pro B60": "e211",
        },
    ),
}


def refuse_model_as_vendor(option: str, text: str) -> None:
    """Raise ConfigError for a selector such as 4090, A100 or 2330, which means a GPU's model.

    Four hex digits are a vendor's ID. Where a selector may match nothing without a warning, the
    operator would never learn that those cards go uncleaned or unpooled.
    """
    word = text.lower()
    if word in VENDORS:
        return
    if meant := sorted(
        ids for ids, name in GPU_NAMES.items() if word in (ids[5:], *name.lower().split())
    ):
        raise ConfigError(
            f"{option}: {text!r} would be read as a vendor's ID; for the GPU, write "
            f"{' or '.join(meant)}, and for a vendor, write {word}:*"
        )
