"""Importing seed lists, crawl.ini files and WARC files, and the sites that visitors submit."""

import shutil
from pathlib import Path, PurePath
from urllib.parse import urlencode

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl, Installation, Job, Submission
from crawladmin.crawls.settings.fields import MAX_ERRORS_SHOWN, NameField, parse_networks
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import DEFAULTS, new_seeds, with_seeds
from crawladmin.db.scratch import scratch_folder
from crawladmin.exchange import submissions
from crawladmin.exchange.archives import service
from crawladmin.exchange.archives.warc_file import UnreadableArchive
from crawladmin.exchange.importing.candidates import UnreadableList
from crawladmin.exchange.importing.seed_lists import read_seed_list
from crawladmin.exchange.importing.tick_list import (
    PAGE_SIZE,
    Expired,
    TickList,
    create_tick_list,
    discard_tick_list,
    open_tick_list,
)
from crawladmin.exchange.importing.yioop import STATED_OPTIONS, read_crawl_ini
from crawladmin.reports.live.lists import number_in, paged
from crawladmin.reports.live.seed_advice import check_seeds
from crawladmin.tuning.revisions import create_crawl, save_settings, stored_settings
from crawladmin.web.importing.forms import (
    AdministratorArchiveForm,
    ArchiveForm,
    IniForm,
    SeedsForm,
    SubmissionForm,
)
from crawladmin.web.options.forms import IMPORTED
from crawladmin.web.shared.roles import Role, requires, role_of
from crawladmin.web.shared.shortcuts import back, is_htmx, query_value, refusal_shown
from crawladmin.web.shared.visitors import RateLimit, visitor_of
from crawladmin.wording import counted
from fetcher.rules.lines import InvalidLines, decode_typed, written_lines

SUBMISSIONS_PER_HOUR = 10
_RATE_LIMIT = RateLimit(seconds=3600)
_ROWS = 20  # submissions on one page


@requires(Role.OPERATOR)
def choose_file(request: HttpRequest, crawl: Crawl | None = None) -> HttpResponse:
    sent, posted = request.POST.get("kind"), (request.POST, request.FILES)
    seeds_form = SeedsForm(*posted) if sent == "seeds" else SeedsForm()
    ini_form = IniForm(*posted) if sent == "ini" else IniForm()
    try:
        if seeds_form.is_valid():
            return _to_tick_list(seeds_form, crawl)
        if ini_form.is_valid():
            return _to_options(request, ini_form.cleaned_data["ini"], crawl)
    except UnreadableList as unreadable:
        seeds_form.add_error("file" if seeds_form.cleaned_data["file"] else "text", str(unreadable))
    except InvalidLines as invalid:
        for error in invalid.errors[:MAX_ERRORS_SHOWN]:
            ini_form.add_error("ini", f"Line {error.number:,}: {error.message}")
    context = {"crawl": crawl, "seeds_form": seeds_form, "ini_form": ini_form}
    return render(request, "importing/choose.html", context)


def _to_tick_list(form: SeedsForm, crawl: Crawl | None) -> HttpResponse:
    file = form.cleaned_data["file"]
    data = file.read() if file else form.cleaned_data["text"].encode()
    found = read_seed_list(data, form.cleaned_data["separator"] or None)
    token = create_tick_list(file.name if file else "The pasted text", found)
    return redirect("sift", crawl.pk, token) if crawl else redirect("sift", token)


def _to_options(request: HttpRequest, file: UploadedFile, crawl: Crawl | None) -> HttpResponse:
    imported = read_crawl_ini(decode_typed(file.read()), settings_of(crawl) if crawl else DEFAULTS)
    values = {option: getattr(imported.settings, option) for option in STATED_OPTIONS}
    path = reverse("options", args=[crawl.pk]) if crawl else reverse("new-crawl")
    request.session[IMPORTED] = {path: values | {"name": PurePath(file.name or "").stem}}
    messages.info(request, f"The form holds the options of {file.name}. Nothing is saved until you save it.")
    for note in imported.notes:
        messages.warning(request, note)
    return redirect(path)


