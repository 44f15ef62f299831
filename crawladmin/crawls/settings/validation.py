"""Validates settings for the options form, the crawl file and the API, and adds lines to their lists."""

import copy
import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django import forms

from crawladmin.crawls.settings.fields import MAX_LINES, LinesField, parse_seeds
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from fetcher.rules.access import restore_secrets

DEFAULTS = CrawlSettings()


@dataclass(frozen=True, slots=True)
class Problem:
    option: str
    line: int | None  # within the option's text
    message: str

    def __str__(self) -> str:
        return f"{self.option}{f', line {self.line}' if self.line else ''}: {self.message}"


class InvalidSettings(ValueError):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class SettingsForm(forms.Form):
    """Shows `stored` with its secrets masked. A mask that comes back stands for the stored secret."""

    def __init__(
        self, data: Mapping[str, Any] | None = None, stored: CrawlSettings = DEFAULTS, **kwargs: Any
    ) -> None:
        super().__init__(data, initial=stored.masked().as_dict(), **kwargs)
        self.stored = stored
        self.fields.update(copy.deepcopy(OPTIONS))

    def full_clean(self) -> None:
        if not self.is_bound:
            return super().full_clean()
        typed = self.data
        self.data = copy.copy(typed)
        self.data["site_access"] = restore_secrets(typed.get("site_access") or "", self.stored.site_access)  # type: ignore[index]
        if typed.get("proxy") == self.initial["proxy"]:
            self.data["proxy"] = self.stored.proxy  # type: ignore[index]
        super().full_clean()
        # The form may be shown again, and must then hold only what was typed.
        self.data = typed
        return None

    def settings(self) -> CrawlSettings:
        """Call after `is_valid()`. An empty number or choice means its default."""
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        return CrawlSettings.from_dict(given)

    def problems(self) -> list[Problem]:
        return [
            Problem(name, (error.params or {}).get("line"), error.messages[0])
            for name, errors in self.errors.as_data().items()
            for error in errors
        ]


def validate(values: Mapping[str, Any], stored: CrawlSettings = DEFAULTS) -> CrawlSettings:
    """Validates values from TOML or JSON. An unknown key is refused, and a missing one has its default."""
    problems = [
        Problem(key, None, message) for key, value in values.items() if (message := _type_error(key, value))
    ]
    if problems:
        raise InvalidSettings(problems)
    form = SettingsForm(
        DEFAULTS.as_dict() | {key: _as_input(key, value) for key, value in values.items()}, stored
    )
    if not form.is_valid():
        raise InvalidSettings(form.problems())
    return form.settings()


def with_line(settings: CrawlSettings, option: str, line: str) -> CrawlSettings:
    """Returns the settings with one more line in a list."""
    text: str = getattr(settings, option)
    if line in text.split("\n"):
        return settings
    changes: dict[str, Any] = {option: f"{text}\n{line}" if text else line}
    return replace(settings, **changes)


def _type_error(key: str, value: object) -> str | None:
    if key not in OPTIONS:
        nearest = difflib.get_close_matches(key.lower(), ["name", *OPTIONS], n=1, cutoff=0)[0]
        return f"unknown option; did you mean {nearest}?"
    field = OPTIONS[key]
    is_texts = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    if isinstance(field, forms.BooleanField):
        return None if isinstance(value, bool) else "must be true or false"
    if isinstance(field, forms.IntegerField):
        return None if value is None or type(value) in (int, float, str) else "must be a number"
    if isinstance(field, LinesField | forms.MultipleChoiceField):
        return None if is_texts or isinstance(value, str) else "must be a list of quoted lines"
    return None if isinstance(value, str) else "must be text in quotes"


def _as_input(key: str, value: Any) -> Any:
    field = OPTIONS[key]
    if isinstance(field, forms.MultipleChoiceField):
        return [item.strip().lower() for item in ([value] if isinstance(value, str) else value)]
    if isinstance(field, forms.ChoiceField):
        return value.strip().lower()
    return "\n".join(value) if isinstance(value, list | tuple) else value


def new_seeds(settings: CrawlSettings, found: Iterable[str]) -> list[str]:
    """Returns the normalised URLs that are not seeds yet, however the seeds were typed."""
    known = set(parse_seeds(settings.seeds))
    return [url for url in found if url not in known]


def room_for_seeds(settings: CrawlSettings) -> int:
    return MAX_LINES - (settings.seeds.count("\n") + 1 if settings.seeds else 0)


def with_seeds(settings: CrawlSettings, new: list[str]) -> CrawlSettings:
    """Raises InvalidSettings if there is no room for them."""
    if (excess := len(new) - room_for_seeds(settings)) > 0:
        message = f"A crawl may have {MAX_LINES:,} lines of seeds, and this makes {MAX_LINES + excess:,}."
        raise InvalidSettings([Problem("seeds", None, message)])
    return replace(settings, seeds="\n".join(filter(None, [settings.seeds, *new])))
