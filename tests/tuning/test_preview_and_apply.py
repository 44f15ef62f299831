import random
from functools import partial

import pytest
from django.db import connection

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Job, Page, Tally, Url
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import validate
from crawladmin.frontier import FrontierTransaction, evaluator
from crawladmin.tuning import orphans, preview, refetch, sweep
from crawladmin.tuning.apply import apply_rules
from crawladmin.tuning.revisions import save_installation, save_settings
from tests.support.outcomes import migrate_reasons_again
from tests.support.web import Reply, html, prose, redirect

HOSTS = ["a.test", "b.test", "c.test", "d.test"]
WORDS = ["quince", "medlar", "sloe", "damson"]


def changed(crawler, **options):
    stored = settings_of(crawler.crawl)
    return validate(stored.as_dict() | options, stored)


def previewed(crawler, **options):
    job = preview.request_preview(crawler.crawl, changed(crawler, **options))
    crawler.run_jobs()
    return Job.objects.get(pk=job.pk).result


def random_web(web, chance):
    urls = [f"http://{host}/{folder}/{number}" for host in HOSTS for folder in "xy" for number in range(12)]
    for url in urls:
        links, kind = chance.sample(urls, 4), chance.random()
        words = " ".join(word for word in WORDS if chance.random() < 0.3)
        if kind < 0.08:
            web[url] = redirect(links[0], chance.choice([301, 302]))
        elif kind < 0.2:
            web[url] = html(f"quince {prose(chance.randrange(3))}", links)
        elif kind < 0.27:
            web[url] = html(f"{words} {prose(url)}", links[1:]) + f'<iframe src="{links[0]}"></iframe>'
        elif kind < 0.95:
            web.page(url, words, links)
    return urls


def random_options(chance, urls):
    def site():
        return chance.choice(HOSTS) + chance.choice(["", "/x/", "/y/", "/x/1"])

    def rule():
        action = chance.choice(["NOPROCESS", "NOPROCESS", "JUSTFOLLOW", "NOFOLLOW", "NOINDEX"])
        return (
            f"[{chance.choice(['', '-'])}{site()}] {chance.choice(['', '-'])}{chance.choice(WORDS)}:{action}"
        )

    return {
        "seeds": chance.sample(urls[:48:3], 5),
        "allowed": [site() for _ in range(2)],
        "disallowed": [site() for _ in range(chance.randrange(2))] + [f"{site()}#4", "domain:test#60"],
        "word_filter": [rule() for _ in range(chance.randrange(3))],
        "max_depth": chance.choice([None, None, 2, 4]),
    }


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_the_preview_counts_equal_what_saving_then_does(crawler, web, monkeypatch, seed):
    monkeypatch.setattr(sweep, "URLS_AT_ONCE", 7)
    monkeypatch.setattr(sweep, "STEP_SECONDS", 0)
    monkeypatch.setattr(evaluator, "MAX_STORED_PAGES_FOLLOWED", 2)
    chance = random.Random(seed)
    urls = random_web(web, chance)
    first = random_options(chance, urls)
    crawler.crawl_from(*first.pop("seeds"), keep_filtered=bool(seed % 4), **first)
    requests, moved = len(web.log), 0
    for _ in range(6):
        options = dict(chance.sample(sorted(random_options(chance, urls).items()), chance.randint(1, 3)))
        before = crawler.outcomes()
        summary = previewed(crawler, **options)
        assert crawler.outcomes() == before
        crawler.edit(**options)
        after = crawler.outcomes()
        for outcome, leave, enter in (
            ("indexed", "leave_index", "enter_index"),
            ("queued", "leave_queue", "join_queue"),
        ):
            was, now = ({url for url in each if each[url] == outcome} for each in (before, after))
            assert (summary[leave]["count"], summary[enter]["count"]) == (len(was - now), len(now - was))
            assert {sample["url"] for sample in summary[leave]["samples"]} <= was - now
            moved += len(was ^ now)
    assert moved and len(web.log) == requests


@pytest.mark.parametrize("seed", range(6))
def test_judging_only_what_the_changed_lines_reach_leaves_nothing_for_a_full_pass(crawler, web, seed):
    def rows():
        columns = "url", "outcome", "verdict_reason", "queue_id", "via", "rank", "duplicate_of_id", "priority"
        return sorted(Url.objects.values_list(*columns))

    chance = random.Random(seed)
    urls = random_web(web, chance)
    spellings = ["{}", "www.{}", "domain:{}", "{}/x/", "*{}/y/1", "{}/x/3$", "domain:test/x/1", "*/y/"]

    def sites(*endings):
        return [
            chance.choice(spellings).format(chance.choice(HOSTS)) + chance.choice(["", *endings])
            for _ in range(chance.randrange(4))
        ]

    scope = ["seeds", "folders", "domains"][seed % 3]
    crawler.crawl_from(*urls[:48:5], scope=scope, allowed=["c.test"], disallowed=["domain:test#70"])
    seen = [rows()]
    for _ in range(8):
        disallowed = [*sites("#2"), "domain:test#70"]
        crawler.edit(disallowed=disallowed)
        chance.choice(
            [
                lambda: crawler.edit(seeds=[*chance.sample(urls, 3), f"www.{chance.choice(HOSTS)}/y/"]),
                lambda: crawler.edit(allowed=sites()),
                partial(crawler.edit, disallowed=disallowed[::-1]),
                lambda: save_installation(contact="", requests_per_address=9, blocklist="\n".join(sites())),
            ]
        )()
        crawler.run_jobs()
        seen.append(rows())
        jobs.request(crawler.crawl.pk, "apply", urls=True)
        crawler.run_jobs()
        assert rows() == seen[-1]
    assert len(set(map(tuple, seen))) > 4


