import pickle
import random
import re

import pytest

from fetcher.outcomes import Directive, Outcome
from fetcher.rules.folding import fold
from fetcher.rules.lines import InvalidLines
from fetcher.rules.words import WordFilter

URL = "http://a.test/"


@pytest.mark.parametrize(
    ("conditions", "holds_for", "fails_for"),
    [
        ("canad", "CANADIAN", "cana d"),
        ("oak,elm", "elm oak", "oak"),
        ("-oak,-elm", "", "elm"),
        ("oak#3", "oak oaks soak", "oak oak"),
        ("aa#2", "aaaa", "aaa"),
        ("oak#0.07", "oak " * 7 + "x " * 93, "oak " * 7 + "x " * 94),
        ("-oak#0.5", "", "oak x"),
        ("+-5", "it is -5", "it is 5"),
        ('"art"', "(Art™)", "party arts"),
        ("“Nova  Scotia”", "nova\n\u00a0scotia's", "nova scotian"),
        ('"c#, f#: a;b"', "C#, F#: a;b", "c, f"),
        ('"c++"', "c++17", "abc++"),
        ("Québec", "QUE\u0301BEC \ud800", "quebe"),
        ("l'eau", "L’EAU", "leau"),
        ('"加拿大"#2', "去加拿大看加拿大人", "加拿大"),
        ("大#0.25", "加拿大人。", "去加拿大人"),
        ("大#0.25", "加・拿・大・人", "去・加・拿・大・人"),
        ("ガス", "ｶﾞｽ", "カス"),
        ('"कम"', "कम है", "कमी"),
    ],
    ids=ascii,
)
def test_conditions_hold_when_they_should(conditions, holds_for, fails_for):
    plain, inverted = (WordFilter(f"{conditions}:NOINDEX{more}") for more in ("", ", notcontain"))
    assert plain.judge(URL, "", holds_for).fired and not plain.judge(URL, "", fails_for).fired
    assert inverted.judge(URL, "", fails_for).fired and not inverted.judge(URL, "", holds_for).fired


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("Straße", "strasse"),
        ("İSTANBUL", "istanbul"),
        ("Łódź", "lodz"),
        ("ﬁ\u00adn", "fin"),
        ("Ёж Ός", "еж οσ"),
    ],
)
def test_case_and_accents_are_folded(text, folded):
    assert fold(text) == folded


def test_title_counts_but_no_term_spans_title_and_text():
    words = WordFilter("oak#2:NOINDEX\nred oak:NOFOLLOW")
    assert words.judge(URL, "Oak, red", "oak").fired == ("oak#2:NOINDEX",)


@pytest.mark.parametrize(
    ("actions", "outcome", "directives"),
    [
        ("NOPROCESS", Outcome.FILTERED, Directive.NOINDEX | Directive.NOFOLLOW),
        ("NOINDEX,JUSTFOLLOW", Outcome.FOLLOWED, Directive.NOINDEX),
        ("none ; both", Outcome.NOINDEX, Directive.NOINDEX | Directive.NOFOLLOW),
        ("NOFOLLOW,NOCACHE,NOSNIPPET", None, Directive.NOFOLLOW | Directive.NOARCHIVE | Directive.NOSNIPPET),
        ("NOODP,NOYDIR", None, 0),
    ],
)
def test_actions_give_outcome_and_directives(actions, outcome, directives):
    judged = WordFilter(f"oak:{actions}").judge(URL, "", "oak")
    assert (judged.verdict and judged.verdict.outcome, judged.directives) == (outcome, directives)


def test_actions_add_up_and_the_strongest_rule_is_quoted():
    words = WordFilter("oak:NOARCHIVE,JUSTFOLLOW\r\n[domain:test] -elm:NOPROCESS")
    judged = words.judge(URL, "", "oak")
    assert str(judged.verdict.reason) == "word filter rule [domain:test] -elm:NOPROCESS"
    assert Directive.NOARCHIVE in judged.directives
    assert pickle.loads(pickle.dumps(judged)) == judged


def test_rule_applies_only_within_its_block():
    words = WordFilter("[domain:ca] ; ours\na:NONE\n[-domain:ca]\nb:NONE\n[http://[::1]/] c:NONE")
    assert words.judge("http://x.ca/", "", "abc").fired == ("[domain:ca] a:NONE",)
    assert words.judge("http://[::1]/", "", "abc").fired == ("[-domain:ca] b:NONE", "[http://[::1]/] c:NONE")


def test_filter_of_comments_is_empty():
    words = WordFilter("; none\n# yet")
    assert not words.rules
    assert words.judge(URL, "a", "b").verdict is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("oak", "conditions, a colon and actions"),
        ("oak:", "no action"),
        ("oak,,elm:NONE", "no term"),
        ("oak:NOPROCES", "did you mean NOPROCESS"),
        ("c#:NONE", "in quotes"),
        ("oak#1.5:NONE", "neither a count"),
        ("oak#0:NONE", "neither a count"),
        ('"oak:NONE', "quotes must enclose"),
        ("domain:ca:NONE", "one colon"),
        ("[domain:ca", "no closing"),
        ("[]", "host name is missing"),
    ],
)
def test_bad_line_names_its_number_and_cause(text, cause):
    with pytest.raises(InvalidLines, match=f"^line 2: .*{cause}"):
        WordFilter(f"elm:NONE\n{text}")


def test_trace_gives_counts_even_where_the_block_does_not_apply():
    (trace,) = WordFilter('[domain:ca] oak#2,-"elm"#0.5:NONE').trace(URL, "", "oak oak oak elm")
    assert (trace.applies, trace.fired) == (False, False)
    rows = [(each.term, each.count, each.need, each.holds) for each in trace.conditions]
    assert rows == [("oak", 3, 2, True), ('"elm"', 1, 2, True)]


def test_random_filters_agree_with_regular_expressions():
    rng = random.Random(1)
    for _ in range(300):
        text = "".join(rng.choices("ab ", k=rng.randrange(30)))
        lines, expected = [], []
        for _ in range(6):
            terms, holding = [], []
            for term in rng.sample(["a", "aa", "ab", "aba", "b a", "a a"], rng.randint(1, 2)):
                sign, quote, need = rng.choice("+-"), rng.choice(["", '"']), rng.randint(1, 3)
                edge = r"\b" if quote else ""
                count = len(re.findall(edge + term.replace(" ", " +") + edge, text))
                terms.append(f"{sign}{quote}{term}{quote}#{need}")
                holding.append((count >= need) == (sign == "+"))
            lines.append(",".join(terms) + ":NONE")
            expected += lines[-1:] * all(holding)
        words = WordFilter("\n".join(lines))
        assert list(words.judge(URL, "", text).fired) == expected
        assert [each.rule.text for each in words.trace(URL, "", text) if each.fired] == expected


def test_random_lines_are_rules_or_line_errors():
    rng = random.Random(2)
    pieces = [*'[]-+"#,:.*/ a1é\0\ud800@$%', "domain:", ":NONE", "http://"]
    outcomes = set()
    for _ in range(5000):
        try:
            WordFilter("".join(rng.choices(pieces, k=rng.randrange(8)))).trace(URL, "a", "é")
            outcomes.add("rules")
        except InvalidLines:
            outcomes.add("errors")
    assert outcomes == {"rules", "errors"}
