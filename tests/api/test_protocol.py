"""Discovery, microversions, request IDs, errors and limits: what all routes share."""

import json

import pytest
import sqlalchemy as sa

from accel_agent.api.http import bodies
from tests.support.api import ADMIN, GPU, code_of

VERSION = "OpenStack-API-Version"


@pytest.mark.parametrize("path", ["/v2", "/v2/"])
def test_the_version_document_needs_no_token_and_its_link_resolves(shared_api, path):
    root = shared_api.expect(200, "GET", "/", headers={}, prefix="")
    version = shared_api.expect(200, "GET", path, headers={}, prefix="")

    assert root["versions"] == [root["default_version"]] == [version | {"id": "v2"}]
    assert (version["min_version"], version["max_version"]) == ("2.0", "2.3")
    assert version["links"] == [{"rel": "self", "href": "http://falconframework.org/v2/"}]


def test_links_lead_back_through_a_proxy(shared_api):
    headers = {
        "X-Forwarded-Proto": "https",
        "X-Forwarded-Host": "cloud.example",
        "X-Forwarded-Prefix": "/accelerator/",
    }
    [link] = shared_api.get("", headers)["links"]
    assert link["href"] == "https://cloud.example/accelerator/v2/"


def test_routes_answer_without_the_version_in_the_path(shared_api):
    assert shared_api.expect(200, "GET", "/devices", prefix="") == {"devices": []}


@pytest.mark.parametrize(
    ("asked", "served"),
    [
        (None, "2.0"),
        ("accelerator 2.1", "2.1"),
        ("accelerator latest", "2.3"),
        ("2.2", "2.2"),
        ("compute 2.82, Accelerator 2.3", "2.3"),
    ],
)
def test_microversions(shared_api, asked, served):
    headers = shared_api.send("GET", "/devices", None, ADMIN | {VERSION: asked or ""}).headers

    assert headers[VERSION] == f"accelerator {served}"
    assert headers["OpenStack-API-Maximum-Version"] == "2.3"
    assert headers["Vary"] == VERSION


@pytest.mark.parametrize("asked", ["accelerator 2.4", "accelerator 1.0", "compute 2.1", "x"])
def test_other_microversions_are_refused(shared_api, asked):
    message = shared_api.expect(
        406, "GET", "/devices", None, ADMIN | {VERSION: asked}, code="accel.unsupported_version"
    )
    assert "accelerator 2.3" in message


@pytest.mark.parametrize("given", [None, "req-0e3cbe4f-51c5-4a57-8f6c-3d5f1d2a7b90", "junk"])
def test_one_request_id_reaches_the_agent(api, given):
    node = api.add_node()
    seen = []

    def note(method, deliver):
        seen.append(json.loads(node.wire.calls[-1][1])[0]["request_id"])
        return deliver()

    node.wire.hook = note
    headers = ADMIN | ({"X-OpenStack-Request-ID": given} if given else {})
    response = api.send("POST", f"/devices/{GPU}@{node.name}/disable", None, headers)

    own = response.headers["X-OpenStack-Request-ID"]
    assert seen == [given if given and given.startswith("req-") else own]


def test_a_refused_token_has_a_request_id_too(shared_api):
    response = shared_api.send("GET", "/devices", headers={})
    assert response.status_code == 401
    assert response.headers["X-OpenStack-Request-ID"].startswith("req-")


def test_the_health_check_follows_the_database_and_tells_no_details(api):
    assert api.expect(200, "GET", "/healthcheck", headers={}, prefix="") == {"status": "ok"}

    with api.cloud.database.engine.begin() as connection:
        connection.execute(sa.text("DROP TABLE hosts"))

    message = api.expect(
        503, "GET", "/healthcheck", headers={}, prefix="", code="accel.unavailable"
    )
    assert message == "the database cannot be used"


def test_a_bug_shows_its_request_id_and_no_traceback(api, monkeypatch):
    monkeypatch.setattr(api.cloud.database, "transact", lambda work: {}["secret"])
    response = api.send("GET", "/devices")

    assert (response.status_code, code_of(response)) == (500, "accel.unexpected")
    assert response.headers["X-OpenStack-Request-ID"] in response.json["error"]["message"]
    assert "secret" not in response.text


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "not JSON"),
        (b'[{"name": ', 400, "not JSON"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        (b"[" * 100_000, 400, "nested too deeply: the limit is 32"),
        (b'[{"a":' * 16 + b"[]" + b"}]" * 16, 400, "nested too deeply: the limit is 32"),
        (b"[" * 32 + b"1" + b"]" * 32, 400, "must be an object"),
        (b"1" * 10_000, 400, "not JSON"),
        (b'[{"name": "a", "name": "b"}]', 400, '"name" twice'),
        (b" " * (bodies.MAX_BYTES + 1), 413, "1048576 bytes"),
    ],
    ids=["empty", "cut", "binary", "deep", "33-deep", "32-deep", "long-number", "twice", "large"],
)
def test_bad_bodies(shared_api, body, status, words):
    code = {400: "accel.invalid_input", 413: "accel.too_large"}[status]
    assert words in shared_api.expect(status, "POST", "/device_profiles", body=body, code=code)


@pytest.mark.parametrize(
    ("method", "path", "status", "words"),
    [
        ("GET", "/nothing", 404, "there is no GET /v2/nothing"),
        ("PUT", "/devices", 405, "there is no PUT"),
        ("GET", "/devices?host=a", 400, "this takes type, vendor, hostname"),
        ("GET", "/devices?type=a&type=b", 400, "twice"),
        ("GET", "/devices?type=%00", 400, "control characters"),
        ("GET", "/devices?limit=0", 400, "limit must be a whole number"),
        ("GET", "/devices?marker=first", 400, "marker must be"),
        ("GET", "/devices?marker=0e3cbe4f-51c5-4a57-8f6c-3d5f1d2a7b90", 400, "names nothing"),
        ("GET", f"/devices/{GPU}", 404, "add the host"),
    ],
)
def test_bad_paths_and_queries(shared_api, method, path, status, words):
    codes = {400: "accel.invalid_input", 404: "accel.not_found", 405: "accel.method_not_allowed"}
    assert words in shared_api.expect(status, method, path, code=codes[status])
