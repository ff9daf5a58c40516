"""The account page: the user's password, sessions and API keys, and for an administrator the other accounts."""

from html import escape

import streamlit as st

from research.accounts.credentials import COOKIE, Credential
from research.accounts.users import SCOPES, User
from research.errors import ResearchError
from research.ui.navigation import show_tabs
from research.ui.safe_text import block, label, when
from research.ui.session import mine
from research.ui.sharing import show_share_links

SCOPE_MEANINGS = {"read": "Read", "ask": "Read and ask", "write": "Read, ask, change and approve"}
LIFETIMES = {"30 days": 30, "A year": 365, "Never": None}
LOG_OUT = '<form method="post" action="/logout" class="ra ra-log-out"><button>Log out</button></form>'
TO_LOGIN = '<script>location.assign("/login")</script>'


def show_account() -> None:
    user = mine().user
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(label(user.name), anchor=False)
        st.html(LOG_OUT, width="content")
    views = {"API keys": _show_keys, "Sessions": _show_sessions, "Share links": show_share_links}
    views |= {"Password": _show_password} if user.has_password else {}
    show_tabs(views | ({"Users": _show_users} if user.is_admin else {}), "account")


def _show_keys() -> None:
    user, credentials = mine().user, mine().installation.credentials
    with st.form("new-key", clear_on_submit=True):
        name = st.text_input("What the key is for", max_chars=100)
        scope = st.radio("It may", SCOPES, index=1, format_func=SCOPE_MEANINGS.__getitem__, horizontal=True)
        lifetime = st.radio("It expires after", LIFETIMES, index=1, horizontal=True)
        if st.form_submit_button("Create a key", type="primary"):
            st.code(credentials.issue(user, "key", name, scope, LIFETIMES[lifetime]), language=None, wrap_lines=True)
            st.caption("Copy it now, as it can't be shown again. Send it as `Authorization: Bearer KEY`.")
    for key in credentials.of(user, "key"):
        _show_credential(key, SCOPE_MEANINGS[key.scope])


def _show_sessions() -> None:
    credentials = mine().installation.credentials
    current = credentials.id_of(st.context.cookies.get(COOKIE, ""))
    for session in credentials.of(mine().user, "session"):
        _show_credential(session, "This session" * (session.id == current), revocable=session.id != current)


def _show_credential(credential: Credential, about: str, revocable: bool = True) -> None:
    expiry = f"expires {when(credential.expires_at)}" if credential.expires_at else "never expires"
    facts = " · ".join(filter(None, [about, f"made {when(credential.created_at)}", expiry]))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.html(block("ra-item", f'{escape(credential.label or "Unnamed")}<span class="ra-hint">{facts}</span>'))
        if revocable and st.button("Revoke", key=credential.id):
            mine().installation.credentials.revoke(mine().user, credential.id)
            st.rerun()


def _show_password() -> None:
    user, users = mine().user, mine().installation.users
    with st.form("password", clear_on_submit=True):
        old = st.text_input("Present password", type="password", autocomplete="current-password")
        new, again = (st.text_input(name, type="password") for name in ("New password", "New password again"))
        st.caption("Changing it logs you out everywhere. Your API keys keep working.")
        if not st.form_submit_button("Change the password", type="primary"):
            return
    if new != again:
        st.error("The two new passwords differ.")
        return
    users.set_password(users.with_password(user.name, old, "the account page"), new)
    st.html(TO_LOGIN, unsafe_allow_javascript=True)


def _show_users() -> None:
    mine().require_admin()
    users = mine().installation.users
    with st.form("new-user", clear_on_submit=True):
        name = st.text_input("Name", help="For single sign-on, their email address.")
        password = st.text_input("First password", type="password", help="Leave it empty for single sign-on only.")
        is_admin = st.checkbox("Administrator")
        if st.form_submit_button("Add the account", type="primary"):
            try:
                users.add(name, password or None, is_admin)
            except ResearchError as error:
                st.error(label(str(error)))
    for user in users.all():
        _show_user(user)


def _show_user(user: User) -> None:
    about = " · ".join(["Administrator"] * user.is_admin + ["Disabled"] * user.is_disabled)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.html(block("ra-item", f'{escape(user.name)} <span class="ra-about">{about}</span>'))
        if user.id != mine().user.id and st.button("Enable" if user.is_disabled else "Disable", key=f"user-{user.id}"):
            mine().installation.users.set_disabled(user, not user.is_disabled)
            st.rerun()
