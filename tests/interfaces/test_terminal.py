"""What the terminal shows of a run."""

from research.cli import terminal
from research.events import ApprovalRequest, BranchEnded, Finished, Planned, ToolCall, ToolResult
from research.results import FileExhibit, Result, TableExhibit, TextExhibit

TABLE = TableExhibit(title="Sales", columns=["City", "Sum"], rows=[["東京", "12"], ["Oslo\x1b[2J"]], total_rows=5)
EXHIBITS = [
    TABLE,
    FileExhibit(path="my chart.png", size=1200, conversation="c"),
    TextExhibit(text="[bold]x = 2[/bold]"),
]
RESULT = Result(id="r", conversation="c", question="?", status="answered", answer="Done.", exhibits=EXHIBITS)


def test_a_deep_runs_steps_name_their_sub_question(capsys):
    events = [
        Planned(questions=["Who?", "When?"]),
        ToolCall(branch=1, tool="search_web", arguments={"query": "year"}, reason=""),
        ToolResult(branch=1, tool="query_table", seconds=1, exhibits=[TABLE]),
        BranchEnded(branch=0, error="No reply."),
        Planned(questions=["Why?"]),
        Finished(result=RESULT),
    ]
    assert terminal.follow(events) == RESULT
    shown = capsys.readouterr().err.splitlines()
    expected = {"(2) When?", "(2) → Searching the web: year", "(2)   Sales", "(1) Failed: No reply.", "(3) Why?"}
    assert expected <= set(shown)


def test_exhibits_are_shown_as_text_with_the_way_to_a_file(capsys):
    terminal.show_result(RESULT)
    shown = capsys.readouterr().out
    for part in ("東京", "3 more rows", "GET /api/conversations/c/files/my%20chart.png", "[bold]x = 2[/bold]"):
        assert part in shown
    assert "\x1b" not in shown


def test_an_approval_hides_nothing(capsys):
    arguments = {"to": ["ann@example.org"], "body": f"Pay\u200b\x1b[8m\n  to: bob\n{'x' * 5000}"}
    assert not terminal.approve(ApprovalRequest(tool="send_email", arguments=arguments, effect="Send this?"))
    assert capsys.readouterr().err.splitlines()[2:6] == [
        '  to: ["ann@example.org"]',
        r"  body: Pay\u200b\x1b[8m",
        "    │   to: bob",
        f"    │ {'x' * 5000}",
    ]
