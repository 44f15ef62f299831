"""Reads a response's status line and headers, and passes http.client those that frame the body."""

import http.client
import re
from io import BufferedReader, BytesIO

from fetcher.download.downloader import DownloadError, FailureKind
from fetcher.download.transfer import current_transfer

MAX_HEAD_BYTES = 256 * 1024

_STATUS_LINE = re.compile(r"HTTP/(\d(?:\.\d)?) +([1-9]\d\d)(?!\d)")
_FIELD = re.compile(r"([!-9;-~]+)[ \t]*:(.*)")
_LENGTH = re.compile(r"([0-9]{1,18})(?: *, *\1)*")  # some servers repeat it
_FRAMING = {"connection", "content-encoding", "content-length", "transfer-encoding"}

type Fields = list[tuple[str, str]]


class LenientResponse(http.client.HTTPResponse):
    """Accepts what browsers do.

    Alone, http.client takes 103 Early Hints for the answer, drops every header after a malformed one,
    refuses many or long headers, and takes headers that were cut off for whole.
    """

    head_bytes = 0

    def begin(self) -> None:
        if not self.fp.peek(1):
            raise http.client.RemoteDisconnected("no answer")
        status = 0
        while status < 200:
            version, status = self._read_status_line()
            fields = self._read_fields()
        transfer = current_transfer.get()
        transfer.headers, transfer.wire_bytes = fields, self.head_bytes
        # The rest stay out of http.client's parser, which is slow and refuses 100 lines.
        framing = [
            f"{name}: {value}"
            for name, value in self.correct_framing(status, fields)
            if name.lower() in _FRAMING
        ]
        lines = [f"HTTP/{'1.1' if version == '1.1' else '1.0'} {status}", *dict.fromkeys(framing)]
        body, self.fp = self.fp, BufferedReader(BytesIO("\r\n".join(lines).encode("latin-1")))
        try:
            super().begin()
        finally:
            self.fp = body

    def correct_framing(self, status: int, fields: Fields) -> Fields:
        """Leaves at most one statement of where the body ends (RFC 9112, section 6.3)."""
        if not _LENGTH.fullmatch(value_of(fields, "content-length")):
            fields = without(fields, "content-length")
        if "chunked" not in value_of(fields, "transfer-encoding"):
            return fields
        chunking = [] if status in (204, 304) else [("Transfer-Encoding", "chunked")]
        return without(fields, "content-length", "transfer-encoding") + chunking

    def _read_status_line(self) -> tuple[str, int]:
        while not (line := self._read_line()):
            pass  # some servers end the body before with one line end too many
        if not (found := _STATUS_LINE.match(line)):
            raise DownloadError(FailureKind.NO_ANSWER, "the answer is not HTTP")
        return found[1], int(found[2])

    def _read_fields(self) -> Fields:
        fields: Fields = []
        while line := self._read_line():
            if line[0] in " \t" and fields:  # a folded value
                name, value = fields.pop()
                fields.append((name, value + " " + line.strip(" \t")))
            elif found := _FIELD.match(line.lstrip()):
                fields.append((found[1], found[2].strip(" \t")))
        return fields

    def _read_line(self) -> str:
        try:
            line = self.fp.readline(MAX_HEAD_BYTES + 1 - self.head_bytes)
        except ConnectionError:
            line = b""  # the server had begun to answer, so this is no stale connection
        self.head_bytes += len(line)
        if self.head_bytes > MAX_HEAD_BYTES:
            reason = f"the headers are longer than {MAX_HEAD_BYTES // 1024} KB"
            raise DownloadError(FailureKind.NO_ANSWER, reason)
        if not line.endswith(b"\n"):
            reason = "the server closed the connection before the headers ended"
            raise DownloadError(FailureKind.NO_ANSWER, reason)
        return line.rstrip(b"\r\n").decode("latin-1").replace("\0", " ").replace("\r", " ")


def value_of(fields: Fields, name: str) -> str:
    return ",".join(value for key, value in fields if key.lower() == name).lower()


def without(fields: Fields, *names: str) -> Fields:
    return [field for field in fields if field[0].lower() not in names]
