"""The form for a crawl's options, in sections."""

from dataclasses import dataclass

from django import forms
from django.http import HttpRequest

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.fields import LinesField, NameField
from crawladmin.crawls.settings.options import FRESHNESS_OPTIONS, OPTIONS, CrawlSettings
from crawladmin.crawls.settings.validation import DEFAULTS, SettingsForm
from crawladmin.web.shared.roles import locked_options, refuse_option

LIST_ATTRIBUTES = {"wrap": "off", "spellcheck": "false", "autocapitalize": "off"}
IMPORTED = "imported"  # in the session: options from a file, by the path of the form that is to show them
_FIRST = ("seeds", "scope")
_EVERYDAY = "Sites and words"
_OTHER = "Order, file types, traps and mirrors"  # also takes any option that no section names
_SECTIONS: dict[str, tuple[str, ...]] = {
    _EVERYDAY: ("allowed", "disallowed", "word_filter", "use_word_filter"),
    "Pace and limits": ("delay_seconds", "max_depth", "max_pages", "max_pages_per_host", "max_gigabytes"),
    "Freshness": FRESHNESS_OPTIONS,
    "Schedule and hours": ("schedule", "fetch_hours", "time_zone"),
    _OTHER: (),
    "Proxy, network and access": ("proxy", "private_networks", "ca_file", "contact", "site_access"),
}
_PLACED = {*_FIRST, *(name for names in _SECTIONS.values() for name in names)}
_SECTIONS[_OTHER] = tuple(name for name in OPTIONS if name not in _PLACED)


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    fields: list[forms.BoundField]
    changed: list[str]  # the labels of those that differ from their defaults
    is_open: bool


class OptionsForm(SettingsForm):
    """Options that the user's role may not change are shown disabled, and keep their stored values."""

    open_sections: tuple[str, ...] = ()

    def __init__(self, request: HttpRequest, stored: CrawlSettings = DEFAULTS) -> None:
        super().__init__(request.POST.copy() if request.method == "POST" else None, stored)
        if not self.is_bound and request.path in request.session.get(IMPORTED, ()):
            self.initial |= request.session.pop(IMPORTED)[request.path]
        self.fields["scope"].widget = forms.RadioSelect(choices=OPTIONS["scope"].choices)  # type: ignore[attr-defined]
        for name, field in self.fields.items():
            if isinstance(field, LinesField):
                rows = min(14, max(6 if name == "seeds" else 4, self.initial[name].count("\n") + 2))
                field.widget.attrs |= LIST_ATTRIBUTES | {"rows": rows}
        for name in locked_options(request.user):
            self.fields[name].widget.attrs["disabled"] = True
            # Before validation, whose messages would tell which files the server has.
            if self.is_bound and self.data.setdefault(name, self.initial[name]) != self.initial[name]:  # type: ignore[attr-defined]
                refuse_option(name)

    def first_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("name", *_FIRST) if name in self.fields]

    def sections(self) -> list[Section]:
        defaults = DEFAULTS.as_dict()
        return [
            Section(
                title,
                [self[name] for name in names],
                [str(self[name].label) for name in names if self.initial[name] != defaults[name]],
                title in self.open_sections or any(name in self.errors for name in names),
            )
            for title, names in _SECTIONS.items()
        ]


class NewCrawlForm(OptionsForm):
    name = NameField(label="Name", widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))


class EditCrawlForm(OptionsForm):
    based_on = forms.IntegerField(widget=forms.HiddenInput)
    open_sections = (_EVERYDAY,)

    def __init__(self, request: HttpRequest, crawl: Crawl, stored: CrawlSettings) -> None:
        super().__init__(request, stored)
        self.initial["based_on"] = crawl.revision

    def merge_latest(self, crawl: Crawl) -> None:
        """Merges a revision that someone else saved meanwhile into the form, and flags the conflicts."""
        revisions = crawl.revisions.filter(number__in=[self.cleaned_data["based_on"], crawl.revision])
        both = list(revisions.order_by("number"))
        base, latest, mine = both[0].settings, both[-1], self.settings().masked().as_dict()
        self.data["based_on"] = latest.number  # type: ignore[index]
        for name, theirs in latest.settings.items():
            if theirs not in (base.get(name), mine[name]):
                if mine[name] == base.get(name):
                    self.data.setlist(name, theirs if isinstance(theirs, list) else [theirs])  # type: ignore[attr-defined]
                else:
                    self.add_error(
                        name, f"{latest.author} changed this too. Saving again replaces their version."
                    )
        self.add_error(
            None,
            f"{latest.author} saved revision {latest.number} while you were editing. "
            "The form now holds their changes and yours: check it, and save again.",
        )
