"""Attached files go into the prompt whole where they fit, and whatever is left out is counted."""

import re

from tests.conftest import ask
from tests.samples import long_page
from tests.stand_in import Raw, act, answer

ENDING = "The last keeper of Tarnby lighthouse was Edda Morrick."
PASSAGE_LINE = re.compile(r"^(?:Observation: )?\[(\d+)\] (.+?) \(added .*?\): (.*)", re.MULTILINE)


def attach_long_file(assistant):
    return assistant.add_file("log.txt", long_page(ENDING).encode())


def test_a_file_that_fits_goes_in_whole_in_this_turn_and_the_next(open_assistant, web):
    assistant = open_assistant(research_context_tokens=128_000)
    file = attach_long_file(assistant)
    web.replies = [answer(ENDING)]
    first = ask(assistant, "Gib mir eine Zusammenfassung", attachments=[file.id])
    ask(assistant, "More detail", conversation=first.conversation)
    assert [len(PASSAGE_LINE.findall(prompt)) for prompt in web.prompts] == [file.passages] * 2
    assert (first.notices, first.claims[0].verdict) == ([], "supported")


def test_the_model_and_the_user_get_the_true_count_of_a_file_that_does_not_fit(open_assistant, web):
    assistant = open_assistant(research_context_tokens=4000, research_evidence_tokens=500)
    file = attach_long_file(assistant)
    web.replies = [answer("I could not find that.")]
    result = ask(assistant, "How many barrels of stores were counted?", attachments=[file.id])
    shown_count = len(PASSAGE_LINE.findall(web.prompts[0]))
    assert f"log.txt ({file.passages} passages)" in web.prompts[0]
    assert f"Only {shown_count} of the " in web.prompts[0]
    assert f"{shown_count} of the {file.passages} passages of “log.txt”" in result.notices[0]


def test_a_question_over_18_long_files_reaches_each(assistant, web):
    texts = [long_page(f"The keeper of station {index} was paid {300 + index} crowns.")[-9000:] for index in range(18)]
    files = [assistant.add_file(f"station-{index}.txt", text.encode()) for index, text in enumerate(texts)]
    web.replies = [answer("I could not find that.")]
    ask(assistant, "What was each keeper paid?", attachments=[file.id for file in files])
    assert all(f"paid {300 + index} crowns" in web.prompts[0] for index in range(18))


def test_sections_cover_a_file_exactly_once(open_assistant, web):
    assistant = open_assistant(research_context_tokens=8000)
    file = attach_long_file(assistant)
    web.replies = [*(act("read_file", path="log.txt", section=section) for section in range(1, 5)), answer(ENDING)]
    result = ask(assistant, "Read it all", attachments=[file.id])
    contents = [step.content for step in result.trace if step.type == "tool_result" and step.tool == "read_file"]
    assert sum(len(re.findall(r"^\[\d+\] ", content, re.MULTILINE)) for content in contents) == file.passages
    assert "There is no section 4" in contents[-1]


def test_summarize_reads_every_section_and_its_citations_hold(open_assistant, web):
    def reply(prompt):
        if "one section of a text" in prompt:
            number, _, text = PASSAGE_LINE.findall(prompt)[-1]
            return f"{text.rstrip('.').rpartition('. ')[2]} [{number}]."
        if "Observation:" not in prompt:
            return act("summarize")
        return answer(prompt.rpartition("sections.\n")[2])

    assistant = open_assistant(research_context_tokens=4000)
    file = attach_long_file(assistant)
    web.replies = [reply]
    result = ask(assistant, "Résume tout", attachments=[file.id])
    sections = [prompt for prompt in web.prompts if "one section of a text" in prompt]
    assert sum(len(PASSAGE_LINE.findall(prompt)) for prompt in sections) == file.passages
    assert (result.notices, {claim.verdict for claim in result.claims}) == ([], {"supported"})
    assert "Edda Morrick" in result.claims[-1].text


def test_a_quota_limits_what_goes_in_whole(open_assistant, web, monkeypatch):
    assistant = open_assistant(research_context_tokens=128_000)
    monkeypatch.setattr(assistant.quotas, "affordable", lambda chain: (chain, 9000))
    web.replies = [answer("I could not find that.")]
    result = ask(assistant, "Summarise this", attachments=[attach_long_file(assistant).id])
    assert len(web.prompts[0]) < 9000 * 3
    assert "The rest was left out" in result.notices[0]


def test_a_table_is_summarised_from_its_columns(assistant, web):
    file = assistant.add_file("orders.csv", b"Region,Units\n<b>East,4\nWest,9\nWest,2\n")
    web.replies = [act("summarize", source="orders.csv"), lambda prompt: answer(prompt.rpartition("Observation: ")[2])]
    result = ask(assistant, "What is this?", attachments=[file.id])
    assert "Column units: 2 to 9 [1]." in result.answer
    assert {claim.verdict for claim in result.claims} == {"supported"}


def test_after_an_overflow_the_file_is_searched_and_the_count_is_of_the_accepted_prompt(open_assistant, web):
    assistant = open_assistant(research_context_tokens=128_000)
    file = attach_long_file(assistant)
    overflow = Raw({"error": {"message": "maximum context length", "code": "context_length_exceeded"}}, 400)
    web.replies = [overflow, answer(ENDING)]
    result = ask(assistant, "Who was the last keeper?", attachments=[file.id])
    assert ENDING in web.prompts[1]
    assert f"{len(PASSAGE_LINE.findall(web.prompts[1]))} of the {file.passages} passages" in result.notices[0]


def test_a_finished_summary_survives_a_failure_of_the_next_call(open_assistant, web):
    assistant = open_assistant(research_context_tokens=8000)
    file = attach_long_file(assistant)

    def reply(prompt):
        if "one section of a text" in prompt:
            return f"The weather was noted each morning [{PASSAGE_LINE.findall(prompt)[1][0]}]."
        return Raw({"error": {"message": "No."}}, 401) if "Observation:" in prompt else act("summarize")

    web.replies = [reply]
    result = ask(assistant, "Sum it up", attachments=[file.id])
    assert (result.status, result.answer.count("The weather was noted")) == ("partial", 3)
