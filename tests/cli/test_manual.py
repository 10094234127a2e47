"""The manual's links lead somewhere, and its examples work on `accel standalone --sample`."""

import re
from string import Template

import pytest

from tests.support.processes import CHECKOUT, Process, wait_until

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
#: The others need Nova, a value of the reader's own, or no cloud.
FOR_STANDALONE = re.compile(r"\w+=(?!.*tools/test)|openstack (accel|resource)(?!.*UUID)")


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def examples(page):
    """Each command of a page, with the output that is shown for it."""
    text = page.read_text().replace("\\\n", "")
    found = re.findall(r"^\$ (.*?)(?: +# .*)?\n((?:[^$`].*\n)*)", text, re.M)
    return [(command, shown) for command, shown in found if FOR_STANDALONE.match(command)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", readme.read_text(), re.M)
    assert sorted(listed) == [page.name for page in pages]


@pytest.fixture(scope="module")
def standalone(tmp_path_factory):
    state = tmp_path_factory.mktemp("standalone")
    (state / "sys/bus/pci/devices").mkdir(parents=True)
    command = ["accel", "standalone", "--sample", f"--host=bare={state}", "--state-dir", state]
    with Process(command, state / "output") as process:
        process.wait_for_log("Ctrl-C")
        yield {"OS_CLIENT_CONFIG_FILE": state / "clouds.yaml", "OS_CLOUD": "accel"}


@pytest.fixture
def openstack(current_client, standalone):
    current_client.cloud = standalone
    return current_client


def test_a_new_profile_comes_with_commands_for_both_kinds_of_flavor(openstack):
    create = "accel profile create pair --model t4 --resource-class PGPU --count 2 -f value"
    printed = openstack.run(f"{create} -c flavor_command -c resizable_flavor_command").stdout
    openstack.run("accel profile delete pair")
    stock, resizable = map(str.split, printed.splitlines())
    assert {"accel:device_profile=pair", "group_policy=none"} < set(stock)
    assert {"accel_agent:profile=pair", "group_policy=none"} < set(resizable)
    assert {f"resources_accel{number}:PGPU=1" for number in (0, 1)} < set(resizable)


def pages_with_examples():
    """The tenants' examples need Nova. Operations comes last, because it deletes a sample host."""
    pages = [page for page in PAGES if examples(page) and page.stem != "tenants"]
    return sorted(pages, key=lambda page: page.stem == "operations")


def once_shown(openstack, command, shown):
    """Repeat a listing as the reader does, while an agent works in the background."""
    wait_until(lambda: openstack.run(command).stdout == shown)
    return shown


@pytest.mark.parametrize("page", pages_with_examples(), ids=lambda page: page.stem)
def test_the_examples_work(openstack, page):
    commands, variables = examples(page), {}
    for line, shown in commands:
        name, command = re.fullmatch(r"(?:(\w+)=)?(?:\$\()?(.*?)\)?", line).groups()
        output = command = Template(command).substitute(variables)
        if command.startswith("openstack "):
            done = openstack.run(command.removeprefix("openstack "))
            assert done.stderr == ""
            output = done.stdout
            if shown and output != shown and " device list " in command:
                output = once_shown(openstack, command.removeprefix("openstack "), shown)
        assert not shown or output == shown
        variables[name] = output.strip()


def test_a_server_must_be_named_by_uuid(openstack):
    refused = openstack.run("accelerator arq bind request sample-edge trainer provider", status=1)
    assert "has no Nova: give any UUID" in refused.stderr


def test_the_tours_options_pool_the_sample_hgx(tmp_path):
    tour = (CHECKOUT / "docs/standalone.md").read_text()
    (tmp_path / "hgx.conf").write_text(re.search(r"```ini\n(.*?)```", tour, re.S)[1])
    empty, arguments = re.search(r"^mkdir -p (.*)\ntools/standalone (.*)", tour, re.M).groups()
    (tmp_path / empty).mkdir(parents=True)
    command = ["accel", "standalone", *arguments.split(), "--once"]
    printed = Process(command, tmp_path / "output", cwd=tmp_path).check()
    assert "gpu_group_10de_2330@sample-hgx  PGPU=8\n" in printed