def test_a_changed_line_has_only_its_own_urls_judged_again(crawler, web, monkeypatch):
    pages = [web.site(f"http://{host}", 2) for host in HOSTS]
    crawler.crawl_from(*HOSTS[:3], disallowed=["c.test/p1", "; a comment", "b.test/p1"])
    judged, judge = set(), sweep.judge_again

    def noting(frontier, found, reach):
        judged.update(url.url for url in found)
        judge(frontier, found, reach)

    monkeypatch.setattr(sweep, "judge_again", noting)
    save_settings(crawler.crawl, changed(crawler, disallowed=["a.test/p0", "c.test/p1"]), "tester")
    crawler.edit(seeds=HOSTS)
    assert judged == {pages[0][1], pages[1][2], pages[3][0]}
    assert crawler.having("queued") == {pages[1][2], pages[3][0]}


def test_urls_found_while_a_change_is_applied_are_not_judged_twice(crawler, web, monkeypatch):
    pages = web.site("http://a.test", 3)
    crawler.create("a.test", max_depth=5)
    steps = apply_rules(Job.objects.get(kind="apply"))
    Job.objects.all().delete()
    next(steps)
    crawler.run()
    judged = []
    monkeypatch.setattr(sweep, "judge_again", lambda frontier, found, reach: judged.extend(found))
    list(steps)
    assert crawler.having("indexed") == set(pages) and [url.url for url in judged] == pages[:1]


def test_moving_a_line_above_another_makes_it_the_reason(crawler, web):
    page = web.site("http://a.test", 1)[1]
    crawler.crawl_from("a.test", disallowed=["a.test/p", "b.test", "a.test/p0"])
    crawler.edit(disallowed=["a.test/p0", "b.test", "a.test/p"])
    assert crawler.reason(page) == "disallowed by a.test/p0"


def hub_with_backlog(crawler, web):
    only, shared = "http://a.test/q/only", "http://a.test/q/shared"
    web.page("http://a.test/casino", "casino", [only, shared])
    web.page("http://a.test/fine", links=["/later"])
    web.page("http://a.test/later", links=[shared])
    web.page("http://a.test/", links=["/casino", "/fine", "/q/first"])
    crawler.crawl_from("a.test", disallowed=["a.test/q/#1"])
    return only, shared


def test_after_a_tighter_filter_urls_that_nothing_links_to_leave_the_queue_and_undo_brings_them_back(
    crawler, web
):
    only, shared = hub_with_backlog(crawler, web)
    before = crawler.outcomes()
    summary = previewed(crawler, word_filter="casino:NOPROCESS")
    assert summary["leave_index"]["by_rule"] == [["word filter rule casino:NOPROCESS", 1]]
    assert summary["leave_queue"]["by_host"] == [["a.test", 1]]
    crawler.edit(word_filter="casino:NOPROCESS")
    assert crawler.having("queued") == {shared}
    assert crawler.reason(only) == "no followed page links to it any more"
    crawler.edit(word_filter="")
    assert crawler.outcomes() == before


def test_a_removed_seed_leaves_the_queue(crawler):
    crawler.create("a.test/one", "a.test/two")
    crawler.edit(seeds=["a.test/one"])
    assert crawler.having("queued") == {"http://a.test/one"}


def test_a_change_that_is_replaced_or_interrupted_half_way_is_still_applied_whole(crawler, web, monkeypatch):
    monkeypatch.setattr(sweep, "URLS_AT_ONCE", 5)
    monkeypatch.setattr(sweep, "STEP_SECONDS", 0)
    pages = web.site("http://a.test", 30)
    crawler.crawl_from("a.test")
    save_settings(crawler.crawl, changed(crawler, word_filter="-zzz:NOINDEX"), "tester")
    save_settings(crawler.crawl, changed(crawler, delay_seconds=3), "tester")
    judged, judge = [], sweep.judge_again

    def judge_or_die(frontier, found, reach):
        if len(judged) == 15 and not Job.objects.filter(error="once").exists():
            raise SystemExit
        judged.extend(found)
        judge(frontier, found, reach)

    monkeypatch.setattr(sweep, "judge_again", judge_or_die)
    monkeypatch.setattr(jobs, "SAVE_SECONDS", 0)
    with pytest.raises(SystemExit):
        crawler.run_jobs()
    assert len(crawler.having("noindex")) == 15
    Job.objects.update(error="once")
    crawler.run_jobs()
    assert crawler.having("noindex") == set(pages) and len(judged) == len(pages)


