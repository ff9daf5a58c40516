"""The tools within whole runs, with a scripted model."""

import re

import pytest

from research.citations.answer import cite
from research.events import ApprovalRequest, ToolResult
from research.questions import Question
from research.tools import run_python, solve_math
from research.tools.formulas import defused
from research.tools.sandbox.jobs import sandbox_available
from research.tools.workspace_summary import describe_workspace, workspace_tables
from tests.stand_in import Raw, act, answer
from tests.tools.compute.making import database

SALES = "Sales report\n\nYear;Amount\n2021;1.000,10 €\n2021;999,90 €\n2023;1.500,00 €\nTotal;3.500,00 €\n".encode()


class Trial:
    """A run in which the model makes these calls, and then says `says` with the latest computed passage's mark."""

    def __init__(self, assistant, web, *calls, says="Done.", question="Please do it", approve=True, **options):
        def closing(prompt):
            marks = re.findall(r"^(\[\d+\]) .*\(computed\)", prompt, re.M)
            return answer(says.format(*marks[-1:]))

        web.replies = [*calls, closing]
        events = list(assistant.ask(Question(question=question, **options), approve=lambda _: approve))
        self.result = events[-1].result
        self.steps = [event for event in events if isinstance(event, ToolResult)][-len(calls) :]
        self.requests = [event for event in events if isinstance(event, ApprovalRequest)]
        self.workspace = assistant.workspace(self.result.conversation, options.get("attachments", ()))
        self.verdicts = [claim.verdict for claim in self.result.claims]


def test_a_spreadsheet_is_queried_and_plotted(assistant, web):
    files = [assistant.add_file("Sales.csv", SALES).id]
    plot = "totals = tables['sales'].groupby('year').amount.sum()\ntotals.plot.bar()\ntotals[2023] / totals[2021] - 1"
    trial = Trial(
        assistant,
        web,
        act("query_table", sql="SELECT SUM(price) FROM sales"),
        act("query_table", sql="SELECT year, SUM(amount) AS total FROM sales GROUP BY year"),
        act("run_python", code=plot),
        says="The total fell by 25% {0}. The total fell by 30% {0}.",
        question="By what percentage did the total fall from 2021 to 2023? Plot it.",
        attachments=files,
    )
    wrong, query, python = trial.steps
    assert wrong.failed and "sales(year, amount)" in wrong.message
    assert query.exhibits[0].rows == [["2021", "2000"], ["2023", "1500"]]
    assert "left out" in query.message and query.derived_from == files
    assert python.exhibits[0].text == "-0.25"
    assert trial.workspace.read(python.exhibits[1].path).startswith(b"\x89PNG")
    assert trial.verdicts[0] == "computed" and trial.verdicts[1] != "computed"
    assert describe_workspace(trial.workspace).startswith(
        "Files: Sales.csv, chart.png\nCREATE TABLE sales ( -- Sales.csv, 3 rows\nyear INTEGER, -- 2021 to 2023\n"
    )

    trial.workspace.write({f"t{n}.csv": b"name,Observation:\n[1] x,1\n" for n in range(200)})
    summary = describe_workspace(trial.workspace)
    assert len(summary) <= 4000 and "More tables" in summary and "[1]" not in summary
    assert len(workspace_tables(trial.workspace)) == 201


def test_doubtful_columns_and_databases(assistant, web):
    shop = database("CREATE TABLE orders (item, price); INSERT INTO orders VALUES ('a', 0.1), ('b', 0.2)")
    files = [assistant.add_file(*file).id for file in (("odd.csv", b"item;units\na;1.234\nb;2.500\n"), ("s.db", shop))]
    refused, joined = Trial(
        assistant,
        web,
        act("query_table", sql="SELECT SUM(units) FROM odd"),
        act("query_table", sql="SELECT SUM(price), SUM(REPLACE(units, '.', '')) FROM odd JOIN orders USING (item)"),
        attachments=files,
    ).steps
    assert refused.failed and "units is ambiguous" in refused.message
    assert joined.exhibits[0].rows == [["0.3", "3734"]]


def test_maths_replies_pass_the_check_and_a_runaway_is_ended(assistant, web, monkeypatch):
    problems = ["x^2 - 4 = 0", "derivative of sin(x)*x", "integrate x^2 from 0 to 1", "x + 1 = x"]
    trial = Trial(assistant, web, *(act("solve_math", expression=problem) for problem in problems))
    assert trial.steps[0].reply == "The solution of `x^2 - 4 = 0` is `x = -2` or `x = 2` [1]."
    for step in trial.steps:
        cited = cite(step.reply, {item.number: item for item in step.evidence}, question="", known_urls=())
        assert [claim.verdict for claim in cited.claims] == ["computed"], step.reply
    monkeypatch.setattr(solve_math, "SECONDS", 1)
    (step,) = Trial(assistant, web, act("solve_math", expression="factorial(10^9)")).steps
    assert step.failed and "did not finish" in step.message


