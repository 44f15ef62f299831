"""Django's admin, cut down to user accounts and their roles."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import BaseUserCreationForm
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from crawladmin.web.accounts.forms import NewUserForm, UserForm, role_field
from crawladmin.web.models import Token
from crawladmin.web.shared.roles import role_of, set_role


class _Accounts(UserAdmin):
    """Nobody can demote, switch off or delete their own account, so one administrator always remains."""

    form = UserForm
    add_form = NewUserForm
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "role"]})]
    fieldsets = [(None, {"fields": ["username", "password", "role", "is_active"]})]
    list_display = ["username", "role", "is_active", "api_tokens", "last_login"]
    list_filter = ["is_active"]
    actions = ["revoke_tokens"]

    @admin.display
    def role(self, user: User) -> str:
        return role_of(user).label

    @admin.display(description="API tokens")
    def api_tokens(self, user: User) -> int:
        return user.tokens.count()

    @admin.action(description="Revoke the API tokens of selected users")
    def revoke_tokens(self, request: HttpRequest, users: QuerySet[User]) -> None:
        count, _ = Token.objects.filter(user__in=users).delete()
        self.message_user(request, f"API tokens revoked: {count}.")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Users"})

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["is_active"] if obj == request.user else []

    def get_form(
        self, request: HttpRequest, obj: User | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        form.base_fields["role"] = role_field()
        form.base_fields["role"].disabled = obj == request.user
        return form

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return obj != request.user

    def save_model(self, request: HttpRequest, obj: User, form: BaseUserCreationForm, change: bool) -> None:
        set_role(obj, form.cleaned_data["role"])
        obj.save()
        # When switching on too, since an account that an earlier version switched off still has its sessions.
        if "is_active" in form.changed_data:
            _end_sessions(obj)
            if obj.is_active and (count := obj.tokens.count()):
                message = f"API tokens of {obj} that work again: {count}. You can revoke them in this list."
                self.message_user(request, message, messages.WARNING)


class _Site(admin.AdminSite):
    site_header = site_title = "Crawladmin"
    enable_nav_sidebar = False
    final_catch_all_view = False

    def index(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:  # type: ignore[override]
        return redirect("admin:auth_user_changelist")

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("login")


site = _Site()
site.register(User, _Accounts)


def _end_sessions(user: User) -> None:
    """Django keeps the user's id inside the session's data, so each session is read."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
