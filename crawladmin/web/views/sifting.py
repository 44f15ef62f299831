"""The tick-list in which imported seeds are sifted, and what becomes of the ticked ones."""

from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.fields import NameField
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import DEFAULTS, InvalidSettings
from crawladmin.exchange.importing.adding import new_seeds, with_seeds
from crawladmin.exchange.importing.tick_list import (
    PAGE_SIZE,
    Expired,
    TickList,
    discard_tick_list,
    open_tick_list,
)
from crawladmin.reports.live.lists import number_in
from crawladmin.reports.live.seed_advice import check_seeds
from crawladmin.tuning.revisions import StaleRevision, create_crawl, save_settings
from crawladmin.web.roles import Role, requires
from crawladmin.web.views.common import SAVED_MEANWHILE, crawl_or_404, typed
from crawladmin.wording import counted


@requires(Role.OPERATOR)
def sift(request: HttpRequest, token: str, crawl_id: int | None = None) -> HttpResponse:
    crawl = None if crawl_id is None else crawl_or_404(crawl_id)
    try:
        with open_tick_list(token) as ticks:
            if request.method != "POST":
                return _show(request, ticks, crawl)
            query = _change(request, ticks)
            if request.POST.get("do") != "finish":
                return redirect(f"{request.path}?{query}")
            seeds = ticks.ticked_urls()
    except Expired:
        raise Http404("This list has been used, or was left for more than a day. Import it again.") from None
    try:
        crawl = _save(request, seeds, crawl)
    except forms.ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect(f"{request.path}?{query}")
    discard_tick_list(token)
    check_seeds(crawl)
    return redirect("dashboard", crawl.pk)


def _show(request: HttpRequest, ticks: TickList, crawl: Crawl | None) -> HttpResponse:
    wanted, after = typed(request, "filter"), number_in(typed(request, "after"))
    skipped_after = number_in(typed(request, "skipped"))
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
    return render(request, "importing/sift.html", context)


def _change(request: HttpRequest, ticks: TickList) -> str:
    """Every button first saves the page's own boxes. Gives the query of the page to show next."""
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


def _save(request: HttpRequest, ticked: list[str], crawl: Crawl | None) -> Crawl:
    if not ticked:
        raise forms.ValidationError("Tick at least one address.")
    stored, author = settings_of(crawl) if crawl else DEFAULTS, request.user.get_username()
    added = new_seeds(stored, ticked)
    try:
        if crawl:
            save_settings(crawl, with_seeds(stored, added), author, crawl.revision)
        else:
            name = NameField(error_messages={"required": "Name the new crawl."}).clean(
                request.POST.get("name")
            )
            crawl = create_crawl(name, with_seeds(stored, added), author)
    except InvalidSettings as invalid:
        raise forms.ValidationError(invalid.problems[0].message) from None
    except StaleRevision:
        raise forms.ValidationError(SAVED_MEANWHILE) from None
    already = (
        f" It already had {len(ticked) - len(added):,} of those ticked." if len(added) < len(ticked) else ""
    )
    messages.success(request, f"Added {counted(len(added), 'seed')} to {crawl.name}.{already}")
    return crawl
