"""Calls for a crawl's settings and revisions. The schema is derived from the declared options."""

from typing import Annotated, Any

from django import forms
from django.http import HttpRequest
from ninja import Router
from pydantic import Field, PlainValidator, create_model
from pydantic_core import PydanticCustomError

from crawladmin.crawls import models
from crawladmin.crawls.settings.fields import ListField
from crawladmin.crawls.settings.options import ADMINISTRATOR_OPTIONS, OPTIONS, CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import DEFAULTS, InvalidSettings, Problem, validate
from crawladmin.reports.live.lists import PAGE_SIZE
from crawladmin.reports.live.seed_advice import check_seeds, current_advice
from crawladmin.tuning.advice import Advice, Fix
from crawladmin.tuning.drafts import restoring
from crawladmin.tuning.revisions import save_settings
from crawladmin.web.api.common import Input, Output, Paged, Time, one_of
from crawladmin.web.shared.roles import Role, check_options, locked_options, refuse_option, requires
from crawladmin.web.shared.shortcuts import crawl_or_404, revision_or_404
from crawladmin.web.tuning import history
from crawladmin.web.tuning.forms import LIST_OPTIONS

MAX_FIXES = 100
router = Router(tags=["Settings"])


def as_json(option: str, value: Any) -> Any:
    """A list is an array of its lines, as in a crawl file."""
    if option in LIST_OPTIONS:
        return value.split("\n") if value else []
    return list(value) if isinstance(value, tuple) else value


def shown(settings: CrawlSettings) -> dict[str, Any]:
    return {name: as_json(name, value) for name, value in settings.masked().as_dict().items()}


def _type_of(field: forms.Field) -> Any:
    if isinstance(field, forms.ChoiceField):
        choice = one_of(*(name for name, _ in field.widget.choices))
        return list[choice] if isinstance(field, forms.MultipleChoiceField) else choice  # type: ignore[valid-type]
    if isinstance(field, forms.IntegerField):
        kind = float if isinstance(field, forms.FloatField) else int
        limits: dict[str, Any] = {"ge": field.min_value, "le": field.max_value}
        number: Any = Annotated[kind, Field(**limits)]
        return number | None if field.initial is None else number
    return list[str] if isinstance(field, ListField) else type(field.initial)


def _declared(name: str, field: forms.Field) -> Any:
    help = f"{field.help_text}{' Only an administrator may change it.' * (name in ADMINISTRATOR_OPTIONS)}"
    return _type_of(field), Field(as_json(name, field.initial), title=str(field.label), description=help)


def _an_object(value: object) -> object:
    if not isinstance(value, dict):
        raise PydanticCustomError("dict_type", "Input should be an object of options")
    return value


Settings: Any = create_model("Settings", **{name: _declared(name, field) for name, field in OPTIONS.items()})
# The schema describes them, and the validator of the form and the crawl file judges them.
GivenSettings = Annotated[dict[str, Any], PlainValidator(_an_object, json_schema_input_type=Settings)]
ListOption: Any = one_of(*LIST_OPTIONS)


class Guard(Input):
    revision: int | None = Field(None, ge=1, description="Refuses the change unless this is the latest.")


class Replacement(Guard):
    settings: GivenSettings


class LineFix(Input):
    """Adds a line to a list, or removes one. The `fix` of an explanation or of advice fits as it is."""

    option: ListOption
    line: str = Field(pattern=r"^[^\r\n]+$")
    removes: bool = False
    label: str = ""


class Change(Input):
    settings: GivenSettings = {}
    fixes: list[LineFix] = Field([], max_length=MAX_FIXES)


class Patch(Change, Guard):
    pass


class Revised(Output):
    revision: int
    settings: Settings


class Saved(Output):
    revision: int
    changed: bool
    advice: list[Advice]


class Restored(Saved):
    left_as_they_are: list[str] = Field(description="Options that need an administrator or a lost secret")


class SomeLines(Output):
    count: int
    lines: list[str]


class OptionChange(Output):
    """A value has `before` and `after`, and a list `removed` and `added`. A secret has neither pair."""

    option: str
    label: str
    before: str | None = None
    after: str | None = None
    removed: SomeLines | None = None
    added: SomeLines | None = None


