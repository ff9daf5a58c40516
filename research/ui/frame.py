"""What every page has: the navigation, the styles, and the list of conversations."""

from importlib.resources import files
from pathlib import Path

import streamlit as st

from research.errors import ResearchError
from research.ui.navigation import open_conversation
from research.ui.safe_text import label
from research.ui.session import mine

LISTED_CONVERSATIONS = 15
STYLES = "".join(
    files("research").joinpath(name).read_text(encoding="utf-8") for name in ("export/answer.css", "ui/pages.css")
)
# On a phone the sidebar covers the page. Streamlit closes it there, and only there, at a press outside it.
CLOSE_AFTER_A_CHOICE = """<script>
window.closesSidebar ??= !document.addEventListener("click", (event) => {
    if (event.target.closest(".st-key-recent button, .st-key-new-chat button"))
        document.querySelector(".stMain").dispatchEvent(new MouseEvent("mousedown", {bubbles: true}));
});
</script>"""


def show_page(pages: Path) -> None:
    st.set_page_config(page_title="Research Assistant", page_icon="🔎")
    listed = [
        st.Page(pages / "chat.py", title="Chat", icon=":material/forum:", default=True),
        st.Page(pages / "knowledge.py", title="Knowledge", icon=":material/library_books:"),
        st.Page(pages / "history.py", title="History", icon=":material/history:"),
        st.Page(pages / "usage.py", title="Usage", icon=":material/bar_chart:"),
    ]
    if mine().user.is_admin:
        listed.append(st.Page(pages / "settings.py", title="Settings", icon=":material/settings:"))
    if mine().installation.users.exist():
        listed.append(st.Page(pages / "account.py", title="Account", icon=":material/account_circle:"))
    page = st.navigation(listed)
    st.html(f"<style>{STYLES}</style>")
    with st.sidebar:
        _show_conversations()
        st.html(CLOSE_AFTER_A_CHOICE, unsafe_allow_javascript=True)
    try:
        page.run()
    except ResearchError as error:
        st.error(label(str(error)), icon=":material/error:")
    mine().installation.is_wanted.set()


def _show_conversations() -> None:
    if st.button("New chat", key="new-chat", icon=":material/add:", width="stretch"):
        open_conversation(None)
    query = st.text_input("Search conversations", placeholder="Search conversations", label_visibility="collapsed")
    with st.container(key="recent", gap=None):
        for conversation in mine().conversations.find(query, LISTED_CONVERSATIONS):
            pin = ":material/keep:" if conversation.pinned else None
            title = label(conversation.title)
            title = f"**{title}**" if conversation.id == st.query_params.get("conversation") else title
            if st.button(
                title, key=f"recent-{conversation.id}", icon=pin, type="tertiary", width="stretch", wrap=False
            ):
                open_conversation(conversation.id)
