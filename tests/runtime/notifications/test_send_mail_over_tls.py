import pytest

from crawladmin.crawls.models import Recipients
from crawladmin.runtime.notifications.channels import send_test
from tests.support.raw_server import make_certificate
from tests.support.receivers import MailServer, TlsMailServer, receiving

pytestmark = pytest.mark.django_db  # on PostgreSQL, the time comes from the database
SERVERS = {"smtp+tls": MailServer, "smtp+ssl": TlsMailServer}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("mail"))


def failure_of(scheme, server, host="127.0.0.1"):
    address = f"{scheme}://ann%40example.test:s%2Fcret@{host}:{server.port}"
    (failure,) = send_test(Recipients(email_to="ops@example.test", mail_server=address)).values()
    return failure


@pytest.mark.parametrize("scheme", SERVERS)
def test_the_login_and_the_letter_go_over_tls(scheme, certificate, monkeypatch):
    file, context = certificate
    monkeypatch.setenv("SSL_CERT_FILE", file)
    with receiving(SERVERS[scheme], context) as server:
        assert failure_of(scheme, server) == ""
    assert server.logins == [("ann@example.test", "s/cret", True)]
    assert [letter["Subject"] for letter in server.received] == ["Crawladmin: A test"]


@pytest.mark.parametrize("scheme", SERVERS)
def test_an_unknown_or_misnamed_certificate_gets_no_password(scheme, certificate, monkeypatch):
    file, context = certificate
    with receiving(SERVERS[scheme], context) as server:
        assert "certificate verify failed" in failure_of(scheme, server)
        monkeypatch.setenv("SSL_CERT_FILE", file)
        assert "mismatch" in failure_of(scheme, server, "localhost")
    assert server.logins == server.received == []


# 127.1 reaches the test's server, yet is not one of the names that stand for this machine.
@pytest.mark.parametrize(("scheme", "host"), [("smtp+tls", "127.0.0.1"), ("smtp", "127.1")])
def test_a_server_that_offers_no_starttls_gets_no_password(scheme, host):
    with receiving(MailServer) as server:
        assert "STARTTLS" in failure_of(scheme, server, host)
    assert server.logins == server.received == []
