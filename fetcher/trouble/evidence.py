"""Decides whether an answer is a URL's own, from what its origin answered before and after it.

An origin is *proven* to work when a stored page answers with its own content, or when it gives different
URLs different content. It is *in doubt*, and gets only probes, when several URLs in a row give one answer,
or when one answer would undo an earlier result. That answer is deferred: nothing is stored, and its URL stays
queued. If a probe proves the origin, the URL is asked again, and the same answer is then its own. If a probe
fails, the origin is *in trouble*, and every answer since the last proof is taken back.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Any, NamedTuple

from fetcher.trouble.notices import Notice
from fetcher.trouble.signatures import CONTENT, ERRORS, Kind, Signature

MAX_KEPT = 300  # more than a batch of one host
MAX_TOLERANCE = 100
_MAX_TOLERATED = 40  # pairs of an answer and a folder
_MOST_TRIES = 3  # for a page that is different each time
_REPEAT_SECONDS = 3600  # how long an answer that was stored spares its URL another check
_OUT_OF_ORDER_SECONDS = 120


class Stake(Enum):
    """What storing an answer would cost, if it is not the URL's own."""

    FAMILIAR = "it is the stored page's own content"
    EDITED = "it looks like the stored page with edits, unless another URL gives the same"
    NONE = "nothing that cannot be taken back"
    SOON = "nothing yet, but the next such answer is the URL's last"
    HIGH = "an earlier result, or the URL's last attempt"


class Undo(StrEnum):
    NOTHING = ""
    ASK_AGAIN = "ask again"
    WITHDRAW = "withdraw"  # its result is erased too


class NewAnswer(NamedTuple):
    url_id: int  # negated for the page at the end of a probe's redirect
    folder: str
    signature: Signature
    stake: Stake
    at: float
    undo: Undo = Undo.NOTHING  # if it is stored, and then proves false
    is_probe: bool = False
    is_weak: bool = False  # it proves nothing: say, a redirect, which is judged by the page that it ends at
    may_be_placeholder: bool = False  # a page that proves nothing beside errors, only beside another page
    is_revisit: bool = False
    last_url_id: int = 0  # any URL with a higher id was found later
    edited_key: str = ""  # the key of the stored page, if this keeps most of it


class PastAnswer(NamedTuple):
    """An answer since the last proof."""

    url_id: int
    folder: str
    kind: str
    key: str
    outline: str
    at: float
    undo: str
    last_url_id: int
    is_revisit: bool
    is_short: bool
    is_weak: bool
    may_be_placeholder: bool
    is_deferred: bool = False
    tries: int = 0  # how often its URL answered so before a proof
    edited_key: str = ""


class Repeat(NamedTuple):
    """A URL that is being asked again. Its answer also decides for the `others` that gave the same."""

    seen: PastAnswer
    others: list[PastAnswer]


