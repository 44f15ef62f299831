from typing import Any

from django import forms
from django.contrib.auth.forms import (
    BaseUserCreationForm,
    PasswordChangeForm,
    UserChangeForm,
    UserCreationForm,
)
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest

from crawladmin.crawls.models import Installation
from crawladmin.crawls.rules import blocklist_text
from crawladmin.crawls.settings.fields import ContactField
from crawladmin.tuning.revisions import save_installation
from crawladmin.web.shared.roles import Role, role_of, set_role

CONTACT_HELP = "A web page or e-mail address where site owners can reach you. It goes into the User-Agent."
MAX_TOKENS = 100


class SetupForm(BaseUserCreationForm):
    contact = ContactField(label="Contact address", help_text=CONTACT_HELP)

    def create_administrator(self) -> User | None:
        """Returns None if another request created a user first."""
        user = self.save(commit=False)
        set_role(user, Role.ADMINISTRATOR)
        with transaction.atomic():
            # The row's lock makes two set-ups take turns.
            installation, _ = Installation.objects.select_for_update().get_or_create(pk=1)
            if User.objects.exists():
                return None
            user.save()
            save_installation(
                contact=self.cleaned_data["contact"],
                requests_per_address=installation.requests_per_address,
                blocklist=blocklist_text(),
            )
        return user


class PasswordForm(PasswordChangeForm):
    """Tokens outlast a password, since programs depend on them. After a break-in they must not."""

    revoke_tokens = forms.BooleanField(
        label="Also revoke my API tokens",
        required=False,
        help_text="Tick this if someone else may have used your account. Otherwise they go on working.",
    )

    def __init__(self, user: User, **kwargs: Any) -> None:
        super().__init__(user, **kwargs)
        self._tokens = user.tokens.all()
        if not self.is_bound and not self._tokens.exists():
            del self.fields["revoke_tokens"]

    def save(self, commit: bool = True) -> Any:
        user = super().save(commit)
        if self.cleaned_data["revoke_tokens"]:
            self._tokens.delete()
        return user


class TokenForm(forms.Form):
    name = forms.CharField(
        label="Name",
        max_length=100,
        help_text="What will use it, so that you know later which one to revoke.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )

    def __init__(self, request: HttpRequest, user: User) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.user = user

    def clean_name(self) -> str:
        # Reloading the page that shows the secret thus makes no second token.
        if self.user.tokens.filter(name=self.cleaned_data["name"]).exists():
            raise forms.ValidationError("You already have a token of this name.")
        if self.user.tokens.count() >= MAX_TOKENS:
            raise forms.ValidationError(f"The limit is {MAX_TOKENS} tokens. Revoke one first.")
        return self.cleaned_data["name"]


def role_field() -> forms.Field:
    return forms.TypedChoiceField(
        coerce=lambda value: Role(int(value)),
        choices=[
            (Role.VIEWER.value, "Viewer: reads, searches and exports"),
            (Role.OPERATOR.value, "Operator: also creates, changes and runs crawls"),
            (Role.ADMINISTRATOR.value, "Administrator: also users, settings, proxies and private networks"),
        ],
        initial=Role.VIEWER.value,
        widget=forms.RadioSelect(attrs={"class": "radiolist"}),
    )


class NewUserForm(UserCreationForm):
    role = role_field()


class UserForm(UserChangeForm):
    role = role_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["role"] = role_of(self.instance).value
