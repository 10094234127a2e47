"""Someone who is signed in to Horizon, without a browser."""

import html
import re

import requests

from tests.support.keystone import PASSWORD

ADMIN_PANELS = [
    f"/admin/accel_{name}/"
    for name in ("status", "capacity", "hosts", "devices", "instances", "profiles", "usage")
]
PROJECT_PANELS = [f"/project/accel_{name}/" for name in ("flavors", "instances", "usage")]


class Page:
    def __init__(self, response):
        self.response, self.html = response, response.text
        # Without Horizon's header, and without the scripts and templates at the end.
        body = self.html.partition('id="main_content"')[2].partition('id="footer"')[0]
        self._body = body or self.html

    @property
    def text(self):
        return _text(self._body)

    @property
    def error(self):
        found = re.search(r'accel-error"[^>]*>(.*?)</div>', self._body, re.DOTALL)
        return found and _text(found[1])

    @property
    def rows(self):
        """The text of each row of the page's tables."""
        return [_text(row) for row in re.findall(r"__row__.*?>(.*?)</tr>", self._body, re.DOTALL)]

    def row(self, words):
        [found] = [row for row in self.rows if words in row]
        return found

    @property
    def links(self):
        """The first address that each text leads to."""
        found = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', self._body, re.DOTALL)
        return {_text(text): html.unescape(url) for url, text in reversed(found)}


class Visitor(requests.Session):
    def __init__(self, horizon, user, first_page=""):
        super().__init__()
        self.trust_env, self._url = False, horizon.url
        self.open("/auth/login/")
        self.home = self.submit(
            "/auth/login/", username=user, password=PASSWORD, region="default", next=first_page
        )

    def open(self, path, status=200, **query):
        return self._page(self.get(self._url + path, params=query, timeout=120), status)

    def submit(self, path, **fields):
        fields["csrfmiddlewaretoken"] = self.cookies["csrftoken"]
        return self._page(self.post(self._url + path, fields, timeout=120), 200)

    def _page(self, response, status):
        assert response.status_code == status, f"{response.url}: {response.status_code}"
        return Page(response)


def _text(markup):
    inline = re.sub(r"</?(a|code|span|strong)\b[^>]*>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())
