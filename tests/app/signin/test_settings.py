import pytest

from tests.support.provider import sign_in_settings
from zsdx.app.server import serve
from zsdx.app.signin.settings import read_settings
from zsdx.errors import ZsdxError

GOOD = sign_in_settings("https://login.test", "https://ZSDX.test:443/xray")


def test_a_file_from_notepad_gives_the_address_as_a_browser_writes_it(tmp_path):
    (tmp_path / "a.toml").write_text(GOOD, "utf-8-sig", newline="\r\n")
    settings = read_settings(tmp_path / "a.toml")
    assert (settings.home, settings.idle_minutes) == ("https://zsdx.test/xray/", 30)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[auth]", "lacks 'redirect_uri'"),
        ("auth = 1", "must be tables"),
        (GOOD.replace('["*@ward.test"]', "[]"), "must be a list"),
        (GOOD.replace('"*@ward.test"', "7"), "7 in allowed"),
        (GOOD.replace("*@ward.test", "entra:*/*"), "in allowed is not"),
        (GOOD.replace("https://ZSDX", "http://zsdx"), "redirect_uri must start with https"),
        (GOOD.replace("https://login", "http://login"), "server_metadata_url must start with https"),
        (GOOD.replace("/oauth2callback", ""), "must end with /oauth2callback"),
        (GOOD.replace("s" * 32, "short"), "at least 32"),
        (GOOD + "idle_minutes = 0", "above 0"),
        (GOOD + "idle_minutes = nan", "above 0"),
        (GOOD + 'idle_minutes = "5"', "must be a number"),
        (GOOD + "idle_minute = 5", "no setting called idle_minute"),
    ],
    ids=range(13),
)
def test_an_unsafe_file_is_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "a.toml").write_text(content)
    with pytest.raises(ZsdxError, match=rf"a\.toml .*{cause}"):
        read_settings(tmp_path / "a.toml")


def test_the_app_does_not_start_on_another_address_without_a_sign_in_file(tmp_path):
    with pytest.raises(ZsdxError, match="needs --sign-in"):
        serve(1, False, "127.0.0.2", None, None)
    with pytest.raises(ZsdxError, match="cannot be read"):
        serve(1, False, "127.0.0.2", tmp_path / "missing.toml", None)
