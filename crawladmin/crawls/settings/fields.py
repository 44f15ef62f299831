"""Form fields for the kinds of option. The form, the crawl file and the API all validate through them."""

import difflib
import ipaddress
import re
import ssl
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from django import forms

from crawladmin.crawls.settings.boosts import parse_boost
from fetcher import urls
from fetcher.rules.access import MASK
from fetcher.rules.lines import InvalidLines, Line, entry_lines, parse_each, text_of, written_lines

MAX_LINES = 1_000_000
MAX_ERRORS_SHOWN = 50
_COMMENT = re.compile(r"\s+[;#].*")
PROXY_PASSWORD = re.compile(r"(?<=://)([^:/@]*):(.*)@")


class LinesField(forms.CharField):
    """A text area. Each error carries its line's number in `params`."""

    widget = forms.Textarea

    def __init__(self, parse: Callable[[str], object], max_lines: int = MAX_LINES, **kwargs: Any) -> None:
        super().__init__(strip=False, **kwargs)
        self.parse = parse
        self.max_lines = max_lines

    def to_python(self, value: Any) -> str:
        lines = {line.number: line.text for line in written_lines(super().to_python(value) or "")}
        last = max(lines, default=0)
        if last > self.max_lines:
            raise forms.ValidationError(f"The limit is {self.max_lines:,} lines, and this has {last:,}.")
        return text_of(lines)

    def validate(self, value: str) -> None:
        if self.required and not any(entry_lines(value)):
            raise forms.ValidationError("Give at least one.")
        try:
            self.parse(value)
        except InvalidLines as invalid:
            shown = invalid.errors[:MAX_ERRORS_SHOWN]
            params = ({"line": error.number, "message": error.message} for error in shown)
            errors = [forms.ValidationError("%(message)s", params=each) for each in params]
            raise forms.ValidationError(errors) from None


class ListField(LinesField):
    """Lines that a crawl file writes as an array."""


class NameField(forms.RegexField):
    def __init__(self, **kwargs: Any) -> None:
        message = "Start with a letter or digit, and use only those, spaces and . _ - ( ) ' & + , :"
        kwargs["error_messages"] = {"invalid": message, **kwargs.get("error_messages", {})}
        super().__init__(r"^\w[\w .()'’&+,:-]*\Z", max_length=100, strip=True, **kwargs)

    def to_python(self, value: Any) -> str:
        # macOS writes é as two characters in file names.
        return unicodedata.normalize("NFC", super().to_python(value) or "")


class ContactField(forms.RegexField):
    def __init__(self, **kwargs: Any) -> None:
        # It goes into a header, inside the parentheses of the User-Agent.
        part = r"[!-'*-\[\]-~]+"
        message = "Give a web address or an e-mail address, in ASCII, with no spaces or parentheses."
        super().__init__(
            rf"^(https?://{part}|{part}[@.]{part})\Z",
            max_length=200,
            strip=True,
            error_messages={"invalid": message},
            **kwargs,
        )


class ProxyField(forms.CharField):
    def to_python(self, value: Any) -> str:
        text = super().to_python(value) or ""
        return f"http://{text}" if text and "://" not in text else text

    def validate(self, value: str) -> None:
        if not value:
            return
        if urls.normalize(value) is None or urlsplit(value).path.strip("/") or re.search(r"\s", value):
            raise forms.ValidationError("Give an http or https proxy, as in http://127.0.0.1:3128.")
        if urlsplit(value).password == MASK:
            raise forms.ValidationError(
                "No password is stored for this proxy: type it in place of the asterisks."
            )


class CertificatesField(forms.CharField):
    def to_python(self, value: Any) -> str:
        text = super().to_python(value)
        try:
            return str(Path(text).expanduser().absolute()) if text else ""
        except RuntimeError:  # ~name, of no user
            raise forms.ValidationError(f"Cannot read {text}.") from None

    def validate(self, value: str) -> None:
        try:
            if value:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(value)
        except ssl.SSLError:
            raise forms.ValidationError(f"{value} holds no certificate in PEM form.") from None
        except OSError, ValueError:
            raise forms.ValidationError(f"Cannot read {value}.") from None


class TimeZoneField(forms.CharField):
    def to_python(self, value: Any) -> str:
        text = super().to_python(value) or ""
        if text in ("", "UTC"):
            return text
        zones, key = _time_zones(), text.lower().replace(" ", "_")
        if key not in zones:
            nearest = difflib.get_close_matches(key[:100], zones, n=1, cutoff=0)[0]
            raise forms.ValidationError(f"“{text}” is not a time zone; did you mean {zones[nearest]}?")
        return zones[key]


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def parse_seeds(text: str) -> list[str]:
    return parse_each(text, _parse_seed)


def _parse_seed(line: Line) -> str:
    return urls.from_typed(_COMMENT.sub("", line.text))


def parse_boosts(text: str) -> list[str]:
    return parse_each(text, lambda line: parse_boost(line.text))


def parse_networks(text: str) -> list[str]:
    return parse_each(text, _parse_network)


def _parse_network(line: Line) -> str:
    try:
        return str(ipaddress.ip_network(line.text, strict=False))
    except ValueError:
        raise ValueError(f"“{line.text}” is not an address or a network such as 10.0.0.0/8") from None
