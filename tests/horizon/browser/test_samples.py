"""Chromium on real Horizon, Keystone and our services, over the sample hosts."""

import csv

from tests.horizon.visitor import ADMIN_PANELS, PROJECT_PANELS
from tests.support.processes import wait_until
from tests.support.proxy import Hang

FPGA, SCRIPT = "fpga_0000:5e:00.0@sample-gpu", "<script>window.wasRun = true</script>"


def test_every_page_loads_whole_and_fits_the_window(sample, browser):
    browser.sign_in("admin").get_log("browser")
    hosts = [f"/admin/accel_hosts/detail/{name}/" for name in sample.nodes]
    for path in ADMIN_PANELS + PROJECT_PANELS + hosts:
        browser.open(path)
        assert browser.texts(".accel-error") == [] and browser.get_log("browser") == [], path
        overflow = "const e = document.documentElement; return e.scrollWidth - e.clientWidth"
        assert browser.execute_script(overflow) == 0, path


def test_each_state_of_a_card_has_its_own_colour_and_word(sample, browser):
    browser.open("/admin/accel_hosts/")
    browser.fill(named="HGX")
    browser.follow(".accel-filters [type=submit]")
    assert len(browser.texts("tbody tr")) == 1
    browser.follow(browser.link("sample-hgx"))
    headings = browser.find_elements("css selector", ".accel-card .panel-heading")
    looks = {
        (e.text.splitlines()[0], e.value_of_css_property("background-color")) for e in headings
    }
    assert sorted(word for word, _ in looks) == ["Disabled", "Free", "In use"]
    assert len({colour for _, colour in looks}) == 3
    assert len(browser.texts(".accel-partition")) == 7


def test_an_operator_goes_from_the_status_to_the_remedy(sample, browser):
    browser.sign_in("admin")
    assert "1 problem needs a person" in browser.text
    browser.follow(browser.link(FPGA))
    assert "refused" in browser.dialog("Erase Data")
    assert browser.texts(".modal.in [type=submit]") == []
    browser.refresh()
    assert "This erases nothing" in browser.dialog("Mark as Erased")
    browser.one(".modal.in label[for=id_confirmed]").click()
    browser.confirm()
    browser.open("/admin/accel_status/")
    assert "All is well" in browser.text


def test_a_reason_stays_text(sample, browser):
    browser.open(f"/admin/accel_devices/detail/{FPGA}/")
    browser.dialog("Disable")
    browser.fill(reason=f"{SCRIPT} {{$ 6*7 $}}")
    browser.confirm()
    assert SCRIPT in browser.text and "6*7" in browser.text
    assert "6*7" in browser.dialog("Enable")
    assert browser.execute_script("return window.wasRun") is None
    browser.confirm()
    assert browser.texts("h1 .accel-badge") == ["Free"]


def test_a_profile_is_created_after_a_mistake(sample, browser):
    browser.open("/admin/accel_profiles/")
    assert "being built are not counted" in browser.text
    browser.dialog("Create Profile")
    browser.fill(name="pair", model="voodoo", count="2")
    browser.one(".modal.in [type=submit]").click()
    assert "the models are" in browser.one(".modal.in .accel-error").text
    browser.fill(model="l40s")
    browser.confirm()
    assert [row.split()[:4] for row in browser.texts("tr") if "pair" in row] == [
        ["pair", "-", "-", "3"]
    ]
    browser.one("tbody tr:last-child .dropdown-toggle").click()
    assert "No instance can boot" in browser.dialog("Delete Profile")
    browser.confirm()
    assert not any("pair" in row for row in browser.texts("tr"))


def test_a_member_sees_its_own_instances_and_downloads_its_usage(sample, browser):
    browser.sign_in("demo")
    sources = []
    for path in PROJECT_PANELS:
        browser.open(path)
        sources.append(browser.page_source)
    browser.one("[value=csv]").click()
    [file] = wait_until(lambda: list(browser.downloads.glob("*.csv")))
    assert {row["project_name"] for row in csv.DictReader(file.read_text().splitlines())} == {
        "demo"
    }
    assert browser.one(".accel-filters [type=submit]").is_enabled()
    browser.open("/project/accel_instances/")
    browser.follow(browser.link("train-llm"))
    assert browser.texts("#accel_units .accel-badge") == ["Healthy"] * 2
    for source in (*sources, browser.page_source):
        assert not any(word in source for word in ("sample-", "0000:", "research", "/admin/accel"))


def test_a_hanging_api_stops_only_our_pages(sample, browser):
    sample.proxy.hook = lambda _: Hang()
    browser.open("/project/accel_flavors/")
    assert "did not answer within 8 seconds" in browser.one(".accel-error").text
    browser.open("/project/api_access/")
    assert "Identity" in browser.text
