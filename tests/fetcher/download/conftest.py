import pytest

from fetcher.download import Access, HttpDownloader, Request
from tests.support.raw_server import RawServer, make_certificate


@pytest.fixture
def serve():
    servers = []

    def start(*replies, **options):
        servers.append(RawServer(*replies, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


class Client:
    def __init__(self):
        self.may_send = True
        self.downloader = HttpDownloader(lambda: self.may_send)

    def limit(self, **seconds):
        self.downloader = HttpDownloader(lambda: self.may_send, **seconds)

    def get(self, url, networks=("127.0.0.0/8",), proxy="", ca_file="", **options):
        return self.downloader.download(Request(url, Access("TestBot", networks, proxy, ca_file), **options))


@pytest.fixture
def client():
    client = Client()
    yield client
    client.downloader.close()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))
