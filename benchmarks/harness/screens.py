"""Timing the web UI's answers while a crawl runs."""

import itertools
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import requests

from benchmarks.harness.product import Product
from benchmarks.harness.report import Failed

_USER = "benchmark"


@dataclass(frozen=True, slots=True)
class Screen:
    label: str
    route: str  # its name in the product's URL patterns
    ids: tuple[int, ...] = (1,)
    query: Mapping[str, object] = field(default_factory=dict)


def paths_of(screens: Sequence[Screen], product: Product) -> dict[str, str]:
    calls = ", ".join(f"reverse({each.route!r}, args={each.ids}, query={each.query})" for each in screens)
    printed = product.execute(f"from django.urls import reverse; print({calls})")
    return dict(zip((each.label for each in screens), printed.splitlines()[-1].split(), strict=True))


def create_administrator(product: Product) -> str:
    """Returns the password."""
    password = secrets.token_hex()
    product.execute(f"User.objects.create_superuser({_USER!r}, password={password!r})")
    return password


class Screens:
    """A logged-in user who asks for each of the labelled paths in turn."""

    def __init__(self, root: str, password: str, paths: Mapping[str, str]) -> None:
        self._root = root
        self._turns = itertools.cycle(paths.items())
        self._seconds: dict[str, list[float]] = defaultdict(list)
        self._session = requests.Session()
        self._session.trust_env = False
        token = self._token("/login/")
        form = {"username": _USER, "password": password, "csrfmiddlewaretoken": token}
        if not self._session.post(f"{root}/login/?next=/", form, allow_redirects=False).is_redirect:
            raise Failed("The login was refused.")

    def time_next(self) -> None:
        label, path = next(self._turns)
        started = time.perf_counter()
        self.get(path)
        self._seconds[label].append(time.perf_counter() - started)

    def rows(self) -> list[dict[str, str]]:
        return [
            {
                "While the crawl runs": label,
                "Requests": f"{len(seconds):,}",
                "Median ms": f"{1000 * np.median(seconds):,.0f}",
                "95th percentile ms": f"{1000 * np.percentile(seconds, 95):,.0f}",
                "In the last fifth": f"{1000 * np.percentile(seconds[len(seconds) * 4 // 5 :], 95):,.0f}",
            }
            for label, seconds in self._seconds.items()
        ]

    def post(self, path: str, form: Mapping[str, object]) -> str:
        """Returns the path that the answer leads to."""
        token = {"csrfmiddlewaretoken": self._token("/password/")}
        answer = self._session.post(self._root + path, {**form, **token}, allow_redirects=False, timeout=120)
        if not answer.is_redirect:
            raise Failed(f"{path} refused its form, with status {answer.status_code}.")
        return answer.headers["Location"]

    def _token(self, path: str) -> str:
        return str(re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get(path))[0])

    def get(self, path: str) -> str:
        answer = self._session.get(self._root + path, allow_redirects=False, timeout=120)
        if answer.status_code != 200:
            raise Failed(f"{path} answered with status {answer.status_code}.")
        return answer.text
