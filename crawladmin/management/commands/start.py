import errno
import ipaddress
import socket
import threading
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress import create_server

from crawladmin.crawls.models import Crawl
from crawladmin.db.file_locks import file_lock
from crawladmin.demo.crawl import demo_web, things_to_try
from crawladmin.management.base import ProductCommand, add_workers_argument, bounded
from crawladmin.runtime.database.joining import join_to_serve
from crawladmin.runtime.supervision.supervisor import Supervisor
from crawladmin.web.accounts.views import setup_path

_WEB_THREADS = 8
_KEY_LENGTH = 50


class Command(ProductCommand):
    help = "Runs the web UI, the fetch workers and the indexer. Running crawls go on by themselves."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)"
        )
        parser.add_argument("--port", type=bounded(int, 0, 65535), default=8000, help="default: 8000")
        add_workers_argument(parser)
        parser.add_argument("--demo", action="store_true", help="also crawls a small made-up web, offline")

    def handle(self, *, host: str, port: int, workers: int, demo: bool, **options: Any) -> None:
        with file_lock("start") as held:
            if not held:
                raise CommandError(
                    f"Crawladmin is already running on {settings.DATA_DIR}. "
                    "Use that one, stop it first, or name another folder in CRAWLADMIN_DATA_DIR."
                )
            listener = _listen(host, port)
            join_to_serve()
            with demo_web(with_crawl=demo) as demo_crawl, Supervisor(workers) as supervisor:
                _serve(listener, host)
                self._announce(listener, demo_crawl)
                supervisor.run()

    def _announce(self, listener: socket.socket, demo_crawl: Crawl | None) -> None:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        shown = "127.0.0.1" if address.is_unspecified else f"[{bound}]" if address.version == 6 else bound
        root = f"http://{shown}:{port}"
        lines = [
            f"Crawladmin is running at {root}/ with its data in {settings.DATA_DIR}. Stop it with Ctrl-C."
        ]
        if path := setup_path():
            link = (settings.PUBLIC_ORIGIN or root) + path
            lines.append(f"Create the administrator with this one-time link:\n\n    {link}\n")
        if demo_crawl:
            lines.append(things_to_try(demo_crawl, root + reverse("dashboard", args=[demo_crawl.pk])))
        if settings.PUBLIC_ORIGIN:
            lines.append(f"Its public address is {settings.PUBLIC_ORIGIN}/, through your reverse proxy.")
        elif address.is_loopback:
            lines.append(
                f"On a remote server? Run this on your own machine first: ssh -L {port}:{shown}:{port} SERVER"
            )
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
        for warning in security_warnings(address.is_loopback):
            self.say(f"Warning: {warning}")


def security_warnings(is_loopback: bool) -> Iterator[str]:
    if not is_loopback and not settings.PUBLIC_ORIGIN:
        yield (
            "Other machines can reach it over plain http, which shows passwords to the network. "
            "Use an SSH tunnel instead, or an https proxy with CRAWLADMIN_PUBLIC_URL."
        )
    if settings.IS_SECRET_KEY_GIVEN and len(settings.SECRET_KEY) < _KEY_LENGTH:
        yield (
            "CRAWLADMIN_SECRET_KEY is short, and whoever guesses it can work out the set-up link. "
            f"Give it {_KEY_LENGTH} random characters or more, or unset it."
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CommandError(_why_not_listening(host, port, error)) from None


def _why_not_listening(host: str, port: int, error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        other = f"--port {port % 65535 + 1}"
        return f'Port {port} is in use. Choose another, as in {other}, or make run ARGS="{other}".'
    if error.errno == errno.EACCES:
        return (
            f"Only root may listen on port {port}. Choose one above 1023, and put a reverse proxy in front."
        )
    return (
        f"Cannot listen on {host}, port {port}: {error.strerror}. "
        "Give --host an address of this machine, with no scheme or port, or leave it out."
    )


def _proxy_options() -> dict[str, Any]:
    """waitress puts the visitor's address and scheme in each request, so nothing else reads the headers."""
    if not settings.PUBLIC_ORIGIN:
        return {}
    headers = "x-forwarded-for x-forwarded-proto"
    return {"trusted_proxy": settings.PROXY_ADDRESS, "trusted_proxy_headers": headers}


def _serve(listener: socket.socket, host: str) -> None:
    address = ipaddress.ip_address(listener.getsockname()[0])
    # Told to listen everywhere, it cannot know by which names it is reached.
    is_open = address.is_unspecified and not settings.NAMED_HOSTS
    settings.ALLOWED_HOSTS += ["*"] if is_open else [f"[{host}]" if ":" in host else host]
    options = {"threads": _WEB_THREADS, "ident": "Crawladmin", **_proxy_options()}
    server = create_server(get_wsgi_application(), sockets=[listener], **options)
    threading.Thread(target=server.run, name="web", daemon=True).start()