@requires(Role.OPERATOR)
def review_seeds(request: HttpRequest, token: str, crawl: Crawl | None = None) -> HttpResponse:
    try:
        with open_tick_list(token) as ticks:
            if request.method != "POST":
                return _show_seeds(request, ticks, crawl)
            query = _change_ticks(request, ticks)
            if request.POST.get("do") != "finish":
                return redirect(f"{request.path}?{query}")
            seeds = ticks.ticked_urls()
    except Expired:
        raise Http404("This list has been used, or was left for more than a day. Import it again.") from None
    with refusal_shown(request):
        crawl = _save_seeds(request, seeds, crawl)
        discard_tick_list(token)
        check_seeds(crawl)
        return redirect("dashboard", crawl.pk)
    return redirect(f"{request.path}?{query}")


def _show_seeds(request: HttpRequest, ticks: TickList, crawl: Crawl | None) -> HttpResponse:
    wanted, after = query_value(request, "filter"), number_in(query_value(request, "after"))
    skipped_after = number_in(query_value(request, "skipped"))
    rows = ticks.page(wanted, after)
    context = {
        "crawl": crawl,
        "ticks": ticks,
        "wanted": wanted,
        "matching": ticks.count(wanted),
        "ticked": ticks.ticked_count(),
        "rows": rows[:PAGE_SIZE],
        "after": after,
        "next_after": rows[PAGE_SIZE - 1].id if len(rows) > PAGE_SIZE else 0,
        "skipped": ticks.skipped(skipped_after),
        "next_skipped": skipped_after + PAGE_SIZE if skipped_after + PAGE_SIZE < ticks.skipped_count else 0,
    }
    return render(request, "importing/review_seeds.html", context)


def _change_ticks(request: HttpRequest, ticks: TickList) -> str:
    """Saves the page's checkboxes, applies the pressed button, and returns the next page's query string."""
    posted, action = request.POST, request.POST.get("do")
    shown, ticked = ({number_in(each) for each in posted.getlist(name)} for name in ("shown", "ticked"))
    ticks.set_ticks(shown, ticked)
    wanted = posted.get("filter", "").replace("\0", "").strip()
    if action == "untick":
        ticks.untick(wanted)
    elif action == "tick":
        ticks.tick(wanted)
    elif action == "only":
        ticks.untick("")
        ticks.tick(wanted)
    elif action == "top" and (top := number_in(posted.get("top", ""))):
        ticks.untick("")
        ticks.tick(wanted, top)
    elif action == "top":
        messages.error(request, "Say how many to tick, as a whole number.")
    query = {"filter": wanted} | {name: posted.get(name) for name in ("after", "skipped", "name")}
    return urlencode({name: value for name, value in query.items() if value})


def _save_seeds(request: HttpRequest, ticked: list[str], crawl: Crawl | None) -> Crawl:
    if not ticked:
        raise forms.ValidationError("Tick at least one address.")
    stored, author = settings_of(crawl) if crawl else DEFAULTS, request.user.get_username()
    added = new_seeds(stored, ticked)
    if crawl:
        save_settings(crawl, with_seeds(stored, added), author, crawl.revision)
    else:
        name = NameField(error_messages={"required": "Name the new crawl."}).clean(request.POST.get("name"))
        crawl = create_crawl(name, with_seeds(stored, added), author)
    already = (
        f" It already had {len(ticked) - len(added):,} of those ticked." if len(added) < len(ticked) else ""
    )
    messages.success(request, f"Added {counted(len(added), 'seed')} to {crawl.name}.{already}")
    return crawl


