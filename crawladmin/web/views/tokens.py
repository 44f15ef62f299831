"""Making and revoking one's own tokens for the API."""

from typing import cast

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from crawladmin.web.models import Token
from crawladmin.web.roles import Role, requires, role_of

MAX_TOKENS = 100


class _TokenForm(forms.Form):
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


@requires(Role.VIEWER, to_change=Role.VIEWER)
@never_cache
def index(request: HttpRequest) -> HttpResponse:
    """The secret is in the answer to the form itself, since a redirect would have to store it."""
    user = cast(User, request.user)
    form = _TokenForm(request, user)
    context = {
        "form": form,
        "secret": Token.issue(user, form.cleaned_data["name"]) if form.is_valid() else None,
        "tokens": user.tokens.order_by("-pk"),
        "role": role_of(user).label,
    }
    return render(request, "accounts/tokens.html", context)


@requires(Role.VIEWER, to_change=Role.VIEWER)
@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    if (token := cast(User, request.user).tokens.filter(pk=token_id).first()) is None:
        raise Http404("You have no such token. It may have been revoked.")
    token.delete()
    messages.success(request, f"Revoked “{token.name}”.")
    return redirect("tokens")
