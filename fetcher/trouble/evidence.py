"""Decides whether an answer is a URL's own, or a sign that its whole origin is out of order.

It works like a circuit breaker. An origin is in one of three states:

- Working. Answers are stored, and kept in `Evidence.recent` until a *proof* shows that the origin worked when
  it gave them. A proof is a stored page answering with its own content, or two URLs giving different content.
- In doubt, after several URLs in a row gave one answer, or one answer would undo an earlier result. That
  answer is *deferred*: it is not stored, and its URL stays queued. The origin gets only probes. After a proof
  it is working again, and the URL is *repeated*: if it gives the same answer, that is its own.
- In trouble, after a probe fails. Every answer since the last proof is undone, and probes go on.

`Evidence.weigh` applies these rules to one answer. The caller sends the probes, and tracks the trouble.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Any, NamedTuple

from fetcher.stored import from_stored
from fetcher.trouble.notices import Notice
from fetcher.trouble.signatures import CONTENT, ERRORS, Kind, Signature

MAX_KEPT = 300  # more than a batch of one host
MAX_TOLERANCE = 100  # the longest run of one answer that a folder may give unchecked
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
    """What to do about a stored answer that turns out to be false. The values are stored."""

    NOTHING = ""
    ASK_AGAIN = "ask again"
    WITHDRAW = "withdraw"  # its result is erased too


class NewAnswer(NamedTuple):
    """An answer that is to be weighed."""

    url_id: int  # negated for the page at the end of a probe's redirect
    folder: str
    signature: Signature
    stake: Stake
    at: float
    undo: Undo = Undo.NOTHING
    is_probe: bool = False
    is_weak: bool = False  # it proves nothing: say, a redirect, which is judged by the page that it ends at
    may_be_placeholder: bool = False  # a page that proves nothing beside errors, only beside another page
    is_revisit: bool = False
    last_url_id: int = 0  # any URL with a higher id was found later
    edited_key: str = ""  # the key of the stored page, if this keeps most of it


class PastAnswer(NamedTuple):
    """A NewAnswer as it is remembered. It is stored by position, so add fields only at the end."""

    url_id: int
    folder: str
    kind: str
    key: str
    outline: str
    at: float
    undo: str
    last_url_id: int
    is_revisit: bool
    is_short: bool  # so short a page may be a notice, even if no other URL gave it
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
    """What one origin has answered lately. The field names are keys of the stored JSON."""

    in_doubt: bool = False
    recent: list[PastAnswer] = field(default_factory=list)  # since the last proof, one for each URL
    repeats: dict[int, Repeat] = field(default_factory=dict)  # by URL id
    tolerance: dict[str, int] = field(default_factory=dict)  # "folder key": the run length that is normal
    good_url_id: int = 0  # the URL that gave the last proof
    latest_at: float = 0.0  # the time of the latest answer
    noisy: str = ""  # the outline of a page whose numbers change with each request
    notice: Notice | None = None  # the last page that came in place of a stored one
    cookie_check: str = ""  # the key of a redirect that led a probe back to its page
    hop: list[Any] = field(default_factory=list)  # a probe that follows a redirect: its id, target and chain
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
        return from_stored(cls, values | {"in_doubt": in_doubt})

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
        """Returns the key of the notice that this page is a copy of, or else its own.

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
        """Records the answer, and returns whether to store it as its URL's own.

        `can_check` tells whether some page is known to answer differently, and so could serve as a probe.
        """
        repeat = self.repeats.pop(answer.url_id, None)
        seen = self._to_past_answer(answer, repeat)
        is_same = repeat is not None and repeat.seen.key == seen.key
        if repeat and not is_same:
            self._undo(repeat.others)
        stake = answer.stake
        if stake is Stake.EDITED and self._equal_answers(seen):
            stake = Stake.HIGH
        elif stake is Stake.EDITED:
            stake = Stake.FAMILIAR if answer.is_probe else Stake.NONE
        if stake is Stake.FAMILIAR:  # always stored, and mostly a proof
            if answer.is_probe or not (seen.is_weak or self._equal_answers(seen)):
                self._record_proof(len(self.recent), seen, is_chosen=answer.is_probe)
            return True
        self._look_for_proof(seen, answer.is_probe)
        if answer.is_probe:  # any other answer to a probe is only evidence
            self._remember(seen._replace(undo=Undo.NOTHING, is_deferred=self.in_doubt))
            return False
        if repeat and (is_same or (seen.tries + 1 >= _MOST_TRIES and self._is_unique_content(seen))):
            self._accept_repeat(seen, repeat, stake)
            return True
        is_deferred = stake is Stake.HIGH or self._is_suspicious_run(seen, answer.signature.needed, can_check)
        self.in_doubt |= is_deferred or stake is Stake.SOON
        self._remember(seen._replace(undo=Undo.ASK_AGAIN, is_deferred=True) if is_deferred else seen)
        return not is_deferred

    @property
    def suspects(self) -> list[PastAnswer]:
        """The recent answers, except those that may be good: a unique page, or a front page's redirect."""
        return [
            seen
            for seen in self.recent
            if seen.is_deferred
            or self._equal_answers(seen)
            or not (seen.kind == Kind.PAGE or (seen.kind == Kind.REDIRECT and not seen.folder))
        ]

    @property
    def is_promising(self) -> bool:
        """Whether the last answer is content that no other URL gave, so that one more may be a proof."""
        last = self.recent[-1] if self.recent else None
        if last is None or last.is_weak or not self._is_unique_content(last):
            return False
        return not (last.may_be_placeholder and any(seen.kind != Kind.PAGE for seen in self.recent))

    @property
    def is_lone_redirect(self) -> bool:
        """Whether the last answer is a temporary redirect to a place that no other URL led to."""
        return any(seen.kind == Kind.REDIRECT and self._is_unique_content(seen) for seen in self.recent[-1:])

    @property
    def shows_trouble(self) -> bool:
        """Whether the recent answers alone point to trouble. Used when no URL is left to probe."""
        keys = [seen.key for seen in self.recent]
        return len(set(keys)) < len(keys) or all(seen.kind in ERRORS for seen in self.recent)

    def confirm_trouble(self) -> None:
        """Puts every stored answer since the last proof in `to_undo`."""
        self._undo([seen._replace(undo=self._undo_of(seen)) for seen in self.recent])
        self._undo([other for repeat in self.repeats.values() for other in repeat.others])
        self.repeats = {}
        self.recent = [seen._replace(undo=Undo.NOTHING, is_deferred=False) for seen in self.recent]
        self.recent = [seen for seen in self.recent if seen.url_id >= 0]

    def note_cookie_check(self, url_id: int) -> None:
        """Remembers that this URL's redirect led back to its page, and so is harmless."""
        for seen in self.recent:
            if (seen.url_id, seen.kind) == (url_id, Kind.REDIRECT):
                self.cookie_check = seen.key

    def assume_health(self) -> None:
        """Ends the doubt without a proof, when there is nothing to probe. The URLs are repeated."""
        self.recent = [seen._replace(is_deferred=True) for seen in self.recent]
        self._record_proof(len(self.recent))

    def _has_varied(self, url_id: int, key: str) -> bool:
        earlier = [*self.recent, *(repeat.seen for repeat in self.repeats.values())]
        # Only a page that kept its own key has an outline.
        return any(seen.url_id == url_id and seen.outline and seen.key != key for seen in earlier)

    def _to_past_answer(self, answer: NewAnswer, repeat: Repeat | None) -> PastAnswer:
        kind, key, _, needed, outline = answer.signature
        if repeat and outline and repeat.seen.outline == outline and repeat.seen.key != key:
            self.noisy = outline
        # Pages are parsed in another process, so an error may overtake the page before it.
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

    def _look_for_proof(self, seen: PastAnswer, is_probe: bool) -> None:
        """Looks for a proof in content that only one URL gave, followed by a different answer."""
        strong = [earlier for earlier in self.recent if not earlier.is_weak]
        if seen.is_weak or seen.kind in ERRORS or not strong or strong[-1].url_id == seen.url_id:
            return
        last = strong[-1]
        if last.key != seen.key and self._is_unique_content(last):
            if last.may_be_placeholder and seen.kind != Kind.PAGE:
                return
            count, good = self.recent.index(last) + 1, last  # this answer shows that the last was genuine
        elif is_probe and self._is_unique_content(seen) and any(each.key == seen.key for each in strong):
            if seen.may_be_placeholder and last.kind != Kind.PAGE:
                return
            count, good = len(self.recent), seen  # a probe got the same unique content again
        else:
            return
        if self.in_doubt:
            # Such a proof takes several probes. Their answers must count, or they would renew the doubt.
            self.recent[:count] = [each._replace(is_deferred=each.url_id > 0) for each in self.recent[:count]]
        self._record_proof(count, good)

    def _record_proof(self, count: int, good: PastAnswer | None = None, *, is_chosen: bool = False) -> None:
        """Clears the first `count` recent answers, and lists the deferred ones to be repeated."""
        earlier, self.recent = self.recent[:count], self.recent[count:]
        stored = [seen for seen in earlier if not seen.is_deferred]
        for seen in earlier:
            if seen.is_deferred:
                others = [other for other in stored if other.key == seen.key]
                stored = [other for other in stored if other.key != seen.key]
                self.repeats[seen.url_id] = Repeat(seen, others)
            elif seen.kind == Kind.DOWN and seen.undo:
                self.repeats[seen.url_id] = Repeat(seen, [])
        self.in_doubt = any(seen.is_deferred for seen in self.recent)
        # A front page is often cached, and outlives the rest of its site.
        if good and good.kind == Kind.PAGE and (good.folder or is_chosen):
            self.good_url_id = good.url_id

    def _accept_repeat(self, seen: PastAnswer, repeat: Repeat, stake: Stake) -> None:
        """Takes a repeated answer as its URL's own."""
        if repeat.others:
            self._raise_tolerance([seen, *repeat.others])
        if seen.kind == Kind.DOWN:
            self._remember(seen._replace(is_weak=True))  # to be taken back if trouble follows
        # A retry is still to come, or a held removal may have the page asked for once more.
        if (seen.kind == Kind.DOWN) != (stake is Stake.HIGH):
            self.repeats[seen.url_id] = Repeat(seen._replace(tries=0), [])

    def _is_suspicious_run(
        self, seen: PastAnswer, needed: int, can_check: Callable[[PastAnswer], bool]
    ) -> bool:
        """Whether so many URLs have now given this answer that the origin must be probed."""
        run = [other for other in self._equal_answers(seen) if not other.tries]
        if len(run) + 1 < max(needed, self.tolerance.get(f"{seen.folder} {seen.key}", 0)):
            return False
        if seen.kind in ERRORS or self.in_doubt or can_check(seen):
            return True
        self._raise_tolerance([seen, *run])
        self.recent = [other for other in self.recent if other.key != seen.key]
        return False

    def _raise_tolerance(self, run: list[PastAnswer]) -> None:
        """Lets these folders give this answer twice as often before the next check."""
        for name in {f"{seen.folder} {seen.key}" for seen in run}:
            self.tolerance[name] = min(max(2 * len(run), self.tolerance.pop(name, 0)), MAX_TOLERANCE)
        self.tolerance = dict(list(self.tolerance.items())[-_MAX_TOLERATED:])

    def _undo(self, answers: list[PastAnswer]) -> None:
        self.to_undo += [seen for seen in answers if seen.undo]

    def _undo_of(self, seen: PastAnswer) -> str:
        """A unique page stays stored. A short one may have been a notice, so it is fetched again."""
        if seen.undo and not seen.is_deferred and seen.kind == Kind.PAGE and not self._equal_answers(seen):
            return Undo.ASK_AGAIN if seen.is_short else Undo.NOTHING
        return seen.undo

    def _remember(self, seen: PastAnswer) -> None:
        if earlier := next((other for other in self.recent if other.url_id == seen.url_id), None):
            if not seen.undo:
                seen = seen._replace(undo=self._undo_of(earlier), last_url_id=earlier.last_url_id)
            self.recent.remove(earlier)
        self.recent = [*self.recent[1 - MAX_KEPT :], seen]

    def _equal_answers(self, seen: PastAnswer) -> list[PastAnswer]:
        """Returns other URLs' equal answers, except from pages that were alike and had the same edit."""
        others = [other for other in self.recent if other.key == seen.key and other.url_id != seen.url_id]
        return [other for other in others if not seen.edited_key or other.edited_key != seen.edited_key]

    def _is_unique_content(self, seen: PastAnswer) -> bool:
        return seen.kind in CONTENT and not self._equal_answers(seen)
