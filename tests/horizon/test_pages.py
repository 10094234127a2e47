"""Real Horizon and Keystone over the sample hosts. tests/horizon/browser adds Chromium."""

import csv
import io
import re
from datetime import timedelta

import pytest

from accel_agent.api.accel import unbound_allocations
from accel_agent.db.models import now
from tests.horizon.visitor import ADMIN_PANELS, PROJECT_PANELS, Visitor
from tests.support.cloud import new_uuid
from tests.support.horizon import SOURCE
from tests.support.processes import wait_until
from tests.support.proxy import Answer, Drop
from tests.support.steps import restart_agent

DEVICES, HOSTS, PROFILES = "/admin/accel_devices/", "/admin/accel_hosts/", "/admin/accel_profiles/"
T4, FPGA = "gpu_0000:3b:00.0@sample-edge", "fpga_0000:5e:00.0@sample-gpu"
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def admin(horizon):
    with Visitor(horizon, "admin") as visitor:
        yield visitor


@pytest.fixture(scope="module")
def member(horizon):
    with Visitor(horizon, "demo") as visitor:
        yield visitor


def holds(sample, device):
    return sample.api.get(f"/accel/devices/{device}")["device"]["holds"]


def detail_pages(sample):
    instance = f"accel_instances/detail/{sample.instances['train-llm'].uuid}/"
    hosts = [f"{HOSTS}detail/{name}/" for name in sample.nodes]
    return [*hosts, f"{DEVICES}detail/{FPGA}/", f"/admin/{instance}", f"/project/{instance}"]


def test_every_page_of_an_empty_cloud_says_what_is_missing(empty, admin):
    pages = [admin.open(path) for path in ADMIN_PANELS + PROJECT_PANELS]
    assert [(page.error, page.rows) for page in pages] == [(None, [])] * len(pages)
    assert "All is well" in pages[0].text and "No host has reported yet" in pages[0].text
    assert not any("No items to display" in page.text for page in pages)


def test_a_page_makes_at_most_two_calls_with_the_users_own_token(sample, admin, keystone):
    tokens = set()
    for path in ADMIN_PANELS + PROJECT_PANELS + detail_pages(sample):
        sample.proxy.reset()
        sample.proxy.hook = lambda request: tokens.add(request.headers["X-Auth-Token"])
        assert admin.open(path).error is None, path
        assert 1 <= len(sample.proxy.requests) <= 2 and not sample.proxy.writes, path
    [token] = tokens
    answer = keystone.session().get(
        f"{keystone.url}/auth/tokens", headers={"X-Subject-Token": token}
    )
    assert answer.json()["token"]["user"]["name"] == "admin"


def test_no_page_searches_all_of_a_large_clouds_placement(sample, admin, monkeypatch):
    monkeypatch.setattr(unbound_allocations, "MOST_HOSTS_ASKED", 0)
    sample.cloud.proxy.reset()
    for path in ("/admin/accel_capacity/", PROFILES, "/project/accel_flavors/"):
        assert admin.open(path).rows
    assert sample.cloud.proxy.requests == []


def test_an_operator_sees_status_capacity_and_holders(sample, admin):
    status = admin.open("/admin/accel_status/")
    [problem] = status.rows
    assert "1 problem needs a person" in status.text and FPGA in problem
    assert admin.open(status.links[FPGA]).row("released")
    assert admin.open("/admin/accel_capacity/").row("H100").endswith("3 1 4 8 4")
    assert "g2.h100" in admin.open(PROFILES).row("h100-x2")
    assert "3 in use 1 disabled 4 free" in admin.open(HOSTS).row("sample-hgx")
    stopped = admin.open("/admin/accel_instances/", stopped="true")
    assert [row.split()[:6] for row in stopped.rows] == [
        ["notebook", "demo", "Shutoff", "for", "3", "days"]
    ]

    assert len(admin.open(HOSTS, named=" HGX ").rows) == 1
    assert [row.split()[0] for row in admin.open(HOSTS, needs_operator="true").rows] == [
        "sample-gpu"
    ]
    assert len(admin.open(DEVICES, show="needs_operator=true").rows) == 1
    assert "no host's name matches" in admin.open(DEVICES, host="nothing-*").error


