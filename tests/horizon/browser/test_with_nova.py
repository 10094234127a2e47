"""Chromium on the pages that need real Nova, with the shipped services as processes."""

import signal

import pytest

from tests.nova.conftest import accel, deployment  # noqa: F401

TAB = "#instance_details__accelerators"


@pytest.fixture
def servers(accel, nova):  # noqa: F811
    """One that runs, and one for which no host has enough chips."""
    profiles = [accel.create_profile({"resources:CUSTOM_INFERENTIA": count}) for count in (2, 5)]
    booted = [
        nova.boot(nova.create_flavor(profile), name=name)
        for profile, name in zip(profiles, ("<b>running</b>", "too-large"), strict=True)
    ]
    yield booted
    for server in booted:
        nova.delete(server["id"])


def open_tab(browser, path):
    browser.open(path)
    browser.one(f'[data-target="{TAB}"]').click()
    return browser.one(f"{TAB} .accel").text


def test_a_member_and_an_admin_read_an_instances_tab(deployment, servers, browser):  # noqa: F811
    running, failed = servers
    browser.sign_in("demo")
    for server, answer in zip(servers, ("Yes", "No"), strict=True):
        [row] = [row for row in browser.texts("tr") if server["flavor"]["original_name"] in row]
        assert answer in row.split()
    sources = [browser.page_source]
    browser.open("/project/accel_instances/")
    browser.follow(browser.link("<b>running</b>"))
    browser.follow(browser.link("Open this instance under Compute"))
    for server, words in ((running, "The server has 2"), (failed, "No valid host")):
        assert words in open_tab(browser, f"/project/instances/{server['id']}/")
        sources.append(browser.page_source)
    assert not any(host.name in source for host in deployment.hosts for source in sources)

    browser.sign_in("admin")
    tab = open_tab(browser, f"/admin/instances/{running['id']}/detail")
    assert f"@{deployment.host_of(running).name}" in tab

    deployment.api.signal(signal.SIGSTOP)
    try:
        assert "did not answer" in open_tab(browser, f"/admin/instances/{running['id']}/detail")
        browser.link("Action Log").click()
        assert "Create" in browser.one("#instance_details__audit table").text
        browser.one('[data-target="#instance_details__overview"]').click()
        assert running["id"] in browser.one("#instance_details__overview").text
    finally:
        deployment.api.signal(signal.SIGCONT)
