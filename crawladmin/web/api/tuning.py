"""Calls that explain a URL and preview a change of settings."""

from typing import Any, Literal

from django.http import HttpRequest
from ninja import Router
from pydantic import Field

from crawladmin.crawling.freshness.placement import Placement
from crawladmin.crawls.models import Crawl, Draft
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import InvalidSettings, Problem
from crawladmin.tuning.advice import Fix
from crawladmin.tuning.drafts import begin_draft, drafted_settings, end_draft, follow_job
from crawladmin.tuning.explain import Check, QuotaState, explain
from crawladmin.tuning.output import explanation_as_json, trace_as_json
from crawladmin.tuning.revisions import StaleRevision
from crawladmin.web.api.common import Output, Time
from crawladmin.web.api.settings import Change, OptionChange, Patch, Saved, patch_options, save
from crawladmin.web.options.views import MAX_PASTED
from crawladmin.web.shared.roles import Role, check_options, requires
from crawladmin.web.shared.shortcuts import crawl_or_404
from crawladmin.web.tuning.explain import normalize_typed_url
from crawladmin.web.tuning.preview import draft_or_404
from fetcher.outcomes import Outcome
from fetcher.rules.words import ConditionTrace

router = Router(tags=["Explain and preview"])


class Trial(Change):
    url: str
    text: str = Field("", max_length=MAX_PASTED, description="Judged by the word filter, as if at that URL")


class WordRule(Output):
    rule: str
    applies: bool
    fired: bool
    terms: list[ConditionTrace]


class Visit(Output):
    at: Time
    status: int
    seconds: float
    failure: str


class Explanation(Output):
    url: str
    seen: bool
    outcome: Outcome
    reason: str
    depth: int | None
    path: list[str] = Field(description="From a seed to this URL")
    checks: list[Check] = Field(description="In order. The first that fails decides.")
    quotas: list[QuotaState]
    word_rules: list[WordRule]
    duplicate_of: str | None
    duplicates: list[str]
    visits: list[Visit]
    fix: Fix | None
    layer: str | None
    revisits: Placement | None


class TrialResult(Explanation):
    word_rules_on_text: list[WordRule]


class Sample(Output):
    url: str
    before: str = Field(validation_alias="from")
    after: str = Field(validation_alias="to")
    reason: str


class Effect(Output):
    count: int
    by_rule: list[tuple[str, int]]
    by_host: list[tuple[str, int]]
    samples: list[Sample]


class Preview(Output):
    id: int
    based_on: int
    state: Literal["open", "done", "failed", "replaced"] = Field(description="Of the exact count")
    percent: int
    error: str
    exact: bool = Field(description="Until it is true, the effects are an estimate from a sample.")
    difference: list[OptionChange]
    leave_index: Effect
    enter_index: Effect
    join_queue: Effect
    leave_queue: Effect


@router.get("/crawls/{int:crawl_id}/explain", response=Explanation)
@requires(Role.VIEWER)
def explain_url(request: HttpRequest, crawl_id: int, url: str) -> Any:
    """Why any URL, seen or not, was or would be fetched, kept or refused."""
    crawl = crawl_or_404(crawl_id)
    return explanation_as_json(explain(crawl, valid_url(crawl, url)))


@router.post("/crawls/{int:crawl_id}/explain", response=TrialResult)
@requires(Role.OPERATOR)
def try_rules(request: HttpRequest, crawl_id: int, body: Trial) -> Any:
    """The same under a change of the settings, which is not saved."""
    crawl = crawl_or_404(crawl_id)
    url, rules = valid_url(crawl, body.url), CrawlRules(patch_options(request, body, settings_of(crawl)))
    traces = rules.words.trace(url, "", body.text) if body.text else []
    on_text = {"word_rules_on_text": [trace_as_json(trace) for trace in traces]}
    return explanation_as_json(explain(crawl, url, rules)) | on_text


@router.post("/crawls/{int:crawl_id}/previews", response={202: Preview})
@requires(Role.OPERATOR)
def begin_preview(request: HttpRequest, crawl_id: int, body: Patch) -> Any:
    """Gives an estimate at once, and starts the exact count in place of any other in this crawl."""
    crawl = crawl_or_404(crawl_id)
    if body.revision not in (None, crawl.revision):
        raise StaleRevision
    stored = settings_of(crawl)
    proposed = patch_options(request, body, stored)
    return _preview_json(begin_draft(crawl, stored, proposed, request.user.get_username(), came_from=""))


@router.get("/crawls/{int:crawl_id}/previews/{int:draft_id}", response=Preview)
@requires(Role.OPERATOR)
def read_preview(request: HttpRequest, crawl_id: int, draft_id: int) -> Any:
    """Poll it while its state is `open`. Only its author sees a preview."""
    return _preview_json(draft_or_404(request, crawl_or_404(crawl_id), draft_id))


@router.delete("/crawls/{int:crawl_id}/previews/{int:draft_id}", response={204: None})
@requires(Role.OPERATOR)
def discard_preview(request: HttpRequest, crawl_id: int, draft_id: int) -> None:
    end_draft(draft_or_404(request, crawl_or_404(crawl_id), draft_id))


@router.post("/crawls/{int:crawl_id}/previews/{int:draft_id}/save", response=Saved)
@requires(Role.OPERATOR)
def save_preview(request: HttpRequest, crawl_id: int, draft_id: int) -> Any:
    """Refused if the settings have changed since the preview."""
    crawl = crawl_or_404(crawl_id)
    draft, stored = draft_or_404(request, crawl, draft_id), settings_of(crawl)
    settings = drafted_settings(draft, stored)
    check_options(request.user, settings, stored)
    saved = save(request, crawl, settings, draft.based_on)
    end_draft(draft)
    return saved


def valid_url(crawl: Crawl, given: str) -> str:
    try:
        return normalize_typed_url(crawl, given.strip())
    except ValueError as error:
        raise InvalidSettings([Problem("url", None, str(error))]) from None


def _preview_json(draft: Draft) -> dict[str, Any]:
    job = follow_job(draft)
    answer = {"id": draft.pk, "based_on": draft.based_on, "difference": draft.difference} | draft.summary
    if draft.summary["exact"]:
        return answer | {"state": "done", "percent": 100, "error": ""}
    if job is None:
        return answer | {"state": "replaced", "percent": 0, "error": ""}
    return answer | {"state": job.state, "percent": 100 * job.done // max(job.total, 1), "error": job.error}
