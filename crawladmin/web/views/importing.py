"""Bringing a list of seeds or a crawl.ini, for a new crawl or an existing one."""

from pathlib import PurePath

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.crawl_file import MAX_FILE_BYTES
from crawladmin.crawls.settings.fields import MAX_ERRORS_SHOWN
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.exchange.importing.candidates import UnreadableList
from crawladmin.exchange.importing.seed_lists import NO_SEPARATOR, read_seed_list
from crawladmin.exchange.importing.tables import SEPARATORS
from crawladmin.exchange.importing.tick_list import create_tick_list
from crawladmin.exchange.importing.yioop import STATED_OPTIONS, read_crawl_ini
from crawladmin.web.options_form import IMPORTED, LIST_ATTRIBUTES
from crawladmin.web.roles import Role, requires
from crawladmin.web.views.common import crawl_or_404
from fetcher.rules.lines import InvalidLines, decode_typed


def _within_limit(file: UploadedFile) -> None:
    if (file.size or 0) > MAX_FILE_BYTES:
        raise forms.ValidationError(f"The file is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")


class _SeedsForm(forms.Form):
    text = forms.CharField(
        label="Paste a list",
        required=False,
        strip=False,
        widget=forms.Textarea(LIST_ATTRIBUTES | {"rows": 8}),
        help_text="Addresses one to a line or among other words, or rows copied from a spreadsheet.",
    )
    file = forms.FileField(
        label="Or choose a file",
        required=False,
        validators=[_within_limit],
        help_text="Text, CSV such as a rank,domain list of top sites, exported bookmarks or a saved page.",
    )
    separator = forms.ChoiceField(
        label="Columns",
        required=False,
        choices=[
            ("", "Work it out"),
            (NO_SEPARATOR, "None"),
            *((each, f"Separated by {name}") for each, name in SEPARATORS.items()),
        ],
    )

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["text"].strip()) == bool(self.cleaned_data["file"]):
            raise forms.ValidationError("Either paste a list or choose a file.")


class _IniForm(forms.Form):
    ini = forms.FileField(label="crawl.ini", validators=[_within_limit])


@requires(Role.OPERATOR)
def choose(request: HttpRequest, crawl_id: int | None = None) -> HttpResponse:
    crawl = None if crawl_id is None else crawl_or_404(crawl_id)
    sent, posted = request.POST.get("kind"), (request.POST, request.FILES)
    seeds_form = _SeedsForm(*posted) if sent == "seeds" else _SeedsForm()
    ini_form = _IniForm(*posted) if sent == "ini" else _IniForm()
    try:
        if seeds_form.is_valid():
            return _to_tick_list(seeds_form, crawl)
        if ini_form.is_valid():
            return _to_options(request, ini_form.cleaned_data["ini"], crawl)
    except UnreadableList as unreadable:
        seeds_form.add_error("file" if seeds_form.cleaned_data["file"] else "text", str(unreadable))
    except InvalidLines as invalid:
        for error in invalid.errors[:MAX_ERRORS_SHOWN]:
            ini_form.add_error("ini", f"Line {error.number:,}: {error.message}")
    context = {"crawl": crawl, "seeds_form": seeds_form, "ini_form": ini_form}
    return render(request, "importing/choose.html", context)


def _to_tick_list(form: _SeedsForm, crawl: Crawl | None) -> HttpResponse:
    file = form.cleaned_data["file"]
    data = file.read() if file else form.cleaned_data["text"].encode()
    found = read_seed_list(data, form.cleaned_data["separator"] or None)
    token = create_tick_list(file.name if file else "The pasted text", found)
    return redirect("sift", crawl.pk, token) if crawl else redirect("sift", token)


def _to_options(request: HttpRequest, file: UploadedFile, crawl: Crawl | None) -> HttpResponse:
    imported = read_crawl_ini(decode_typed(file.read()), settings_of(crawl) if crawl else DEFAULTS)
    values = {option: getattr(imported.settings, option) for option in STATED_OPTIONS}
    path = reverse("options", args=[crawl.pk]) if crawl else reverse("new-crawl")
    request.session[IMPORTED] = {path: values | {"name": PurePath(file.name or "").stem}}
    messages.info(request, f"The form holds the options of {file.name}. Nothing is saved until you save it.")
    for note in imported.notes:
        messages.warning(request, note)
    return redirect(path)
