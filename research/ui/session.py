"""Whose page this is."""

import streamlit as st

from research.accounts.users import OPERATOR, USER_HEADER
from research.assistant import Assistant
from research.errors import ForbiddenError
from research.installation import served

KEPT = "assistant"


def mine() -> Assistant:
    """The gate names the user as the page connects, and checks their session again at each click."""
    installation = served()
    kept: Assistant | None = st.session_state.get(KEPT)
    user_id = st.context.headers.get(USER_HEADER, "")
    if kept and kept.user.id != (user_id or OPERATOR.id):  # someone else has logged in, in the same tab
        st.session_state.clear()
    elif kept and kept.settings is installation.settings and kept.user.is_limited == bool(user_id):
        return kept
    if not user_id and installation.users.exist():
        raise ForbiddenError("Log in first.")
    st.session_state[KEPT] = Assistant(installation, installation.users.get(user_id) if user_id else OPERATOR)
    return st.session_state[KEPT]