@requires(Role.OPERATOR)
def choose_archive(request: HttpRequest) -> HttpResponse:
    kind = AdministratorArchiveForm if role_of(request.user) is Role.ADMINISTRATOR else ArchiveForm
    form = kind(request.POST, request.FILES) if request.method == "POST" else kind()
    if form.is_valid():
        try:
            return redirect("archive-import", _begin_import(form, request.user.get_username()).crawl_id)
        except UnreadableArchive as error:
            form.add_error("upload" if form.cleaned_data["upload"] else "paths", str(error))
        except control.Refused as refusal:
            form.add_error("name", str(refusal))
    names = Crawl.visible().order_by("name").values_list("name", flat=True)
    return render(request, "importing/archives/choose.html", {"form": form, "names": names})


def _begin_import(form: ArchiveForm, author: str) -> Job:
    values = form.cleaned_data
    networks = parse_networks(values.get("private_networks", ""))
    options = service.with_networks(stored_settings(values["name"]), networks)
    if not values["upload"]:
        paths = [Path(line.text.strip("\"'“”")) for line in written_lines(values["paths"])]
        return service.begin(values["name"], options, paths, author)
    with scratch_folder(settings.DATA_DIR) as folder:
        path = folder / (values["upload"].name or "upload")[-60:]
        with path.open("wb") as file:
            shutil.copyfileobj(values["upload"], file)
        return service.begin(values["name"], options, [path], author, move=True)


@requires(Role.VIEWER)
def archive_progress(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    if (job := crawl.jobs.filter(kind=service.JOB).first()) is None:
        raise Http404("Nothing has been imported into this crawl.")
    summary = service.summary(job) if job.state == Job.State.DONE else []
    template = "importing/archives/live.html" if is_htmx(request) else "importing/archives/progress.html"
    return render(request, template, {"crawl": crawl, "job": job, "summary": summary})


@login_not_required
def submit_site(request: HttpRequest) -> HttpResponse:
    if not Installation.get().takes_suggestions:
        raise Http404("This installation takes no suggestions.")
    form, status = SubmissionForm(request.POST or None), 200
    if form.is_valid():
        if _RATE_LIMIT.seconds_to_wait(visitor_of(request), SUBMISSIONS_PER_HOUR):
            form.add_error(None, "You have sent many suggestions. Please try again in an hour.")
            status = 429
        elif not submissions.submit(**form.cleaned_data):
            form.add_error(None, "Too many suggestions are waiting to be reviewed. Please try another day.")
            status = 503
        else:
            messages.success(request, "Thank you. The site will be looked at before it is crawled.")
            return redirect("add-a-site")
    return render(request, "importing/submissions/add.html", {"form": form}, status=status)


@requires(Role.OPERATOR)
def review_submissions(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    waiting = Submission.objects.filter(pk__gt=number_in(query_value(request, "after"))).order_by("pk")
    page = paged(list(waiting[: _ROWS + 1]), lambda submission: submission.pk, _ROWS)
    context = {
        "crawl": crawl,
        "crawls": Crawl.visible().only("name").order_by("name"),
        "paged": page,
        "prospects": submissions.judge(crawl, page.rows),
        "total": Submission.objects.count(),
        "is_open": Installation.get().takes_suggestions,
    }
    return render(request, "importing/submissions/review.html", context)


@requires(Role.OPERATOR)
@require_POST
def decide_submissions(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    chosen = Submission.objects.filter(pk__in=map(number_in, request.POST.getlist("chosen")[:_ROWS]))
    if "dismiss-all" in request.POST:
        chosen = Submission.objects.all()
    if not chosen.exists():
        messages.warning(request, "Tick at least one site.")
    elif "accept" in request.POST:
        sites = list(chosen.order_by("pk"))
        with refusal_shown(request):
            submissions.accept(crawl, sites, request.user.get_username())
            messages.success(request, f"Added {counted(len(sites), 'site')} to the seeds of {crawl.name}.")
    else:
        messages.success(request, f"Dismissed {counted(chosen.delete()[0], 'suggestion')}.")
    return back(request, crawl)
