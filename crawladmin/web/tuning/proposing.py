"""What every screen that proposes a change of settings shares."""

from collections.abc import Iterable

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from crawladmin.crawls.models import Crawl, Draft
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.reports.live.lists import number_in
from crawladmin.tuning.advice import Fix
from crawladmin.tuning.drafts import begin_draft
from crawladmin.web.options_form import LIST_OPTIONS
from crawladmin.web.roles import check_options
from crawladmin.web.views.common import back, referring_path, typed
from fetcher.rules.site_rule import MAX_QUOTA


class FixForm(forms.Form):
    option = forms.ChoiceField(choices=[(name, name) for name in LIST_OPTIONS])
    line = forms.RegexField(r"^[^\r\n]+\Z", strip=True)
    removes = forms.BooleanField(required=False)


class QuotaForm(forms.Form):
    quota = forms.IntegerField(min_value=1, max_value=MAX_QUOTA, required=False)


def propose(
    request: HttpRequest,
    crawl: Crawl,
    stored: CrawlSettings,
    proposed: CrawlSettings,
    came_from: str | None = None,
) -> HttpResponse:
    """Leads to the preview of valid settings."""
    check_options(request.user, proposed, stored)
    came_from = referring_path(request) if came_from is None else came_from
    if proposed == stored:
        messages.info(request, "The options already say that, so there is nothing to preview.")
        return redirect(came_from) if came_from else redirect("options", crawl.pk)
    draft = begin_draft(crawl, stored, proposed, request.user.get_username(), came_from)
    return redirect("preview", crawl.pk, draft.pk)


def propose_fixes(request: HttpRequest, crawl: Crawl, option: str, fixes: Iterable[Fix]) -> HttpResponse:
    stored = proposed = settings_of(crawl)
    for fix in fixes:
        proposed = fix.applied_to(proposed)
    check_options(request.user, proposed, stored)
    if not is_valid_list(request, option, getattr(proposed, option)):
        return back(request, crawl)
    return propose(request, crawl, stored, proposed)


def is_valid_list(request: HttpRequest, option: str, text: str) -> bool:
    """If it is not, the next screen says why."""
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


def draft_in_query(request: HttpRequest, crawl: Crawl) -> Draft | None:
    named = typed(request, "draft")
    return draft_or_404(request, crawl, number_in(named)) if named else None
