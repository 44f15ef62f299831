"""Who may do what. Each view declares its roles with `requires`, and the middleware enforces them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NoReturn

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

from crawladmin.crawls.settings.options import ADMINISTRATOR_OPTIONS, OPTIONS, CrawlSettings


class Role(IntEnum):
    """Each may do all that the ones before it may. It is stored in Django's two flags on the user."""

    VIEWER = 0
    OPERATOR = 1
    ADMINISTRATOR = 2

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Access:
    to_read: Role
    to_change: Role


_ADMINISTRATORS_ONLY = Access(Role.ADMINISTRATOR, Role.ADMINISTRATOR)


def role_of(user: User | AnonymousUser) -> Role:
    return Role.ADMINISTRATOR if user.is_superuser else Role.OPERATOR if user.is_staff else Role.VIEWER


def set_role(user: User, role: Role) -> None:
    """The caller saves the user."""
    user.is_staff, user.is_superuser = role >= Role.OPERATOR, role >= Role.ADMINISTRATOR


def requires[View: Callable[..., Any]](
    to_read: Role, to_change: Role | None = None
) -> Callable[[View], View]:
    """The least role for GET and HEAD, and for other methods. Those need an operator unless it says so."""
    access = Access(to_read, max(to_read, Role.OPERATOR if to_change is None else to_change))

    def declare(view: View) -> View:
        view.access = access  # type: ignore[attr-defined]
        return view

    return declare


def access_to(view: Callable[..., Any]) -> Access:
    """A view that declares nothing, as those of Django's admin, is for administrators."""
    return getattr(view, "access", _ADMINISTRATORS_ONLY)


def check_access(request: HttpRequest, view: Callable[..., Any]) -> None:
    access = access_to(view)
    check_role(request.user, access.to_read if request.method in ("GET", "HEAD") else access.to_change)


def check_role(user: User | AnonymousUser, needed: Role) -> None:
    if role_of(user) < needed:
        raise PermissionDenied(f"This needs the {needed.label} role, and yours is {role_of(user).label}.")


def locked_options(user: User | AnonymousUser) -> tuple[str, ...]:
    return () if role_of(user) is Role.ADMINISTRATOR else ADMINISTRATOR_OPTIONS


def check_options(user: User | AnonymousUser, settings: CrawlSettings, stored: CrawlSettings) -> None:
    """Call before any save. For a new crawl, `stored` is the defaults."""
    for option in locked_options(user):
        if getattr(settings, option) != getattr(stored, option):
            refuse_option(option)


def refuse_option(option: str) -> NoReturn:
    raise PermissionDenied(f"Only an administrator may set the option “{OPTIONS[option].label}”.")


def abilities(request: HttpRequest) -> dict[str, Any]:
    """For templates, which offer only what the user may do."""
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
