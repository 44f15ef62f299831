"""The parser process. It receives lists of ParseRequests on a socket, and answers each in turn."""

import gc
import os
import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from fetcher.outcomes import Outcome, Verdict
from fetcher.parse.parsed_page import ParsedPage, ParseRequest, parse_page
from fetcher.reasons import Code

MEMORY_BYTES = 2 * 1024**3


def serve(connection: Connection) -> None:
    # macOS does not enforce this limit, and may refuse to set it.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Screens and the shifts' short transactions go first.
    os.nice(5)
    gc.freeze()
    gc.set_threshold(20_000)  # a page makes thousands of objects, all freed by reference counting
    with suppress(EOFError, ConnectionError):
        while True:
            requests, cpu_seconds = connection.recv()
            for request in requests:
                # No handler can interrupt a parser written in C, so this signal simply ends the process.
                signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
                connection.send(_parse_or_fail(request))
            signal.setitimer(signal.ITIMER_PROF, 0)
            del requests, request


def _parse_or_fail(request: ParseRequest) -> ParsedPage | Verdict:
    try:
        return parse_page(request)
    except MemoryError:
        return Verdict(Outcome.FAILED, Code.PARSER_MEMORY())
    except Exception as error:
        return Verdict(Outcome.FAILED, Code.PARSER_ERROR(type(error).__name__))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
