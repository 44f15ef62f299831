"""The validator of where notifications go, for the screen and the command alike."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import requests
from django import forms
from django.core.validators import validate_email

from crawladmin.crawls.models import Recipients
from crawladmin.crawls.settings.fields import PROXY_PASSWORD, ListField, parse_networks
from crawladmin.runtime.notifications.channels import MAIL_PORTS
from fetcher import urls
from fetcher.download import AddressGuard
from fetcher.rules.access import MASK

_UNASSISTED = {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "off"}


class RecipientsForm(forms.Form):
    """Shows the stored secrets masked. A mask that comes back unchanged stands for its secret."""

    webhook = forms.CharField(
        label="Webhook",
        max_length=urls.MAX_URL_LENGTH,
        widget=forms.TextInput(_UNASSISTED),
        help_text="Each event is posted here as JSON. Once it is saved, only its host is shown.",
    )
    private_networks = ListField(
        parse_networks,
        max_lines=1000,
        label="Private networks for the webhook",
        widget=forms.Textarea({"rows": 2}),
        help_text="Private addresses that the webhook may be on, such as 10.0.0.0/8. All others are refused.",
    )
    email_to = forms.CharField(
        label="E-mail to", max_length=2000, help_text="Addresses, with commas between."
    )
    email_from = forms.EmailField(label="E-mail from", help_text="Left empty, the first recipient is used.")
    mail_server = forms.CharField(
        label="Mail server",
        max_length=1000,
        widget=forms.TextInput(_UNASSISTED),
        help_text="As in smtp+tls://user:password@mail.example.org for STARTTLS, smtp+ssl:// for TLS, "
        "or smtp://localhost for neither.",
    )

    def __init__(self, data: Mapping[str, Any] | None = None) -> None:
        self._stored = Recipients.get()
        super().__init__(data, initial=shown(self._stored))
        for field in self.fields.values():
            field.required = field.widget.is_required = False

    def clean_webhook(self) -> str:
        text: str = self.cleaned_data["webhook"]
        if text == self.initial["webhook"]:
            return self._stored.webhook
        if text and (not _is_web_address(text) or MASK in text):
            raise forms.ValidationError("Give the whole address, starting with https:// or http://.")
        return text

    def clean_email_to(self) -> str:
        addresses = re.findall(r"[^\s,;]+", self.cleaned_data["email_to"])
        for address in addresses:
            try:
                validate_email(address)
            except forms.ValidationError:
                raise forms.ValidationError(f"“{address}” is not an e-mail address.") from None
        return ", ".join(addresses)

    def clean_mail_server(self) -> str:
        text: str = self.cleaned_data["mail_server"]
        if text == self.initial["mail_server"]:
            return self._stored.mail_server
        if text and not _is_mail_server(text):
            raise forms.ValidationError(
                "Write it as in smtp+tls://user:password@mail.example.org:587, "
                "with any / ? # or % in the password percent-encoded."
            )
        if MASK in text:
            raise forms.ValidationError("Type the password in place of the asterisks.")
        return text

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get("email_to") and values.get("mail_server") == "":
            self.add_error("mail_server", "E-mail needs a mail server.")
        if values.get("webhook") and "private_networks" in values:
            guard = AddressGuard(parse_networks(values["private_networks"]))
            if refusal := guard.host_refusal(urls.split(urls.normalize(values["webhook"]) or "").host):
                self.add_error("webhook", f"{refusal}: list it among the private networks to allow it.")

    def save(self) -> Recipients:
        return Recipients.objects.update_or_create(pk=1, defaults=self.cleaned_data)[0]


def shown(recipients: Recipients) -> dict[str, str]:
    webhook = urls.normalize(recipients.webhook)
    return {name: getattr(recipients, name) for name in RecipientsForm.base_fields} | {
        "webhook": f"{urls.split(webhook).origin}/{MASK}" if webhook else "",
        "mail_server": PROXY_PASSWORD.sub(rf"\1:{MASK}@", recipients.mail_server),
    }


def _is_web_address(text: str) -> bool:
    try:
        requests.Request("POST", text).prepare()
    except ValueError:
        return False
    return bool(re.fullmatch(r"(?i)https?://\S+", text) and urls.normalize(text))


def _is_mail_server(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_more = parts.path.strip("/") or parts.query or parts.fragment
        return parts.scheme in MAIL_PORTS and bool(parts.hostname) and parts.port != 0 and not has_more
    except ValueError:
        return False
