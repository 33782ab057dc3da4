import getpass

import pytest

from helpers.sites import write_site
from pitwatch.cli.main import main


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["demo", "--seed", "-1"], "--seed"),
        (["account", "site.toml", "add", "dispatcher"], "nothing was changed"),
    ],
)
def test_a_slip_at_the_terminal_gets_one_message(tmp_path, monkeypatch, capsys, words, said):
    def press_control_d(_):
        raise EOFError

    monkeypatch.chdir(write_site(tmp_path).parent)
    monkeypatch.setattr(getpass, "getpass", press_control_d)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.argv", ["pitwatch", *words])
    assert main() == 1
    assert said in capsys.readouterr().err
