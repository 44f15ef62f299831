"""What fetching brought back."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl
from crawladmin.crawls.models.fields import UNCHECKED
from crawladmin.crawls.models.url import Url
from fetcher.rules.restrictions import restriction_of
from fetcher.rules.words import WordVerdict


class Visit(models.Model):
    """One of a URL's last few fetches."""

    KEPT = 5

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    url = models.ForeignKey(Url, related_name="visits", **UNCHECKED)
    at = models.FloatField()
    seconds = models.FloatField()
    status = models.SmallIntegerField()  # 0 when no answer came
    failure = models.TextField(default="")
    headers = models.TextField(default="")  # as `fetcher.responses.headers` cleans them

    class Meta:
        indexes = [
            models.Index(fields=["url"], name="visit_url"),
            models.Index(fields=["crawl", "id"], name="visit_recent"),
        ]


class Page(models.Model):
    """A fetched document, filtered ones too. `fetcher.parse.packing` reads the compressed values."""

    url = models.OneToOneField(Url, primary_key=True, related_name="page", **UNCHECKED)
    title = models.TextField(default="")
    format = models.TextField()
    content_type = models.TextField(default="")
    language = models.TextField(default="")
    size = models.IntegerField()  # of the body, uncompressed
    stored_bytes = models.IntegerField()
    authenticated = models.BooleanField(default=False)  # fetched with the operator's credentials
    from_private_address = models.BooleanField(default=False)
    has_frames = models.BooleanField(default=False)
    is_empty = models.BooleanField(default=False)  # has no text of its own
    needs_javascript = models.BooleanField(default=False)
    names_other_canonical = models.BooleanField(default=False)
    meta_directives = models.SmallIntegerField(default=0)
    header_directives = models.SmallIntegerField(default=0)
    # What the word filter said.
    filter_directives = models.SmallIntegerField(default=0)
    filter_verdict = models.TextField(default="")
    filter_reason = models.TextField(default="")
    fired = models.TextField(default="")  # the rules that fired, one on each line
    fingerprint = models.BinaryField(default=b"")
    # Last, and the largest at the very end: SQLite reads a row from its start.
    links = models.BinaryField(default=b"")
    content = models.BinaryField(default=b"")
    body = models.BinaryField(default=b"")

    def set_word_verdict(self, words: WordVerdict) -> None:
        self.filter_directives = int(words.directives)
        self.filter_verdict = words.verdict.outcome.value if words.verdict else ""
        self.filter_reason = words.verdict.reason.stored if words.verdict else ""
        self.fired = "\n".join(words.fired)

    @property
    def restriction(self) -> int:
        """The restriction of the page's own fetch. Its URL may have inherited more."""
        return restriction_of(self.authenticated, self.from_private_address)


class Frame(models.Model):
    """The parent page shows the child URL in a frame."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    parent = models.ForeignKey(Url, related_name="+", **UNCHECKED)
    child = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "child", "parent"], name="frame_edge")]
        indexes = [models.Index(fields=["parent"], name="frame_parent")]


class ChangeLogEntry(models.Model):
    """The URL entered or left the index, or its page changed. Only `change_log` appends these."""

    crawl = models.ForeignKey(Crawl, **UNCHECKED)
    url = models.ForeignKey(Url, related_name="+", **UNCHECKED)

    class Meta:
        indexes = [models.Index(fields=["crawl", "id"], name="index_change_crawl")]


class ChangeLogCursor(models.Model):
    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="+", db_index=False)
    reader = models.TextField()
    position = models.BigIntegerField()  # the id of the last entry that the reader is done with

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "reader"], name="change_log_reader")]
