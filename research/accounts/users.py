"""Accounts and their passwords."""

import hashlib
import re
import secrets
import threading
import uuid
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Literal, get_args

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import ColumnElement, delete, insert, select, true, update

from research.accounts.attempts import count_attempt, forgive
from research.errors import BadInputError, ForbiddenError, NotFoundError
from research.storage.database import Database, set_fact
from research.storage.tables import LOCAL_USER, credentials, facts, now, users

# Each includes those before it.
Scope = Literal["read", "ask", "write"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
NAME = re.compile(r"\w[\w.+@' -]{0,99}")
PASSWORD_CHARS = range(8, 1025)
LOGIN_WINDOW = timedelta(minutes=10)
TRIES_FOR_A_NAME_FROM_AN_ADDRESS = 5
TRIES_FOR_A_NAME = 50
TRIES_FROM_AN_ADDRESS = 200
USER_HEADER = "x-research-user"  # by which the gate tells the pages who has logged in

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # each takes 64 MB


@dataclass(frozen=True)
class User:
    id: str
    name: str
    is_admin: bool
    is_disabled: bool = False
    has_password: bool = False
    scope: Scope = "write"  # of the key or session that they came with
    is_limited: bool = True

    def may(self, scope: Scope) -> bool:
        return SCOPES.index(self.scope) >= SCOPES.index(scope)


# The only user where there are no accounts, and whoever can read the data folder.
OPERATOR = User(LOCAL_USER, "", is_admin=True, is_limited=False)


def user_from(row: Any, scope: Scope = "write") -> User:
    return User(row.id, row.name, row.is_admin, row.is_disabled, bool(row.password), scope)


def plain_name(name: str) -> str:
    return name.strip().casefold()


def _hashed(password: str) -> str:
    if len(password) not in PASSWORD_CHARS:
        raise BadInputError(f"A password needs {PASSWORD_CHARS[0]} to {PASSWORD_CHARS[-1]:,} characters.")
    with _hashing:
        return _hasher.hash(password.encode(errors="replace"))


@cache
def _decoy() -> str:
    """Checked where there is no such name, so that the time taken doesn't tell."""
    return _hashed(secrets.token_urlsafe())


class Users:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._exist = False

    def exist(self) -> bool:
        self._exist = self._exist or bool(self._database.rows(select(users.c.id).limit(1)))
        return self._exist

    def all(self) -> list[User]:
        return self._where(true())

    def get(self, user_id: str) -> User:
        return self._one(users.c.id == user_id, "There is no such account.")

    def named(self, name: str) -> User:
        return self._one(users.c.name == plain_name(name), f"There is no account named {name}.")

    def add(self, name: str, password: str | None, is_admin: bool = False, only_first: bool = False) -> User:
        """The first account is an administrator, and owns what was stored before there were accounts."""
        if not NAME.fullmatch(name := plain_name(name)):
            raise BadInputError("A name has up to 100 letters, digits, spaces and .+@'-_ marks.")
        row = {"name": name, "password": password if password is None else _hashed(password), "created_at": now()}
        with self._database.writing() as connection:
            is_first = not connection.scalar(select(users.c.id).limit(1))
            if only_first and not is_first:
                raise ForbiddenError("The first account exists already. Log in.")
            if connection.scalar(select(users.c.id).where(users.c.name == name)):
                raise BadInputError(f"There is already an account named {name}.")
            user_id = LOCAL_USER if is_first else uuid.uuid4().hex
            connection.execute(
                insert(users).values(**row, id=user_id, is_admin=is_admin or is_first, is_disabled=False)
            )
        return self.get(user_id)

    def set_password(self, user: User, password: str) -> None:
        """It ends their sessions."""
        hashed = _hashed(password)
        with self._database.writing() as connection:
            connection.execute(update(users).where(users.c.id == user.id).values(password=hashed))
            connection.execute(delete(credentials).filter_by(user_id=user.id, kind="session"))

    def set_disabled(self, user: User, disabled: bool) -> None:
        """Their sessions, keys and share links stop working. Their data stays."""
        if user.id == LOCAL_USER:
            raise BadInputError("The first account can't be disabled.")
        self._database.write(update(users).where(users.c.id == user.id).values(is_disabled=disabled))

    def with_password(self, name: str, password: str, address: str) -> User:
        """Guesses at a name are limited, most tightly for one address, so a stranger can't easily lock it."""
        key = "login:" + hashlib.sha256(plain_name(name).encode(errors="replace")).hexdigest()
        limits = {f"{key}:{address}": TRIES_FOR_A_NAME_FROM_AN_ADDRESS, key: TRIES_FOR_A_NAME}
        count_attempt(
            self._database,
            limits | {f"login-from:{address}": TRIES_FROM_AN_ADDRESS},
            LOGIN_WINDOW,
            "Too many attempts. Try again in {seconds} s.",
        )
        known = select(users).where(
            users.c.name == plain_name(name), users.c.password.is_not(None), ~users.c.is_disabled
        )
        row = next(iter(self._database.rows(known)), None) if NAME.fullmatch(plain_name(name)) else None
        hashed = row.password if row else _decoy()
        try:
            with _hashing:
                _hasher.verify(hashed, password.encode(errors="replace"))
        except VerificationError:
            row = None
        if row is None:
            raise ForbiddenError("The name or the password is wrong.")
        for counted in limits:
            forgive(self._database, counted)
        return user_from(row)

    def with_oidc(self, subject: str, email: str | None, may_join: bool) -> User:
        """`email` is one that the provider has verified. It ties an account of that name to `subject`, once."""
        if not (known := self._where(users.c.oidc_subject == subject)) and email:
            if may_join and self.exist() and not self._where(users.c.name == plain_name(email)):
                self.add(email, None)
            untied = update(users).where(users.c.name == plain_name(email), users.c.oidc_subject.is_(None))
            self._database.write(untied.values(oidc_subject=subject))
            known = self._where(users.c.oidc_subject == subject)
        if not known or known[0].is_disabled:
            raise ForbiddenError("You have no account here. Ask an administrator to add your verified email address.")
        return known[0]

    def secret(self, name: str) -> str:
        """A random value that all replicas share."""
        with self._database.writing() as connection:
            if not (value := connection.scalar(select(facts.c.value).where(facts.c.name == name))):
                set_fact(connection, name, value := secrets.token_urlsafe(32))
        return value

    def _where(self, which: ColumnElement[bool]) -> list[User]:
        return [user_from(row) for row in self._database.rows(select(users).where(which).order_by(users.c.name))]

    def _one(self, which: ColumnElement[bool], missing: str) -> User:
        if found := self._where(which):
            return found[0]
        raise NotFoundError(missing)
