"""Calls a tool as a run does, against the reference services on loopback."""

from research.citations.answer import cite
from research.events import ApprovalDecision, Channel
from research.models.chat import Fallback
from research.questions import Question
from research.tools.context import Permits, ToolContext
from research.tools.executor import ToolExecutor, list_offered_tools
from research.tools.registry import TOOLS
from research.tools.workspace import Workspace


class Trial:
    """One run's context. `decide` answers each request for approval."""

    def __init__(self, assistant, question="Tell me.", decide=lambda _: True, **options):
        async def approve(request):
            self.approvals.append(request)
            return ApprovalDecision(approved=decide(request))

        self.installation, self.approvals = assistant.installation, []
        asked, channel = Question(question=question, **options), Channel(lambda _: None, approve)
        models = Fallback(self.installation.models.chain(None))
        workspace = Workspace(self.installation.database, assistant.quotas.owner, "none", assistant.sources)
        self.run = ToolContext(
            assistant.services(), asked, question, Permits([]), channel, models, workspace, web=asked.web is not False
        )

    @property
    def offered(self):
        return {tool.name for tool in list_offered_tools(self.run)}

    def call(self, tool, **arguments):
        return self.installation.on_loop(ToolExecutor(self.run, []).execute(TOOLS[tool], arguments, "", step=1))

    def checked(self, reply):
        run = self.run
        return cite(reply, run.evidence.by_number, question=run.query, known_urls=run.permits.urls)
