from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crawladmin.crawls.models import Notification, Recipients
from crawladmin.runtime.notifications.channels import send_test
from crawladmin.runtime.notifications.form import RecipientsForm
from crawladmin.web.roles import Role, requires

_ROWS = 20


@requires(Role.ADMINISTRATOR)
def edit(request: HttpRequest) -> HttpResponse:
    form = RecipientsForm(request.POST or None)
    if not form.is_valid():
        recent = Notification.objects.order_by("-pk")[:_ROWS]
        return render(request, "notifications.html", {"form": form, "recent": recent})
    recipients = form.save()
    messages.success(request, "Saved.")
    if "test" in request.POST:
        _test(request, recipients)
    return redirect("notifications")


def _test(request: HttpRequest, recipients: Recipients) -> None:
    if not recipients.channels:
        messages.warning(request, "There is nowhere to send a test. Give a webhook or an e-mail address.")
    for channel, failure in send_test(recipients).items():
        if failure:
            messages.error(request, f"The test by {channel} failed: {failure}.")
        else:
            messages.success(request, f"Sent a test by {channel}.")
