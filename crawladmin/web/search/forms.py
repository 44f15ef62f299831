from django import forms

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
    requests_per_minute = forms.IntegerField(min_value=1, max_value=100_000, help_text="For each visitor.")

    class Meta:
        model = PublicSearch
        labels = {
            "enabled": "Let anyone search the default index",
            "title": "Name of the search page",
            "includes_authenticated": "Include pages fetched with credentials",
            "includes_private": "Include pages from private addresses",
            "includes_cached": "Offer cached copies",
        }
        fields = [*labels, "requests_per_minute"]
