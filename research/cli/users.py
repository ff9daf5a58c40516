"""`research users`. These open the database itself, which is safe beside a running server."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from research.accounts.credentials import Credentials
    from research.accounts.users import Users

app = typer.Typer(name="users", help="Manage accounts and API keys.", no_args_is_help=True)


@contextmanager
def _accounts() -> Iterator[tuple["Users", "Credentials"]]:
    from research.accounts.credentials import Credentials
    from research.accounts.users import Users
    from research.settings import load_settings
    from research.storage.database import Database
    from research.storage.folder import DataFolder

    folder = DataFolder(load_settings())
    with closing(Database(folder.database_place)) as database:
        yield Users(database), Credentials(database)


def _new_password() -> str:
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")


@app.command()
def add(
    name: str,
    admin: Annotated[bool, typer.Option("--admin", help="The first account is one in any case.")] = False,
    password: Annotated[bool, typer.Option(help="With --no-password, NAME is an email for single sign-on.")] = True,
) -> None:
    """Make an account. A piped password is read from stdin. From the first account on, everyone must log in."""
    with _accounts() as (users, _):
        user = users.add(name, _new_password() if password else None, admin)
    print(f"Added {user.name}{', an administrator' if user.is_admin else ''}.")


@app.command()
def key(
    name: str,
    scope: Annotated[Literal["read", "ask", "write"], typer.Option(help="Each includes those before it.")] = "write",
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="Default: it never expires.")] = None,
    label: Annotated[str, typer.Option(help="What it is for.")] = "Made on the command line",
) -> None:
    """Print a new API key, alone on stdout. It can't be shown again."""
    from research.errors import BadInputError

    with _accounts() as (users, credentials):
        if (user := users.named(name)).is_disabled:
            raise BadInputError(f"{user.name} is disabled, so a key would not work. Use `research users enable`.")
        print(credentials.issue(user, "key", label, scope, days))


@app.command("list")
def list_users() -> None:
    """List the accounts."""
    with _accounts() as (users, _):
        everyone = users.all()
    for user in everyone:
        marks = {"administrator": user.is_admin, "disabled": user.is_disabled, "no password": not user.has_password}
        print(user.name, ", ".join(mark for mark, applies in marks.items() if applies), sep="\t")
    if not everyone:
        print("There are no accounts. `research users add NAME` makes one.", file=sys.stderr)


@app.command("password")
def set_password(name: str) -> None:
    """Set a password, and end the account's sessions. A piped one is read from stdin."""
    with _accounts() as (users, _):
        users.set_password(user := users.named(name), _new_password())
    print(f"Changed the password of {user.name}.")


@app.command()
def disable(name: str) -> None:
    """Stop an account's sessions, keys and share links from working. Its data stays."""
    with _accounts() as (users, _):
        users.set_disabled(user := users.named(name), True)
    print(f"Disabled {user.name}.")


@app.command()
def enable(name: str) -> None:
    """Undo `disable`."""
    with _accounts() as (users, _):
        users.set_disabled(user := users.named(name), False)
    print(f"Enabled {user.name}.")
