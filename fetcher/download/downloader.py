"""A request goes in; a response or a failure comes out."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from fetcher import urls
from fetcher.download.adapter import ChannelAdapter
from fetcher.download.body import read_body, skip_body
from fetcher.download.buffer import BodyBuffer
from fetcher.download.channel import Channel
from fetcher.download.idle import IdleChannels
from fetcher.download.messages import Failure, FailureKind, Request, Response
from fetcher.download.sockets import guard_for
from fetcher.download.transfer import Halt, Limits, Transfer
from fetcher.download.watchdog import Watchdog

logger = logging.getLogger(__name__)


class Downloader:
    """Shared by all of a worker's threads. `may_send` is called from them and from the watchdog's."""

    def __init__(
        self,
        may_send: Callable[[], bool],
        connect_seconds: float = 10,
        idle_seconds: float = 20,
        total_seconds: float = 60,
    ) -> None:
        self._closed = False
        self._may_send = lambda: not self._closed and may_send()
        self._limits = Limits(connect_seconds, idle_seconds, total_seconds)
        self._adapter = ChannelAdapter()
        self._idle = IdleChannels()
        self._watchdog = Watchdog(self._may_send)

    def download(self, request: Request) -> Response | Failure:
        """Sends at most one request, and never raises."""
        with closing(BodyBuffer()) as buffer:
            answer = self.download_into(request, buffer)
            if isinstance(answer, Failure) or answer.body is None:
                return answer
            return replace(answer, body=buffer.read())

    def download_into(self, request: Request, buffer: BodyBuffer) -> Response | Failure:
        """Like `download`, but a body stays in the buffer, and the response's own is then empty."""
        transfer = Transfer(request, buffer, self._limits, self._may_send)
        try:
            return self._download(transfer)
        except Halt as halt:
            return transfer.failure(halt)
        except Exception:  # one bad page must cost that page alone
            is_secret = request.payload is not None  # as a webhook's address is
            logger.exception("Unexpected error downloading %r", "a POST" if is_secret else request.url)
            return transfer.failure(Halt(FailureKind.NO_ANSWER, "an unexpected error; the log has more"))

    def abort(self, predicate: Callable[[Request], bool]) -> None:
        self._watchdog.abort(predicate)

    def close(self) -> None:
        self._closed = True
        self.abort(lambda request: True)
        self._idle.close()

    def _download(self, transfer: Transfer) -> Response:
        access = transfer.request.access
        parts = urls.split(transfer.request.url)
        if access.proxy and (refusal := guard_for(access.private_networks).host_refusal(parts.host)):
            raise Halt(FailureKind.PRIVATE, refusal)
        transfer.check_may_send()
        channel = self._idle.take(parts.origin, access) or Channel(parts.origin, access)
        reusable = False
        try:
            self._watchdog.watch(transfer)
            response, reusable = self._exchange(transfer, parts, channel)
            return response
        finally:
            self._watchdog.release(transfer)
            channel.transfer = None
            if reusable and not transfer.interruption:
                self._idle.keep(channel)
            else:
                channel.close()

    def _exchange(self, transfer: Transfer, parts: urls.UrlParts, channel: Channel) -> tuple[Response, bool]:
        request = transfer.request
        channel.transfer = transfer
        with closing(self._adapter.get(request, parts, channel)) as head:
            transfer.status, transfer.wire_bytes = head.status, head.size
            body = None
            if head.status < 300 and request.wants_body(head.framing.get("content-type", "")):
                read_body(head, transfer)
                body = b""
            else:
                skip_body(head, transfer)
        response = Response(
            head.status, head.fields, body, transfer.wire_bytes, transfer.seconds, transfer.address
        )
        return response, not head.will_close
