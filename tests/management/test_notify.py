import pytest

from tests.support.receivers import MailServer, Webhook, receiving


@pytest.mark.slow
def test_the_crawl_command_tells_of_its_finish_before_it_returns(product, web):
    web.page("http://a.test/")
    with receiving(Webhook) as hook:
        address = f"http://127.0.0.1:{hook.port}/hush"
        shown = product.run(
            "notify", "--webhook", address, "--private-networks", "127.0.0.1", "--test"
        ).stdout
        product.run("crawl", product.crawl_file("a.test"), "--workers", 1)
    assert [message["event"] for message in hook.received] == ["test", "finished"] and "hush" not in shown


def test_a_test_fails_when_one_recipient_is_refused(product):
    with receiving(MailServer) as mail:
        mail.refusals = {"gone@a.test": b"550 no such user"}
        options = ("--email-to", "ops@a.test, gone@a.test", "--mail-server", f"smtp://127.0.0.1:{mail.port}")
        done = product.run("notify", *options, "--test", check=False)
    assert done.returncode == 1 and "Sent a test" not in done.stderr and len(mail.received) == 1
    assert "refused gone@a.test (550 no such user), and accepted ops@a.test" in done.stderr
