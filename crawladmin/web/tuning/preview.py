"""Previewing a change of settings as a draft, and saving or discarding it."""

from collections.abc import Iterable
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crawladmin.crawls.models import Crawl, Draft, Tally
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.reports.live.lists import number_in
from crawladmin.reports.live.seed_advice import check_seeds
from crawladmin.tuning.advice import Fix
from crawladmin.tuning.drafted_rules import quota_fixes
from crawladmin.tuning.drafts import begin_draft, drafted_settings, end_draft, follow_job, on_latest
from crawladmin.tuning.effects import KINDS
from crawladmin.tuning.revisions import StaleRevision, save_settings
from crawladmin.web.shared.roles import Role, check_options, requires
from crawladmin.web.shared.shortcuts import back, is_htmx, query_value, referring_path
from crawladmin.web.tuning.forms import FixForm, QuotaForm
from fetcher.outcomes import Outcome

_TONES = {"leave_index": "errors", "enter_index": "kept", "join_queue": "waiting", "leave_queue": "refused"}


@requires(Role.OPERATOR)
@require_POST
def preview_fix(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    """Previews a one-line fix or, with `quota`, a quota on the sites that the line matches."""
    form, quota = FixForm(request.POST), QuotaForm(request.POST)
    if not (form.is_valid() and quota.is_valid()):
        return render(request, "400.html", status=400)
    fix, per_hour = Fix("", **form.cleaned_data), quota.cleaned_data["quota"]
    if not per_hour:
        return propose_fixes(request, crawl, fix.option, [fix])
    try:
        fixes = quota_fixes(crawl, fix.line, per_hour)
    except ValueError as error:
        messages.error(request, f"No quota was set: {error}.")
        return back(request, crawl)
    return propose_fixes(request, crawl, "disallowed", fixes)


@requires(Role.OPERATOR)
def show(request: HttpRequest, crawl: Crawl, draft_id: int) -> HttpResponse:
    draft = draft_or_404(request, crawl, draft_id)
    job = follow_job(draft)
    effects = [
        {"kind": kind, "label": KINDS[kind], "tone": _TONES[kind]} | draft.summary[kind] for kind in KINDS
    ]
    indexed = Tally.of(crawl.pk).get(Outcome.INDEXED, 0)
    context = {
        "crawl": crawl,
        "draft": draft,
        "job": job,
        "rival": None if job else crawl.drafts.filter(pk__gt=draft.pk).values("author", "created_at").last(),
        "newer": crawl.revisions.filter(number__gt=draft.based_on)
        .defer("settings")
        .order_by("number")
        .last(),
        "effects": effects,
        "has_effect": any(effect["count"] for effect in effects),
        "indexed": indexed,
        "indexed_after": max(
            0, indexed + draft.summary["enter_index"]["count"] - draft.summary["leave_index"]["count"]
        ),
    }
    return render(request, "tuning/effects.html" if is_htmx(request) else "tuning/preview.html", context)


@requires(Role.OPERATOR)
@require_POST
def save(request: HttpRequest, crawl: Crawl, draft_id: int) -> HttpResponse:
    if (draft := find_draft(request, crawl, draft_id)) is None:
        messages.warning(request, "That preview was already saved or discarded, or has expired.")
        return redirect("history", crawl.pk)
    stored = settings_of(crawl)
    settings = drafted_settings(draft, stored)
    check_options(request.user, settings, stored)
    try:
        save_settings(crawl, settings, request.user.get_username(), draft.based_on)
    except StaleRevision:
        messages.error(request, "Nothing was saved, since the options changed after this preview.")
        return redirect("preview", crawl.pk, draft.pk)
    end_draft(draft)
    check_seeds(crawl)
    messages.success(request, f"Saved as revision {crawl.revision}.")
    history = reverse("history", args=[crawl.pk])
    is_worth_returning = draft.came_from and not draft.came_from.startswith(history)
    return redirect(f"{history}?{urlencode({'back': draft.came_from})}" if is_worth_returning else history)


@requires(Role.OPERATOR)
@require_POST
def again(request: HttpRequest, crawl: Crawl, draft_id: int) -> HttpResponse:
    draft, stored = draft_or_404(request, crawl, draft_id), settings_of(crawl)
    proposal = on_latest(draft, stored)
    if not is_valid_list(request, "seeds", proposal.settings.seeds):
        return redirect("preview", crawl.pk, draft.pk)
    if proposal.doubtful:
        clashes = ", ".join(proposal.doubtful)
        messages.warning(request, f"Someone else also changed: {clashes}. Saving replaces their version.")
    response = propose(request, crawl, stored, proposal.settings, draft.came_from)
    end_draft(draft)
    return response


@requires(Role.OPERATOR)
@require_POST
def discard(request: HttpRequest, crawl: Crawl, draft_id: int) -> HttpResponse:
    draft = draft_or_404(request, crawl, draft_id)
    end_draft(draft)
    return redirect(draft.came_from) if draft.came_from else redirect("options", crawl.pk)


def propose(
    request: HttpRequest,
    crawl: Crawl,
    stored: CrawlSettings,
    proposed: CrawlSettings,
    came_from: str | None = None,
) -> HttpResponse:
    """Starts a draft of validated settings, and redirects to its preview."""
    check_options(request.user, proposed, stored)
    came_from = referring_path(request) if came_from is None else came_from
    if proposed == stored:
        messages.info(request, "The options already say that, so there is nothing to preview.")
        return redirect(came_from) if came_from else redirect("options", crawl.pk)
    draft = begin_draft(crawl, stored, proposed, request.user.get_username(), came_from)
    return redirect("preview", crawl.pk, draft.pk)


def propose_fixes(request: HttpRequest, crawl: Crawl, option: str, fixes: Iterable[Fix]) -> HttpResponse:
    stored = settings_of(crawl)
    proposed = with_fixes(request, stored, option, fixes)
    return propose(request, crawl, stored, proposed) if proposed else back(request, crawl)


def with_fixes(
    request: HttpRequest, stored: CrawlSettings, option: str, fixes: Iterable[Fix]
) -> CrawlSettings | None:
    """Applies fixes to one list option. Returns None, with an error message, if the list becomes invalid."""
    settings = stored
    for fix in fixes:
        settings = fix.applied_to(settings)
    check_options(request.user, settings, stored)
    return settings if is_valid_list(request, option, getattr(settings, option)) else None


def is_valid_list(request: HttpRequest, option: str, text: str) -> bool:
    """Validates a list option, and puts any error on the next screen."""
    try:
        OPTIONS[option].clean(text)
    except forms.ValidationError as error:
        messages.error(request, f"{OPTIONS[option].label} was not changed: {error.messages[0]}")
        return False
    return True


def find_draft(request: HttpRequest, crawl: Crawl, draft_id: int) -> Draft | None:
    """Only its author sees a draft."""
    return crawl.drafts.filter(pk=draft_id, author=request.user.get_username()).defer("changes").first()


def draft_or_404(request: HttpRequest, crawl: Crawl, draft_id: int) -> Draft:
    if draft := find_draft(request, crawl, draft_id):
        return draft
    raise Http404("This preview was saved or discarded, has expired, or is someone else’s.")


def query_draft(request: HttpRequest, crawl: Crawl) -> Draft | None:
    named = query_value(request, "draft")
    return draft_or_404(request, crawl, number_in(named)) if named else None
