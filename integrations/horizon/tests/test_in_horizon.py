"""Tests that change the settings of Horizon. tests/horizon/test_pages.py runs them."""

import contextlib
import datetime
import http.server
import ipaddress
import os
import ssl
import tempfile
import threading
import unittest
from types import SimpleNamespace
from unittest import mock

import django
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.test import override_settings

os.environ["DJANGO_SETTINGS_MODULE"] = "openstack_dashboard.settings"
django.setup()

from accel_agent_horizon import client, drawing  # noqa: E402


class Handler(http.server.BaseHTTPRequestHandler):
    """Answers with the path that it was asked for, unless the path names a fault."""

    def do_GET(self):
        fault, over = self.path.rpartition("/")[2], self.server.over
        if fault == "hang":
            over.wait()
        elif fault.startswith("trickle"):
            start = b"HTTP/1.1 200 OK\r\nX-Slow: " + b"1\r\n\r\n" * (fault == "trickle-body")
            self.wfile.write(start)
            while not over.wait(0.02):
                self.wfile.write(b" ")
        elif fault == "redirect":
            self.wfile.write(b"HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n")
        else:
            self.wfile.write(b'HTTP/1.1 200 OK\r\n\r\n{"path": "%b"}' % self.path.encode())

    do_POST = do_GET


def certificate():
    """A key and a self-signed certificate for loopback, as PEM."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    return key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain) + signed.public_bytes(
        pem
    )


@contextlib.contextmanager
def serving(pem_file=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.over = threading.Event()
        if pem_file:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem_file)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http{'s' * bool(pem_file)}://127.0.0.1:{server.server_port}"
        finally:
            server.over.set()
            server.shutdown()


def api_at(url, region="One"):
    endpoints = [
        {"region_id": each, "interface": interface, "url": f"{url}/{each}/{interface}/"}
        for each in ("One", "Two")
        for interface in ("public", "internal")
    ]
    catalog = [{"type": "accelerator", "endpoints": endpoints}]
    token = SimpleNamespace(id="token")
    user = SimpleNamespace(service_catalog=catalog, services_region=region, token=token)
    return client.Api(SimpleNamespace(user=user))


class Client(unittest.TestCase):
    def test_it_follows_the_region_and_the_endpoint_type(self):
        with serving() as url:
            self.assertEqual(api_at(url).get("a/b?c")["path"], "/One/public/accel/a%2Fb%3Fc")
            with override_settings(OPENSTACK_ENDPOINT_TYPE="internalURL"):
                self.assertEqual(api_at(url, "Two").get("a")["path"], "/Two/internal/accel/a")
            with override_settings(OPENSTACK_ENDPOINT_TYPE="adminURL"):
                self.assertRaisesRegex(client.ApiError, "no adminURL", api_at(url).get, "a")
                with override_settings(SECONDARY_ENDPOINT_TYPE="publicURL"):
                    self.assertIn("public", api_at(url).get("a")["path"])
            self.assertRaisesRegex(client.ApiError, "HTTP 302", api_at(url).get, "redirect")

    def test_it_follows_the_settings_for_tls(self):
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(certificate())
            with serving(file.name) as url:
                self.assertRaisesRegex(client.ApiError, "does not trust", api_at(url).get, "a")
                for setting in (
                    {"OPENSTACK_SSL_CACERT": file.name},
                    {"OPENSTACK_SSL_NO_VERIFY": True},
                ):
                    with override_settings(**setting):
                        self.assertIn("path", api_at(url).get("a"))

    def test_all_calls_of_a_page_share_one_deadline(self):
        self.assertLess(client.SECONDS, 10)
        with serving() as url, mock.patch.object(client, "SECONDS", 0.3):
            for fault in ("hang", "trickle-headers", "trickle-body"):
                api = api_at(url)
                self.assertRaisesRegex(client.ApiError, r"within .* seconds\.$", api.get, fault)
                self.assertRaisesRegex(client.ApiError, "did not answer", api.get, "quick")
            self.assertRaisesRegex(client.ApiError, "may still make", api_at(url).post, "hang")


class Releases(unittest.TestCase):
    def test_an_unknown_horizon_does_not_start(self):
        ready = apps.get_app_config("accel_agent_horizon").ready
        with mock.patch("importlib.metadata.version", return_value="99.0.0"):
            self.assertRaisesRegex(ImproperlyConfigured, "Horizon 99.0.0: it knows only", ready)
        with mock.patch.dict(
            "sys.modules", {"openstack_dashboard.dashboards.admin.instances.tabs": os}
        ):
            self.assertRaisesRegex(ImproperlyConfigured, "AdminInstanceDetailTabs", ready)


class Drawing(unittest.TestCase):
    def test_bridged_cards_are_joined_even_if_only_one_knows_its_peer(self):
        blank = dict.fromkeys(("index", "numa_node", "reason", "needs_operator"))
        blank |= {"model": "m", "state": "available", "group": "g@h", "topology": "nearby"}
        blank |= {"holders": [], "warnings": [], "sets": []}
        peers = {"a": ["b"], "b": ["a"], "c": [], "d": ["c", "absent"]}
        cards = [blank | {"name": name, "address": name, "peers": peers[name]} for name in "dcba"]
        [group] = drawing.groups(cards)
        titles = [link["title"] for link in group["links"]]
        self.assertEqual(titles, ["a is linked to b", "c is linked to d"])
