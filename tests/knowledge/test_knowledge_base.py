import shutil
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import UniqueConstraint

from research.documents import Document, Section
from research.errors import BadInputError
from research.knowledge.scope import Scope
from research.knowledge.topics import topic_map
from research.knowledge.writer import Incoming
from research.questions import Filters
from research.storage.folder import DataFolder, FolderBusyError
from research.storage.tables import metadata
from tests.samples import ARTICLES, BRIDGE, BRIDGE_QUESTION, REPORT_PAGES, pdf
from tests.servers import storage as storage
from tests.stand_in import Raw

# Shares no word with the bridge's article but its subject, so only vectors can find it.
BY_MEANING = "Which crossing lets cars drive above a river mouth?"


def titles(assistant, query, **filters):
    return list(dict.fromkeys(passage.title for passage in assistant.search(query, 8, Filters(**filters))))


def by_vector(assistant):
    return [passage.title for passage in assistant.knowledge.search(BY_MEANING, 1, Scope(), floor=0)]


def fill(assistant):
    for title, text in ARTICLES.items():
        assistant.add_text(title, text)
    return assistant


def test_the_same_page_or_file_is_stored_once(assistant, web):
    report = pdf(*REPORT_PAGES)
    pages = {assistant.add_url(web.link(BRIDGE) + tail).id for tail in ("", "?utm_source=a#top", "?fbclid=1")}
    files = [assistant.add_file(name, report) for name in ("a.pdf", "copy of a.pdf")]
    assert (len(pages), files[0].id, files[1].unchanged, assistant.sources.count()) == (1, files[1].id, True, 2)


def test_a_refresh_replaces_the_passages_and_keeps_the_tags(assistant, web):
    page = assistant.add_url(web.link(BRIDGE))
    assistant.knowledge.writer.retag([page.id], add=["Roads"])
    web.articles[BRIDGE] = web.articles[BRIDGE].replace("1987", "1988")
    assert assistant.refresh(page.id).tags == ["roads"]
    assert ["1988" in passage.text for passage in assistant.search(BRIDGE_QUESTION, 5, Filters())] == [True]


def test_a_changed_file_leaves_its_unchanged_copy_alone(assistant):
    for path in ("/a/notes.txt", "/b/notes.txt"):
        assistant.add_file("notes.txt", b"The audit is in May.", path)
    assistant.add_file("notes.txt", b"The audit is in June.", "/a/notes.txt")
    assert assistant.sources.count() == 2
    assistant.add_file("notes.txt", b"The audit is in June.", "/b/notes.txt")
    assert [passage.text for passage in assistant.search("audit", 5, Filters())] == ["The audit is in June."]


def test_a_page_gets_its_byline_behind_the_answer(assistant, web):
    head = '<meta name="author" content="Ilka Dorran"><meta property="article:published_time" content="2021-03-04">'
    html = (
        f"<html><head><title>Tides</title>{head}</head><body><article><p>{ARTICLES[BRIDGE]}</p></article></body></html>"
    )
    web.routes["/tides"] = Raw(html, headers={"Content-Type": "text/html"})
    page = assistant.add_url(f"{web.url}/tides")
    assistant.installation.settle(60)
    source = assistant.sources.get(page.id)
    assert (source.authors, source.published_at) == (["Ilka Dorran"], date(2021, 3, 4))


def test_an_unrelated_store_returns_nothing(assistant):
    assert titles(fill(assistant), "How do vaccines train the immune system?") == []


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("GPT-4 is a language model, and C++ is a programming language.", 'What\'s "GPT-4" AND C++?'),
        ("東京タワーの高さは333メートルです。", "東京タワーの高さは？"),
        ("Высота Останкинской башни составляет 540 метров.", "Какова высота Останкинской башни?"),
    ],
)
def test_any_query_is_searched_as_words(assistant, text, query):
    fill(assistant).add_text("Wanted", text)
    assert titles(assistant, query)[0] == "Wanted"


def test_the_second_hop_finds_a_page_that_the_question_does_not_name(assistant):
    fill(assistant).add_text("Ilka Dorran", "Dorran grew up on a farm at Brack, and trained as a clockmaker.")
    found = titles(assistant, "What is the home town of the head of Vellmar Instruments?")
    assert found[:2] == ["Vellmar Instruments", "Ilka Dorran"]


def test_near_copies_merge_unless_they_disagree(assistant):
    text = ARTICLES[BRIDGE]
    assistant.add_text("Original", text)
    assistant.add_text("Mirror", f"Read more: {text.upper()}")
    assistant.add_text("Rival", text.replace("two years", "three years"))
    found = titles(assistant, BRIDGE_QUESTION)
    assert (len(found), "Rival" in found) == (2, True)


