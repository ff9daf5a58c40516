"""Whole deep runs, with a scripted model."""

import threading

from research.citations.marks import cited, without_marks
from tests.agent.deep.script import BRIDGE, FRUIT, MAKER, REQUEST, SECTIONS, Script, sections_of
from tests.conftest import ask, tools_used
from tests.samples import REPORT_PAGES, pdf
from tests.stand_in import Raw, act, answer


def test_a_report_from_parallel_branches_and_a_second_round_then_a_follow_up(assistant, web):
    both_at_once = threading.Barrier(2, timeout=30)

    def agent(prompt):
        both_at_once.wait()
        return answer("I have what I need.")

    web.replies = [Script(gaps=f"1. {FRUIT}\n2. {MAKER}", agents={BRIDGE: agent, MAKER: agent})]
    result = ask(assistant, REQUEST, mode="deep")

    assert (result.status, result.notices) == ("answered", [])
    assert list(sections_of(result)) == [
        *("Summary", "The bridge", "The maker", "The fruit", "Where sources disagree", "What could not be found")
    ]
    assert [claim.verdict for claim in result.claims] == ["supported"] * 5
    assert cited(result.answer) == [source.number for source in result.sources] == [1, 2, 3]
    for claim in result.claims:
        assert without_marks(result.answer[claim.start : claim.end]) == claim.text
        assert claim.quote in result.sources[claim.quote_source - 1].passage
    assert result.usage.model_calls == 1 + 2 + 1 + 1 + 3 + 1
    assert len(web.received("/wiki/Karsel")) == 1
    calls = [(at, step.tool) for at, step in enumerate(result.trace) if step.type == "tool_call"]
    assert all((result.trace[at + 1].type, result.trace[at + 1].tool) == ("tool_result", tool) for at, tool in calls)
    assert not any("store_research" in prompt for prompt in web.prompts)

    web.replies = [answer("Ilka Dorran is the chief executive of Vellmar Instruments.")]
    searches = len(web.received("/search"))
    again = ask(assistant, "Put that more briefly", conversation=result.conversation)
    assert [(claim.verdict, claim.sources) for claim in again.claims] == [("supported", [1])]
    assert again.sources[0].passage == result.sources[1].passage
    assert len(web.received("/search")) == searches


def test_failures_are_rewritten_dropped_or_flagged_and_copies_and_repeats_are_edited(assistant, web):
    bridge = (
        "# The bridge\n\nThe main span of the Karsel Bridge is 900 metres long {412}. It was designed by Ivo Prenn "
        "{412}. It is painted in emerald and gold {412}. It is a cable-stayed bridge that carries the coast road over "
        "the Ondra estuary {412}. Ilka Dorran is the chief executive of Vellmar Instruments {Dorran}.\n"
        "Missing: what it cost, see [here](http://made.up/x)"
    )
    maker = SECTIONS[MAKER] + " Vellmar Instruments was founded in Skarn in 1962 {Dorran}."
    rewrite = "1. The Karsel Bridge has a main span of 412 metres {412}.\n2. DROP\n3. It is painted in pink {412}."
    both = "Tell me of the Karsel Bridge and of Vellmar Instruments"
    sections = {both: bridge, MAKER: maker}
    web.replies = [Script([both, MAKER], sections=sections, rewrite=rewrite, summary="It opened in 1850 {412}.")]
    result = ask(assistant, REQUEST, mode="deep")

    text = result.answer
    assert "412 metres" in text
    assert not any(words in text for words in ("900", "Prenn", "pink", "1850", "made.up"))
    assert "emerald and gold [1]. *(not confirmed)*" in text
    assert "“It is a cable-stayed bridge that carries the coast road over the Ondra estuary” [1]." in text
    assert text.count("Ilka Dorran") == text.count("412 metres") == 1
    assert sections_of(result)["What could not be found"] == "- what it cost, see here"


def test_sources_that_disagree_are_both_cited(assistant, web):
    web.articles["Bridges of the coast"] = "The Karsel Bridge opened to traffic in 1991. Ferries ran until then."
    said = "# Opening\n\nThe Karsel Bridge opened to traffic in 1987 {1987}."
    web.replies = [Script([BRIDGE, "Zzyzx qwfp?"], sections={BRIDGE: said}, summary="")]
    result = ask(assistant, REQUEST, mode="deep")

    sections = sections_of(result)
    assert all(words in sections["Where sources disagree"] for words in ("1987", "1991", "[1]", "[2]"))
    assert sections["What could not be found"] == "- Zzyzx qwfp? — No source answered this."


def test_a_list_has_distinct_cited_rows_and_says_why_there_are_fewer(assistant, web):
    web.articles = {
        "Dorran on tides": "On 3 May 2019, Ilka Dorran said that tide gauges save lives. "
        "On 3 May 2019, Ilka Dorran also said that harbours need better warnings.",
        "Dorran in Skarn": "In June 2021, Ilka Dorran said that tide gauges should be free to read.",
    }
    rows = (
        "- Ilka Dorran said on 3 May 2019 that tide gauges save lives {lives}.\n"
        "- Ilka Dorran said on 3 May 2019 that harbours need better warnings {lives}.\n"
        "- Ilka Dorran said in June 2021 that tide gauges should be free to read {free}.\n"
        "- Ilka Dorran said in 2023 that the moon is to blame {free}."
    )
    web.replies = [
        Script(
            ["What has Ilka Dorran said about tide gauges?"],
            rows=rows,
            summary="",
            layout='{"rows": 10, "separate": "occasions"}',
        )
    ]
    request = "Ten statements by Ilka Dorran on tide gauges, each from a separate occasion, with a source for each"
    result = ask(assistant, request, mode="deep")

    sections = sections_of(result)
    assert [line.split(" | ")[2:] for line in sections["The list"].splitlines()[2:]] == [
        ["3 May 2019", "127.0.0.1 |"],
        ["June 2021", "127.0.0.1 |"],
    ]
    assert [(claim.verdict, claim.sources) for claim in result.claims] == [("supported", [1]), ("supported", [2])]
    assert result.status == "partial"
    assert all(w in sections["What could not be found"] for w in ("Only 2 of the 10", "occasion", "not be confirmed"))


