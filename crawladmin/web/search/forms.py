from typing import Any

from django import forms

from crawladmin.crawls.models import Crawl, Installation
from crawladmin.search.models import PublicSearch
from fetcher.documents.text import MAX_DESCRIPTION, MAX_TITLE, one_line


class LineField(forms.CharField):
    def to_python(self, value: object) -> str:
        return one_line(super().to_python(value) or "")


class CorrectionForm(forms.Form):
    hidden = forms.BooleanField(label="Hide it from search results", required=False)
    title = LineField(max_length=MAX_TITLE, required=False, help_text="Leave it empty for the page's own.")
    description = LineField(max_length=MAX_DESCRIPTION, required=False, help_text="Shown as its snippet.")


class PublicSearchForm(forms.ModelForm):
    crawl = forms.ModelChoiceField(
        Crawl.visible().only("name").order_by("name"),
        label="Crawl to serve",
        required=False,
        empty_label=None,
        help_text="Changing the default index, or creating a crawl, does not change this.",
    )
    requests_per_minute = forms.IntegerField(min_value=1, max_value=100_000, help_text="For each visitor.")

    class Meta:
        model = PublicSearch
        labels = {
            "enabled": "Let anyone search this crawl",
            "title": "Name of the search page",
            "includes_authenticated": "Include pages fetched with credentials",
            "includes_private": "Include pages from private addresses",
            "includes_cached": "Offer cached copies",
        }
        fields = ["crawl", *labels, "requests_per_minute"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._offered = self.instance.crawl or Installation.get().default_crawl
        self.initial["crawl"] = self._offered

    def clean_crawl(self) -> Crawl | None:
        crawl = self.cleaned_data["crawl"] or self._offered
        if crawl is None and self["enabled"].data:
            raise forms.ValidationError("Choose the crawl to serve, or create one first.")
        return crawl