@dataclass(slots=True)
class Evidence:
    in_doubt: bool = False
    recent: list[PastAnswer] = field(default_factory=list)
    repeats: dict[int, Repeat] = field(default_factory=dict)
    tolerance: dict[str, int] = field(default_factory=dict)  # runs of an answer that a folder may well give
    good_url_id: int = 0  # the last that proved the origin
    latest_at: float = 0.0
    noisy: str = ""  # the outline of a page whose numbers change with each request
    notice: Notice | None = None  # the last page that came in place of a stored one
    cookie_check: str = ""  # the key of a redirect that led a probe back to its page
    hop: list[Any] = field(default_factory=list)  # a probe that follows a redirect: its id, target and trail
    label: str = ""  # what the last probe got
    to_undo: list[PastAnswer] = field(default_factory=list)  # for the caller to act on; never stored

    @classmethod
    def load(cls, stored: str, in_doubt: bool) -> Evidence:
        if not stored:
            return cls(in_doubt)
        values = json.loads(stored)
        values["recent"] = [PastAnswer(*seen) for seen in values["recent"]]
        values["repeats"] = {
            seen[0]: Repeat(PastAnswer(*seen), [PastAnswer(*other) for other in others])
            for seen, others in values["repeats"]
        }
        values["notice"] = values["notice"] and Notice(*values["notice"])
        return cls(in_doubt, **values)

    def dump(self) -> str:
        oldest = self.latest_at - _REPEAT_SECONDS
        repeats = [
            repeat for repeat in self.repeats.values() if repeat.seen.is_deferred or repeat.seen.at > oldest
        ]
        names = ("recent", "tolerance", "good_url_id", "latest_at", "noisy", "cookie_check", "hop", "label")
        keys = {seen.key for seen in self.recent} | {repeat.seen.key for repeat in repeats}
        notice = self.notice if self.notice and self.notice.key in keys else None
        values = {name: getattr(self, name) for name in names}
        return json.dumps(values | {"repeats": repeats[-MAX_KEPT:], "notice": notice})

    def key_of(self, url_id: int, page: Notice, *, replaces_page: bool) -> str:
        """The key of the notice that this page is a copy of, or else its own.

        Near copies with new words of their own are different pages, until one URL's words change.
        """
        if (notice := self.notice) and page.is_near(notice):
            if not notice.is_confirmed and self._has_varied(url_id, page.key):
                # A new key, so that no answer passes for the repeat of an earlier one.
                notice = self.notice = notice._replace(key=page.key, is_confirmed=True)
            if notice.is_confirmed or page.says_the_same(notice):
                return notice.key
        if replaces_page:
            self.notice = page
        return page.key

    def weigh(self, answer: NewAnswer, can_check: Callable[[PastAnswer], bool]) -> bool:
        """Whether to store the answer. `can_check` says if some page is known to answer otherwise."""
        repeat = self.repeats.pop(answer.url_id, None)
        seen = self._seen(answer, repeat)
        is_same = repeat is not None and repeat.seen.key == seen.key
        if repeat and not is_same:
            self._undo(repeat.others)
        stake = answer.stake
        if stake is Stake.EDITED:
            stake = (
                Stake.HIGH if self._others_with(seen) else Stake.FAMILIAR if answer.is_probe else Stake.NONE
            )
        if stake is Stake.FAMILIAR:
            if answer.is_probe or not (seen.is_weak or self._others_with(seen)):
                self._prove(len(self.recent), seen, is_chosen=answer.is_probe)
            return True
        self._compare_with_earlier(seen, answer.is_probe)
        if answer.is_probe:
            self._add(seen._replace(undo=Undo.NOTHING, is_deferred=self.in_doubt))
            return False
        if repeat and (is_same or self._is_ever_changing(seen)):
            self._accept(seen, repeat, stake)
            return True
        is_deferred = stake is Stake.HIGH or self._ends_run(seen, answer.signature.needed, can_check)
        self.in_doubt |= is_deferred or stake is Stake.SOON
        self._add(seen._replace(undo=Undo.ASK_AGAIN, is_deferred=True) if is_deferred else seen)
        return not is_deferred

    @property
    def suspects(self) -> list[PastAnswer]:
        """The recent answers, less those that may be good: lone pages and a front page's lone redirect."""
        return [
            seen
            for seen in self.recent
            if seen.is_deferred
            or self._others_with(seen)
            or not (seen.kind == Kind.PAGE or (seen.kind == Kind.REDIRECT and not seen.folder))
        ]

    @property
    def is_promising(self) -> bool:
        """Whether the last answer is content that no other URL gave, so that one more may be a proof."""
        last = self.recent[-1] if self.recent else None
        if last is None or last.is_weak or not self._is_lone_content(last):
            return False
        return not (last.may_be_placeholder and any(seen.kind != Kind.PAGE for seen in self.recent))

    @property
    def is_lone_redirect(self) -> bool:
        """Whether the last answer is a temporary redirect to a place that no other URL led to."""
        return any(seen.kind == Kind.REDIRECT and self._is_lone_content(seen) for seen in self.recent[-1:])

    @property
    def shows_trouble(self) -> bool:
        """For when there is no URL left to try."""
        keys = [seen.key for seen in self.recent]
        return len(set(keys)) < len(keys) or all(seen.kind in ERRORS for seen in self.recent)

    def confirm_trouble(self) -> None:
        self._undo([seen._replace(undo=self._undo_of(seen)) for seen in self.recent])
        self._undo([other for repeat in self.repeats.values() for other in repeat.others])
        self.repeats = {}
        self.recent = [seen._replace(undo=Undo.NOTHING, is_deferred=False) for seen in self.recent]
        self.recent = [seen for seen in self.recent if seen.url_id >= 0]

    def note_cookie_check(self, url_id: int) -> None:
        """The redirect that this URL gave has led back to its page."""
        for seen in self.recent:
            if (seen.url_id, seen.kind) == (url_id, Kind.REDIRECT):
                self.cookie_check = seen.key

    def assume_health(self) -> None:
        """Nothing can show whether the answers are false, so they count."""
        self.recent = [seen._replace(is_deferred=True) for seen in self.recent]
        self._prove(len(self.recent))

    def _has_varied(self, url_id: int, key: str) -> bool:
        earlier = [*self.recent, *(repeat.seen for repeat in self.repeats.values())]
        # Only a page that kept its own key has an outline.
        return any(seen.url_id == url_id and seen.outline and seen.key != key for seen in earlier)

    def _seen(self, answer: NewAnswer, repeat: Repeat | None) -> PastAnswer:
        kind, key, _, needed, outline = answer.signature
        if repeat and outline and repeat.seen.outline == outline and repeat.seen.key != key:
            self.noisy = outline
        # Pages are read in another process, so an error may overtake the page before it.
        is_late = answer.at < self.latest_at < answer.at + _OUT_OF_ORDER_SECONDS
        self.latest_at = self.latest_at if is_late else answer.at
        return PastAnswer(
            answer.url_id,
            answer.folder,
            kind,
            outline if outline and outline == self.noisy else key,
            outline,
            answer.at,
            answer.undo,
            answer.last_url_id,
            answer.is_revisit,
            is_short=needed < 3,
            is_weak=answer.is_weak or (is_late and not answer.is_probe),
            may_be_placeholder=answer.may_be_placeholder,
            tries=repeat.seen.tries + 1 if repeat and repeat.seen.kind == kind else 0,
            edited_key=answer.edited_key,
        )

    def _compare_with_earlier(self, seen: PastAnswer, is_probe: bool) -> None:
        """Content that one URL alone gave is proven by a different answer after it."""
        strong = [earlier for earlier in self.recent if not earlier.is_weak]
        if seen.is_weak or seen.kind in ERRORS or not strong:
            return
        last = strong[-1]
        if last.url_id == seen.url_id:
            return
        if last.key != seen.key and self._is_lone_content(last):
            if last.may_be_placeholder and seen.kind != Kind.PAGE:
                return
            count, good = self.recent.index(last) + 1, last
        elif is_probe and self._is_lone_content(seen) and any(each.key == seen.key for each in strong):
            if seen.may_be_placeholder and last.kind != Kind.PAGE:
                return
            count, good = len(self.recent), seen
        else:
            return
        if self.in_doubt:
            # Such a proof takes several probes. Were their answers not to count, they would renew the doubt.
            self.recent[:count] = [each._replace(is_deferred=each.url_id > 0) for each in self.recent[:count]]
        self._prove(count, good)

    def _prove(self, count: int, good: PastAnswer | None = None, *, is_chosen: bool = False) -> None:
        """The origin worked after the first `count` recent answers."""
        earlier, self.recent = self.recent[:count], self.recent[count:]
        unclaimed = [seen for seen in earlier if not seen.is_deferred]
        for seen in earlier:
            if seen.is_deferred:
                others = [other for other in unclaimed if other.key == seen.key]
                unclaimed = [other for other in unclaimed if other.key != seen.key]
                self.repeats[seen.url_id] = Repeat(seen, others)
            elif seen.kind == Kind.DOWN and seen.undo:
                self.repeats[seen.url_id] = Repeat(seen, [])
        self.in_doubt = any(seen.is_deferred for seen in self.recent)
        # A front page is often cached, and outlives the rest of its site.
        if good and good.kind == Kind.PAGE and (good.folder or is_chosen):
            self.good_url_id = good.url_id

    def _accept(self, seen: PastAnswer, repeat: Repeat, stake: Stake) -> None:
        if repeat.others:
            self._tolerate([seen, *repeat.others])
        if seen.kind == Kind.DOWN:
            self._add(seen._replace(is_weak=True))  # to be taken back if trouble follows
        # A retry is still to come, or a held removal may have the page asked for once more.
        if (seen.kind == Kind.DOWN) != (stake is Stake.HIGH):
            self.repeats[seen.url_id] = Repeat(seen._replace(tries=0), [])

    def _ends_run(self, seen: PastAnswer, needed: int, can_check: Callable[[PastAnswer], bool]) -> bool:
        run = [other for other in self._others_with(seen) if not other.tries]
        if len(run) + 1 < max(needed, self.tolerance.get(f"{seen.folder} {seen.key}", 0)):
            return False
        if seen.kind in ERRORS or self.in_doubt or can_check(seen):
            return True
        self._tolerate([seen, *run])
        self.recent = [other for other in self.recent if other.key != seen.key]
        return False

    def _tolerate(self, run: list[PastAnswer]) -> None:
        for name in {f"{seen.folder} {seen.key}" for seen in run}:
            self.tolerance[name] = min(max(2 * len(run), self.tolerance.pop(name, 0)), MAX_TOLERANCE)
        self.tolerance = dict(list(self.tolerance.items())[-_MAX_TOLERATED:])

    def _undo(self, answers: list[PastAnswer]) -> None:
        self.to_undo += [seen for seen in answers if seen.undo]

    def _undo_of(self, seen: PastAnswer) -> str:
        """A lone page stays. If it is short it may have been the first sign, and is asked for again."""
        if seen.undo and not seen.is_deferred and self._is_lone_page(seen):
            return Undo.ASK_AGAIN if seen.is_short else Undo.NOTHING
        return seen.undo

    def _add(self, seen: PastAnswer) -> None:
        if earlier := next((other for other in self.recent if other.url_id == seen.url_id), None):
            if not seen.undo:
                seen = seen._replace(undo=self._undo_of(earlier), last_url_id=earlier.last_url_id)
            self.recent.remove(earlier)
        self.recent = [*self.recent[1 - MAX_KEPT :], seen]

    def _is_lone_page(self, seen: PastAnswer) -> bool:
        return seen.kind == Kind.PAGE and not self._others_with(seen)

    def _others_with(self, seen: PastAnswer) -> list[PastAnswer]:
        """Less those whose pages were alike before, and have had the same edit."""
        others = [other for other in self.recent if other.key == seen.key and other.url_id != seen.url_id]
        return [other for other in others if not seen.edited_key or other.edited_key != seen.edited_key]

    def _is_lone_content(self, seen: PastAnswer) -> bool:
        return seen.kind in CONTENT and not self._others_with(seen)

    def _is_ever_changing(self, seen: PastAnswer) -> bool:
        return seen.tries + 1 >= _MOST_TRIES and self._is_lone_content(seen)
