"""Earlier versions stored reasons as English sentences."""

from django.db import transaction

from crawladmin.crawls.models import HeldRemoval, Origin, Page, Trap, Url
from crawladmin.tuning.explain import explain
from fetcher.reasons import Code, in_english
from tests.support.outcomes import TRAPPED, A, crawl_many_outcomes, migrate_reasons_again

COLUMNS = {
    Url: ("verdict_reason", "page_reason", "result_reason"),
    Page: ("filter_reason",),
    HeldRemoval: ("reason",),
    Origin: ("turned_away", "gone"),
    Trap: ("kind",),
}
# The other codes are failures that keep their old sentence, or are newer than the migration.
CONVERTED = """
BLOCKLIST DISALLOWED OUTSIDE_FOLDERS OUTSIDE_SEEDS OUTSIDE_DOMAINS OUTSIDE_ALLOWED PRIVATE_HOST
PRIVATE_ADDRESS UNLINKED LONG_URL QUERY FILE_TYPE MAX_DEPTH MIRROR TRAP TURNED_AWAY ROBOTS_REDIRECT
ROBOTS_LINE MAX_PAGES MAX_HOST_PAGES HOST_GONE LONG_HOST DEEP_PATH REPEATING_PATH GROWING_QUERY FAR_CALENDAR
EMPTY_CALENDAR FACETS SUBDOMAINS COPIES EMPTY_PAGES ONLY_DATES ONLY_NUMBERS HTTP_STATUS ERROR_PAGE LISTING
NO_CONTENT WORD_RULE HEADER_NOINDEX META_NOINDEX FRAME NEEDS_JAVASCRIPT
""".split()  # noqa: SIM905


def stored_reasons():
    return {
        (model, column): dict(model.objects.exclude(**{column: ""}).values_list("pk", column))
        for model, columns in COLUMNS.items()
        for column in columns
    }


def test_sentences_become_the_codes_that_a_new_crawl_stores(crawler, keeper, web):
    crawl_many_outcomes(crawler, keeper, web)
    coded = stored_reasons()
    assert all(coded.values())
    for (model, column), reasons in coded.items():
        for pk, stored in reasons.items():
            model.objects.filter(pk=pk).update(**{column: in_english(stored)})
    for _ in range(2):
        migrate_reasons_again()
        assert stored_reasons() == coded

    assert explain(crawler.crawl, TRAPPED).fix.line == "a.test/map/" and Trap.objects.get().refused == 1
    crawler.edit(not_traps=["a.test/map/"], file_types=["html", "text"])
    assert Trap.objects.get().refused == 0 and crawler.run()[f"{A}/notes"] == "indexed"


def test_every_sentence_shows_as_it_did_and_the_rules_and_pages_reasons_get_their_codes(crawler):
    codes = list(Code)
    values = {
        Code.TRAP: (Code.FAR_CALENDAR(30), 'é.test/", under {0}%s'),
        Code.TURNED_AWAY: (Code.ROBOTS_REDIRECT("http://b.test/"),),
        Code.HOST_GONE: ("2026-01-02 03:04 UTC", "one page for every URL: “Closed”"),
        Code.LISTING: ("feed",),
        Code.PRIVATE_ADDRESS: ("wiki", "::1"),
        Code.DOWNLOAD: ("unreachable", "the server refused the connection"),
    }
    reasons = [code(*values.get(code, ["12"] * code.count("{}"))) for code in codes] * 20  # over a batch
    crawl = crawler.create(A)
    with transaction.atomic():
        rows = [
            Url.objects.create(crawl=crawl, url=f"{A}/{number}", result_reason=str(reason))
            for number, reason in enumerate(reasons)
        ]
    migrate_reasons_again()
    stored = dict(Url.objects.values_list("pk", "result_reason"))
    for row, reason in zip(rows, reasons, strict=True):
        assert in_english(stored[row.pk]) == str(reason)
        assert stored[row.pk] == reason.stored or reason.code.name not in CONVERTED