def test_a_comparison_has_a_table_whose_rows_are_checked(assistant, web):
    table = (
        "| Aspect | Karsel Bridge | Vellmar Instruments |\n|---|---|---|\n"
        "| Opened or founded | 1987 {1987} | 1962 {1962} |\n| Staff | 5,000 {1987} | 7,000 {1962} |"
    )
    web.replies = [
        Script(table=table, rewrite="1. DROP", layout='{"compare": ["Karsel Bridge", "Vellmar Instruments"]}')
    ]
    result = ask(assistant, "Compare the Karsel Bridge and Vellmar Instruments", mode="deep")
    assert sections_of(result)["Side by side"].splitlines()[2:] == ["| Opened or founded | 1987 [1] | 1962 [2] |"]


def test_attached_files_are_researched_without_the_web_in_a_small_window(open_assistant, web):
    assistant = open_assistant(research_context_tokens=1500)
    file = assistant.add_file("board.pdf", pdf(*REPORT_PAGES))
    question = "How much does the reservoir at Melk hold?"
    section = "# Melk\n\nMelk's new reservoir holds 38 million litres {Melk holds}."
    agents = {"Action: calculate": answer("Done."), question: act("calculate", expression="38 * 2")}
    web.replies = [Script([question], sections={question: section}, agents=agents, summary="")]
    result = ask(assistant, "Report on the water board", mode="deep", attachments=[file.id])

    assert [(source.origin, source.location) for source in result.sources] == [("attachment", "p. 3")]
    assert "calculate" in tools_used(result)
    assert not web.received("/search")
    assert max(map(len, web.prompts)) < 1500 * 3


def test_nothing_found_is_no_evidence(assistant, web):
    web.replies = [Script(["Zzyzx qwfp?"], agents={"Zzyzx": answer("It is 42 [1].")})]
    result = ask(assistant, REQUEST, mode="deep")
    assert (result.status, result.sources, "42" in result.answer) == ("no_evidence", [], False)


def test_a_section_that_overflows_the_window_is_asked_for_again_and_a_rewrite_keeps_its_row(assistant, web):
    table = "# Bridge\n\n| Bridge | Main span |\n|---|---|\n| Karsel Bridge | 900 metres {412} |"
    tries = [Raw({"error": {"message": "maximum context length", "code": "context_length_exceeded"}}, 400), table]
    rewrite = "1. | Karsel Bridge | 412 metres {412} |"
    web.replies = [Script([BRIDGE], sections={BRIDGE: lambda _: tries.pop(0)}, rewrite=rewrite)]
    result = ask(assistant, REQUEST, mode="deep")
    assert result.status == "answered"
    assert sections_of(result)["Bridge"].endswith("|---|\n| Karsel Bridge | 412 metres [1] |")


def test_a_model_with_nothing_to_say_still_gives_a_report(assistant, web):
    web.replies = ["Answer: OK"]
    result = ask(assistant, "The Karsel Bridge", mode="deep")
    assert [request["body"]["query"] for request in web.received("/search")] == ["The Karsel Bridge"]
    assert "1987" in result.answer


def test_a_fenced_section_with_an_invented_heading_and_a_list_of_gaps(assistant, web):
    written = "```markdown\n# It fell down in 1999\n\nThe bridge's main span measures 412 metres {412}.\n\n"
    web.replies = [Script([BRIDGE], sections={BRIDGE: written + "**Missing:**\n- its cost\n- its architect\n```"})]
    sections = sections_of(ask(assistant, REQUEST, mode="deep"))
    assert not any("1999" in heading or "no source" in text for heading, text in sections.items())
    assert "its architect" in sections["What could not be found"]


def test_deleting_a_file_takes_its_words_out_of_the_report(assistant, web):
    file = assistant.add_text("Memo", "The Zorvath merger closes in March, once the board of the company has met.")
    web.replies = [answer("The Zorvath merger closes in March, once the board of the company has met [1].")]
    result = ask(assistant, "When does the Zorvath merger close?", mode="deep", attachments=[file.id])
    assert "March" in result.answer
    assistant.knowledge.delete([file.id])
    assert "March" not in str(assistant.runs.get(result.id).log.events)


def test_no_more_rows_are_asked_of_the_model_than_a_list_can_use(assistant, web):
    prompts = []
    web.replies = [
        Script(
            [BRIDGE],
            rows=lambda prompt: prompts.append(prompt) or "- The span is 412 metres {412}.",
            layout='{"rows": 900}',
        )
    ]
    ask(assistant, "List 900 facts about the Karsel Bridge", mode="deep")
    assert "List up to 100 distinct items" in prompts[0]
