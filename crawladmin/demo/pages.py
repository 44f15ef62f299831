"""Writes the demo's pages from the phrases in testonia.toml. A page is the same at every start."""

import random
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.text import slugify

Anchor = tuple[str, str]  # its target, and its text
_SENTENCES_ON_A_PAGE = 6


@dataclass(frozen=True, slots=True)
class Theme:
    title: str
    motto: str
    subjects: list[str]
    sentences: list[str]
    sites: dict[str, str] = field(default_factory=dict)  # the name of each host


@cache
def phrases() -> dict[str, Any]:
    return tomllib.loads(files("crawladmin.demo").joinpath("testonia.toml").read_text("utf-8"))


def address_of(host: str, subject: str) -> str:
    return f"http://{host}/{slugify(subject)}"


def prose(theme: Theme, subject: str, url: str) -> list[str]:
    """Returns two paragraphs, which open with the subject."""
    chance = random.Random(url)
    town, other_town = chance.sample(phrases()["towns"], 2)
    picked = [theme.sentences[0], *chance.sample(theme.sentences[1:], _SENTENCES_ON_A_PAGE - 1)]
    places = {"subject": subject, "town": town, "other_town": other_town}
    filled = [
        each.format(month=chance.choice(phrases()["months"]), number=chance.randrange(20, 90), **places)
        for each in picked
    ]
    return [" ".join(filled[:3]), " ".join(filled[3:])]


def page(title: str, paragraphs: Iterable[str], links: Iterable[Anchor] = ()) -> str:
    return format_html(
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>{0}</title>'
        '<nav><a href="/">Home</a></nav><main><h1>{0}</h1>{1}<ul>{2}</ul></main>'
        "<footer>Invented for Crawladmin’s demo.</footer></html>",
        title,
        format_html_join("\n", "<p>{}</p>", ((each,) for each in paragraphs)),
        format_html_join("\n", '<li><a href="{}">{}</a></li>', links),
    )
