"""Short names for tantivy's query objects. Its own parser is never used, since user input can crash it."""

from collections.abc import Iterable, Sequence

from tantivy import Occur, Query

from crawladmin.search.index.schema import SCHEMA


def equal(field: str, value: object) -> Query:
    return Query.term_query(SCHEMA, field, value, "basic")


def one_of(field: str, values: Iterable[object]) -> Query:
    return Query.term_set_query(SCHEMA, field, list(values))


def words_in(field: str, words: Sequence[str], weight: float = 1.0) -> Query:
    if len(words) == 1:
        query = Query.term_query(SCHEMA, field, words[0], "freq")
    else:
        query = Query.phrase_query(SCHEMA, field, list(words))
    return query if weight == 1 else Query.boost_query(query, weight)


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def best_of(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.disjunction_max_query(queries, 0.3)


def all_of(
    required: Iterable[Query], *, optional: Iterable[Query] = (), excluded: Iterable[Query] = ()
) -> Query:
    return Query.boolean_query(
        [(Occur.Must, query) for query in list(required) or [unscored(Query.all_query())]]
        + [(Occur.Should, query) for query in optional]
        + [(Occur.MustNot, query) for query in excluded]
    )


def within(query: Query, condition: Query) -> Query:
    return all_of([query, unscored(condition)])
