"""Ranks passages by keyword, in either database. A passage must hold a phrase from each group."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Select, Text, cast, func, literal, literal_column, select

from research.knowledge.keywords import WORD
from research.storage.database import Database
from research.storage.tables import passage_words, passages

MAX_PHRASES = 40
SPARE = 10
Groups = Sequence[Sequence[str]]


def by_keyword(database: Database, ids: Select[Any], groups: Groups, count: int, is_most: bool = False) -> list[int]:
    """The best of the passages that `ids` selects. `is_most` says that it likely selects most that are stored."""
    groups = [[" ".join(WORD.findall(phrase.lower())) for phrase in group[:MAX_PHRASES]] for group in groups]
    if is_most and not database.is_postgres:  # ranking first spares a join for each of the many that match at all
        best = database.values(_sqlite(select(passage_words.c.rowid), groups).limit(SPARE * count))
        admitted = set(database.values(ids.where(passages.c.id.in_(best))))
        if len(admitted) >= count or len(best) < SPARE * count:
            return [id_ for id_ in best if id_ in admitted][:count]
    joined = ids.join(passage_words, passage_words.c.rowid == passages.c.id)
    return database.values((_postgres if database.is_postgres else _sqlite)(joined, groups).limit(count))


def _sqlite(ids: Select[Any], groups: Groups) -> Select[Any]:
    # Every phrase is quoted, so that none is read as an operator.
    expression = " AND ".join("({})".format(" OR ".join(f'"{phrase}"' for phrase in group)) for group in groups)
    table: ColumnElement[str] = literal_column("passage_words")
    return ids.where(table.match(expression)).order_by(func.bm25(table, 2.0, 1.0))


def _postgres(ids: Select[Any], groups: Groups) -> Select[Any]:
    """PostgreSQL's own ranking ignores how rare a word is, so each phrase's rank is weighted by that, as in BM25."""
    words: ColumnElement[Any] = literal_column("passage_words.words")
    phrases = func.unnest(cast([phrase for group in groups for phrase in group], ARRAY(Text))).table_valued("phrase")
    phrases = phrases.render_derived()
    query = func.phraseto_tsquery("research", phrases.c.phrase)
    holders = select(func.count()).select_from(passage_words).where(words.op("@@")(query)).scalar_subquery()
    total = select(func.max(passages.c.id) - func.min(passages.c.id) + 1).correlate(None).scalar_subquery()
    rarity = func.ln(1 + total / (holders + 0.5))
    terms = select(query.label("query"), rarity.label("rarity")).select_from(phrases).cte().prefix_with("MATERIALIZED")
    for group in groups[1:] and groups:
        any_phrase = " OR ".join(f'"{phrase}"' for phrase in group)
        ids = ids.where(words.op("@@")(func.websearch_to_tsquery("research", any_phrase)))
    weights = literal_column("'{0.5, 0.5, 0.5, 1}'::float4[]", Text)  # a title's words count double
    score = func.sum(terms.c.rarity * func.ts_rank(weights, words, terms.c.query, literal(1)))
    return ids.join(terms, words.op("@@")(terms.c.query)).group_by(passages.c.id).order_by(score.desc(), passages.c.id)
