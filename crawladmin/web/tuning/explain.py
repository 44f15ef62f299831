"""One URL, seen or not: why it has its outcome, what is stored of it, and the ways to change that."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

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
from crawladmin.web.shared.shortcuts import back, query_value, refusal_shown, url_or_404
from crawladmin.web.shared.tags import link
from crawladmin.web.tuning.preview import query_draft
from fetcher import urls
from fetcher.rules.words import RuleTrace

_TEXT_SHOWN = 20_000
WORD_RULES_SHOWN = 100


@requires(Role.VIEWER)
def known_url(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    return _render_explanation(request, crawl, url_or_404(crawl, url_id).url, None)


@requires(Role.VIEWER)
def any_url(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    """Explains a typed URL, under a draft's unsaved rules if the query names one."""
    given = query_value(request, "url")
    draft = query_draft(request, crawl)
    try:
        text = normalize_typed_url(crawl, given)
    except ValueError as error:
        context = {"crawl": crawl, "draft": draft, "problem": given and str(error)}
        return render(request, "tuning/ask.html", context)
    return _render_explanation(request, crawl, text, draft)


@requires(Role.OPERATOR)
@require_POST
def fetch(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    try:
        text = urls.from_typed(request.POST.get("url", ""))
    except ValueError as error:
        messages.error(request, f"Nothing was queued: {error}.")
        return back(request, crawl)
    with refusal_shown(request):
        order_fetch(crawl, text)
        waits = "" if crawl.state == Crawl.State.RUNNING else " It is fetched once the crawl runs."
        messages.success(request, f"It is first in its host’s queue. Pauses and quotas still hold.{waits}")
    return redirect(link("explain", crawl, url=text))


def normalize_typed_url(crawl: Crawl, given: str) -> str:
    """Leaves a known URL unchanged, even if too long. With no scheme, tries known URLs on https too."""
    if urls_by_text(crawl.pk, [given]):
        return given
    text = urls.from_typed(given)
    if given.lower().startswith(("http:", "https:")):
        return text
    return min(urls_by_text(crawl.pk, [text, text.replace("http:", "https:", 1)]), default=text)


def _render_explanation(request: HttpRequest, crawl: Crawl, text: str, draft: Draft | None) -> HttpResponse:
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
    context |= explanation_context(explain(crawl, text, proposed))
    if url:
        context |= _stored_page_context(request, url)
    return render(request, "tuning/explain.html", context)


def _stored_page_context(request: HttpRequest, url: Url) -> dict[str, object]:
    details = details_of(url)
    links, link_count = list_links(url, query_value(request, "after"))
    text = details.document.text if details.document else ""
    shown = text if "whole" in request.GET else text[:_TEXT_SHOWN]
    return {
        "details": details,
        "text": shown,
        "is_cut": len(shown) < len(text),
        "links": links,
        "link_count": link_count,
    }


def explanation_context(explanation: Explanation) -> dict[str, object]:
    deciding = next((check for check in explanation.checks if not check.passed), None)
    return {"explanation": explanation, "deciding": deciding} | word_rules_context(explanation.word_rules)


def word_rules_context(traces: list[RuleTrace]) -> dict[str, object]:
    """Lists the word rules in order. Of a long filter, only those most relevant to this page."""
    shown = sorted(traces, key=_least_relevant)[:WORD_RULES_SHOWN]
    return {
        "word_rules": sorted(shown, key=lambda trace: trace.rule.line),
        "word_rules_left_out": len(traces) - len(shown),
    }


def _least_relevant(trace: RuleTrace) -> tuple[bool, bool, bool]:
    return not trace.fired, not trace.applies, not any(term.count for term in trace.conditions)
