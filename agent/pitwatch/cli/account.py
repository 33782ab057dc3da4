"""`pitwatch account`: who may open the console. A running console follows each change."""

import argparse
import getpass
import sys
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from pitwatch.cli.terminal import plain, show_table, warn
from pitwatch.console.accounts import (
    LONGEST_NAME,
    Account,
    Role,
    accounts_path,
    changing_accounts,
    read_accounts,
    typed,
)
from pitwatch.errors import UserError, suggest
from pitwatch.site.load import load_settings

_ACTIONS = {
    "add": "add an account; the password is asked for, or read from standard input",
    "password": "give an account a new password, which signs it out everywhere",
    "role": "change an account's role",
    "remove": "remove an account, which signs it out everywhere",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="show the names and roles")
    for action, summary in _ACTIONS.items():
        add = actions.add_parser(action, help=summary, description=summary).add_argument
        add("name", type=_name, metavar="NAME", help="as it will stand in the record")
        if action == "add":
            add("--role", choices=get_args(Role), default="viewer", help="default: viewer")
        elif action == "role":
            add("role", choices=get_args(Role))


def run(arguments: argparse.Namespace) -> int:
    path = accounts_path(load_settings(arguments.site))
    if arguments.action == "list":
        listed = sorted(read_accounts(path).items())
        show_table(("Name", "Role"), [(name, account.role) for name, account in listed])
        return 0
    name, action = arguments.name, arguments.action
    with changing_accounts(path) as accounts:
        if action == "add" and name in accounts:
            raise UserError(f'{path}: "{name}" is there already; use "password" or "role"')
        if action != "add" and name not in accounts:
            raise UserError(plain(f'{path}: there is no "{name}"; {suggest(name, accounts)}'))
        if action == "remove":
            del accounts[name]
        elif action == "role":
            accounts[name] = replace(accounts[name], role=arguments.role)
        else:
            role = arguments.role if action == "add" else accounts[name].role
            accounts[name] = Account.with_password(role, _ask_password())
    outcome = f"has the role {accounts[name].role}" if name in accounts else "is removed"
    warn(f"{path}: {name} {outcome}")
    return 0


def _name(text: str) -> str:
    name = typed(text).strip()
    if not (name.isprintable() and 0 < len(name) <= LONGEST_NAME):
        raise argparse.ArgumentTypeError(f"give 1 to {LONGEST_NAME} printable characters")
    return name


def _ask_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    try:
        password, again = getpass.getpass("Password: "), getpass.getpass("Once more: ")
    except EOFError:
        raise UserError("No password was given; nothing was changed") from None
    if password != again:
        raise UserError("The two passwords differ; nothing was changed")
    return password
