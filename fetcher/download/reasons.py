"""Network errors in an operator's words. None quotes a URL or a header, which may hold secrets."""

import re
import socket
import ssl
from http.client import HTTPException

_TUNNEL_STATUS = re.compile(r"Tunnel connection failed: (\d+)")

PROXY_LOGIN = "the proxy wants a user name and password that it accepts (407)"


def connect_reason(error: Exception, proxied: bool) -> str:
    peer = "the proxy" if proxied else "the server"
    if isinstance(error, socket.gaierror | UnicodeError):
        return f"the {'proxy' if proxied else 'host'} name could not be resolved"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the TLS certificate is not valid: {error.verify_message}"
    if isinstance(error, ssl.SSLError):
        return f"the TLS handshake failed: {(error.reason or 'broken off').replace('_', ' ').lower()}"
    if isinstance(error, TimeoutError):
        return f"connecting to {peer} timed out"
    if isinstance(error, ConnectionRefusedError):
        return f"{peer} refused the connection"
    if tunnel := _TUNNEL_STATUS.match(str(error)):
        return PROXY_LOGIN if tunnel[1] == "407" else f"the proxy could not connect to the host ({tunnel[1]})"
    if isinstance(error, HTTPException):
        return "the proxy gave no HTTP answer"
    cause = getattr(error, "strerror", None) or "the connection failed"
    return f"cannot connect to {peer}: {cause.lower()}"
