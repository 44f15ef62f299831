"""Jobs that bring stored URLs and pages in line with the rules, with no fetching."""

from crawladmin.crawls import sql
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.ledger import Ledger, open_ledger
from crawladmin.crawls.ledger.knowledge import ORIGINS
from crawladmin.crawls.models import Job, Tally, Url, Via
from crawladmin.crawls.rules import rules_of
from fetcher.documents.formats import wanted_body
from fetcher.outcomes import Outcome

STEP = 500


def apply_rules(job: Job) -> Steps:
    """Queues the seeds, and judges every URL again."""
    seeds = list(rules_of(job.crawl).seeds)
    tally = Tally.of(job.crawl_id)
    job.total = len(seeds) + sum(tally.get(outcome, 0) for outcome in Outcome)
    while job.done < len(seeds):
        with open_ledger(job.crawl_id) as ledger:
            ledger.add_seeds(seed for seed in seeds[job.done : job.done + STEP] if seed in ledger.rules.seeds)
        job.done = min(job.done + STEP, len(seeds))
        yield
    while True:
        with open_ledger(job.crawl_id) as ledger:
            judged = judge_next(ledger, job.result.get("after", ""))
        if not judged:
            return
        job.result["after"] = judged[-1].url
        job.done = min(job.done + len(judged), job.total)
        yield


def judge_next(ledger: Ledger, after: str) -> list[Url]:
    found = ledger.book.select(
        "crawl_id = %s AND url > %s ORDER BY url LIMIT %s", ledger.crawl.pk, after, STEP
    )
    ledger.book.load_pages(found)
    for url in found:
        if url.via == Via.SEED and url.url not in ledger.rules.seeds:
            url.via = Via.LINK.value
        if url.result == Outcome.UNSUPPORTED and _is_wanted_now(ledger, url):
            url.result = ""
            ledger.fetch_again(url)
        ledger.settle(url)
    return found


def settle_marked(job: Job) -> Steps:
    """Goes on with what batches left over, and with origins of which something new was learned."""
    while True:
        with open_ledger(job.crawl_id) as ledger:
            if not (_settle_urls(ledger) or _settle_origins(ledger)):
                # Within the transaction, so that whoever marks more next sees no open job and asks for one.
                Job.objects.filter(pk=job.pk).update(state=Job.State.DONE)
                return
        yield


def _settle_urls(ledger: Ledger) -> bool:
    found = ledger.book.select("crawl_id = %s AND unsettled ORDER BY id LIMIT 50", ledger.crawl.pk)
    for url in found:
        ledger.settle_anew(url)
    return bool(found)


def _settle_origins(ledger: Ledger) -> bool:
    room = STEP
    origins = ORIGINS.select("crawl_id = %s AND unsettled_from IS NOT NULL LIMIT 50", ledger.crawl.pk)
    for origin in origins:
        where = "crawl_id = %s AND url >= %s AND url < %s ORDER BY url LIMIT %s"
        found = ledger.book.select(
            where, ledger.crawl.pk, origin.unsettled_from, origin.url_range[1], room + 1
        )
        ledger.book.load_pages(found)
        for url in found:
            ledger.settle(url)
        rest = found[-1].url if len(found) > room else None
        sql.run("UPDATE crawls_origin SET unsettled_from = %s WHERE id = %s", rest, origin.pk)
        if (room := room - len(found)) <= 0:
            break
    return bool(origins)


def _is_wanted_now(ledger: Ledger, url: Url) -> bool:
    """Whether a body that was passed over for its type has since become one of the file types."""
    headers = sql.rows("SELECT headers FROM crawls_visit WHERE url_id = %s ORDER BY id DESC LIMIT 1", url.pk)
    lines = (line.partition(": ") for line in headers[0][0].split("\n")) if headers else ()
    content_type = next((value for name, _, value in lines if name.lower() == "content-type"), "")
    return url.result_reason.endswith("among the file types") and wanted_body(
        content_type, url.url, ledger.rules.settings.file_types
    )
