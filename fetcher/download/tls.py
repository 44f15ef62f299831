"""TLS contexts, shared because loading the authorities costs as much as a hundred downloads."""

import ssl
import threading
from functools import lru_cache
from pathlib import Path

from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.util import create_urllib3_context

from fetcher.download.messages import FailureKind
from fetcher.download.transfer import Halt

_LOADING = threading.Lock()


def tls_context(ca_file: str) -> ssl.SSLContext:
    try:
        changed = Path(ca_file).stat().st_mtime_ns if ca_file else 0
        with _LOADING:
            return _load(ca_file, changed)
    except OSError as error:
        raise Halt(FailureKind.UNREACHABLE, f"no certificates can be read from {ca_file}") from error


def tolerate_missing_extensions(context: ssl.SSLContext) -> None:
    """As browsers do, since many private authorities lack some. The chain and the name are still checked."""
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT


@lru_cache(maxsize=16)
def _load(ca_file: str, changed: int) -> ssl.SSLContext:
    context = create_urllib3_context()
    tolerate_missing_extensions(context)
    if ca_file:
        context.load_verify_locations(ca_file)
    context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    return context
