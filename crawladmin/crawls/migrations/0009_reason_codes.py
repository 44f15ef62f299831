"""Turns stored sentences into codes. The rest, which tell why a fetch or a parse failed, show as they are."""

import json
import re
from itertools import chain

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_COLUMNS = {
    "crawls_url": ("verdict_reason", "page_reason", "result_reason"),
    "crawls_page": ("filter_reason",),
    "crawls_heldremoval": ("reason",),
    "crawls_origin": ("turned_away", "gone"),
    "crawls_trap": ("kind",),
}
# The first that matches counts, so those that begin with a value come last.
_SENTENCES = {
    "BLOCKLIST": "on the installation’s blocklist: (.*)",
    "DISALLOWED": "disallowed by (.*)",
    "OUTSIDE_FOLDERS": "outside the seeds’ folders and the allowed sites",
    "OUTSIDE_SEEDS": "outside the seeds’ hosts and the allowed sites",
    "OUTSIDE_DOMAINS": "outside the seeds’ domains and the allowed sites",
    "OUTSIDE_ALLOWED": "no line of the allowed sites matches it",
    "UNLINKED": "no followed page links to it any more",
    "LONG_URL": "the URL is longer than (.*) characters",
    "QUERY": "it has a query string, and skip_query_urls is on",
    "MAX_DEPTH": "depth (.*) is past max_depth = (.*)",
    "MIRROR": "its host is a mirror; the original is (.*)",
    "TURNED_AWAY": "the site turns the crawler away: (.*)",
    "ROBOTS_REDIRECT": r"its robots\.txt redirects to (.*)",
    "ROBOTS_LINE": r"robots\.txt says (.*)",
    "MAX_PAGES": "the crawl reached max_pages = (.*)",
    "MAX_HOST_PAGES": "its host reached max_pages_per_host = (.*)",
    "HOST_GONE": "its host has been in trouble since (.*?): (.*)",
    "LONG_HOST": r"a host name of more than (\d+) labels",
    "DEEP_PATH": r"a path more than (\d+) folders deep",
    "REPEATING_PATH": "a path that repeats itself",
    "GROWING_QUERY": "a query string that keeps growing",
    "FAR_CALENDAR": r"a calendar more than (\d+) years ahead",
    "EMPTY_CALENDAR": "an empty calendar",
    "FACETS": "combinations of filters",
    "SUBDOMAINS": "endless subdomains",
    "COPIES": "one page under endless addresses",
    "EMPTY_PAGES": "endless empty pages",
    "ONLY_DATES": "pages that differ only in their dates",
    "ONLY_NUMBERS": "pages that differ only in their numbers",
    "HTTP_STATUS": r"HTTP (\d+[^,]*)",
    "ERROR_PAGE": "an error page, sent as if it were the page",
    "LISTING": "a (sitemap|feed), read for its links",
    "NO_CONTENT": "the answer has no content",
    "WORD_RULE": "word filter rule (.*)",
    "HEADER_NOINDEX": "its X-Robots-Tag header says noindex",
    "META_NOINDEX": "its robots meta tag says noindex",
    "FRAME": "a frame, whose text counts as part of its parent page",
    "NEEDS_JAVASCRIPT": "the page is empty without JavaScript",
    "FILE_TYPE": "(.*) is not among (?:the file types|this crawl's formats)",
    "PRIVATE_HOST": r"(\S+) is a private address",
    "PRIVATE_ADDRESS": r"(\S+) resolves to (\S+), and \S+ is a private address",
    "TRAP": r"([a-z\d ]+), under (.*)",
}


def _coded(sentence: str) -> list[object] | None:
    for code, pattern in _SENTENCES.items():
        if found := re.fullmatch(pattern, sentence, re.DOTALL):
            if code in ("TRAP", "TURNED_AWAY"):  # their first value is a reason too
                return [code, _coded(found[1]) or ["TEXT", found[1]], *found.groups()[1:]]
            return [code, *found.groups()]
    return None


def store_codes(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """In SQL, since the ORM takes longer to build a CASE than the database takes to run it."""
    dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    for table, column in ((table, column) for table, columns in _COLUMNS.items() for column in columns):
        key, last = "url_id" if table == "crawls_page" else "id", 0
        select = f"SELECT {key}, {column} FROM {table} WHERE {key} > %s AND {column} <> '' ORDER BY {key}"
        with editor.connection.cursor() as cursor:
            while rows := cursor.execute(f"{select} LIMIT 1000", [last]).fetchall():
                first, last = rows[0][0], rows[-1][0]
                if new := {old: dump(coded) for old in {text for _, text in rows} if (coded := _coded(old))}:
                    cursor.execute(
                        f"UPDATE {table} SET {column} = CASE {column} {'WHEN %s THEN %s ' * len(new)}END "
                        f"WHERE {key} BETWEEN %s AND %s AND {column} IN ({', '.join(['%s'] * len(new))})",
                        [*chain.from_iterable(new.items()), first, last, *new],
                    )


class Migration(migrations.Migration):
    # Batches commit one by one, so that SQLite's log stays small. A second run finds nothing to change.
    atomic = False
    dependencies = [("crawls", "0008_drop_unread_columns")]
    operations = [migrations.RunPython(store_codes, migrations.RunPython.noop)]
