"""A mistake in a policy file never falls back to the defaults, which may be looser."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oslo_context.context import RequestContext
from oslo_policy.policy import RuleDefault

from accel_agent.api.http import policy
from accel_agent.api.http.errors import Forbidden
from accel_agent.config import loading
from accel_drivers import ConfigError
from tests.support.processes import CHECKOUT, Process

RULE = "accel:profile:write"
DENY = f'"{RULE}": "!"\n'


class Site:
    def __init__(self, directory):
        self.directory = directory

    def write(self, text, name="policy.yaml"):
        file = self.directory / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    def conf(self, options=""):
        return loading.read_files([str(self.write(f"[oslo_policy]\n{options}\n", "api.conf"))])

    def start(self, options=""):
        self.policy = policy.Policy(self.conf(options))

    def refusal(self, options=""):
        with pytest.raises(ConfigError) as caught:
            self.start(options)
        return str(caught.value)

    def writers(self):
        """The roles that may write profiles."""
        roles = set()
        for role in ("admin", "editor", "reader"):
            try:
                self.policy.require(RequestContext(project_id="a", roles=[role]), "profile:write")
            except Forbidden:
                continue
            roles.add(role)
        return roles


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.mark.parametrize("name", ["policy.yaml", "policy.d/strict.yaml"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        *(
            (f"{RULE}: {value}", 'write "!"')
            for value in ("!", "false", "no", "", "null", "0", "[]", "{}", '""', "! role:admin")
        ),
        (f"{RULE}: @", "not YAML"),
        (f"{RULE}:!", "not YAML"),
        (f'"{RULE}": "role:a', "not YAML"),
        (f"\u201c{RULE}\u201d: \u201c!\u201d", "curly"),
        (f"{RULE}: \u201crole:editor\u201d", "curly"),
        ('"accel:profile:wirte": "!"', f"Is it {RULE}?"),
        ('"ACCEL:Profile:Write": "!"', f"Is it {RULE}?"),
        ('"profile:write": "!"', f"Is it {RULE}?"),
        ('"cyborg:device_profile:create": "!"', "Cyborg"),
        ('"default": "!"', "no rule refers to it"),
        ('"accel:profile:read": "!"', "line 1 too"),
        (f'{RULE}: "false"', "not a check"),
        (f'{RULE}: "not Role:reader"', "not a check"),
        (f'{RULE}: "not role:reader,editor"', "not a check"),
        (f'{RULE}: "not project_id:%(project)s"', "not a check"),
        (f'{RULE}: "role: admin"', "not a check"),
        (f'{RULE}: "role:admin and"', "parentheses"),
        (f'{RULE}: "(role:admin role:editor)"', "parentheses"),
        (f'{RULE}: "not rule:absent"', "absent, which is not defined"),
        ('"admin": "role:admin or rule:reader"', "circle"),
        ('"admin": "not rule:reader"', "circle"),
    ],
)
def test_a_mistake_is_refused_by_file_line_and_rule(site, name, line, words):
    file = site.write(f'"accel:profile:read": "role:reader"\n{line}\n', name)

    message = site.refusal()

    assert f"{file}, line 2" in message
    assert re.search(r"\w+(:\w+)*", line)[0] in message
    assert words in message


@pytest.mark.parametrize(
    "text", ["- a list", f"{RULE}:!", f"{DENY}---\n{DENY}", DENY.encode("utf-16"), "[" * 5000]
)
def test_a_file_that_holds_no_rules_is_refused(site, text):
    assert str(site.write(text)) in site.refusal()


@pytest.mark.parametrize("option", ["policy_file", "policy_dirs"])
@pytest.mark.parametrize("name", ["policy.yaml", "policy.d", "{}/strict"])
def test_what_was_named_must_exist(site, option, name):
    name = name.format(site.directory)
    assert f"{option} names {name}" in site.refusal(f"{option} = {name}")


@pytest.mark.parametrize(
    "name", ["policy.json", "policy.yml", "Policy.YAML", "policy.d/a.yaml~", "policy.d/more/"]
)
def test_a_file_that_would_be_passed_over_is_refused(site, name):
    assert str(site.write(DENY, name)) in site.refusal()


@pytest.mark.parametrize("name", ["policy.yaml", "policy.d"])
def test_a_broken_link_is_refused(site, name):
    (site.directory / name).symlink_to("gone")
    assert str(site.directory / name) in site.refusal()


@pytest.mark.parametrize(
    ("text", "writers"),
    [
        ("", {"admin"}),
        ("---\n# nothing yet\n", {"admin"}),
        (DENY, set()),
        (f"# caf\xe9\n{DENY}".encode("latin-1"), set()),
        (f"\ufeff{RULE}:\trole:Editor  # why\r\n", {"editor"}),
        (json.dumps({RULE: "@"}, indent="\t"), {"admin", "editor", "reader"}),
        (f'staff: "role:editor OR rule:admin"\n{RULE}: rule:staff', {"admin", "editor"}),
        (f"{RULE}: >\n  (project_id:%(project_id)s)\n  and not rule:reader\n", {"editor"}),
        ("admin: role:editor", {"editor"}),
    ],
)
def test_good_files_apply(site, text, writers):
    site.write(text)
    site.start()
    assert site.writers() == writers


def test_the_sample_applies_with_every_rule_uncommented(site):
    site.write((CHECKOUT / "etc/policy.yaml.sample").read_text().replace('#"', '"'))
    site.start()
    assert site.writers() == {"admin"}


@pytest.mark.parametrize("name", ["rules/strict.json", "{}/rules/strict.json"])
def test_a_named_file_applies(site, name):
    site.write(json.dumps({RULE: "!"}), "rules/strict.json")
    site.start(f"policy_file = {name.format(site.directory)}")
    assert site.writers() == set()


def test_the_last_file_of_a_directory_wins(site):
    site.write(f"staff: role:editor\n{DENY}")
    site.write(f"{RULE}: role:reader", "policy.d/1.yaml")
    site.write(f"{RULE}: rule:staff", "policy.d/2.yml")
    site.write("\0", "policy.d/.2.yml.swp")
    site.start()
    assert site.writers() == {"editor"}


@pytest.mark.parametrize("name", ["policy.yaml", "policy.d/strict.yaml"])
@pytest.mark.parametrize("edit", [f"{RULE}: !", f'"{RULE}', "", "\n", None])
def test_a_bad_edit_keeps_the_last_good_rules_and_is_logged_once(site, caplog, name, edit):
    site.start()
    file = site.write(f"{RULE}: role:editor", name)
    assert site.writers() == {"editor"}

    file.unlink() if edit is None else file.write_text(edit)

    assert site.writers() == site.writers() == {"editor"}
    [error] = (record for record in caplog.records if record.levelname == "ERROR")
    assert str(file) in error.message
    file.write_text(f"#{DENY}")
    assert site.writers() == {"admin"}


def test_a_file_may_be_renamed_while_running(site):
    file = site.write(DENY, "policy.d/a.yaml")
    site.start()
    file.rename(file.with_name("b.yaml"))
    assert site.writers() == set()
    site.write(f"{RULE}: role:editor", "policy.d/b.yaml")
    assert site.writers() == {"editor"}


def test_exactly_the_checks_that_oslo_policy_can_parse_are_accepted(site):
    conf = site.conf()
    terms = st.recursive(
        st.just(["role:a"]),
        lambda inner: st.one_of(
            inner.map(lambda words: ["(", *words, ")"]),
            inner.map(lambda words: ["not", *words]),
            st.tuples(inner, st.sampled_from([["and"], ["OR"]]), inner).map(
                lambda p: p[0] + p[1] + p[2]
            ),
        ),
        max_leaves=5,
    )

    @settings(derandomize=True, deadline=None, max_examples=200)
    @given(terms, st.integers(0, 20), st.sampled_from([" ", "", "  "]))
    def compare(words, dropped, space):
        check = " ".join(words[:dropped] + words[dropped + 1 :]).replace("( ", f"({space}")
        site.write(f'{RULE}: "{check}"')
        if "role:a" in str(RuleDefault(RULE, check).check):
            policy.validate(conf)
        else:
            with pytest.raises(ConfigError):
                policy.validate(conf)

    compare()


def test_the_api_exits_with_2(site):
    file = site.write(f"{RULE}: !\n")
    settings = "[DEFAULT]\ntransport_url = fake:/\n[database]\nconnection = sqlite://\n"
    settings += "[placement]\nauth_type = admin_token\ntoken = a\nendpoint = http://127.0.0.1:1\n"
    command = ["accel-api", "--config-file", site.write(settings, "api.conf")]
    with Process(command, site.directory / "log") as api:
        assert api.wait() == 2
    assert f"{file}, line 1: the rule {RULE}" in api.log
