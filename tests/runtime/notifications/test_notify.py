from crawladmin.crawls import control
from crawladmin.crawls.models import Notification, Recipients
from crawladmin.db import disk
from crawladmin.runtime.notifications import outbox
from crawladmin.runtime.notifications.channels import send_test
from crawladmin.runtime.notifications.monitor import STALL_SECONDS, StallMonitor
from tests.support.receivers import MailServer, events, receiving
from tests.support.web import text

A = "http://a.test"


def watch_for_a_while(crawler):
    watches = StallMonitor(None), StallMonitor(crawler.crawl.pk)
    for _ in range(3):
        for watch in watches:
            watch.check()
        crawler.skip(STALL_SECONDS)


def test_a_finish_is_told_once_by_webhook_and_by_mail(crawler, web, hook):
    web.site(A, 2)
    with receiving(MailServer) as mail:
        Recipients.objects.update(email_to="ops@example.test", mail_server=f"smtp://127.0.0.1:{mail.port}")
        crawler.crawl_from(A, name="Café")
        control.finish_if_done(crawler.crawl)
        assert events(hook) == events(hook) == ["finished"]
    (message,), (letter,) = hook.received, mail.received
    assert (message["crawl"], message["counts"]) == ("Café", {"indexed": 3}) and "?sid=0123" in message[
        "path"
    ]
    assert letter["Subject"] == "Crawladmin: Café has finished" and "3 indexed" in letter.get_content()


def test_a_failing_webhook_is_tried_a_few_times_and_its_redirect_is_not_followed(crawler, hook, caplog):
    hook.statuses = [302] + [500] * 9
    crawler.crawl_from(A)
    assert len(events(hook)) == 1
    for _ in range(9):
        crawler.skip(3600)
        outbox.send_due()
    assert len(hook.received) == 5 and len({(each["id"], each["path"]) for each in hook.received}) == 1
    assert Notification.objects.get().failure == "it answered HTTP 500" and "sid" not in caplog.text


def test_a_webhook_on_a_private_address_needs_leave(hook):
    recipients = Recipients(webhook=f"http://localhost:{hook.port}/")
    assert "private address" in send_test(recipients)["webhook"] and not hook.received


def test_the_disk_limit_and_a_full_disk_are_each_told_once(crawler, web, hook, monkeypatch):
    web.site(A, 9)
    crawler.crawl_from(A, max_gigabytes=0.000001)
    assert events(hook) == ["paused"] and "max_gigabytes" in hook.received[0]["reason"]
    control.start(crawler.create(A, name="other"))
    monkeypatch.setattr(disk, "shortage", lambda: "The disk is nearly full.")
    watch_for_a_while(crawler)
    assert events(hook) == ["paused"] * 2 and hook.received[1]["crawl"] == "other"


def test_a_stall_is_told_once_and_waiting_for_a_quota_is_none(crawler, web, hook):
    web.site(A, 3)
    crawler.crawl_from(A, disallowed=["a.test#1"])
    watch_for_a_while(crawler)
    assert events(hook) == []

    control.pause(crawler.crawl)
    web["http://b.test/robots.txt"] = text("", 500)
    control.start(crawler.create("b.test", name="down"))
    crawler.run_due()
    watch_for_a_while(crawler)
    assert events(hook) == ["stalled"] and "1 host in trouble" in hook.received[0]["reason"]


def test_a_refused_recipient_is_named_and_alone_is_tried_again(crawler, client, admin_user):
    with receiving(MailServer) as mail:
        mail.refusals = {
            "late@xn--bcher-kva.test": b"450 come back later",
            "gone@a.test": b"550 no \x1b user",
        }
        to = "late@bücher.test, ops@a.test, gone@a.test"
        Recipients.objects.create(pk=1, email_to=to, mail_server=f"smtp://127.0.0.1:{mail.port}")
        crawler.crawl_from(A)
        outbox.send_due()
        del mail.refusals["late@xn--bcher-kva.test"]
        for _ in range(9):
            crawler.skip(3600)
            outbox.send_due()
    assert mail.accepted == ["ops@a.test", "late@xn--bcher-kva.test"] and len(mail.received) == 2
    assert dict(mail.received[0].raw_items())["From"] == "late@xn--bcher-kva.test"
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    screen = client.get("/settings/notifications/").text
    assert "partly sent" in screen and "refused gone@a.test (550 no" in screen and "\x1b" not in screen
