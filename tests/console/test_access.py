"""Who gets an answer from the console."""

import asyncio
import ssl

import pytest
import trustme
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from helpers.live import free_port, pitwatch
from helpers.sites import sensor, write_site
from pitwatch.console import accounts, sessions
from pitwatch.console.accounts import Account, changing_accounts
from pitwatch.console.exposure import Exposure
from pitwatch.console.refusal import Refusal
from pitwatch.console.sessions import Sessions, User
from pitwatch.errors import UserError
from pitwatch.site.load import load_site

PASSWORD = "a long password"
ORDERS = {"action": "acknowledge", "by": "x", "why": "y", "targets": [{"alarm": "T1.high"}]}
READS = "site doubtful events trend sparklines goaf faces heat-map models calculators"


def site_with(folder, broker, settings=""):
    return write_site(folder, sensor(), f"[console]\n{settings}\n", url=broker.url)


def add_account(folder, name="lead", role="operator"):
    with changing_accounts(folder / "accounts.json") as known:
        known[name] = Account.with_password(role, PASSWORD)


def test_loopback_answers_only_its_own_page(tmp_path, broker, console):
    served = console(site_with(tmp_path, broker))
    assert served.url.startswith("http://127.0.0.1:")
    front = served.ask("/")
    assert "default-src 'none'" in front.headers["content-security-policy"]
    assert served.ask("/vendor/uPlot.LICENSE").status == 200
    assert served.ask("/api/site", host=f"localhost:{served.port}").status == 200
    for headers in (
        {"host": f"elsewhere.example:{served.port}"},
        {"host": "localhost.elsewhere.example"},
        {"origin": "http://elsewhere.example"},
        {"sec_fetch_site": "cross-site"},
        {"x_forwarded_for": "192.0.2.1"},
    ):
        assert served.ask("/api/site", **headers).status == 403, headers
    for origin in (None, "null", f"http://127.0.0.1:{served.port + 1}"):
        assert served.ask("/api/commands", ORDERS, origin=origin).status == 403
        with pytest.raises(InvalidStatus):
            connect(f"ws://127.0.0.1:{served.port}/api/live", origin=origin, proxy=None)

    (failure,) = served.ask("/api/commands", ORDERS).json["failures"]
    assert failure[0].startswith("Not sent")  # no agent is running
    for body in (
        b"{",
        b"[" * 100_000,
        b'"\xff"',
        ORDERS | {"why": " "},
        ORDERS | {"action": "reload"},
    ):
        assert served.ask("/api/commands", body).status == 400
    assert served.ask("/api/commands", b" " * 270_000).status == 413
    for query in ("trend?of=T1&span=0", "trend?of=T1&span=1e99", "events?before=-1"):
        assert served.ask(f"/api/{query}").status == 400
    assert served.ask("/api/trend?of=T9&span=60000").status == 404
    assert served.ask("/api/trend?of=T1&span=60000").json["ts"] == []
    served.process.terminate()
    assert served.process.wait() == 0


def test_over_tls_everything_needs_a_session_and_commands_an_operator(tmp_path, broker, console):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "console.pem")
    add_account(tmp_path, role="viewer")
    served = console(site_with(tmp_path, broker, 'cert_file = "console.pem"'), tls=trust)
    assert {served.ask(f"/api/{name}").status for name in READS.split()} == {401}
    assert {served.ask(f"/api/{name}", {}).status for name in ("commands", "calculate")} == {401}
    live = f"wss://127.0.0.1:{served.port}/api/live"
    with pytest.raises(InvalidStatus):
        connect(live, origin=served.url[:-1], ssl=trust, proxy=None)

    assert served.ask("/api/sign-in", {"name": "lead", "password": "wrong"}).status == 401
    given = served.ask("/api/sign-in", {"name": "lead", "password": PASSWORD}).headers["set-cookie"]
    assert all(flag in given for flag in ("Secure", "HttpOnly", "SameSite=strict"))
    cookie = given.partition(";")[0]
    assert served.ask("/api/site", cookie=cookie).json["user"] == {"name": "lead", "role": "viewer"}
    assert served.ask("/api/commands", ORDERS, cookie=cookie).status == 403
    served.ask("/api/sign-out", {}, cookie=cookie)
    assert served.ask("/api/site", cookie=cookie).status == 401


