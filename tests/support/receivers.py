"""A webhook and a mail server on loopback, which keep what they are sent."""

import base64
import email
import email.policy
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer

from crawladmin.runtime.notifications import outbox


class Webhook(BaseHTTPRequestHandler):
    """Answers with each of `server.statuses`, and then with 204."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(body | {"path": self.path})
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *args):
        pass


class MailServer(StreamRequestHandler):
    """Offers STARTTLS if the server has `tls`. Each login is kept, with whether it was encrypted.

    A recipient in `server.refusals` gets the reply that it has there.
    """

    def handle(self):
        with suppress(OSError):
            self.greet()
            while line := self.rfile.readline():
                self.answer(*line.split())

    def greet(self):
        self.wfile.write(b"220 ready\r\n")

    def answer(self, verb, *arguments):
        match verb.upper():
            case b"EHLO":
                starttls = b"250-STARTTLS\r\n" if self.server.tls else b""
                self.wfile.write(b"250-hello\r\n" + starttls + b"250 AUTH PLAIN\r\n")
            case b"STARTTLS":
                self.wfile.write(b"220 go on\r\n")
                self.encrypt()
            case b"AUTH":
                _, user, password = base64.b64decode(arguments[1]).decode().split("\0")
                self.server.logins.append((user, password, isinstance(self.request, ssl.SSLSocket)))
                self.wfile.write(b"235 welcome\r\n")
            case b"RCPT":
                address = arguments[0].decode().partition("<")[2].rstrip(">")
                if address not in self.server.refusals:
                    self.server.accepted.append(address)
                self.wfile.write(self.server.refusals.get(address, b"250 ok") + b"\r\n")
            case b"DATA":
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(data, policy=email.policy.default))
                self.wfile.write(b"250 ok\r\n")
            case _:
                self.wfile.write(b"250 ok\r\n")

    def encrypt(self):
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()


class TlsMailServer(MailServer):
    def greet(self):
        self.encrypt()
        super().greet()


@contextmanager
def receiving(handler, tls=None):
    with ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.received, server.statuses, server.port = [], [], server.server_address[1]
        server.logins, server.tls = [], tls
        server.accepted, server.refusals = [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def events(hook):
    outbox.send_due()
    return [message["event"] for message in hook.received]
