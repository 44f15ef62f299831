"""The installation's settings, notifications, workers, health check and metrics."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from crawladmin.crawls.models import Installation, Notification, Recipients, Supervisor, WorkerWarning
from crawladmin.crawls.rules import blocklist_text
from crawladmin.db.concurrency import is_shared
from crawladmin.reports.live.machines import machines
from crawladmin.runtime.notifications.channels import send_test
from crawladmin.runtime.notifications.form import RecipientsForm
from crawladmin.tuning.revisions import save_installation
from crawladmin.web.installation import metrics
from crawladmin.web.installation.forms import InstallationForm
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import bearer_token

_NOTIFICATIONS_SHOWN = 20
_WARNINGS_SHOWN = 50


@requires(Role.ADMINISTRATOR)
def edit_settings(request: HttpRequest) -> HttpResponse:
    stored = forms.model_to_dict(Installation.get()) | {"blocklist": blocklist_text()}
    form = InstallationForm(request.POST or None, initial=stored)
    if not form.is_valid():
        return render(request, "installation/settings.html", {"form": form})
    takes_suggestions = form.cleaned_data.pop("takes_suggestions")
    save_installation(**form.cleaned_data)
    Installation.objects.update(takes_suggestions=takes_suggestions)
    messages.success(request, "Saved. Every crawl now follows these settings.")
    return redirect("installation")


@requires(Role.ADMINISTRATOR)
def edit_notifications(request: HttpRequest) -> HttpResponse:
    form = RecipientsForm(request.POST or None)
    if not form.is_valid():
        recent = Notification.objects.order_by("-pk")[:_NOTIFICATIONS_SHOWN]
        return render(request, "installation/notifications.html", {"form": form, "recent": recent})
    recipients = form.save()
    messages.success(request, "Saved.")
    if "test" in request.POST:
        _send_test(request, recipients)
    return redirect("notifications")


def _send_test(request: HttpRequest, recipients: Recipients) -> None:
    if not recipients.channels:
        messages.warning(request, "There is nowhere to send a test. Give a webhook or an e-mail address.")
    for channel, failure in send_test(recipients).items():
        if failure:
            messages.error(request, f"The test by {channel} failed: {failure}.")
        else:
            messages.success(request, f"Sent a test by {channel}.")


@requires(Role.VIEWER)
def workers(request: HttpRequest) -> HttpResponse:
    context = {
        "machines": machines(),
        "warnings": WorkerWarning.objects.order_by("-at")[:_WARNINGS_SHOWN],
        "is_shared": is_shared(),
    }
    return render(
        request,
        "installation/workers/live.html" if "live" in request.GET else "installation/workers/index.html",
        context,
    )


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
    token = settings.METRICS_TOKEN
    if (token and constant_time_compare(bearer_token(request), token)) or request.user.is_authenticated:
        return HttpResponse(metrics.exposition(), content_type=metrics.CONTENT_TYPE)
    refusal = _plain("Log in, or send CRAWLADMIN_METRICS_TOKEN as a bearer token.", 401)
    refusal["WWW-Authenticate"] = "Bearer"
    return refusal


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)
