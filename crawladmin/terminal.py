"""Crawled text made safe to show in a terminal."""

import json
import re

_TERMINAL_CODES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def json_line(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _TERMINAL_CODES.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def for_terminal(text: str) -> str:
    return _TERMINAL_CODES.sub(" ", text)
