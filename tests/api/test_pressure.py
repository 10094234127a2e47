"""Slow clients, large requests and hung neighbours must not stop the API's server."""

import contextlib
import http.client
import json
import select
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
import requests

from accel_agent.api.http import connections, server, thread_limits
from tests.support.api import ADMIN, REQUESTS, unbinding
from tests.support.cloud import new_uuid
from tests.support.processes import wait_until

MIB = 2**20
#: Only so that a failure ends.
PATIENCE = 60


def call(method, url, headers=None, **more):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(
            method, url, headers=ADMIN | (headers or {}), timeout=PATIENCE, **more
        )


def connect(url, sent):
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port), PATIENCE)
    connection.sendall(sent)
    return connection


def answer(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read().decode()


def answered(clients):
    """Those of the connections that have something to read."""
    poll = select.poll()
    for client in clients:
        poll.register(client, select.POLLIN)
    ready = dict(poll.poll(0))
    return [client for client in clients if client.fileno() in ready]


@pytest.mark.parametrize(
    "start",
    [
        b"GET /healthcheck HTTP/1.1\r\nHost: a\r\nX-",
        b"POST /v2/attributes HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n[",
    ],
    ids=["headers", "body"],
)
def test_slow_clients_hold_up_nobody(shared_api, start):
    with shared_api.served() as url, contextlib.ExitStack() as stack:
        slow = [stack.enter_context(connect(url, start)) for _ in range(200)]

        assert call("GET", f"{url}/healthcheck").status_code == 200
        assert call("GET", f"{url}/v2/devices").status_code == 200
        for connection in slow:  # They are still waited for: none had to time out first.
            connection.setblocking(False)
            with pytest.raises(BlockingIOError):
                connection.recv(1)


def test_a_request_that_trickles_in_for_ever_is_cut_off(shared_api, monkeypatch):
    monkeypatch.setattr(server, "REQUEST_SECONDS", 1)
    with shared_api.served() as url, connect(url, b"GET / HTTP/1.1\r\nHost: a\r\nX-") as connection:
        connection.settimeout(0.1)
        with pytest.raises(ConnectionError):
            for _ in range(10 * PATIENCE):
                connection.sendall(b"x")
                with contextlib.suppress(TimeoutError):
                    connection.recv(1)


@pytest.mark.parametrize(
    ("sent", "status", "code", "words"),
    [
        (lambda: {"body": b" " * (15 * MIB)}, 413, "too_large", "1048576 bytes"),
        (lambda: {"body": b" " * (80 * MIB)}, 413, "too_large", "1048576 bytes"),
        (lambda: {"body": iter([b" " * MIB] * 20)}, 413, "too_large", "1048576 bytes"),
        (lambda: {"body": b" " * MIB}, 400, "invalid_input", "not JSON"),
        (lambda: {"headers": {"X-A": "a" * (15 * MIB)}}, 431, "too_large", "65536 bytes"),
        (lambda: {"headers": {"X-A": "a" * 60_000}}, 400, "invalid_input", "not JSON"),
        (lambda: {"headers": {"Content Type": "a"}}, 400, "invalid_input", "not valid HTTP"),
    ],
    ids=["15MiB", "80MiB", "chunks", "longest-body", "header", "long-header", "malformed"],
)
def test_a_client_that_is_still_sending_gets_its_refusal(shared_api, sent, status, code, words):
    more = sent()
    with shared_api.served() as url:
        # Unlike requests, http.client does not overlook a broken pipe.
        client = http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)
        with contextlib.closing(client):
            headers = ADMIN | more.get("headers", {})
            client.request("POST", "/v2/device_profiles", more.get("body"), headers)
            response = client.getresponse()
            error = json.load(response)["error"]

    assert (response.status, error["error_code"]) == (status, f"accel.{code}")
    assert words in error["message"]
    assert response.headers["X-OpenStack-Request-ID"].startswith("req-")


