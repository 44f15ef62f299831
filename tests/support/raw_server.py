"""A loopback server that sends exactly the bytes that a test gives it, however wrong they are."""

import socket
import socketserver
import ssl
import subprocess
import threading
import time
from contextlib import suppress


def answer(body=b"hello", *headers, status="200 OK"):
    lines = [f"HTTP/1.1 {status}", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1") + body


def then_close(data):
    def act(connection):
        connection.sendall(data)
        connection.shutdown(socket.SHUT_RDWR)

    return act


def drip(start, piece=b"x", pause=0.02):
    def act(connection):
        connection.sendall(start)
        while True:
            connection.sendall(piece)
            time.sleep(pause)

    return act


def tunnel_to(server):
    """Acts as a proxy that takes every CONNECT to the given server."""

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def act(connection):
        with socket.create_connection(server.server_address) as upstream:
            connection.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            threading.Thread(target=pump, args=(upstream, connection), daemon=True).start()
            pump(connection, upstream)

    return act


def make_certificate(folder, *, self_signed=False):
    """The file to trust, and a server context with a certificate for 127.0.0.1 and site.test.

    Its authority, like many home-made ones, states no key usage, which strict verification demands.
    """

    def request(options):
        command = f"openssl req -x509 -nodes -days 2 {options}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    request("-subj /CN=Home -newkey rsa:2048 -keyout key.pem -out authority.pem")
    names = "subjectAltName=DNS:site.test,IP:127.0.0.1"
    signer = "" if self_signed else "-CA authority.pem -CAkey key.pem"
    request(f"-subj /CN=site.test -addext {names} -key key.pem -out site.pem {signer}")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem", folder / "key.pem")
    return str(folder / ("site.pem" if self_signed else "authority.pem")), context


class RawServer(socketserver.ThreadingTCPServer):
    """Answers requests with `replies` in turn, the last for ever. A reply is bytes, or acts on the socket."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, *replies, tls=None, speaks_first=False):
        super().__init__(("127.0.0.1", 0), None)
        self.replies, self.tls, self.speaks_first = list(replies), tls, speaks_first
        self.requests, self.connections, self.closed = [], [], []
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def finish_request(self, connection, client_address):
        self.connections.append(client_address)
        with suppress(OSError):
            if self.tls:
                connection = self.tls.wrap_socket(connection, server_side=True)
            with connection, connection.makefile("rb") as incoming:
                while self.speaks_first or self._read_request(incoming):
                    reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
                    reply(connection) if callable(reply) else connection.sendall(reply)
        self.closed.append(client_address)

    def _read_request(self, incoming):
        lines = []
        while line := incoming.readline().rstrip(b"\r\n"):
            lines.append(line.decode("latin-1"))
        if lines:
            self.requests.append(lines)
        return bool(lines)
