"""The list of tools."""

from research.tools.calculate import calculate
from research.tools.change_research import forget_research, update_research
from research.tools.context import ToolContext
from research.tools.draw_chart import draw_chart
from research.tools.get_weather import get_weather
from research.tools.mailbox import may_read_mail, may_send_mail
from research.tools.query_table import query_table
from research.tools.read_file import read_file
from research.tools.read_inbox import read_inbox
from research.tools.read_page import read_page
from research.tools.run_python import can_run_python, run_python
from research.tools.search_arxiv import may_search_arxiv, search_arxiv
from research.tools.search_knowledge import search_knowledge
from research.tools.search_web import search_web
from research.tools.search_wikipedia import may_search_wikipedia, search_wikipedia
from research.tools.send_email import send_email
from research.tools.solve_math import solve_math
from research.tools.store_research import store_research
from research.tools.summarize import summarize
from research.tools.tool import Tool
from research.tools.translate import translate
from research.tools.write_file import write_file


def _may_have_files(run: ToolContext) -> bool:
    """With the web, read_page may download one in the course of the run."""
    return run.question.web is not False or bool(run.files or run.workspace.paths())


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(search_web, uses_network=True, finds_evidence=True),
        Tool(read_page, uses_network=True, finds_evidence=True),
        Tool(search_knowledge, finds_evidence=True),
        Tool(store_research, changes=True),
        Tool(update_research, changes=True),
        Tool(forget_research, changes=True),
        Tool(calculate),
        Tool(search_wikipedia, uses_network=True, finds_evidence=True, offered=may_search_wikipedia),
        Tool(search_arxiv, uses_network=True, finds_evidence=True, offered=may_search_arxiv),
        Tool(get_weather, uses_network=True, finds_evidence=True),
        Tool(translate),
        Tool(read_inbox, uses_network=True, finds_evidence=True, offered=may_read_mail),
        Tool(send_email, uses_network=True, changes=True, offered=may_send_mail),
        Tool(solve_math),
        Tool(run_python, uses_workspace=True, offered=can_run_python),
        Tool(query_table, uses_workspace=True, offered=_may_have_files),
        Tool(read_file, uses_workspace=True, finds_evidence=True, offered=_may_have_files),
        Tool(summarize, finds_evidence=True, is_long_running=True, offered=_may_have_files),
        Tool(draw_chart, uses_workspace=True),
        Tool(write_file, changes=True),
    )
}
