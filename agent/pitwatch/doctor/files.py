"""Who may read and write the site's files, and whether its models load."""

import os
import pwd
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pitwatch.doctor.findings import Finding
from pitwatch.doctor.machine import nearest_existing
from pitwatch.models.loading import load_bundles
from pitwatch.site.description import Site
from pitwatch.store.numbering import MARKERS


class _User:
    """The agent's user, taken to be the store's owner. Under sudo, os.access would allow all."""

    def __init__(self, data_dir: Path) -> None:
        self.id = data_dir.stat().st_uid if os.path.exists(data_dir) else os.geteuid()
        self.name, self._groups = str(self.id), [self.id]
        with suppress(KeyError):
            entry = pwd.getpwuid(self.id)
            self.name, self._groups = entry.pw_name, os.getgrouplist(entry.pw_name, entry.pw_gid)

    def may(self, access: int, path: Path) -> bool:
        try:
            found = path.stat()
        except OSError:
            return True  # whoever needs a missing file reports it
        shift = 6 if found.st_uid == self.id else 3 if found.st_gid in self._groups else 0
        return self.id == 0 or found.st_mode >> shift & access == access


def examine_files(site: Site) -> Iterator[Finding]:
    user = _User(site.data_dir)
    findings = [*_store(site, user), *_settings(site, user)]
    fine = Finding("ok", "permissions", f"the site's files suit the store's owner, {user.name}")
    yield from findings or [fine]


def _store(site: Site, user: _User) -> Iterator[Finding]:
    folder = nearest_existing(site.data_dir)
    if not folder.is_dir():
        yield Finding("fail", "permissions", f"{folder} is a file", "set data_dir to a folder")
        return
    paths = [folder, *sorted(site.data_dir.glob("*"))]
    closed = [path for path in paths if path.name != "lost+found" and not user.may(os.W_OK, path)]
    if closed:
        remedy = "set data_dir to a folder that it may write to"
        if site.data_dir.exists():
            remedy = f"chown -R {user.name} {_quoted(folder)} && chmod -R u+rw {_quoted(folder)}"
        yield Finding("fail", "permissions", f"{user.name} cannot write to {closed[0]}", remedy)
    if user.id == 0:
        remedy = "run the agent as a user of its own, as pitwatch-agent.service does"
        yield Finding("warn", "permissions", "the store belongs to root", remedy)
    if not os.access(MARKERS, os.W_OK):
        found = f"{MARKERS} cannot be written, so event numbers will skip after each crash"
        yield Finding("warn", "permissions", found, "mount a tmpfs there, with mode 1777")


def _settings(site: Site, user: _User) -> Iterator[Finding]:
    secrets = [path for b in site.brokers for path in (b.password_file, b.key_file) if path]
    public = [path for b in site.brokers for path in (b.ca_file, b.cert_file) if path]
    for path in dict.fromkeys([site.path, *secrets, *public]):
        name = _quoted(path)
        if not user.may(os.R_OK, path):
            remedy = f"chgrp {user.name} {name} && chmod 640 {name}"
            yield Finding("fail", "permissions", f"{user.name} cannot read {path}", remedy)
        if _is_open(path, stat.S_IWOTH):
            yield Finding("warn", "permissions", f"anyone can change {path}", f"chmod o-w {name}")
        if path in secrets and _is_open(path, stat.S_IROTH):
            yield Finding("warn", "permissions", f"anyone can read {path}", f"chmod o-r {name}")


def _is_open(path: Path, bit: int) -> bool:
    return os.path.exists(path) and bool(path.stat().st_mode & bit)


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))


def examine_models(site: Site) -> Iterator[Finding]:
    bundles, sound = load_bundles(site.bundle_folders), 0
    for model in site.models:
        if isinstance(problem := model.bundle_or_problem(bundles), str):
            remedy = "mend it, then pitwatch reload; measured alarms go on meanwhile"
            yield Finding("fail", "models", f"{model.output.id}: {problem}", remedy)
        else:
            sound += 1
    if simulated := [m.output.id for m in site.models if m.output.simulated and not m.problem]:
        found = (
            f"trained on simulated data: {', '.join(simulated[:3])}{' …' * (len(simulated) > 3)}"
        )
        yield Finding("warn", "models", found, "train on the mine's own data before relying on it")
    if sound or not site.models:
        found = f"{sound} of {len(site.models)} load, and repeat their stored answers"
        yield Finding("ok", "models", found if sound else "the site has none")