def test_a_host_is_drawn_with_its_nodes_links_and_partitions(sample, admin):
    page = admin.open(f"{HOSTS}detail/sample-hgx/")
    first, second = re.search("NUMA node 0(.*)NUMA node 1(.*)Group gpu", page.text).groups()
    assert (first.count("H100"), second.count("H100")) == (4, 4)
    assert page.text.count("train-llm of demo") == 2 and "its fan is being replaced" in page.text
    bars = dict(re.findall(r">(#[#\d, ]+): (free|not free)<", page.html))
    assert len(bars) == 7 and list(bars.values()).count("free") == 3
    # The bars of the four pairs lie side by side, although a pair's indices are not consecutive.
    assert page.html.count('<rect width="216"') == 4
    assert admin.open(f"{HOSTS}detail/sample-inferentia/").html.count(" is linked to ") == 3


def test_a_member_sees_no_host_and_no_other_project(sample, member, keystone):
    own, other = (sample.instances[name].uuid for name in ("train-llm", "fine-tune"))
    pages = [member.open(path) for path in PROJECT_PANELS]
    flavors, instances, usage = pages
    assert "Yes" in flavors.row("g2.h100") and "No" in flavors.row("g8.h100").split()
    assert [row.split()[0] for row in instances.rows] == ["train-llm", "notebook", "speech"]
    assert "2 \N{MULTIPLICATION SIGN} " in instances.row("train-llm") and usage.row("H100")
    pages += [
        member.open(f"/project/accel_instances/detail/{own}/"),
        member.open("/project/accel_instances/", project="research"),
        member.open("/project/accel_usage/", project="research", by="instance"),
        member.open("/project/accel_usage/", project="research", by="instance", format="csv"),
        member.open(f"/project/accel_instances/detail/{other}/"),
    ]
    assert [page.error is None for page in pages] == [True] * 7 + [False]
    secrets = ("sample-", "0000:", "research", keystone.project_id("research"), "fine-tune", "fan ")
    for page in pages:
        # Horizon's header repeats the page's own address.
        shown = page.html.replace("project=research", "").replace("project%3Dresearch", "")
        assert [each for each in secrets if each in shown] == [], page.response.url
    sample.proxy.reset()
    for path in [*ADMIN_PANELS, f"{DEVICES}disable/{T4}/"]:
        member.open(path, 403)
    assert sample.proxy.requests == []


def test_below_project_an_admin_sees_only_its_own_project(sample, admin):
    assert admin.open("/project/accel_instances/").rows == []
    assert admin.open("/project/accel_usage/", project="demo").rows == []


def test_disabling_takes_a_reason_which_stays_text(sample, admin):
    dialog, reason = f"{DEVICES}disable/{T4}/", SCRIPT + " {$ 1+2 $} {{ 1 }}"
    assert "keeps running" in admin.open(dialog).text
    assert "required" in admin.submit(dialog, reason=" ").text and not holds(sample, T4)
    done = admin.submit(dialog, reason=reason)
    assert f"Disabled {T4}" in done.text and reason in holds(sample, T4)["disabled"]
    sample.api.expect(200, "POST", f"/accel/devices/{T4}/disable", {"tag": "rack", "reason": "x"})
    assert "disabled - - admin" in done.row(SCRIPT) and "Mark as Erased" not in done.links
    enable = f"{DEVICES}enable/{T4}/"
    for page in (done, *map(admin.open, [DEVICES, f"{HOSTS}detail/sample-edge/", enable])):
        assert SCRIPT in page.text and SCRIPT not in page.html and "{$ 1+2" not in page.html

    assert "Warning: Enabled" in admin.submit(enable, tag="").text
    assert list(holds(sample, T4)) == ["tagged"]
    assert "Success: Enabled" in admin.submit(enable, tag="rack").text
    assert "not disabled" in admin.open(enable).error and not holds(sample, T4)