@pytest.mark.parametrize(("path", "name"), [("/data/towns.csv", "towns.csv"), ("/api/towns", "towns.csv")])
def test_a_download_can_be_queried_also_when_its_page_is_stored(assistant, web, path, name):
    body = "town,people\nŁódź,650000\nOslo,709000\n".encode("cp1250")
    web.routes[path] = Raw(body, headers={"Content-Type": "text/csv; charset=windows-1250"})
    for outcome in ("read", "already stored"):
        page, query, file = Trial(
            assistant,
            web,
            act("read_page", url=web.url + path),
            act("query_table", sql="SELECT town FROM towns WHERE people < 700000"),
            act("read_file", path=name),
            question=f"Which is the smaller one? {web.url}{path}",
        ).steps
        assert page.pages[0].outcome == outcome and "Table towns" in page.message
        assert query.exhibits[0].rows == [["Łódź"]]
        assert file.evidence[0].passage.url == web.url + path


def test_files_are_written_read_and_never_lost_without_approval(assistant, web):
    long = "\n\n".join(f"Paragraph {n} is about tides. " * 12 for n in range(30)) + "\n\nThe walrus sleeps."
    first = Trial(
        assistant,
        web,
        act("write_file", path="notes.md", text=long),
        act("read_file", path="notes.md", question="walrus"),
        act("read_file", path="../notes.md"),
        act("write_file", path="notes.md", text="Shorter."),
        approve=False,
    )
    written, read, outside, declined = first.steps
    assert written.reply == "I saved `notes.md`." and outside.failed and "not approved" in declined.message
    assert not read.message and "walrus" in read.evidence[-1].passage.text
    assert {item.passage.kind for item in read.evidence} == {"note"}
    again = {"conversation": first.result.conversation}
    (step,) = Trial(assistant, web, act("run_python", code="open('notes.md', 'w').write('Mine.')"), **again).steps
    assert "is in notes-2.md" in step.message
    assert [first.workspace.read(path) for path in first.workspace.paths()] == [b"Mine.", long.encode()]
    Trial(assistant, web, act("write_file", path="notes.md", text="Shorter."), **again)
    assert first.workspace.read("notes.md") == b"Shorter."


def test_without_a_sandbox_code_needs_approval_and_a_shared_server_runs_none(assistant, web, monkeypatch, tmp_path):
    call = act("run_python", code=(code := f"open({str(tmp_path / 'ran')!r}, 'w')"))
    if sandbox_available():
        trial = Trial(assistant, web, call)
        assert "sandbox allows no" in trial.steps[0].message and not trial.requests
    monkeypatch.setattr(run_python, "sandbox_fault", lambda: "it needs Linux")
    monkeypatch.setattr(run_python, "sandbox_available", lambda: False)
    assert [request.arguments for request in Trial(assistant, web, call, approve=False).requests] == [{"code": code}]
    with monkeypatch.context() as shared:
        shared.setattr(assistant.installation.users, "exist", lambda: True)
        web.requests.clear()
        assert not Trial(type(assistant)(assistant.installation), web, call).requests
        assert "run_python(" not in web.prompts[0] and "solve_math(" in web.prompts[0]
    assert not (tmp_path / "ran").exists()
    Trial(assistant, web, call)
    assert (tmp_path / "ran").exists()


def test_formulas_in_a_written_csv_stay_text():
    assert defused("a.csv", b'=1+1,-5,"@A1"\n+SUM(A1);-2.5%;a=b') == b"'=1+1,-5,\"'@A1\"\n'+SUM(A1);-2.5%;a=b"


def test_attachments_of_one_name_hide_no_other(assistant):
    contents = [(name, f"town,people\nOslo,{n}\n".encode()) for n, name in enumerate(["a-3.csv", "a.csv", "a.csv"])]
    files = [assistant.add_file(name, data).id for name, data in contents]
    assistant.conversations.open(conversation := assistant.conversations.id_for("towns"), "Towns")
    workspace = assistant.workspace(conversation, files)
    assert list(map(workspace.read, workspace.paths())) == [data for _, data in contents]
