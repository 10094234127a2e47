"""Ordinary text is taken and shown as it is. What could drive or mislead a terminal is not."""

import sys
import unicodedata

import pytest

from accel_agent.api.http.call import harmless
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_agent.config import loading
from accel_drivers import ConfigError
from accel_drivers.names import printable

ORDINARY = [
    "風扇\u3000故障",
    "می\u200cشود",
    "\U0001f469\u200d\U0001f527",
    "\u26a0\ufe0f",
    "5\xa0V",
    "שלום\u200f!",
    "\U0001fae9\U000e0100",
]
CONTROLS = "\0\x1b\x7f\x85\x9b\u2028\u2029\u202a\u202e\u2066\u2069"


@pytest.fixture
def host(tmp_path):
    def host(name):
        (tmp_path / "my.conf").write_text(f'[DEFAULT]\nhost = "{name}"')
        return loading.read_files([str(tmp_path / "my.conf")]).host

    return host


@pytest.mark.parametrize("text", ORDINARY, ids=ascii)
def test_ordinary_text_is_kept(host, text):
    kept = inputs.line(text, "x"), inputs.prose(text, "x"), printable(text), harmless(text)
    assert {*kept, host(text)} == {text}


@pytest.mark.parametrize("control", CONTROLS, ids=ascii)
def test_a_control_character_is_refused_by_its_number(host, control):
    text, number = f"a{control}b", rf"U\+{ord(control):04X}"
    for check in (inputs.line, inputs.prose):
        with pytest.raises(Invalid, match=number):
            check(text, "x")
    with pytest.raises(ConfigError, match=f"line 2: .*{number}"):
        host(text)


@pytest.mark.parametrize("name", ["", "a b", "a@b", "a\u3000", "a" * 256], ids=range(5))
def test_a_host_name_must_fit_in_a_device_s_name(host, name):
    with pytest.raises(ConfigError, match="host is not valid"):
        host(name)


def test_exactly_the_controls_of_unicode_are_escaped():
    directions = {"LRE", "RLE", "PDF", "LRO", "RLO", "LRI", "RLI", "FSI", "PDI"}
    every = "".join(map(chr, range(sys.maxunicode + 1)))
    expected = "".join(
        c.encode("unicode_escape").decode()
        if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(c) in directions
        else c
        for c in every
    )
    is_as_expected = printable(every, len(expected)) == expected  # Too long for pytest's diff.
    assert is_as_expected
