"""The few things that the agent asks of libvirt. Any of them can block."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from accel_agent.common.errors import Unavailable
from accel_agent.hardware.libvirt.domain_xml import Domain, Hostdev, hostdev_xml, read_domain
from accel_drivers import ConfigError
from accel_drivers.names import printable

DEFAULT_URI = "qemu:///system"
SOCKETS = Path("/run/libvirt")
JOIN_GROUP = "add the agent's user to the group libvirt, and restart the agent"
_INSTALL = "install accel-agent[libvirt]"


class NoLibvirt(Unavailable):
    """The default libvirt is absent or closed to the agent, rather than out of order."""


@functools.cache
def _library() -> Any:
    """The libvirt module with its event loop, of which a process has one."""
    import libvirt

    # libvirt raises its errors as exceptions. Without this handler it would print each as well.
    libvirt.registerErrorHandler(lambda *_: None, None)
    libvirt.virEventRegisterDefaultImpl()

    def dispatch() -> None:
        while True:
            libvirt.virEventRunDefaultImpl()

    threading.Thread(target=dispatch, name="libvirt events", daemon=True).start()
    return libvirt


def _require_default() -> None:
    try:
        _library()
    except ImportError:
        raise NoLibvirt(f"the library libvirt-python is missing: {_INSTALL}") from None
    sockets = [SOCKETS / name for name in ("virtqemud-sock-ro", "libvirt-sock-ro")]
    if any(os.access(socket, os.W_OK) for socket in sockets):
        return
    if any(os.access(socket, os.F_OK) for socket in sockets):
        raise NoLibvirt(f"libvirt's socket is closed to the agent: {JOIN_GROUP}")
    # A stopped daemon removes its sockets, but leaves the directory `qemu`, and its guests keep
    # running. So that directory tells a stopped libvirt from an absent one.
    error = Unavailable if os.access(SOCKETS / "qemu", os.F_OK) else NoLibvirt
    raise error(f"libvirt has no socket in {SOCKETS}: start it, or set [hardware] libvirt_uri")


class Hypervisor:
    """Reads through a read-only connection, and opens another only to change something.

    `changed` is called with a domain's UUID, or with None when the connection is lost.
    """

    def __init__(self, uri: str | None, changed: Callable[[str | None], None]) -> None:
        if uri:
            try:
                _library()
            except ImportError:
                message = f"[hardware] libvirt_uri needs libvirt-python: {_INSTALL}"
                raise ConfigError(message) from None
        self._uri = uri
        self._changed = changed
        self._reader = _Connection(self._open_reader)
        self._writer = _Connection(lambda _: _library().open(uri or DEFAULT_URI))

    def domains(self) -> dict[str, Domain]:
        """All domains, running or not, by UUID."""
        if not self._uri:
            _require_default()
        domains = {}
        with self._reader.use() as connection:
            for domain in connection.listAllDomains(0):
                with _unless_gone():
                    domains[domain.UUIDString()] = _read(domain)
        return domains

    def check_write_access(self) -> None:
        with self._writer.use():
            pass

    def attach(self, hostdev: Hostdev) -> None:
        # Attach only to the running domain. Nova rewrites the stored definition, and the device's
        # USB numbers change when it is plugged in again.
        with self._writer.use() as connection:
            connection.lookupByUUIDString(hostdev.domain).attachDeviceFlags(
                hostdev_xml(hostdev), _library().VIR_DOMAIN_AFFECT_LIVE
            )

    def detach(self, hostdev: Hostdev) -> None:
        with self._writer.use() as connection, _unless_gone():
            domain = connection.lookupByUUIDString(hostdev.domain)
            try:
                domain.detachDeviceFlags(hostdev_xml(hostdev), _library().VIR_DOMAIN_AFFECT_LIVE)
            except _library().libvirtError:
                # The guest may just have stopped or given the device up. libvirt's error codes for
                # that vary, so look whether the device is still attached.
                if hostdev in _read(domain).usb:
                    raise
            # libvirt reports success once it has asked, even if QEMU has not let go.
            if hostdev in _read(domain).usb:
                raise Unavailable(f"instance {hostdev.domain} has not let go of the device yet")

    def undefine_mdev(self, uuid: str) -> None:
        prefix = f"mdev_{uuid.replace('-', '_')}"
        with self._writer.use() as connection:
            mdevs = connection.listAllDevices(_library().VIR_CONNECT_LIST_NODE_DEVICES_CAP_MDEV)
            for mdev in mdevs:
                with _unless_gone():
                    if mdev.name().startswith(prefix) and mdev.isPersistent():
                        mdev.undefine()

    def close(self) -> None:
        """Stop reporting events. The connections are left open, because closing one can block."""
        self._changed = lambda _: None

    def _open_reader(self, releases: list[Callable[[], object]]) -> Any:
        libvirt = _library()
        try:
            connection = libvirt.openReadOnly(self._uri or DEFAULT_URI)
        except libvirt.libvirtError as error:
            denials = libvirt.VIR_ERR_AUTH_FAILED, libvirt.VIR_ERR_AUTH_UNAVAILABLE
            if not self._uri and error.get_error_code() in denials:
                raise NoLibvirt(f"libvirt does not let the agent in: {JOIN_GROUP}") from None
            raise
        connection.registerCloseCallback(lambda *_: self._changed(None), None)
        releases.append(connection.unregisterCloseCallback)
        for event in (
            libvirt.VIR_DOMAIN_EVENT_ID_LIFECYCLE,
            libvirt.VIR_DOMAIN_EVENT_ID_DEVICE_ADDED,
            libvirt.VIR_DOMAIN_EVENT_ID_DEVICE_REMOVED,
        ):
            number = connection.domainEventRegisterAny(
                None, event, lambda _, domain, *__: self._changed(domain.UUIDString()), None
            )
            releases.append(functools.partial(connection.domainEventDeregisterAny, number))
        return connection


class _Connection:
    """A connection to libvirt that opens at its first use, and again after it has died.

    `open` gets a list, to which it adds the functions to call before the connection is closed.
    """

    def __init__(self, open: Callable[[list[Callable[[], object]]], Any]) -> None:
        self._open = open
        self._opening = threading.Lock()
        self._connection: Any = None
        self._releases: list[Callable[[], object]] = []

    @contextlib.contextmanager
    def use(self) -> Iterator[Any]:
        libvirt = _library()
        try:
            with self._opening:
                if self._connection is None or not self._connection.isAlive():
                    self._reopen(libvirt)
                connection = self._connection
            yield connection
        except libvirt.libvirtError as error:
            raise Unavailable(f"libvirt says: {printable(error, 400)}") from None

    def _reopen(self, libvirt: Any) -> None:
        self._connection = None
        # Callbacks hold references to a connection, and so to its socket.
        while self._releases:
            with contextlib.suppress(libvirt.libvirtError):
                self._releases.pop(0)()
        connection = self._open(self._releases)
        self._releases.append(connection.close)
        # Keep-alives turn a frozen daemon into an error. A libvirt driver without a daemon, such as
        # test://, does not support them.
        with contextlib.suppress(libvirt.libvirtError):
            connection.setKeepAlive(10, 6)
        self._connection = connection


def _read(domain: Any) -> Domain:
    xml, running = domain.XMLDesc(0), bool(domain.isActive())
    definition = domain.XMLDesc(_library().VIR_DOMAIN_XML_INACTIVE) if running else xml
    return read_domain(domain.UUIDString(), xml, definition, running)


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    """Ignore the error for a domain or an mdev that has vanished since libvirt listed it."""
    libvirt = _library()
    try:
        yield
    except libvirt.libvirtError as error:
        if error.get_error_code() not in (
            libvirt.VIR_ERR_NO_DOMAIN,
            libvirt.VIR_ERR_NO_NODE_DEVICE,
        ):
            raise
