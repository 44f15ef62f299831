"""One URL, seen or not: why it has its outcome, what is stored of it, and the ways to change that."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crawladmin.crawls.control import Refused
from crawladmin.crawls.models import Crawl, Draft, Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.reports.live.details import details_of, list_links
from crawladmin.reports.live.lists import urls_by_text
from crawladmin.tuning.drafted_rules import host_line, ways_to_disallow, wildcard_warning
from crawladmin.tuning.drafts import drafted_settings
from crawladmin.tuning.explain import Explanation, explain
from crawladmin.tuning.refetch import order_fetch
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import back, typed, url_or_404
from crawladmin.web.shared.tags import link
from crawladmin.web.tuning.preview import draft_in_query
from fetcher import urls
from fetcher.rules.words import RuleTrace

_TEXT_SHOWN = 20_000
WORD_RULES_SHOWN = 100


@requires(Role.VIEWER)
def known_url(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    return _explained(request, crawl, url_or_404(crawl, url_id).url, None)


@requires(Role.VIEWER)
def any_url(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    """With `draft`, under its unsaved rules."""
    given = typed(request, "url")
    draft = draft_in_query(request, crawl)
    try:
        text = spelled(crawl, given)
    except ValueError as error:
        context = {"crawl": crawl, "draft": draft, "problem": given and str(error)}
        return render(request, "tuning/ask.html", context)
    return _explained(request, crawl, text, draft)


@requires(Role.OPERATOR)
@require_POST
def fetch(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    try:
        text = urls.from_typed(request.POST.get("url", ""))
    except ValueError as error:
        messages.error(request, f"Nothing was queued: {error}.")
        return back(request, crawl)
    try:
        order_fetch(crawl, text)
    except Refused as refusal:
        messages.error(request, str(refusal))
    else:
        waits = "" if crawl.state == Crawl.State.RUNNING else " It is fetched once the crawl runs."
        messages.success(request, f"It is first in its host’s queue. Pauses and quotas still hold.{waits}")
    return redirect(link("explain", crawl, url=text))


def spelled(crawl: Crawl, given: str) -> str:
    """A known URL stands as it is, even if too long. With no scheme, one that is known on https is meant."""
    if urls_by_text(crawl.pk, [given]):
        return given
    text = urls.from_typed(given)
    if given.lower().startswith(("http:", "https:")):
        return text
    return min(urls_by_text(crawl.pk, [text, text.replace("http:", "https:", 1)]), default=text)


def _explained(request: HttpRequest, crawl: Crawl, text: str, draft: Draft | None) -> HttpResponse:
    proposed = CrawlRules(drafted_settings(draft, settings_of(crawl))) if draft else None
    url, host = urls_by_text(crawl.pk, [text]).get(text), urls.split(text).host
    context: dict[str, object] = {
        "crawl": crawl,
        "draft": draft,
        "url": url,
        "host": host,
        "host_line": host_line(host),
        "ways_to_disallow": ways_to_disallow(text),
        "wildcard_warning": wildcard_warning([text]),
    }
    context |= judgement_of(explain(crawl, text, proposed)) | (_stored(request, url) if url else {})
    return render(request, "tuning/explain.html", context)


def _stored(request: HttpRequest, url: Url) -> dict[str, object]:
    details = details_of(url)
    links, link_count = list_links(url, typed(request, "after"))
    text = details.document.text if details.document else ""
    shown = text if "whole" in request.GET else text[:_TEXT_SHOWN]
    return {
        "details": details,
        "text": shown,
        "is_cut": len(shown) < len(text),
        "links": links,
        "link_count": link_count,
    }


def judgement_of(explanation: Explanation) -> dict[str, object]:
    deciding = next((check for check in explanation.checks if not check.passed), None)
    return {"explanation": explanation, "deciding": deciding} | word_rules_of(explanation.word_rules)


def word_rules_of(traces: list[RuleTrace]) -> dict[str, object]:
    """In their order. Of a long filter, those that tell most about this page."""
    shown = sorted(traces, key=_tells_least)[:WORD_RULES_SHOWN]
    return {
        "word_rules": sorted(shown, key=lambda trace: trace.rule.line),
        "word_rules_left_out": len(traces) - len(shown),
    }


def _tells_least(trace: RuleTrace) -> tuple[bool, bool, bool]:
    return not trace.fired, not trace.applies, not any(term.count for term in trace.conditions)
