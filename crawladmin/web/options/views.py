"""Creating a crawl, editing and testing its options, and the one-click fixes."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import InvalidSettings
from crawladmin.reports.live.lists import urls_by_text
from crawladmin.reports.live.seed_advice import check_seeds, current_advice
from crawladmin.tuning.advice import Fix
from crawladmin.tuning.drafts import drafted_settings
from crawladmin.tuning.explain import explain
from crawladmin.tuning.revisions import StaleRevision, create_crawl, save_settings
from crawladmin.web.options.forms import EditCrawlForm, NewCrawlForm, OptionsForm
from crawladmin.web.shared.roles import Role, check_options, requires
from crawladmin.web.shared.shortcuts import back, is_htmx, refusal_shown
from crawladmin.web.tuning.explain import explanation_context, normalize_typed_url, word_rules_context
from crawladmin.web.tuning.forms import FixForm
from crawladmin.web.tuning.history import apply_job_context
from crawladmin.web.tuning.preview import propose, query_draft, with_fixes

MAX_PASTED = 1_000_000


@requires(Role.OPERATOR)
def new(request: HttpRequest) -> HttpResponse:
    form = NewCrawlForm(request)
    if form.is_valid():
        try:
            crawl = create_crawl(form.cleaned_data["name"], form.settings(), request.user.get_username())
            return _after_save(request, crawl, "dashboard")
        except InvalidSettings as invalid:
            form.add_error("name", invalid.problems[0].message)
    return render(request, "options/new.html", {"form": form})


@requires(Role.VIEWER, to_change=Role.OPERATOR)
def edit(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    """Edits the options, starting from a previewed draft if the query names one."""
    stored, draft = settings_of(crawl), query_draft(request, crawl)
    form = EditCrawlForm(request, crawl, drafted_settings(draft, stored) if draft else stored)
    if draft:
        form.initial["based_on"] = draft.based_on
    tested = try_rules(request, crawl, form) if "test" in request.POST else {}
    if tested and is_htmx(request):
        return render(request, "options/test_result.html", {"crawl": crawl} | tested)
    if not tested and form.is_valid():
        try:
            return _preview_or_save(request, crawl, form, stored)
        except StaleRevision:
            form.merge_latest(crawl)
    context = {
        "crawl": crawl,
        "form": form,
        "draft": draft,
        # A fix would throw away what is typed but not yet saved.
        "advice": [] if form.is_bound or draft else current_advice(crawl),
        "revision": crawl.revisions.defer("difference", "settings").get(number=crawl.revision),
    }
    return render(request, "options/edit.html", context | tested | apply_job_context(crawl))


def _preview_or_save(
    request: HttpRequest, crawl: Crawl, form: EditCrawlForm, stored: CrawlSettings
) -> HttpResponse:
    settings, based_on = form.settings(), form.cleaned_data["based_on"]
    if "preview" in request.POST:
        if based_on != crawl.revision and settings != stored:
            raise StaleRevision
        return propose(request, crawl, stored, settings, came_from="")
    check_options(request.user, settings, stored)
    is_changed = save_settings(crawl, settings, request.user.get_username(), based_on)
    messages.success(request, f"Saved as revision {crawl.revision}." if is_changed else "Nothing changed.")
    return _after_save(request, crawl, "options")


def _after_save(request: HttpRequest, crawl: Crawl, route: str) -> HttpResponse:
    check_seeds(crawl)
    if "start" not in request.POST:
        return redirect(route, crawl.pk)
    with refusal_shown(request, crawl):
        control.start(crawl)
    return redirect("dashboard", crawl.pk)


@requires(Role.OPERATOR)
@require_POST
def fix(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    form = FixForm(request.POST)
    if not form.is_valid():
        return render(request, "400.html", status=400)
    change = Fix("", **form.cleaned_data)
    if (settings := with_fixes(request, settings_of(crawl), change.option, [change])) is None:
        return back(request, crawl)
    with refusal_shown(request):
        save_settings(crawl, settings, request.user.get_username(), crawl.revision)
        check_seeds(crawl)
        did = f"Removed {change.line} from" if change.removes else f"Added {change.line} to"
        messages.success(request, f"{did} “{OPTIONS[change.option].label}”.")
    return back(request, crawl)


def try_rules(request: HttpRequest, crawl: Crawl, form: OptionsForm) -> dict[str, object]:
    """Tests the form's unsaved rules on a URL or on pasted text."""
    given, pasted = (
        request.POST.get(name, "").replace("\0", "").strip() for name in ("test_url", "test_text")
    )
    if not form.is_valid():
        return {"test_problems": _problems_of(form)}
    if not (given or pasted):
        return {"test_problems": ["Give a URL, some text, or both."]}
    if len(pasted) > MAX_PASTED:
        return {"test_problems": [f"The limit is {MAX_PASTED:,} characters of text."]}
    rules = CrawlRules(form.settings())
    try:
        text = normalize_typed_url(crawl, given) if given else next(iter(rules.seeds))
    except ValueError as error:
        return {"test_problems": [f"That URL cannot be tested: {error}."]}
    result: dict[str, object] = {"tested": text}
    if given:
        result |= explanation_context(explain(crawl, text, rules))
        result["url"] = urls_by_text(crawl.pk, [text]).get(text)
    if pasted:
        result |= word_rules_context(rules.words.trace(text, "", pasted))
        result["on_pasted"] = rules.words.judge(text, "", pasted)
    return result


def _problems_of(form: OptionsForm) -> list[str]:
    labels = {name: field.label for name, field in OPTIONS.items()}
    return [
        f"{labels.get(each.option, 'The form')}{f', line {each.line:,}' if each.line else ''}: {each.message}"
        for each in form.problems()
    ]
