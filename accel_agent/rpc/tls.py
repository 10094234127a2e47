"""Make sure that a broker reached over TLS is the one that the URL names."""

import ssl
from typing import Any

import kombu.transport
from kombu.transport import pyamqp
from oslo_config import cfg, types
from oslo_messaging import TransportURL

from accel_agent.common import private_parts
from accel_drivers import ConfigError

_ALIAS = "verified"


class NameCheckingTransport(pyamqp.Transport):  # type: ignore[misc]
    """A kombu transport that checks each broker's host name against its certificate.

    Some releases of oslo.messaging never check the name, and others expect the first broker's name
    from every broker in the URL.
    """

    def establish_connection(self) -> Any:
        name = self.client.hostname
        self.client.ssl = {**self.client.ssl, "server_hostname": name}
        try:
            return super().establish_connection()
        finally:
            self.client.hostname = name  # kombu has replaced "localhost" with 127.0.0.1.


def _register_transport() -> None:
    """Add our transport to kombu's table, the only way for a URL to choose it."""
    private_parts.require("kombu", kombu.transport, "TRANSPORT_ALIASES")
    private_parts.require("kombu", pyamqp.Transport, "establish_connection")
    kombu.transport.TRANSPORT_ALIASES[_ALIAS] = f"{__name__}:{NameCheckingTransport.__name__}"


def require_verification(conf: cfg.ConfigOpts, url: TransportURL) -> None:
    """If the URL or the options ask for TLS, change the URL so that certificates are verified.

    The URL's query overrides the options, for each connection that is made from now on.
    """
    if url.transport.partition("+")[0] not in ("rabbit", "kombu"):
        return
    options = dict(conf.oslo_messaging_rabbit) | url.query
    if not (url.transport.endswith("amqps") or types.Boolean()(options["ssl"])):
        return
    # Without a CA file, oslo.messaging accepts any certificate.
    ca_file = options["ssl_ca_file"] or ssl.get_default_verify_paths().cafile
    if not ca_file:
        raise ConfigError("this system has no CA bundle: set [oslo_messaging_rabbit] ssl_ca_file")
    context, names = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "ssl_ca_file"
    try:
        context.load_verify_locations(ca_file)
        if options["ssl_cert_file"]:
            names = "ssl_cert_file or ssl_key_file"
            context.load_cert_chain(options["ssl_cert_file"], options["ssl_key_file"] or None)
    except OSError as error:
        raise ConfigError(
            f"[oslo_messaging_rabbit] {names} cannot be loaded: {error.strerror}"
        ) from None
    _register_transport()
    url.query.update(ssl="true", ssl_ca_file=ca_file)
    url.transport = f"kombu+{_ALIAS}"
