"""Creating the first administrator, logging in and out, passwords and API tokens."""

from typing import cast

from django.contrib import auth, messages
from django.contrib.auth import views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from crawladmin.web.accounts.forms import PasswordForm, SetupForm, TokenForm
from crawladmin.web.models import Token
from crawladmin.web.shared.roles import Role, requires, role_of

_SETUP_SALT = "crawladmin.web.first_run"  # changing it would break links that are already printed
_DEAD_LINK = "This set-up link is wrong or has been used. If you have an account, log in."


def setup_path() -> str | None:
    """Returns the one-time link that creates the first administrator, or None once any user exists."""
    if User.objects.exists():
        return None
    return reverse("setup", args=[salted_hmac(_SETUP_SALT, "setup", algorithm="sha256").hexdigest()[:32]])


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


class _PasswordChange(SuccessMessageMixin, views.PasswordChangeView):
    form_class = PasswordForm
    template_name = "accounts/password.html"
    success_url = reverse_lazy("crawls")
    success_message = "Your password is changed."


login = views.LoginView.as_view(
    template_name="accounts/login.html", extra_context={"needs_setup": lambda: bool(setup_path())}
)
logout = requires(Role.VIEWER, to_change=Role.VIEWER)(views.LogoutView.as_view())
change_password = requires(Role.VIEWER, to_change=Role.VIEWER)(_PasswordChange.as_view())


@requires(Role.VIEWER, to_change=Role.VIEWER)
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    """Shows a new secret in the response to the POST, since a redirect would have to store it."""
    user = cast(User, request.user)
    form = TokenForm(request, user)
    context = {
        "form": form,
        "secret": Token.issue(user, form.cleaned_data["name"]) if form.is_valid() else None,
        "tokens": user.tokens.order_by("-pk"),
        "role": role_of(user).label,
    }
    return render(request, "accounts/tokens.html", context)


@requires(Role.VIEWER, to_change=Role.VIEWER)
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    if (token := cast(User, request.user).tokens.filter(pk=token_id).first()) is None:
        raise Http404("You have no such token. It may have been revoked.")
    token.delete()
    messages.success(request, f"Revoked “{token.name}”.")
    return redirect("tokens")
