"""Web servers on loopback addresses, and what they were asked."""

import os
import pwd
import resource
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness.processes import ROOT, cpu_seconds_of, scratch_folder
from benchmarks.harness.report import Failed

# Absolute links hold the port, so a cached web is of use again only if the port is one of a few.
_PORTS = range(18_470, 18_490)
_CLAIM_ADDRESS = "127.0.0.254"
_ECHO_MODULE = "load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;"
_NGINX = """
{modules}
daemon off; worker_processes 1; pid nginx.pid; error_log stderr;
events {{ worker_connections 16000; }}
http {{
    include /etc/nginx/mime.types;
    default_type application/octet-stream;
    log_format requests '$msec $status http://$server_addr:$server_port$request_uri $sent_http_content_type';
    access_log requests.log requests;
    sendfile on; tcp_nopush on; keepalive_requests 1000000; log_not_found off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        {listen}
        root {files}/$server_addr;
        {locations}
    }}
}}
"""


@dataclass(frozen=True, slots=True)
class Request:
    at: float
    status: int
    url: str
    content_type: str


class Server:
    def __init__(self, pid: int, log: Path) -> None:
        self._process = psutil.Process(pid)
        self._log = log
        self._cpu_before = 0.0

    def reset(self) -> None:
        os.truncate(self._log, 0)
        self._cpu_before = cpu_seconds_of(self._process)

    def cpu_seconds(self) -> float:
        return cpu_seconds_of(self._process) - self._cpu_before

    def requests(self) -> list[Request]:
        """In the order answered, without those for robots.txt."""
        with self._log.open() as log:
            rows = (line.rstrip("\n").split(" ", 3) for line in log)
            return [
                Request(float(at), int(status), url, content_type)
                for at, status, url, content_type in rows
                if not url.endswith("/robots.txt")
            ]


def address_of(host: int) -> str:
    """Never 127.0.0.1, where the machine's own services listen."""
    return f"127.0.{1 + host // 250}.{1 + host % 250}"


@cache
def free_port() -> int:
    """Claimed until this process ends, so that two benchmarks at once never meet each other's servers."""
    for port in _PORTS:
        with suppress(OSError):
            socket.create_server((_CLAIM_ADDRESS, port)).detach()
            return port
    raise Failed(f"Ports {_PORTS[0]} to {_PORTS[-1]} are all in use.")


@contextmanager
def nginx(files: Path, addresses: Sequence[str], port: int, delay: float = 0) -> Iterator[Server]:
    """Serves each address from the folder of that name in `files`."""
    delaying = f"location / {{ echo_sleep {delay}; echo_exec @files; }} location @files {{ }}"
    with scratch_folder() as folder:
        (folder / "nginx.conf").write_text(
            _NGINX.format(
                modules=_ECHO_MODULE if delay else "",
                listen="\n".join(f"listen {address}:{port};" for address in addresses),
                files=files,
                locations=delaying if delay else "",
            )
        )
        account: dict[str, Any] = {}
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        command = [program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        with serving(command, folder / "requests.log", (addresses[-1], port), **account) as server:
            yield server


@contextmanager
def serving(command: list[str], log: Path, last_bound: tuple[str, int], **account: Any) -> Iterator[Server]:
    _allow_many_files()
    # Unwinding as for Ctrl-C stops the server and removes the scratch folders.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL, **account) as process:
        try:
            while not _is_listening(last_bound):
                if process.poll() is not None:
                    raise Failed(f"The server did not start: {' '.join(command)}")
                time.sleep(0.05)
            yield Server(process.pid, log)
        finally:
            process.terminate()


@contextmanager
def broken_hosts(addresses: Sequence[str], port: int) -> Iterator[None]:
    """Half of them take a connection and never answer. The others refuse it."""
    with ExitStack() as sockets:
        for number, address in enumerate(addresses):
            held = sockets.enter_context(socket.socket())
            held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            held.bind((address, port))
            if number % 2:
                held.listen()
        yield


def _is_listening(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def _allow_many_files() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
