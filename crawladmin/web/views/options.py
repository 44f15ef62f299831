"""Creating a crawl, editing its options, and the one-click fixes."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crawladmin.crawls.advice import Fix
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.seed_advice import check_seeds, current_advice
from crawladmin.crawls.settings.fields import ListField
from crawladmin.crawls.settings.options import OPTIONS
from crawladmin.crawls.settings.revisions import StaleRevision, create_crawl, save_settings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import InvalidSettings
from crawladmin.web.options_form import EditCrawlForm, NewCrawlForm
from crawladmin.web.roles import Role, check_options, requires
from crawladmin.web.views.common import back, crawl_or_404
from crawladmin.web.views.crawls import perform


@requires(Role.OPERATOR)
def new(request: HttpRequest) -> HttpResponse:
    form = NewCrawlForm(request)
    if form.is_valid():
        try:
            crawl = create_crawl(form.cleaned_data["name"], form.settings(), request.user.get_username())
            return _after_save(request, crawl, "dashboard")
        except InvalidSettings as invalid:
            form.add_error("name", invalid.problems[0].message)
    return render(request, "crawls/new.html", {"form": form})


@requires(Role.VIEWER, to_change=Role.OPERATOR)
def edit(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    form = EditCrawlForm(request, crawl, settings_of(crawl))
    if form.is_valid():
        try:
            author, based_on = request.user.get_username(), form.cleaned_data["based_on"]
            is_changed = save_settings(crawl, form.settings(), author, based_on)
            messages.success(
                request, f"Saved as revision {crawl.revision}." if is_changed else "Nothing changed."
            )
            return _after_save(request, crawl, "options")
        except StaleRevision:
            form.catch_up(crawl)
    context = {
        "crawl": crawl,
        "form": form,
        # A fix would throw away what is typed but not yet saved.
        "advice": [] if form.is_bound else current_advice(crawl),
        "revision": crawl.revisions.defer("settings").get(number=crawl.revision),
    }
    return render(request, "crawls/options.html", context)


def _after_save(request: HttpRequest, crawl: Crawl, route: str) -> HttpResponse:
    check_seeds(crawl)
    if "start" not in request.POST:
        return redirect(route, crawl.pk)
    perform(request, "start", crawl)
    return redirect("dashboard", crawl.pk)


class _FixForm(forms.Form):
    option = forms.ChoiceField(
        choices=[(name, name) for name, field in OPTIONS.items() if isinstance(field, ListField)]
    )
    line = forms.RegexField(r"^[^\r\n]+\Z")
    removes = forms.BooleanField(required=False)


@requires(Role.OPERATOR)
@require_POST
def fix(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    form = _FixForm(request.POST)
    if not form.is_valid():
        return render(request, "400.html", status=400)
    change, stored = Fix("", **form.cleaned_data), settings_of(crawl)
    settings, field = change.applied_to(stored), OPTIONS[change.option]
    check_options(request.user, settings, stored)
    try:
        field.clean(getattr(settings, change.option))
        save_settings(crawl, settings, request.user.get_username(), crawl.revision)
    except forms.ValidationError as error:
        messages.error(request, f"{field.label} was not changed: {error.messages[0]}")
    except StaleRevision:
        messages.error(request, "Someone else saved the options just now. Try again.")
    else:
        check_seeds(crawl)
        did = f"Removed {change.line} from" if change.removes else f"Added {change.line} to"
        messages.success(request, f"{did} “{field.label}”.")
    return back(request, crawl)
