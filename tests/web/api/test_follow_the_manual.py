import json
import os
import re
import subprocess

from crawladmin.search.catch_up import catch_up
from tests.support.product import ROOT

SITE = "http://www.example.ca"


def cut_to(answer, shown):
    """The answer, with only the keys that the manual shows."""
    if isinstance(shown, dict) and isinstance(answer, dict):
        return {key: cut_to(answer[key], shown[key]) for key in shown if key in answer}
    if isinstance(shown, list) and len(shown) == len(answer):
        return list(map(cut_to, answer, shown, strict=True))
    return answer


def test_each_example_gives_the_answer_shown(api, crawler, web, live_server):
    web.page(
        f"{SITE}/",
        links=[web.page(f"{SITE}/{name}", name, title=name.title()) for name in ("hockey", "casino")],
    )
    crawler.crawl_from(SITE)
    catch_up(crawler.crawl.pk)
    manual = (ROOT / "docs/api.md").read_text()
    commands, shown = (re.findall(rf"```{kind}\n(.*?)```", manual, re.DOTALL) for kind in ("sh", "json"))
    given = {"SERVER": live_server.url, "TOKEN": api.secret, "ID": str(crawler.crawl.pk), "no_proxy": "*"}
    printed = subprocess.check_output(
        ["bash", "-ec", "echo\n".join(commands)], env=os.environ | given, text=True
    )
    answers = list(map(json.loads, printed.strip().splitlines()))
    for answer, expected in zip(answers, map(json.loads, shown), strict=True):
        assert cut_to(answer, expected) == expected, answer
