"""Serves the pages and the API from one process: `streamlit run streamlit_app.py`."""

import sys
from pathlib import Path

import streamlit as st

from research.api.app import Server
from research.errors import ResearchError
from research.installation import served
from research.ui.frame import show_page


def main() -> None:
    show_page(Path(__file__).with_name("pages"))


try:
    server = Server(served(), st.get_option("server.address"), st.get_option("server.port"))
except ResearchError as error:
    sys.exit(str(error))

# Streamlit looks for this assignment, as written. A callable keeps it from listing pages/ by itself.
app = st.App(main, routes=server.routes, middleware=server.middleware, lifespan=server.lifespan)
