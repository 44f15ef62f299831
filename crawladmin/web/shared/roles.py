"""Who may do what. Each view declares its roles with `requires`, and the middleware enforces them."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple, NoReturn

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

from crawladmin.crawls.settings.options import ADMINISTRATOR_OPTIONS, OPTIONS, CrawlSettings


class Role(IntEnum):
    """Each role includes the ones before it. Stored as the user's `is_staff` and `is_superuser`."""

    VIEWER = 0
    OPERATOR = 1
    ADMINISTRATOR = 2

    @property
    def label(self) -> str:
        return self.name.lower()


class RequiredRoles(NamedTuple):
    to_read: Role
    to_change: Role


_ADMINISTRATORS_ONLY = RequiredRoles(Role.ADMINISTRATOR, Role.ADMINISTRATOR)


def role_of(user: User | AnonymousUser) -> Role:
    return Role.ADMINISTRATOR if user.is_superuser else Role.OPERATOR if user.is_staff else Role.VIEWER


def set_role(user: User, role: Role) -> None:
    """Does not save the user."""
    user.is_staff, user.is_superuser = role >= Role.OPERATOR, role >= Role.ADMINISTRATOR


def requires[View: Callable[..., Any]](
    to_read: Role, to_change: Role | None = None
) -> Callable[[View], View]:
    """Declares the least role for GET and HEAD, and for other methods (by default, an operator)."""
    access = RequiredRoles(to_read, max(to_read, Role.OPERATOR if to_change is None else to_change))

    def declare(view: View) -> View:
        view.access = access  # type: ignore[attr-defined]
        return view

    return declare


def check_access(request: HttpRequest, view: Callable[..., Any]) -> None:
    """A view that declares no roles, as those of Django's admin, is for administrators."""
    access = getattr(view, "access", _ADMINISTRATORS_ONLY)
    needed = access.to_read if request.method in ("GET", "HEAD") else access.to_change
    if (role := role_of(request.user)) < needed:
        raise PermissionDenied(f"This needs the {needed.label} role, and yours is {role.label}.")


def locked_options(user: User | AnonymousUser) -> tuple[str, ...]:
    return () if role_of(user) is Role.ADMINISTRATOR else ADMINISTRATOR_OPTIONS


def check_options(user: User | AnonymousUser, settings: CrawlSettings, stored: CrawlSettings) -> None:
    """Refuses changes that the role may not make. Call it before any save; a new crawl starts at DEFAULTS."""
    for option in locked_options(user):
        if getattr(settings, option) != getattr(stored, option):
            refuse_option(option)


def refuse_option(option: str) -> NoReturn:
    raise PermissionDenied(f"Only an administrator may set the option “{OPTIONS[option].label}”.")


def template_context(request: HttpRequest) -> dict[str, Any]:
    """Lets templates offer only what the user may do."""
    user = getattr(request, "user", AnonymousUser())
    return {
        "can_operate": lambda: role_of(user) >= Role.OPERATOR,
        "can_administer": lambda: role_of(user) >= Role.ADMINISTRATOR,
        "locked_options": lambda: locked_options(user),
    }


class RoleMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *arguments: Any) -> None:
        if getattr(view, "login_required", True):
            check_access(request, view)
