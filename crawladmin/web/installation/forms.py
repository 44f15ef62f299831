from django import forms

from crawladmin.crawls.settings.fields import ContactField, ListField
from crawladmin.web.accounts.forms import CONTACT_HELP
from crawladmin.web.options.forms import LIST_ATTRIBUTES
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