@pytest.mark.parametrize(
    "head",
    [
        b"GET / HTTP/1.1\r\nHost: a\r\nX-A:" + b" " * 200 + b"a",
        b"GET / HTTP/1.1\r\nHost: a\r\nX-A:" + b"\r\n " * 200 + b"a",
        b"GET a://" + b"a" * 60_000 + b" a HTTP/1.1\r\nHost: a",
        b"GET http://[ HTTP/1.1\r\nHost: a",
        b"GET / HTTP/1.1\r\nHost: a\r\nContent-Length: " + b"9" * 5000,
        b"GET / HTTP/2.0\r\nHost: a",
    ],
    ids=["spaces", "folded", "long-host", "bad-host", "long-number", "version"],
)
def test_headers_that_are_costly_or_impossible_to_parse_are_refused(shared_api, head):
    with shared_api.served() as url, connect(url, head + b"\r\n\r\n") as connection:
        assert connection.recv(100).split()[1:2] == [b"400"]


CHUNKED = b"GET /v2 HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    ("request_with", "limit", "status"),
    [
        (lambda n: b"\n" * n + b"GET /v2 HTTP/1.1\r\nHost: a\r\n\r\n", 100, 400),
        (lambda n: b"GET /v2 HTTP/1.1\r\nHost: a\r\n" + b"A: b\r\n" * (n - 1) + b"\r\n", 100, 431),
        (lambda n: CHUNKED + b"1;".ljust(n - 2, b"a") + b"\r\nx\r\n0\r\n\r\n", 1024, 400),
        (lambda n: CHUNKED + b"0\r\n" + b"A:".ljust(n - 4, b"a") + b"\r\n\r\n", 1024, 400),
    ],
    ids=["blank-lines", "headers", "chunk-line", "trailer"],
)
def test_each_part_of_a_request_has_a_small_limit(shared_api, request_with, limit, status):
    with shared_api.served() as url:
        with connect(url, request_with(limit)) as connection:
            assert answer(connection)[0] == 200
        for size in (limit + 1, 10 * limit):
            with connect(url, request_with(size)) as connection:
                found, body = answer(connection)
            assert (found, str(limit) in body) == (status, True)


def test_a_connection_is_reused_without_limit_but_not_filled_with_requests(shared_api):
    request = b"GET /v2 HTTP/1.1\r\nHost: a\r\n\r\n\r\n"
    with shared_api.served() as url, connect(url, b"") as connection:
        for _ in range(60):
            connection.sendall(request)
            assert answer(connection)[0] == 200
        connection.sendall(request * 200)
        with connection.makefile("rb") as stream:
            answers = stream.read()
    assert (answers.count(b"200 OK"), answers.count(b"503 Service")) == (16, 1)


@pytest.mark.parametrize(
    "start",
    [
        b"GET /v2 HTTP/1.1\r\nHost: a\r\nContent-Length: 999999\r\n\r\n",
        b"GET /v2 HTTP/1.1\r\nHost: a\r\nA:",
    ],
    ids=["bodies", "headers"],
)
def test_unfinished_requests_share_one_limit_that_spares_small_ones(shared_api, monkeypatch, start):
    monkeypatch.setattr(connections, "SHARED_BYTES", 200_000)

    def large_call(connection):
        connection.sendall(
            b"GET /v2 HTTP/1.1\r\nHost: a\r\nContent-Length: 190000\r\n\r\n" + b" " * 190_000
        )
        return answer(connection)[0]

    def large_calls_are_served(url):
        """An answered request does not count, although its connection stays open."""
        with connect(url, b"") as connection:
            return all(large_call(connection) == 200 for _ in range(3))

    with shared_api.served() as url:
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(connect(url, start + b"a" * 60_000)) for _ in range(20)]
            # Three fit.
            wait_until(lambda: len(answered(clients)) >= 17, PATIENCE, "refusals")
            assert {answer(client)[0] for client in answered(clients)} == {503}
            assert call("GET", f"{url}/v2{REQUESTS}?instance={new_uuid()}").ok
        wait_until(lambda: large_calls_are_served(url), PATIENCE, "the bytes to be refunded")