def test_a_host_is_disabled_and_enabled(sample, admin):
    page = admin.submit(f"{HOSTS}disable/sample-edge/", reason="rewiring")
    assert "rewiring" in holds(sample, T4)["host-disabled"]
    assert "enable sample-edge instead" in admin.open(f"{DEVICES}enable/{T4}/").error
    admin.submit(page.links["Enable Host"])
    assert not holds(sample, T4)


def test_only_an_explicit_choice_ends_a_tenants_data(sample, admin, eraser):
    clear, vouch, clean = (f"{DEVICES}{each}/{FPGA}/" for each in ("clear", "vouch", "clean"))
    assert "no fault to clear" in admin.submit(clear, data_erased="on").error
    assert "refused" in admin.submit(clean, confirmed="on").error  # Its host has no cleaner.
    assert "next tenant can read" in admin.open(vouch).text
    admin.submit(vouch)
    assert list(holds(sample, FPGA)) == ["dirty"]
    admin.submit(vouch, confirmed="on")
    assert not holds(sample, FPGA) and "All is well" in admin.open("/admin/accel_status/").text

    node = sample.nodes["sample-gpu"]
    restart_agent(node, f"[hardware]\nclean_command = 0000:5e:00.0={eraser.path}\n")
    assert "cannot be undone" in admin.open(clean).text
    admin.submit(clean)
    assert (eraser.runs, holds(sample, FPGA)) == (0, {})
    eraser.break_down()
    admin.submit(clean, confirmed="on")
    wait_until(lambda: "fault" in holds(sample, FPGA))
    assert "the card is on fire" in admin.open(clear).text
    eraser.mend()
    admin.submit(clear)
    wait_until(lambda: not holds(sample, FPGA))
    assert eraser.runs == 2


def test_profiles_are_created_changed_and_deleted(sample, admin):
    def groups():
        return sample.api.get("/accel/profiles/mine")["groups"]

    create, edit = f"{PROFILES}create/", f"{PROFILES}edit/mine/"
    assert "the models are" in admin.submit(create, name="mine", model="voodoo").error
    page = admin.submit(create, name="mine", model=" T4 ", count="2", description=SCRIPT)
    assert SCRIPT in page.row("mine") and SCRIPT not in page.html and len(groups()) == 2
    assert "exists already" in admin.submit(create, name="mine", groups="resources:PGPU=1").error
    assert "resources:PGPU=1 trait:CUSTOM_NVIDIA_1EB8=required" in admin.open(edit).text
    for wrong in ("resources:PGPU = 1", "a='b", "resources:PGPU=1 resources:PGPU=2"):
        assert "has-error" in admin.submit(edit, groups=wrong).html and len(groups()) == 2
    admin.submit(edit, groups="\ufeff resources:fpga=1  accel:note='a b'\r\n\r\n")
    assert groups() == [{"resources:FPGA": "1", "accel:note": "a b"}]

    holder = sample.instances["protein-fold"].uuid
    assert holder in admin.submit(f"{PROFILES}edit/a100/", groups="resources:PGPU=1").text
    assert "in use" in admin.submit(f"{PROFILES}delete/a100/").error
    assert "Deleted the profile mine" in admin.submit(f"{PROFILES}delete/mine/").text
    sample.api.expect(404, "GET", "/accel/profiles/mine")


def test_usage_as_csv_has_every_page_and_no_formula(sample, admin):
    def download(**query):
        text = admin.open("/admin/accel_usage/", format="csv", **query).html
        return list(csv.DictReader(io.StringIO(text)))

    sample.boot(SCRIPT, "=1+2", "t4", "sample-gpu", hours_ago=2)
    page = admin.open("/admin/accel_usage/", by="instance")
    assert f"{SCRIPT} =1+2" in page.text and SCRIPT not in page.html
    rows = download(by="instance")
    [row] = [each for each in rows if each["instance_name"] == SCRIPT]
    assert row["project_name"] == "'=1+2" and int(row["unit_seconds"]) >= 7200
    assert {each["project_name"] for each in download(project="demo")} == {"demo"}
    # The last day is a part of the period.
    day = (now() - timedelta(days=2)).date().isoformat()
    [row] = [each for each in download(start=day, end=day) if "A10" in each["model"].split()]
    assert row["unit_hours"] == "24.0"
    assert "valid date" in admin.open("/admin/accel_usage/", format="csv", end="soon").text

    first = sample.api.get("/accel/usage", by="instance", limit="2")
    sample.proxy.fail(1, Answer(200, first))
    assert [r["instance_uuid"] for r in download(by="instance")] == [
        r["instance_uuid"] for r in rows
    ]
    sample.proxy.reset()
    sample.proxy.hook = lambda request: Answer(200, first) if request.number == 1 else Drop()
    assert admin.open("/admin/accel_usage/", format="csv", by="instance").error


