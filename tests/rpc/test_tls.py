"""The part of TLS verification that needs no broker."""

import certifi
import kombu.transport
import pytest
from oslo_config import cfg
from oslo_messaging import TransportURL, opts

from accel_agent.rpc import tls
from accel_drivers import ConfigError

GROUP = "oslo_messaging_rabbit"


@pytest.fixture
def conf():

    conf = cfg.ConfigOpts()
    conf.register_opts(dict(opts.list_opts())[GROUP], GROUP)
    conf.set_override("ssl", True, GROUP)
    conf.set_override("ssl_ca_file", certifi.where(), GROUP)
    return conf


def test_kombu_finds_the_transport_that_the_amended_url_names(conf):
    url = TransportURL.parse(conf, "rabbit://127.0.0.1/")
    tls.require_verification(conf, url)
    alias = url.transport.partition("+")[2]
    assert kombu.transport.resolve_transport(alias) is tls.NameCheckingTransport


def test_a_kombu_without_its_table_of_transports_is_refused(conf, monkeypatch):
    monkeypatch.delattr(kombu.transport, "TRANSPORT_ALIASES")
    with pytest.raises(ConfigError, match=r"kombu \S+ has no TRANSPORT_ALIASES"):
        tls.require_verification(conf, TransportURL.parse(conf, "rabbit://127.0.0.1/"))