def test_a_full_lane_refuses_at_once_and_serves_those_that_waited(shared_api, monkeypatch):
    app, released, running = shared_api.app, threading.Event(), []

    def hanging(environ, start_response):
        running.append(environ)
        released.wait()
        return app(environ, start_response)

    monkeypatch.setitem(thread_limits.LIMITS, "public", (2, 3))
    monkeypatch.setattr(shared_api, "app", hanging)
    with shared_api.served() as url, contextlib.ExitStack() as stack:
        stack.callback(released.set)
        clients = [
            stack.enter_context(connect(url, b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"))
            for _ in range(8)
        ]
        wait_until(lambda: (len(answered(clients)), len(running)) == (3, 2), PATIENCE, "refusals")
        released.set()
        assert sorted(answer(client)[0] for client in clients) == [200] * 5 + [503] * 3


def test_clients_that_hang_up_before_their_refusal_stop_nothing(shared_api):
    with shared_api.served() as url:
        for _ in range(50):
            with connect(url, b"nonsense\r\n\r\n") as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            connect(url, b"nonsense\r\n\r\n").close()
        assert call("GET", f"{url}/healthcheck").status_code == 200


def test_a_proxys_headers_reach_the_application(shared_api):
    with shared_api.served() as url:
        through = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "cloud.example"}
        [link] = call("GET", f"{url}/v2", through).json()["links"]
        assert link["href"] == "https://cloud.example/v2/"
        assert call("GET", f"{url}/v2/devices", {"X-Forwarded-For": "192.0.2.1"}).status_code == 403


@pytest.mark.parametrize(
    "stuck",
    ["GET /v2/accel/devices", "GET /devices", "POST /v2/accel/hosts/a/sync", f"PATCH {REQUESTS}"],
)
def test_health_and_nova_do_not_wait_behind_calls_that_hang(shared_api, monkeypatch, stuck):
    app, hung, released = shared_api.app, threading.Event(), threading.Event()

    def hanging(environ, start_response):
        if "HTTP_X_HANG" in environ:
            hung.set()
            released.wait()
        return app(environ, start_response)

    profile = shared_api.new_profile()
    monkeypatch.setattr(shared_api, "app", hanging)
    with shared_api.served() as url, contextlib.ExitStack() as stack:
        stack.callback(released.set)
        for _ in range(70):
            stack.enter_context(
                connect(url, f"{stuck} HTTP/1.1\r\nHost: a\r\nX-Hang: 1\r\n\r\n".encode())
            )
        assert hung.wait(PATIENCE)

        assert call("GET", f"{url}/healthcheck").ok
        assert call("GET", f"{url}/v2/").ok
        assert call("GET", f"{url}/v2/device_profiles?name={profile}").ok
        made = call("POST", f"{url}/v2{REQUESTS}", json={"device_profile_name": profile})
        assert call("GET", f"{url}/v2{REQUESTS}?instance={new_uuid()}").ok
        if not stuck.startswith("PATCH"):
            [uuid] = (arq["uuid"] for arq in made.json()["arqs"])
            assert call("PATCH", f"{url}/v2{REQUESTS}", json=unbinding([uuid])).ok
            assert call("DELETE", f"{url}/v2{REQUESTS}/{uuid}").ok


def test_a_request_in_progress_is_answered_when_the_server_stops(shared_api, monkeypatch):
    app, began, stopping = shared_api.app, threading.Event(), threading.Event()

    def slow(environ, start_response):
        began.set()
        stopping.wait()
        return app(environ, start_response)

    monkeypatch.setattr(shared_api, "app", slow)
    with ThreadPoolExecutor(1) as pool, shared_api.served() as url:
        answer = pool.submit(call, "GET", f"{url}/v2")
        assert began.wait(PATIENCE)
        threading.Timer(0.1, stopping.set).start()

    assert answer.result().status_code == 200
    with pytest.raises(ConnectionRefusedError):
        connect(url, b"")