@pytest.mark.parametrize(("proxy", "status"), [("127.0.0.1", 200), ("127.0.0.2", 403)])
def test_only_the_named_proxy_is_answered(tmp_path, broker, console, proxy, status):
    add_account(tmp_path)
    site = site_with(tmp_path, broker, f'proxy = "{proxy}"\nnames = ["mine.example"]')
    served = console(site, port=free_port())
    assert served.url == "https://mine.example/"
    assert served.ask("/", host="mine.example", x_forwarded_proto="https").status == status
    assert served.ask("/", host="mine.example", x_forwarded_proto="http").status == 403


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ('listen = "0.0.0.0"', "in the clear"),
        ('listen = "::"\nproxy = "::1"', "names: it is missing"),
        ('proxy = "127.0.0.1"\nnames = ["mine.example"]', "pitwatch account"),
        ('cert_file = "absent.pem"', "cannot load"),
        ('key_file = "key.pem"', "cert_file: it is missing"),
        ('listen = "everywhere"', 'give an address such as "0.0.0.0"'),
        ('names = ["mine.example:8443"]', "with no port"),
    ],
)
def test_unsafe_or_wrong_settings_are_refused(tmp_path, settings, remedy):
    with pytest.raises(UserError, match=remedy):
        site = load_site(write_site(tmp_path, sensor(), f"[console]\n{settings}\n"))
        Exposure.of(site).check(site)


def test_the_accounts_file_is_private_and_holds_no_password(tmp_path):
    site, path = write_site(tmp_path), tmp_path / "accounts.json"
    assert "10 to" in pitwatch("account", site, "add", "lead", input="short\n").stderr
    assert not path.exists()
    pitwatch("account", site, "add", "lead", input=PASSWORD + "\n", check=True)
    assert path.stat().st_mode & 0o777 == 0o600
    assert PASSWORD not in path.read_text()
    assert accounts.read_accounts(path)["lead"].has_password("ａ long password")
    assert 'did you mean "lead"' in pitwatch("account", site, "remove", "led").stderr


class Door:
    """Sessions on a clock of the test's, with a hash that costs nothing."""

    def __init__(self, folder):
        add_account(folder)
        self.now = 0
        self.sessions = Sessions(folder / "accounts.json", required=False, clock=lambda: self.now)

    def try_all(self, attempts):
        async def one(attempt):
            try:
                return await self.sessions.sign_in(*attempt)
            except Refusal as refusal:
                return refusal.status

        async def together():
            return await asyncio.gather(*map(one, attempts))

        self.sessions._hashing = asyncio.Lock()  # a lock belongs to one event loop
        return asyncio.run(together())


@pytest.fixture
def door(tmp_path, monkeypatch):
    monkeypatch.setattr(accounts, "_hash", lambda password, salt: salt + password.encode())
    return Door(tmp_path)


def test_failed_sign_ins_are_limited_even_when_sent_together(door):
    assert door.try_all([("lead", "wrong", "a")] * 8) == [401] * 5 + [429] * 3
    here, elsewhere = door.try_all([("lead", PASSWORD, "a"), ("lead", PASSWORD, "b")])
    assert here == 429
    assert door.sessions.user(elsewhere) == User("lead", "operator")
    assert door.try_all([(f"name {n}", "wrong", "a") for n in range(16)]) == [401] * 15 + [429]
    door.now += sessions.FAILURES_COUNT_FOR_S
    assert door.sessions.user(*door.try_all([("lead", PASSWORD, "a")]))


def test_a_session_ends_with_idleness_a_new_password_or_a_damaged_file(door, tmp_path):
    idle, watched = door.try_all([("lead", PASSWORD, "a")] * 2)
    for _ in range(2):
        door.now += sessions.IDLE_S - 1
        assert door.sessions.user(watched)
    assert door.sessions.user(idle) is None
    add_account(tmp_path)
    door.sessions.refresh()
    assert door.sessions.user(watched) is None

    (token,) = door.try_all([("lead", PASSWORD, "a")])
    (tmp_path / "accounts.json").write_text("{")
    door.sessions.refresh()
    assert door.sessions.user(token) is door.sessions.user("") is None


def test_a_simulated_site_is_labelled(tmp_path, broker, console):
    site = site_with(tmp_path, broker)
    site.write_text(site.read_text().replace("[broker]", "simulated = true\n[broker]"))
    assert console(site).ask("/api/site").json["simulated"] is True
