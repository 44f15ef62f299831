"""Communities as a searcher sees them: labelled topics, and their experts as a list of resources."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from crawladmin.search.ranking.experts import MAX_COMMUNITIES, MAX_EXPERTS, Community
from crawladmin.search.results.highlighting import Highlighter
from crawladmin.search.results.pages import Visibility, VisiblePage, visible_pages

_SAMPLE_PAGES = 8
_SAMPLE_LENGTH = 1500
_LABEL_WORDS = 3
_TITLE_BONUS = 0.5
_STOP_WORDS = ("english", "french", "german", "spanish", "italian", "portuguese", "dutch", "russian")


@dataclass(frozen=True, slots=True)
class Topic:
    id: int  # the key of its leading page
    label: str
    size: int
    is_chosen: bool


@dataclass(frozen=True, slots=True)
class Expert:
    url: str
    title: str
    cited: int  # how many of the topic's pages it links to


def describe_topics(
    communities: list[Community], chosen: Community | None, highlighter: Highlighter, visibility: Visibility
) -> list[Topic]:
    """Labels each community, unless there is only one."""
    communities = communities[:MAX_COMMUNITIES]
    if len(communities) < 2:
        return []
    samples = [list(islice(each.members.values(), _SAMPLE_PAGES)) for each in communities]
    pages = visible_pages(list(chain(*samples)), visibility)
    shares = [_word_shares([pages[pk] for pk in sample if pk in pages]) for sample in samples]
    topics = []
    for community, own in zip(communities, shares, strict=True):
        if label := _label(own, [each for each in shares if each is not own], highlighter):
            topics.append(
                Topic(next(iter(community.members)), label, len(community.members), community is chosen)
            )
    return topics


def list_experts(communities: list[Community], visibility: Visibility) -> list[Expert]:
    """Takes experts from the communities round robin."""
    interleaved = filter(None, chain(*zip_longest(*(each.experts for each in communities))))
    cited = dict(islice(interleaved, 2 * MAX_EXPERTS))
    pages = visible_pages(list(cited), visibility)
    return [Expert(pages[pk].url, pages[pk].title, cited[pk]) for pk in cited if pk in pages][:MAX_EXPERTS]


def _word_shares(pages: list[VisiblePage]) -> dict[str, float]:
    """Returns each word's document frequency, as a share of the pages. A word in a title counts for more."""
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase())
    for language in _STOP_WORDS:
        builder = builder.filter(Filter.stopword(language))
    split = builder.build().analyze
    in_text: Counter[str] = Counter()
    in_title: Counter[str] = Counter()
    for each in pages:
        text = each.document.text[:_SAMPLE_LENGTH] if each.is_quotable else ""
        in_text.update(dict.fromkeys(split(f"{each.document.title} {text}"), 1))
        in_title.update(dict.fromkeys(split(each.document.title), 1))
    return {
        word: (count + _TITLE_BONUS * in_title[word]) / len(pages)
        for word, count in in_text.items()
        if word.isalpha() and (len(word) > 2 or not word.isascii()) and len(word) < 25
    }


def _label(own: dict[str, float], others: list[dict[str, float]], highlighter: Highlighter) -> str:
    """Returns the words that best set the topic apart, other than the query's."""
    lead = {word: share - max(other.get(word, 0) for other in others) for word, share in own.items()}
    least = max(lead.values(), default=0) / 4
    telling = (word for word in sorted(lead, key=lambda word: -lead[word]) if lead[word] > max(least, 0))
    return ", ".join(islice((word for word in telling if not highlighter.occurs_in(word)), _LABEL_WORDS))
