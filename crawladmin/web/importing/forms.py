from django import forms
from django.core.files.uploadedfile import UploadedFile

from crawladmin.crawls.settings.crawl_file import MAX_FILE_BYTES
from crawladmin.crawls.settings.fields import ListField, NameField, parse_networks
from crawladmin.exchange import submissions
from crawladmin.exchange.importing.seed_lists import NO_SEPARATOR
from crawladmin.exchange.importing.tables import SEPARATORS
from crawladmin.web.options.forms import LIST_ATTRIBUTES
from fetcher import urls


def _within_limit(file: UploadedFile) -> None:
    if (file.size or 0) > MAX_FILE_BYTES:
        raise forms.ValidationError(f"The file is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")


class SeedsForm(forms.Form):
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


class IniForm(forms.Form):
    ini = forms.FileField(label="crawl.ini", validators=[_within_limit])


class ArchiveForm(forms.Form):
    name = NameField(
        label="Crawl",
        widget=forms.TextInput({"list": "crawl-names", "autocomplete": "off", "autofocus": True}),
        help_text="A stored crawl takes the pages that its rules allow. A new name makes a crawl of "
        "every site in the archive.",
    )
    upload = forms.FileField(label="WARC file", required=False, help_text="Gzipped or not, up to 1 GB.")

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["upload"]) == bool(self.cleaned_data.get("paths")):
            has_paths = "paths" in self.fields
            self.add_error(
                "upload", "Choose a file or give paths, not both." if has_paths else "Choose a file."
            )


class AdministratorArchiveForm(ArchiveForm):
    """Adds the fields that give access to the server's own disk and network."""

    paths = forms.CharField(
        label="Or files on the server",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One path on each line. They may be of any size, and are left as they are.",
    )
    private_networks = ListField(
        parse_networks,
        max_lines=1000,
        label="Private networks",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Added to the crawl’s. An archive of localhost needs 127.0.0.0/8.",
    )


class SubmissionForm(forms.Form):
    url = forms.CharField(
        label="Address of the site",
        max_length=urls.MAX_URL_LENGTH,
        widget=forms.TextInput(
            {"placeholder": "www.example.org", "inputmode": "url", "autocapitalize": "off"}
        ),
    )
    note = forms.CharField(
        label="What is it about? (optional)", max_length=submissions.MAX_NOTE_LENGTH, required=False
    )

    def clean_url(self) -> str:
        try:
            return urls.from_typed(self.cleaned_data["url"])
        except ValueError:
            raise forms.ValidationError("Give one web address, with no user name or password.") from None
