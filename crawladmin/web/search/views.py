"""Search for people with an account."""

from dataclasses import asdict

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crawladmin.crawls.models import Crawl, Url
from crawladmin.reports.live.lists import Paged, paged
from crawladmin.search.curation import corrections as correcting
from crawladmin.search.models import Correction, PublicSearch
from crawladmin.web.roles import Role, requires
from crawladmin.web.search import asking
from crawladmin.web.search.forms import CorrectionForm, PublicSearchForm
from crawladmin.web.views.common import crawl_or_404, typed, url_or_404
from fetcher.rules.restrictions import UNRESTRICTED

_CORRECTIONS_SHOWN = 100


@requires(Role.VIEWER)
def search_default(request: HttpRequest) -> HttpResponse:
    crawls = list(Crawl.visible().order_by("name").only("name"))
    ticked = [crawl.pk for crawl in crawls if str(crawl.pk) in request.GET.getlist("crawl")]
    chosen = asking.crawls_to_search(ticked)
    context = asking.shown(request, asking.ask(request, chosen, UNRESTRICTED))
    return render(request, "search/default.html", {**context, "crawls": crawls, "chosen": chosen})


@requires(Role.VIEWER)
def search_crawl(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    context = asking.shown(request, asking.ask(request, [crawl.pk], UNRESTRICTED))
    return render(request, "search/crawl.html", {**context, "crawl": crawl})


@requires(Role.VIEWER)
def follow_result(request: HttpRequest) -> HttpResponse:
    return asking.follow(request)


@requires(Role.VIEWER)
def cached(request: HttpRequest, crawl_id: int, url_id: int) -> HttpResponse:
    return asking.show_cached(request, crawl_or_404(crawl_id).pk, url_id, UNRESTRICTED)


@requires(Role.OPERATOR)
def correct(request: HttpRequest, crawl_id: int, url_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    url = url_or_404(crawl, url_id)
    stored = asdict(correcting.correction_of(url))
    form = CorrectionForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        correcting.correct(url, correcting.Corrected(**form.cleaned_data))
        messages.success(request, "Saved.")
        return redirect("corrections", crawl.pk)
    context = {"crawl": crawl, "url": url, "form": form}
    return render(request, "search/correct.html", context)


@requires(Role.VIEWER)
def corrections(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    listing = _corrections_after(crawl, typed(request, "after"))
    return render(request, "search/corrections.html", {"crawl": crawl, "listing": listing})


@requires(Role.ADMINISTRATOR)
def configure_public(request: HttpRequest) -> HttpResponse:
    form = PublicSearchForm(request.POST if request.method == "POST" else None, instance=PublicSearch.get())
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("public-search-settings")
    return render(request, "search/settings.html", {"form": form})


def _corrections_after(crawl: Crawl, after: str) -> Paged[tuple[Correction, int]]:
    """Each with the id of its URL."""
    later = Correction.objects.filter(crawl=crawl, url__gt=after).prefetch_related("successors")
    found = later.order_by("url")[: _CORRECTIONS_SHOWN + 1]
    ids = dict(Url.objects.filter(crawl=crawl, url__in=[each.url for each in found]).values_list("url", "pk"))
    return paged([(each, ids[each.url]) for each in found], lambda row: row[0].url, _CORRECTIONS_SHOWN)
