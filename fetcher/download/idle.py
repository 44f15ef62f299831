"""Keep-alive connections between requests."""

import resource
import threading
import time
from collections import OrderedDict

from fetcher.download.channel import Channel
from fetcher.download.messages import Access

# As many as the hosts that a worker takes in turn. With fewer, each would be closed just before its next use.
MAX_IDLE_CHANNELS = 1000
# Routers forget quiet connections without a word, and a request on one would meet only silence.
_MAX_IDLE_SECONDS = 60


class IdleChannels:
    """One for each origin and access, since a host is asked one thing at a time. The oldest go first."""

    def __init__(self) -> None:
        file_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._room = min(MAX_IDLE_CHANNELS, file_limit // 3) if file_limit > 0 else MAX_IDLE_CHANNELS
        self._lock = threading.Lock()
        self._channels: OrderedDict[tuple[str, Access], tuple[Channel, float]] = OrderedDict()

    def take(self, origin: str, access: Access) -> Channel | None:
        with self._lock:
            channel, since = self._channels.pop((origin, access), (None, 0.0))
        if channel and (time.monotonic() - since > _MAX_IDLE_SECONDS or not channel.is_open):
            channel.close()
            return None
        return channel

    def keep(self, channel: Channel) -> None:
        entry = (channel, time.monotonic())
        with self._lock:
            if self._channels.setdefault(channel.key, entry) is not entry:
                spare = channel
            elif len(self._channels) > self._room:
                _, (spare, _) = self._channels.popitem(last=False)
            else:
                return
        spare.close()

    def close(self) -> None:
        with self._lock:
            self._room = 0
            channels, self._channels = self._channels, OrderedDict()
        for channel, _ in channels.values():
            channel.close()
