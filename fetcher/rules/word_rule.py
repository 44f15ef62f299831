"""Parses the lines of a word filter."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction

from fetcher.outcomes import NO_DIRECTIVES, Directive, Outcome
from fetcher.rules.folding import fold
from fetcher.rules.lines import Line, parse_entries
from fetcher.rules.site_rule import SiteRule, parse_site_rule

_HIDDEN = Directive.NOINDEX | Directive.NOFOLLOW
_ACTIONS = {
    "NOPROCESS": _HIDDEN,
    "JUSTFOLLOW": Directive.NOINDEX,
    "NOINDEX": Directive.NOINDEX,
    "NOFOLLOW": Directive.NOFOLLOW,
    "NONE": _HIDDEN,
    "NOARCHIVE": Directive.NOARCHIVE,
    "NOCACHE": Directive.NOARCHIVE,
    "NOSNIPPET": Directive.NOSNIPPET,
    "NOTCONTAIN": NO_DIRECTIVES,
    "NOODP": NO_DIRECTIVES,
    "NOYDIR": NO_DIRECTIVES,
}
# The strongest comes first.
OUTCOMES = {
    "NOPROCESS": Outcome.FILTERED,
    "JUSTFOLLOW": Outcome.FOLLOWED,
    "NOINDEX": Outcome.NOINDEX,
    "NONE": Outcome.NOINDEX,
}

_HEADER = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\])*+)\]")
_CONDITION = re.compile(
    r'\s*+(?P<sign>[-+]?+)\s*+(?:"(?P<quoted>[^"]*+)"\s*+|(?P<bare>[^",:#]*+))'
    r"(?:#(?P<amount>[^,:]*+))?(?P<end>[,:])"
)
_AMOUNT = re.compile(r"[0-9]{1,9}(\.[0-9]{0,12})?|\.[0-9]{1,12}")
_COMMENT = re.compile(r"\s[;#]")
# What word processors and Chinese or Japanese keyboards make of the syntax.
_PLAIN_SIGNS = str.maketrans("“”„–−，：＃", '"""--,:#')


@dataclass(frozen=True, slots=True)
class Condition:
    term: str  # as typed, with its quotes
    needle: str  # folded, with single spaces
    whole_words: bool
    negated: bool
    amount: int | Fraction  # a number of times, or a share of the page's words


@dataclass(frozen=True, slots=True)
class Block:
    text: str = ""
    site: SiteRule | None = None
    negated: bool = False


@dataclass(frozen=True, slots=True)
class WordRule:
    text: str  # as typed
    line: int
    block: Block
    conditions: tuple[Condition, ...]
    inverted: bool
    directives: Directive
    outcome: Outcome | None

    @property
    def quoted(self) -> str:
        return f"{self.block.text} {self.text}".lstrip()


def parse_word_rules(text: str) -> list[WordRule]:
    block = Block()

    def parse(line: Line) -> WordRule | None:
        nonlocal block
        if line.text.startswith("["):
            block, line = _parse_header(line)
        return _parse_rule(line, block) if line.text and not line.is_comment else None

    return [rule for rule in parse_entries(text, parse) if rule]


def _parse_header(line: Line) -> tuple[Block, Line]:
    header = _HEADER.match(line.text)
    if not header:
        raise ValueError("the block header has no closing ]")
    inside = header[1].strip()
    site = parse_site_rule(Line(line.number, inside.lstrip("+-–−").strip()))
    block = Block(header[0], site, negated=inside.startswith(("-", "–", "−")))
    return block, Line(line.number, line.text[header.end() :].strip())


def _parse_rule(line: Line, block: Block) -> WordRule:
    conditions, rest = _parse_conditions(line.text.translate(_PLAIN_SIGNS))
    actions = _parse_actions(_COMMENT.split(rest, maxsplit=1)[0])
    directives = NO_DIRECTIVES
    for action in actions:
        directives |= _ACTIONS[action]
    outcome = next((outcome for action, outcome in OUTCOMES.items() if action in actions), None)
    return WordRule(line.text, line.number, block, conditions, "NOTCONTAIN" in actions, directives, outcome)


def _parse_conditions(text: str) -> tuple[tuple[Condition, ...], str]:
    conditions, position = [], 0
    while found := _CONDITION.match(text, position):
        conditions.append(_condition(found))
        position = found.end()
        if found["end"] == ":":
            return tuple(conditions), text[position:]
    if ":" in text[position:] and '"' in text[position:]:
        raise ValueError('quotes must enclose one whole term, as in -"nova scotia"#2:NOPROCESS')
    raise ValueError("a rule is conditions, a colon and actions, as in casino,bonus:NOPROCESS")


def _condition(found: re.Match[str]) -> Condition:
    whole_words = found["quoted"] is not None
    typed = found["quoted"] if whole_words else found["bare"].strip()
    needle = " ".join(fold(typed).split())
    if not needle:
        raise ValueError("a condition has no term")
    needle.encode()  # a lone surrogate is this line's error, and not the whole filter's
    amount = 1 if found["amount"] is None else _amount(found["amount"].strip())
    return Condition(
        f'"{typed}"' if whole_words else typed, needle, whole_words, found["sign"] == "-", amount
    )


def _amount(typed: str) -> int | Fraction:
    amount = Fraction(typed) if _AMOUNT.fullmatch(typed) else Fraction(0)
    if 0 < amount < 1:
        return amount
    if amount and amount.denominator == 1:
        return int(amount)
    raise ValueError(
        f"“#{typed}” is neither a count, such as #3, nor a share below 1, such as #0.02; "
        "put a term that holds # in quotes"
    )


def _parse_actions(text: str) -> list[str]:
    if ":" in text:
        raise ValueError("a rule has one colon: put a term that holds a colon in quotes, and a site in [ ]")
    actions = text.upper().replace(",", " ").split()
    if not actions:
        raise ValueError("no action follows the colon: add one, such as NOPROCESS")
    for action in actions:
        if action not in _ACTIONS:
            nearest = get_close_matches(action, _ACTIONS, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(_ACTIONS)}"
            raise ValueError(f"“{action}” is not an action: {hint}")
    return actions