@pytest.mark.parametrize(
    "path",
    [f"{DEVICES}?host=sample-pool", HOSTS, "/admin/accel_capacity/", "/project/accel_flavors/"],
)
def test_pages_lead_through_a_list_and_back(sample, admin, path):
    whole, base = admin.open(path).rows, path.partition("?")[0]
    admin.cookies["API_RESULT_PAGE_SIZE"] = "3"
    try:
        pages = [admin.open(path)]
        while link := pages[-1].links.get("Next »"):
            pages.append(admin.open(base + link))
        assert admin.open(base + pages[-1].links["« Prev"]).rows == pages[-2].rows
    finally:
        del admin.cookies["API_RESULT_PAGE_SIZE"]
    assert [row for page in pages for row in page.rows] == whole
    assert admin.open(base, marker="nonsense").error


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Drop(), "is unreachable"),
        (Answer(401), "refused your token"),
        (Answer(403, {"error": {"error_code": "accel.forbidden", "message": SCRIPT}}), SCRIPT),
        (Answer(502, b"<html>Bad Gateway"), "not accel-api's (HTTP 502)"),
        (Answer(200, {"devices": [{}], "host": None}), "cannot read"),
    ],
    ids=["down", "token", "policy", "proxy", "older"],
)
def test_a_page_says_what_is_wrong_with_the_api(sample, admin, fault, words):
    sample.proxy.hook = lambda _: fault
    paths = [DEVICES, f"{HOSTS}detail/sample-gpu/", f"{DEVICES}clean/{FPGA}/"]
    others = [*ADMIN_PANELS, *PROJECT_PANELS, f"/project/accel_instances/detail/{new_uuid()}/"]
    for page in map(admin.open, paths + (others if isinstance(fault, Drop) else [])):
        assert words in page.error and SCRIPT not in page.html, page.response.url
        assert str(sample.proxy.port) not in page.text
    assert sample.proxy.writes == []
    assert "demo" in admin.open("/identity/").text


def test_no_dialog_tries_a_dry_run_on_an_api_that_would_carry_it_out(sample, admin):
    older = sample.api.get(f"/accel/devices/{FPGA}")
    del older["device"]["needs_operator"]
    sample.proxy.hook = lambda _: Answer(200, older)
    for action in ("clear", "vouch", "clean"):
        assert admin.open(f"{DEVICES}{action}/{FPGA}/").error
    assert sample.proxy.writes == []


def test_flavors_that_cannot_be_listed_are_not_said_to_be_absent(sample, member):
    sample.proxy.hook = lambda _: Answer(200, {"flavors": [], "warnings": ["Nova is down"]})
    text = member.open("/project/accel_flavors/").text
    assert "Nova is down" in text and "No flavor that" not in text


def test_the_panels_hide_without_the_service(horizon, keystone):
    session = keystone.session()
    [service] = session.get(f"{keystone.url}/services?type=accelerator").json()["services"]
    url = f"{keystone.url}/services/{service['id']}"
    session.patch(url, json={"service": {"enabled": False}})
    try:
        visitor = Visitor(horizon, "admin", "/identity/")
    finally:
        session.patch(url, json={"service": {"enabled": True}})
    with visitor:
        assert "Accelerators" not in visitor.home.text
        visitor.open("/admin/accel_status/", 403)


def test_the_plugins_own_tests_pass_inside_horizon(horizon, tmp_path):
    command = ["python", "-m", "unittest", "discover", SOURCE / "tests"]
    log = horizon.environment.start(command, tmp_path / "log", env=horizon.variables, cwd=tmp_path)
    assert re.search(r"Ran [1-9]\d* tests", log.check())
