"""Views of a scan that keep assertions short."""


def by_address(scan):
    assert not scan.failed_drivers, scan.verdicts
    return {device.address: device for device in scan.devices}


def only(scan):
    (device,) = by_address(scan).values()
    return device


def offered(scan):
    return [address for address, device in by_address(scan).items() if not device.unusable]


def skipped(scan):
    return {item.key.partition(":")[2]: item.reason for item in scan.skipped}


def verdict(scan, driver):
    return next(v for v in scan.verdicts if v.driver == driver)


def warnings(scan):
    return "\n".join(warning for v in scan.verdicts for warning in v.warnings)


def as_placement_sees(device):
    return device.key, device.name, device.resource_class, device.total, device.traits


def as_conductor_sees(device):
    return *as_placement_sees(device), device.identity, device.serial, device.path
