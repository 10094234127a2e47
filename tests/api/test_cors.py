"""Calls from a page in a browser."""

import pytest
import webob

from accel_drivers import ConfigError
from tests.support.api import ADMIN, REQUESTS, Api, user

PAGE = {"Origin": "https://dashboard.example.com"}
PREFLIGHT = {
    "Access-Control-Request-Method": "PATCH",
    "Access-Control-Request-Headers": "content-type,openstack-api-version,x-auth-token",
}


def allowing(api, origin, more=""):
    return Api(api.cloud, api.cloud.read_config(f"[cors]\nallowed_origin = {origin}\n{more}"))


def send(api, method, path, headers):
    """Not with falcon's client, which demands a content type even of an empty answer."""
    request = webob.Request.blank(f"/v2{path}", method=method, headers=headers)
    request.remote_addr = "127.0.0.1"
    return request.get_response(api.app)


def granted(response):
    headers = response.headers.items()
    return {
        name[15:].lower(): value for name, value in headers if name.lower().startswith("access")
    }


@pytest.fixture(scope="module")
def open_api(shared_api):
    return allowing(shared_api, f"http://other.example.com:8080,{PAGE['Origin']}")


def test_no_origin_is_allowed_by_default(shared_api):
    assert granted(send(shared_api, "GET", "/devices", ADMIN | PAGE)) == {}
    preflight = send(shared_api, "OPTIONS", REQUESTS, PAGE | PREFLIGHT)
    assert (preflight.status_code, granted(preflight)) == (401, {})


@pytest.mark.parametrize("path", [REQUESTS, "/"])
def test_a_preflight_needs_no_token(open_api, path):
    response = send(open_api, "OPTIONS", path, PAGE | PREFLIGHT)
    assert response.status_code == 200
    assert granted(response) == {
        "allow-origin": PAGE["Origin"],
        "allow-credentials": "true",
        "allow-methods": "PATCH",
        "allow-headers": PREFLIGHT["Access-Control-Request-Headers"],
        "max-age": "3600",
    }


@pytest.mark.parametrize(
    ("method", "headers"),
    [
        ("GET", ADMIN | {"Origin": "https://dashboard.example.org"}),
        ("OPTIONS", PREFLIGHT | {"Origin": "http://dashboard.example.com"}),
        ("OPTIONS", PREFLIGHT | PAGE | {"Access-Control-Request-Headers": "x-roles"}),
    ],
)
def test_other_origins_and_headers_get_no_grant(open_api, method, headers):
    assert granted(send(open_api, method, REQUESTS, headers)) == {}


@pytest.mark.parametrize(
    ("status", "path", "headers"),
    [
        (200, "/devices", ADMIN),
        (400, "/devices?colour=red", ADMIN),
        (401, "/devices", {}),
        (403, "/accel/hosts", user("tenant")),
        (404, "/nothing", ADMIN),
        (406, "/devices", ADMIN | {"OpenStack-API-Version": "accelerator 9.9"}),
    ],
)
def test_a_page_can_read_answers_and_errors(open_api, shared_api, status, path, headers):
    response = send(open_api, "GET", path, headers | PAGE)
    assert response.status_code == status
    assert response.json == send(shared_api, "GET", path, headers).json
    assert granted(response)["allow-origin"] == PAGE["Origin"]
    assert "X-OpenStack-Request-ID" in granted(response)["expose-headers"]
    assert "X-OpenStack-Request-ID" in response.headers
    assert "Origin" in response.headers["Vary"]


def test_the_groups_other_options_count(shared_api):
    api = allowing(shared_api, PAGE["Origin"], "allow_methods = GET")
    assert granted(send(api, "OPTIONS", REQUESTS, PAGE | PREFLIGHT)) == {}


@pytest.mark.parametrize("origin", ["dashboard.example.com", "https://dashboard.example.com/"])
def test_an_origin_that_no_browser_sends_is_refused(shared_api, origin):
    with pytest.raises(ConfigError, match=r"\[cors\] allowed_origin"):
        allowing(shared_api, origin)
