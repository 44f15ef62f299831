from django import forms

from crawladmin.crawls.settings.fields import ListField
from crawladmin.crawls.settings.options import OPTIONS
from fetcher.rules.site_rule import MAX_QUOTA

LIST_OPTIONS = tuple(name for name, field in OPTIONS.items() if isinstance(field, ListField))


class FixForm(forms.Form):
    option = forms.ChoiceField(choices=[(name, name) for name in LIST_OPTIONS])
    line = forms.RegexField(r"^[^\r\n]+\Z", strip=True)
    removes = forms.BooleanField(required=False)


class QuotaForm(forms.Form):
    quota = forms.IntegerField(min_value=1, max_value=MAX_QUOTA, required=False)
