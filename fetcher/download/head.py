"""The status line and headers of a response."""

import http.client
import re

from fetcher.download.messages import FailureKind
from fetcher.download.transfer import Halt

MAX_HEAD_BYTES = 256 * 1024

_STATUS_LINE = re.compile(rb"HTTP/(\d\.\d) +([1-9]\d\d)(?!\d)")
_LENGTH = re.compile(r"([0-9]{1,18})(?: *, *\1)*")
_FRAMING = {"connection", "content-encoding", "content-length", "content-type", "transfer-encoding"}


class Head(http.client.HTTPResponse):
    """Leaves only the body to http.client.

    Its own reading of headers goes through the slow email package, takes 103 Early Hints for the
    answer, refuses more than 100 headers, and drops all that follow a malformed one.
    """

    size = 0
    fields: list[tuple[str, str]]
    framing: dict[str, str]  # the fields that describe the body, by lower-case name

    def begin(self) -> None:
        self.status = 0
        while self.status < 200:
            version = self._read_status_line()
            self.fields = self._read_fields()
        self.framing = {}
        for name, value in self.fields:
            if (key := name.lower()) in _FRAMING:
                earlier = self.framing.get(key, value)
                self.framing[key] = (
                    earlier if earlier == value or key == "content-type" else f"{earlier},{value}"
                )
        self._frame_body(version)

    def _frame_body(self, version: bytes) -> None:
        has_body = self.status not in (204, 304)
        self.chunked = has_body and "chunked" in self.framing.get("transfer-encoding", "").lower()
        self.chunk_left = None
        length = None if self.chunked else _LENGTH.fullmatch(self.framing.get("content-length", ""))
        self.length = 0 if not has_body else int(length[1]) if length else None
        connection = self.framing.get("connection", "").lower()
        stays_open = "close" not in connection if version == b"1.1" else "keep-alive" in connection
        self.will_close = not stays_open or (self.length is None and not self.chunked)

    def _read_status_line(self) -> bytes:
        if not self.size and not self.fp.peek(1):
            raise http.client.RemoteDisconnected("no answer")
        while not (line := self._read_line()):
            pass  # some servers end the body before with one line end too many
        found = _STATUS_LINE.match(line)
        if not found:
            raise Halt(FailureKind.NO_ANSWER, "the answer is not HTTP")
        self.status = int(found[2])
        return found[1]

    def _read_fields(self) -> list[tuple[str, str]]:
        fields: list[tuple[str, str]] = []
        while line := self._read_line():
            text = line.decode("latin-1").replace("\0", " ").replace("\r", " ")
            name, colon, value = text.partition(":")
            if text[0] in " \t" and fields:
                name, value = fields.pop()
                fields.append((name, value + " " + text.strip(" \t")))
            elif colon:
                fields.append((name.strip(), value.strip(" \t")))
        return fields

    def _read_line(self) -> bytes:
        try:
            line = self.fp.readline(MAX_HEAD_BYTES + 1 - self.size)
        except ConnectionError:
            line = b""  # the server had begun to answer, so this is no stale connection
        self.size += len(line)
        if self.size > MAX_HEAD_BYTES:
            raise Halt(FailureKind.NO_ANSWER, f"the headers are longer than {MAX_HEAD_BYTES // 1024} KB")
        if not line.endswith(b"\n"):
            raise Halt(FailureKind.NO_ANSWER, "the server closed the connection before the headers ended")
        return line.rstrip(b"\r\n")
