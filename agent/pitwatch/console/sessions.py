"""Who is signed in, and the limit on failed attempts."""

import asyncio
import logging
import math
import secrets
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pitwatch.console.accounts import NOBODY, Account, Role, read_accounts, typed
from pitwatch.console.refusal import Refusal
from pitwatch.errors import UserError

log = logging.getLogger(__name__)
IDLE_S = 12 * 3600
FAILURES_COUNT_FOR_S = 15 * 60
# The tightest limit is on a name at one address, so that a stranger cannot cheaply lock it out.
FAILURES_OF_PAIR, FAILURES_OF_ADDRESS, FAILURES_OF_NAME = 5, 20, 100
_MOST_WAITING = 20


class User(NamedTuple):
    name: str | None
    """None on a console without accounts, where each command says who gives it."""
    role: Role


class _Attempt(NamedTuple):
    at: float
    name: str
    address: str


@dataclass
class _Session:
    name: str
    password_hash: bytes
    used_at: float


class Sessions:
    def __init__(
        self, path: Path, *, required: bool, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._path, self._clock = path, clock
        self._accounts = read_accounts(path)
        self.required = required or bool(self._accounts)
        """Once true it stays so: losing the accounts file must not open the console."""
        self._sessions: dict[str, _Session] = {}
        self._failures: deque[_Attempt] = deque()
        self._hashing = asyncio.Lock()  # each hash takes 32 MiB
        self._waiting = 0
        self._problem = ""

    def refresh(self) -> None:
        accounts: dict[str, Account] = {}
        problem = ""
        try:
            accounts = read_accounts(self._path)
        except (UserError, OSError) as error:
            problem = str(error)
            if problem != self._problem:
                log.error("Nobody can sign in: %s", problem)
        self._accounts, self._problem = accounts, problem
        self.required |= bool(accounts or problem)

    def user(self, token: str) -> User | None:
        """An open page keeps asking, so a wall screen stays signed in."""
        if not self.required:
            return User(None, "operator")
        if (session := self._sessions.get(token)) is None:
            return None
        account, now = self._accounts.get(session.name, NOBODY), self._clock()
        if account.scrypt != session.password_hash or now - session.used_at > IDLE_S:
            return None
        session.used_at = now
        return User(session.name, account.role)

    async def sign_in(self, name: str, password: str, address: str) -> str:
        attempt = _Attempt(self._clock(), typed(name).strip(), address)
        self._check_limits(attempt)
        self._failures.append(attempt)  # counted first, so that attempts in parallel count too
        account = self._accounts.get(attempt.name, NOBODY)
        self._waiting += 1
        try:
            async with self._hashing:
                is_right = await asyncio.to_thread(account.has_password, password)
        finally:
            self._waiting -= 1
        if not is_right:
            # An unknown name may be a password typed into the wrong box.
            shown = "an unknown name" if account is NOBODY else repr(attempt.name)
            log.warning("Failed sign-in as %s from %r", shown, address)
            raise Refusal(401, "The name or the password is wrong", "用户名或密码错误")
        self._failures = deque(each for each in self._failures if each[1:] != attempt[1:])
        self._sessions = {
            token: session
            for token, session in self._sessions.items()
            if attempt.at - session.used_at <= IDLE_S
        }
        token = secrets.token_urlsafe(32)
        self._sessions[token] = _Session(attempt.name, account.scrypt, attempt.at)
        log.info("%r signed in from %r", attempt.name, address)
        return token

    def sign_out(self, token: str) -> None:
        self._sessions.pop(token, None)

    def _check_limits(self, attempt: _Attempt) -> None:
        failures = self._failures
        while failures and attempt.at - failures[0].at >= FAILURES_COUNT_FOR_S:
            failures.popleft()
        same = Counter(
            (each.name == attempt.name, each.address == attempt.address) for each in failures
        )
        pair = same[True, True]
        if (
            pair >= FAILURES_OF_PAIR
            or pair + same[False, True] >= FAILURES_OF_ADDRESS
            or pair + same[True, False] >= FAILURES_OF_NAME
            or self._waiting >= _MOST_WAITING
        ):
            minutes = math.ceil(FAILURES_COUNT_FOR_S / 60)
            raise Refusal(
                429,
                f"Too many failed attempts; try again in {minutes} minutes",
                f"失败次数过多，请 {minutes} 分钟后再试",
            )
