"""How the import finds Cyborg's database in cyborg.conf."""

import pytest

from accel_agent.cyborg import config_file
from accel_drivers import ConfigError

URL = "mysql+pymysql://cyborg:pw@db/cyborg"


def url_in(tmp_path, text):
    (file := tmp_path / "cyborg.conf").write_text(text)
    return config_file.database_url(file)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (f"[database]\nconnection = old\nconnection = {URL}", URL),
        (f'\ufeff[Database]\r\nconnection = "{URL}"  # old\r\n', URL),
        (f"[DATABASE]\nConnection = {URL}", URL),
        ("[database]\nconnection = mysql://a:p$$w\\$#d@db/c", "mysql://a:p$w$#d@db/c"),
        ("[DEFAULT]\ndb = here\n[database]\nconnection = mysql://${db}/c", "mysql://here/c"),
        # Our own reader would refuse this password as ambiguous.
        (f"[nova]\npassword = a #b\n[database]\nconnection = {URL}", URL),
    ],
)
def test_the_url_is_the_one_that_cyborg_used(tmp_path, text, url):
    assert url_in(tmp_path, text) == url


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[database]\nconnection =", r"has no \[database\] connection"),
        ("[database]\nconnection = mysql://a:pa$hunter2@db/c", r"a \$ that names no option"),
        (f"[database]\nconnection = {URL}\n  password = hunter2", "the indented option below"),
    ],
)
def test_a_url_that_cyborg_could_not_use_is_refused_without_quoting_it(tmp_path, text, words):
    with pytest.raises(ConfigError, match=words) as raised:
        url_in(tmp_path, text)
    assert "hunter2" not in str(raised.value)
