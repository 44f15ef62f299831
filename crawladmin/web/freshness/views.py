"""A crawl's layers, its changes and its held removals."""

from dataclasses import replace

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crawladmin.crawling.freshness import holds
from crawladmin.crawling.freshness.changes import difference_of
from crawladmin.crawls.models import Change, Crawl, RemovalHold
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.reports.live import freshness
from crawladmin.tuning.revisions import save_settings
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import query_value, refusal_shown
from fetcher.scheduling.revisits import Layer


@requires(Role.VIEWER, Role.OPERATOR)
def layers(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    if request.method == "POST":
        settings = replace(settings_of(crawl), stay_fresh=request.POST.get("stay_fresh") == "on")
        save_settings(crawl, settings, request.user.get_username())
        return redirect("freshness", crawl.pk)
    context = {
        "crawl": crawl,
        "overview": freshness.overview_of(crawl) if crawl.stays_fresh else None,
        "most_counted": freshness.MOST_COUNTED,
    }
    return render(request, "freshness/layers.html", context)


@requires(Role.VIEWER)
def layer_urls(request: HttpRequest, crawl: Crawl, layer: str) -> HttpResponse:
    if layer not in freshness.LABELS:
        raise Http404("There is no such layer.")
    page = freshness.list_layer(crawl.pk, layer, query_value(request, "after"))
    context = {"crawl": crawl, "label": freshness.LABELS[Layer(layer)], "paged": page}
    return render(request, "freshness/layer.html", context)


@requires(Role.VIEWER)
def changes(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    kind = query_value(request, "kind")
    page = freshness.list_changes(crawl.pk, kind, query_value(request, "after"))
    context = {"crawl": crawl, "kind": kind, "kinds": Change.Kind.choices, "paged": page}
    return render(request, "freshness/changes.html", context)


@requires(Role.VIEWER)
def difference(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    if (change := Change.objects.filter(crawl=crawl, url_id=url_id).select_related("url").first()) is None:
        raise Http404("No change of this page has been seen.")
    context = {"crawl": crawl, "change": change, "difference": difference_of(change)}
    return render(request, "freshness/difference.html", context)


@requires(Role.VIEWER, Role.OPERATOR)
def held_removals(request: HttpRequest, crawl: Crawl, hold_id: int) -> HttpResponse:
    if (hold := crawl.holds.filter(pk=hold_id, state=RemovalHold.State.HELD).first()) is None:
        raise Http404("These removals are no longer held.")
    if request.method != "POST":
        page = freshness.list_held(hold, query_value(request, "after"))
        context = {"crawl": crawl, "hold": hold, "paged": page}
        return render(request, "freshness/hold.html", context)
    with refusal_shown(request, crawl):
        if request.POST.get("do") == "remove":
            holds.release(hold)
            messages.success(request, f"The vanished pages of {hold.host} are leaving the index.")
        else:
            holds.recheck(hold)
            messages.success(request, f"The vanished pages of {hold.host} are being asked for again.")
    return redirect("changes", crawl.pk)
