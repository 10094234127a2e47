"""Debian's Chromium, signed in to Horizon."""

import os

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support import expected_conditions
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.keystone import PASSWORD
from tests.support.processes import find_program

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1366,900"),
    *("--no-first-run", "--disable-quic", "--disable-background-networking", "--disable-sync"),
    *("--disable-component-update", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Chromium(webdriver.Chrome):
    """`with` ends it. Files that it downloads go into `downloads`."""

    def __init__(self, horizon, downloads):
        self._url, self.downloads = horizon.url, downloads
        options = webdriver.ChromeOptions()
        options.binary_location = str(find_program("chromium", "chromium"))
        # As root, Chromium starts only without its sandbox.
        for flag in (*_FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        # With the driver's path, Selenium does not try to download one.
        driver = find_program("chromedriver", "chromium-driver")
        super().__init__(options, webdriver.ChromeService(str(driver)))

    def sign_in(self, user):
        self.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self.open("/auth/login/")
        self.fill(username=user, password=PASSWORD)
        self.follow("#loginBtn")
        return self

    def open(self, path):
        self.get(self._url + path)

    def until(self, condition):
        return WebDriverWait(self, 45, 0.2).until(condition)

    def one(self, selector):
        """Wait until such an element is visible."""
        shown = expected_conditions.visibility_of_any_elements_located((By.CSS_SELECTOR, selector))
        return self.until(shown)[0]

    def link(self, text):
        return self.until(expected_conditions.element_to_be_clickable((By.LINK_TEXT, text)))

    def texts(self, selector):
        return [each.text for each in self.find_elements(By.CSS_SELECTOR, selector)]

    @property
    def text(self):
        return self.one("#content_body").text

    def fill(self, **fields):
        for name, value in fields.items():
            self.one(f"[name={name}]").clear()
            self.one(f"[name={name}]").send_keys(value)

    def follow(self, target):
        """Click an element, or the first that a selector finds, and wait for the next page."""
        self.execute_script("window.isOldPage = true")
        (self.one(target) if isinstance(target, str) else target).click()
        ready = "return !window.isOldPage && document.readyState == 'complete'"
        self.until(lambda _: self.execute_script(ready))

    def dialog(self, action):
        """Open the dialog of an action, and return its text."""
        self.link(action).click()
        return self.one(".modal.in form").text

    def confirm(self):
        self.follow(".modal.in [type=submit]")
