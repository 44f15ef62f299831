from django import forms

from crawladmin.crawls.settings.fields import NameField


class CloneForm(forms.Form):
    name = NameField(label="Name of the copy", widget=forms.TextInput({"autofocus": True}))
