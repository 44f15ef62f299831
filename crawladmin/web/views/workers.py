"""How the installation is doing: for people, for a load balancer and for Prometheus."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from crawladmin.crawls.models import Supervisor, WorkerWarning
from crawladmin.db.concurrency import is_shared
from crawladmin.reports.live.machines import machines
from crawladmin.web import metrics
from crawladmin.web.middleware import bearer_token
from crawladmin.web.roles import Role, requires

_WARNINGS_SHOWN = 50


@requires(Role.VIEWER)
def index(request: HttpRequest) -> HttpResponse:
    context = {
        "machines": machines(),
        "warnings": WorkerWarning.objects.order_by("-at")[:_WARNINGS_SHOWN],
        "is_shared": is_shared(),
    }
    return render(request, "workers/live.html" if "live" in request.GET else "workers/index.html", context)


@login_not_required
@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    try:
        is_well = Supervisor.serving().filter(is_stalled=False).exists()
    except Error:
        is_well = False
    return _plain("ok", 200) if is_well else _plain("unavailable", 503)


@login_not_required
@require_safe
@never_cache
def prometheus(request: HttpRequest) -> HttpResponse:
    if _has_token(request) or request.user.is_authenticated:
        return HttpResponse(metrics.exposition(), content_type=metrics.CONTENT_TYPE)
    refusal = _plain("Log in, or send CRAWLADMIN_METRICS_TOKEN as a bearer token.", 401)
    refusal["WWW-Authenticate"] = "Bearer"
    return refusal


def _has_token(request: HttpRequest) -> bool:
    expected = settings.METRICS_TOKEN
    return bool(expected) and constant_time_compare(bearer_token(request), expected)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)
