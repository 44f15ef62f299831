"""Setting up, logging in and out, and changing one's password."""

from typing import Any

from django import forms
from django.contrib import auth
from django.contrib.auth import views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare

from crawladmin.web.first_run import SetupForm, setup_path
from crawladmin.web.roles import Role, requires

_DEAD_LINK = "This set-up link is wrong or has been used. If you have an account, log in."


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(request.path, setup_path() or ""):
        raise Http404(_DEAD_LINK)
    form = SetupForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/setup.html", {"form": form})
    if (user := form.create_administrator()) is None:
        raise Http404(_DEAD_LINK)
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("crawls")


class _PasswordForm(PasswordChangeForm):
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


class _PasswordChange(SuccessMessageMixin, views.PasswordChangeView):
    form_class = _PasswordForm
    template_name = "accounts/password.html"
    success_url = reverse_lazy("crawls")
    success_message = "Your password is changed."


login = views.LoginView.as_view(
    template_name="accounts/login.html", extra_context={"needs_setup": lambda: bool(setup_path())}
)
logout = requires(Role.VIEWER, to_change=Role.VIEWER)(views.LogoutView.as_view())
change_password = requires(Role.VIEWER, to_change=Role.VIEWER)(_PasswordChange.as_view())
