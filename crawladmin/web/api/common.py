"""What the schemas of all calls share."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from crawladmin.crawls.models import Job as JobRow
from crawladmin.crawls.settings.validation import Problem

Time = Annotated[
    float,
    BeforeValidator(lambda value: value.timestamp() if isinstance(value, datetime) else value),
    Field(description="Seconds since 1970, UTC"),
]


class Input(BaseModel):
    """A misspelt key or a wrong type is an error, never a silent default."""

    model_config = ConfigDict(strict=True, extra="forbid")


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Paged(Output):
    after: str = Field(description="Send it as `after` for the next page. It is empty on the last.")


class Error(Output):
    detail: str
    problems: list[Problem]


class Job(Output):
    kind: str
    state: JobRow.State
    done: int
    total: int
    error: str = Field(description="Of its last failure, until it succeeds")
    retry_at: Time | None = Field(description="When a failed job is tried again, at the latest")


def one_of(*values: str) -> Any:
    return Literal[values]
