from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crawladmin.crawls.models import Installation
from crawladmin.crawls.rules import blocklist_text
from crawladmin.crawls.settings.fields import ContactField, ListField
from crawladmin.tuning.revisions import save_installation
from crawladmin.web.first_run import CONTACT_HELP
from crawladmin.web.options_form import LIST_ATTRIBUTES
from crawladmin.web.roles import Role, requires
from fetcher.rules.sites import parse_site_rules


class InstallationForm(forms.Form):
    contact = ContactField(label="Contact address", help_text=CONTACT_HELP)
    blocklist = ListField(
        parse_site_rules,
        label="Blocklist",
        required=False,
        widget=forms.Textarea(LIST_ATTRIBUTES),
        help_text="Sites that asked to be left alone, one site rule on each line, as in domain:example.org. "
        "No crawl can override it, and their pages leave every index.",
    )
    requests_per_address = forms.FloatField(
        label="Requests a second to one address",
        min_value=0.01,
        max_value=100_000,
        help_text="Hosts that share a public IP address share this limit, beside each host’s own pause.",
    )
    takes_suggestions = forms.BooleanField(
        label="Let visitors suggest sites",
        required=False,
        help_text="Opens the form at /add-a-site/ to anyone, with no login. Operators review what is sent.",
    )


@requires(Role.ADMINISTRATOR)
def edit(request: HttpRequest) -> HttpResponse:
    stored = forms.model_to_dict(Installation.get()) | {"blocklist": blocklist_text()}
    form = InstallationForm(request.POST or None, initial=stored)
    if not form.is_valid():
        return render(request, "installation.html", {"form": form})
    takes_suggestions = form.cleaned_data.pop("takes_suggestions")
    save_installation(**form.cleaned_data)
    Installation.objects.update(takes_suggestions=takes_suggestions)
    messages.success(request, "Saved. Every crawl now follows these settings.")
    return redirect("installation")