def test_the_estimate_is_near_the_exact_answer(crawler, web, monkeypatch):
    monkeypatch.setattr(preview, "SAMPLE_ROUNDS", 6)  # too few to see a third of the pages
    monkeypatch.setattr(preview, "ESTIMATE_SECONDS", 60)
    pages = [web.page(f"http://a.test/{number}", "casino" * (number % 4 == 0)) for number in range(200)]
    crawler.crawl_from(*pages)
    summary = preview.estimate(crawler.crawl, changed(crawler, word_filter="casino:NOPROCESS"))
    assert not summary["exact"] and 35 < summary["leave_index"]["count"] < 70


def test_a_purge_deletes_refused_content_and_a_page_let_back_in_is_fetched_again(crawler, web):
    pages = web.site("http://a.test", 3)
    web.page(pages[1], "casino")
    crawler.crawl_from("a.test", word_filter="casino:NOPROCESS")
    crawler.edit(disallowed=[pages[2]])
    jobs.request(crawler.crawl.pk, "purge")
    crawler.run_jobs()
    kept = {
        page.url.url for page in Page.objects.all() if bytes(page.body) or bytes(page.content) or page.title
    }
    assert kept == {pages[0], pages[3]}
    assert Tally.of(crawler.crawl.pk)["stored_bytes"] == sum(page.stored_bytes for page in Page.objects.all())
    crawler.edit(disallowed=[])
    assert crawler.run() == dict.fromkeys(pages, "indexed") | {pages[1]: "filtered"}
    assert web.requested()[4:] == [pages[2]]


def test_failures_can_be_retried_and_any_url_fetched_now(crawler, web):
    pages = web.site("http://a.test", 3)
    for url in pages[1:]:
        web[url] = Reply(status=403)
    crawler.crawl_from("a.test")
    web.site("http://a.test", 3)
    assert (
        refetch.retry(crawler.crawl, Url.objects.filter(url__in=pages[:2]).values_list("pk", flat=True)) == 1
    )
    crawler.run()
    assert crawler.having("failed") == set(pages[2:])
    jobs.request(crawler.crawl.pk, "retry", host="a.test")
    assert crawler.run() == dict.fromkeys(pages, "indexed")
    web[pages[1]] = Reply(status=410)
    for url in (pages[1], web.page("http://a.test/unlinked"), "http://elsewhere.test/"):
        refetch.fetch_now(crawler.crawl, url)
    outcomes = crawler.run()
    assert (outcomes[pages[1]], outcomes["http://a.test/unlinked"]) == ("gone", "indexed")
    assert not web.requests("elsewhere.test") and Page.objects.count() == 4


@pytest.mark.parametrize("stored_reason", [None, "text is not among this crawl's formats"])
def test_a_file_known_only_by_its_first_bytes_is_fetched_again_once_its_type_is_allowed(
    crawler, web, stored_reason
):
    notes = "http://a.test/notes"
    web[notes] = Reply(prose("notes"), content_type="")
    assert crawler.crawl_from(notes, file_types=["html"]) == {notes: "unsupported"}
    if stored_reason:
        Url.objects.update(result_reason=stored_reason)
        migrate_reasons_again()
    crawler.edit(file_types=["html", "pdf"])
    assert crawler.outcomes() == {notes: "unsupported"}
    crawler.edit(file_types=["html", "text"])
    assert crawler.run() == {notes: "indexed"}


def test_a_frame_that_is_fetched_now_stays_a_frame(crawler, web):
    frame = web.page("http://a.test/inner")
    web["http://a.test/"] = html(prose("outer")) + f'<iframe src="{frame}"></iframe>'
    before = crawler.crawl_from("a.test")
    refetch.fetch_now(crawler.crawl, frame)
    assert crawler.run() == before and before[frame] == "followed"
    assert web.requested().count(frame) == 2


def test_pages_fetched_during_the_search_for_orphans_are_read_outside_its_transactions(
    crawler, web, monkeypatch
):
    monkeypatch.setattr(orphans, "URLS_AT_ONCE", 3)
    only, _ = hub_with_backlog(crawler, web)
    meanwhile = [web.page(f"http://a.test/new{number}", links=[only] * (number == 0)) for number in range(7)]
    save_settings(crawler.crawl, changed(crawler, word_filter="casino:NOPROCESS"), "tester")
    job, batches, search, under_lock = (
        Job.objects.get(kind="apply"),
        orphans.fetched_urls,
        FrontierTransaction.find_parents,
        [],
    )
    Job.objects.all().delete()

    def crawl_on_after(crawl_id):
        yield from batches(crawl_id)
        for url in meanwhile:
            refetch.fetch_now(crawler.crawl, url)
        crawler.run()

    def counting(frontier, sources, *rest):
        under_lock.append(len(sources) * connection.in_atomic_block)
        search(frontier, sources, *rest)

    monkeypatch.setattr(orphans, "fetched_urls", crawl_on_after)
    monkeypatch.setattr(FrontierTransaction, "find_parents", counting)
    list(apply_rules(job))
    assert crawler.row(only).outcome == "queued" and max(under_lock) < 3