class Revision(Output):
    number: int
    author: str
    created_at: Time
    difference: list[OptionChange]


class Revisions(Paged):
    rows: list[Revision]


_UNGUARDED = Guard(revision=None)


@router.get("/crawls/{int:crawl_id}/settings", response=Revised)
@requires(Role.VIEWER)
def read_settings(request: HttpRequest, crawl_id: int) -> Any:
    """Secrets are masked. A mask that is sent back stands for the stored secret."""
    crawl = crawl_or_404(crawl_id)
    return {"revision": crawl.revision, "settings": shown(settings_of(crawl))}


@router.put("/crawls/{int:crawl_id}/settings", response=Saved)
@requires(Role.OPERATOR)
def replace_settings(request: HttpRequest, crawl_id: int, body: Replacement) -> Any:
    """Options that are left out go back to their defaults."""
    crawl = crawl_or_404(crawl_id)
    return save(request, crawl, replace_options(request, body.settings, settings_of(crawl)), body.revision)


@router.patch("/crawls/{int:crawl_id}/settings", response=Saved)
@requires(Role.OPERATOR)
def patch_settings(request: HttpRequest, crawl_id: int, body: Patch) -> Any:
    """Options that are left out stay as they are, and null gives one its default."""
    crawl = crawl_or_404(crawl_id)
    return save(request, crawl, patch_options(request, body, settings_of(crawl)), body.revision)


@router.get("/crawls/{int:crawl_id}/revisions", response=Revisions)
@requires(Role.VIEWER)
def list_revisions(request: HttpRequest, crawl_id: int, after: str = "") -> Any:
    """The latest first."""
    return history.list_revisions(crawl_or_404(crawl_id), after, PAGE_SIZE)


@router.get("/crawls/{int:crawl_id}/revisions/{int:number}", response=Revised)
@requires(Role.VIEWER)
def read_revision(request: HttpRequest, crawl_id: int, number: int) -> Any:
    settings = CrawlSettings.from_dict(revision_or_404(crawl_or_404(crawl_id), number).settings)
    return {"revision": number, "settings": shown(settings)}


@router.post("/crawls/{int:crawl_id}/revisions/{int:number}/restore", response=Restored)
@requires(Role.OPERATOR)
def restore_revision(request: HttpRequest, crawl_id: int, number: int, body: Guard = _UNGUARDED) -> Any:
    """Saves its settings as a new revision."""
    crawl = crawl_or_404(crawl_id)
    stored = settings_of(crawl)
    proposal = restoring(revision_or_404(crawl, number).settings, stored, locked_options(request.user))
    check_options(request.user, proposal.settings, stored)
    return save(request, crawl, proposal.settings, body.revision) | {"left_as_they_are": proposal.doubtful}


def save(
    request: HttpRequest, crawl: models.Crawl, settings: CrawlSettings, based_on: int | None
) -> dict[str, Any]:
    """Saves with optimistic locking: on `based_on`, or else on the revision that this call read."""
    is_changed = save_settings(crawl, settings, request.user.get_username(), based_on or crawl.revision)
    check_seeds(crawl)
    return {"revision": crawl.revision, "changed": is_changed, "advice": current_advice(crawl)}


def replace_options(request: HttpRequest, values: dict[str, Any], stored: CrawlSettings) -> CrawlSettings:
    """Validates a whole set of options. Null or missing ones get defaults, unless the role locks them."""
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


def patch_options(request: HttpRequest, change: Change, stored: CrawlSettings) -> CrawlSettings:
    """Validates a partial change. Options that are left out stay as they are."""
    values = stored.masked().as_dict() | change.settings
    if clash := next((fix.option for fix in change.fixes if fix.option in change.settings), None):
        raise InvalidSettings([Problem(clash, None, "give it in settings or in fixes, not in both")])
    fixed = stored
    for fix in change.fixes:
        fixed = Fix(**fix.model_dump()).applied_to(fixed)
        values[fix.option] = getattr(fixed, fix.option)
    return replace_options(request, values, stored)
