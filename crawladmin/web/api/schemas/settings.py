"""Settings as JSON. Their types, limits, defaults and help come from the declaration of the options."""

from typing import Annotated, Any, Literal

from django import forms
from pydantic import Field, PlainValidator, create_model
from pydantic_core import PydanticCustomError

from crawladmin.crawls.settings.fields import ListField
from crawladmin.crawls.settings.options import ADMINISTRATOR_OPTIONS, OPTIONS, CrawlSettings
from crawladmin.tuning.advice import Advice
from crawladmin.web.api.schemas.common import Input, Output, Paged, Time
from crawladmin.web.tuning.forms import LIST_OPTIONS

MAX_FIXES = 100


def one_of(*values: str) -> Any:
    return Literal[values]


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
