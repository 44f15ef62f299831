"""From what a call sent to valid settings, which its user may save."""

from typing import Any

from django.http import HttpRequest

from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.crawls.settings.validation import DEFAULTS, InvalidSettings, Problem, validate
from crawladmin.tuning.advice import Fix
from crawladmin.web.api.schemas.settings import Change, as_json
from crawladmin.web.shared.roles import check_options, locked_options, refuse_option


def replaced(request: HttpRequest, values: dict[str, Any], stored: CrawlSettings) -> CrawlSettings:
    """An option that is null or left out has its default, unless the user's role may not change it."""
    shown = stored.masked()
    locked = {name: getattr(shown, name) for name in locked_options(request.user)}
    # Before validation, whose messages would tell which files the server has.
    for name in locked.keys() & values.keys():
        given = getattr(DEFAULTS, name) if values[name] is None else values[name]
        if given not in (locked[name], as_json(name, locked[name])):
            refuse_option(name)
    given_values = {name: value for name, value in values.items() if value is not None or name not in OPTIONS}
    settings = validate(given_values | locked, stored)
    check_options(request.user, settings, stored)
    return settings


def patched(request: HttpRequest, change: Change, stored: CrawlSettings) -> CrawlSettings:
    """Options that are left out stay as they are."""
    values = stored.masked().as_dict() | change.settings
    if clash := next((fix.option for fix in change.fixes if fix.option in change.settings), None):
        raise InvalidSettings([Problem(clash, None, "give it in settings or in fixes, not in both")])
    fixed = stored
    for fix in change.fixes:
        fixed = Fix(**fix.model_dump()).applied_to(fixed)
        values[fix.option] = getattr(fixed, fix.option)
    return replaced(request, values, stored)
