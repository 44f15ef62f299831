"""The preview of a change, and what may be done with it."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crawladmin.crawls.models import Tally
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.reports.live.seed_advice import check_seeds
from crawladmin.tuning.advice import Fix
from crawladmin.tuning.drafts import drafted_settings, end_draft, follow_job, on_latest
from crawladmin.tuning.effects import KINDS
from crawladmin.tuning.lines import quota_fixes
from crawladmin.tuning.revisions import StaleRevision, save_settings
from crawladmin.web.middleware import is_htmx
from crawladmin.web.roles import Role, check_options, requires
from crawladmin.web.tuning.proposing import (
    FixForm,
    QuotaForm,
    draft_or_404,
    find_draft,
    is_valid_list,
    propose,
    propose_fixes,
)
from crawladmin.web.views.common import back, crawl_or_404
from fetcher.outcomes import Outcome

_TONES = {"leave_index": "errors", "enter_index": "kept", "join_queue": "waiting", "leave_queue": "refused"}


@requires(Role.OPERATOR)
@require_POST
def of_a_fix(request: HttpRequest, crawl_id: int) -> HttpResponse:
    """With `quota`, the line names the sites that are to have it."""
    crawl = crawl_or_404(crawl_id)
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
def show(request: HttpRequest, crawl_id: int, draft_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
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
def save(request: HttpRequest, crawl_id: int, draft_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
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
def again(request: HttpRequest, crawl_id: int, draft_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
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
def discard(request: HttpRequest, crawl_id: int, draft_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    draft = draft_or_404(request, crawl, draft_id)
    end_draft(draft)
    return redirect(draft.came_from) if draft.came_from else redirect("options", crawl.pk)