def test_filters_narrow_searches_and_lists_alike(assistant):
    for host, year in (("news.site.test", 2020), ("notsite.test", 2024)):
        document = Document(host, (Section(f"The Karsel Bridge was repainted in {year}."),), date(year, 1, 1))
        assistant.knowledge.add(Incoming(document, "web", f"https://{host}/a"))
    assistant.add_text("note", "The Karsel Bridge was repainted green.", tags=["Paint"])
    for filters, expected in [
        ({"sites": ["site.test"]}, {"news.site.test"}),
        ({"exclude_sites": ["site.test"]}, {"notsite.test", "note"}),
        ({"since": date(2022, 1, 1)}, {"notsite.test"}),
        ({"tags": ["paint"]}, {"note"}),
        ({"kinds": ["web"], "until": date(2022, 1, 1)}, {"news.site.test"}),
    ]:
        assert set(titles(assistant, "When was the Karsel Bridge repainted?", **filters)) == expected
        assert {source.title for source in assistant.sources.newest(9, 0, Scope(Filters(**filters)))} == expected


@pytest.mark.parametrize("storage", ["sqlite"], indirect=True)
@pytest.mark.parametrize("harm", ["deleted", "damaged", "crashed while opening"])
def test_a_harmed_index_is_rebuilt(open_assistant, tmp_path, harm):
    fill(open_assistant())
    open_assistant()  # closes the index, and has not opened it again
    index = tmp_path / "data" / "chroma"
    if harm == "deleted":
        shutil.rmtree(index)
    else:
        (index / "chroma.sqlite3").write_bytes(b"damaged" * 999)
    if harm == "crashed while opening":
        index.with_name("chroma-opening").touch()
    assert by_vector(open_assistant()) == [BRIDGE]


def test_another_embedding_model_rebuilds_the_index(open_assistant):
    first = fill(open_assistant())
    before = first.sources.openings(9, Scope())[0].vector
    assistant = open_assistant(research_embedding_model="sentence-transformers/all-MiniLM-L12-v2")
    assert by_vector(assistant) == [BRIDGE]
    assert assistant.sources.openings(9, Scope())[0].vector != before


def test_the_topic_map_groups_like_with_like(assistant):
    for n in range(4):
        assistant.add_text(f"bread {n}", f"Knead the dough for {n + 5} minutes, then bake the loaf in a hot oven.")
        assistant.add_text(f"orbit {n}", f"The satellite completed {n + 5} orbits of the planet after its launch.")
    dots = topic_map(assistant.sources.openings(99, Scope()))
    bread, orbit = ({dot.topic for dot in dots if dot.title.startswith(word)} for word in ("bread", "orbit"))
    assert (len(dots), bread & orbit) == (8, set())


def test_the_topic_map_shows_the_users_own_name_for_a_public_page(assistant, web):
    page = Incoming(Document(BRIDGE, (Section(ARTICLES[BRIDGE]),)), "web", web.link(BRIDGE), public=True)
    assistant.knowledge.writer.rename(assistant.knowledge.add(page), "My bridge")
    assistant.installation.settle(60)
    assert [row.title for row in assistant.sources.openings(9, Scope())] == ["My bridge"]


def test_only_a_note_can_be_edited(assistant, web):
    with pytest.raises(BadInputError, match="Only a note"):
        assistant.add_text("Forged", "It fell down.", replaces=assistant.add_url(web.link(BRIDGE)).id)


@pytest.mark.parametrize("storage", ["sqlite"], indirect=True)
def test_one_process_holds_the_folder(assistant):
    with pytest.raises(FolderBusyError):
        DataFolder(assistant.settings).hold()


def test_the_migrations_build_the_tables_that_the_code_declares(assistant):
    database = assistant.installation.database

    def is_declared(part, name, *_):
        is_postgres_key = database.is_postgres and isinstance(part, UniqueConstraint) and "key" in part.columns
        if name in ("ix_sources_owner", "ix_holdings_owner"):  # they would mislead SQLite's planner
            return database.is_postgres
        return not (is_postgres_key or (name or "").startswith(("passage_words", "long_key")))

    with database.writing() as connection:
        options = {"include_object": is_declared, "compare_type": False}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        assert database.is_postgres or connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_page_that_has_moved_is_replaced_on_refresh(assistant, web):
    page = assistant.add_url(web.link(BRIDGE))
    web.routes[f"/wiki/{BRIDGE}"] = Raw(status=301, headers={"Location": "/wiki/Quillfruit"})
    moved = assistant.refresh(page.id)
    assert (moved.id, moved.url, assistant.sources.count()) == (page.id, web.link("Quillfruit"), 1)
