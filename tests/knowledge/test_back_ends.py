"""SQLite and PostgreSQL behave alike."""

import json
import random
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from research.documents import Document, Section
from research.errors import NotFoundError
from research.knowledge import keywords
from research.knowledge.scope import Scope
from research.knowledge.word_search import by_keyword
from research.knowledge.writer import Incoming, Writer
from research.questions import Filters
from research.runs.erasure import erase_source
from research.storage.database import Database
from research.storage.owners import Owner
from research.storage.tables import passages, sources
from research.storage.text import as_json, storable
from tests.conftest import ask
from tests.servers import postgres
from tests.servers import storage as storage
from tests.stand_in import act, answer

TEXTS = {
    "models": "GPT-4 is a language model, and C++ is a programming language.",
    "tower": "東京タワーの高さは333メートルです。",
    "cafe": "The “Crème Brûlée” of Zürich is served at noon.",
    "russian": "Высота Останкинской БАШНИ составляет 540 метров.",
    "hindi": "भारत की राजधानी दिल्ली है।",
    "thai": "กรุงเทพเป็นเมืองหลวง",
    "paths": "See docs/read_me.txt at example.org, or write to ilka@skarn.test about v2.75.",
    "stems": "The runners were running bridges' inspections.",
    "order": "New walls stand in York, and the WHO has an office.",
    "phrase": "New York has an office.",
}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def find(request, tmp_path_factory):
    place = postgres().new_database() if request.param == "postgres" else tmp_path_factory.mktemp("words") / "db"
    with closing(Database(place)) as database:
        for title, text in TEXTS.items():
            Writer(database, Owner(), erase_source).save(Incoming(Document(title, (Section(text),)), "text"))
        titles = dict(database.rows(select(passages.c.id, sources.c.title).join(sources)))
        yield lambda *groups: [titles[id_] for id_ in by_keyword(database, select(passages.c.id), groups, 9)]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("GPT-4", "models"),
        ("c++ & !(:*", "models"),
        ("高さ", "tower"),
        ("creme brulee", "cafe"),
        ("ZÜRICH", "cafe"),
        ("башни", "russian"),
        ("राजधानी", "hindi"),
        ("เมือง", "thai"),
        ("read", "paths"),
        ("skarn", "paths"),
        ("75", "paths"),
        ("inspection of a bridge", "stems"),
        ("WHO", "order"),
    ],
)
def test_keywords_find_the_same_passage(find, query, title):
    assert find(keywords.content_words(query)) == [title]


def test_a_name_is_matched_as_a_phrase_and_rare_words_count_most(find):
    assert find(["New York", "or"], ["office"]) == ["phrase"]
    assert find(["is", "has", "walls"])[0] == "order"


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4))
def test_no_text_is_read_as_an_operator(find, words):
    assert find(["Zürich", *words], ["noon", *words]).count("cafe") == 1


@given(st.text(st.sampled_from('\\u0"\0\ud800é')))
def test_json_keeps_all_but_the_characters_that_cannot_be_stored(text):
    assert json.loads(as_json([text])) == [storable(text)]
    assert len(storable(text)) == len(text)


@pytest.mark.parametrize("odd", ["\0", "\ud83d"], ids=["NUL", "surrogate"])
def test_odd_characters_fail_nothing(assistant, web, odd):
    note = assistant.add_text(f"Au{odd}dit", f"The audit{odd} is in May.", tags=[f"a{odd}b"])
    assert assistant.sources.count(Scope(Filters.model_construct(tags=(f"a{odd}b",)))) == 1
    assert assistant.search(f"audit{odd}", 1, Filters())[0].source_id == note.id
    assert assistant.sources.called(odd) == []
    for read in (assistant.sources.get, assistant.runs.get, assistant.conversations.get):
        with pytest.raises(NotFoundError):
            read(note.id + odd)

    web.replies = [act("search_knowledge", query=f"audit{odd}"), answer("It is\0 in May [1].")]
    result = ask(assistant, f"Which{odd} month?")
    stored = assistant.runs.get(result.id).log
    assert (stored.result.status, stored.result.notices) == ("answered", [])
    assert "tool_call" in [event.type for event in stored.events]
    assistant.conversations.change(result.conversation, f"May{odd}", tags=[odd])
    assert [found.id for found in assistant.conversations.find(f"month may{odd}", 9)] == [result.conversation]


def test_the_longest_address_is_stored_once(assistant):
    url = f"https://site.test/?key={random.Random(0).randbytes(1950).hex()}"
    page = Incoming(Document("Long", (Section("A page at a long address."),)), "web", url)
    assert assistant.knowledge.add(page) == assistant.knowledge.add(page) == assistant.sources.at(url).id
