from crawladmin.crawls.models import Recipients
from crawladmin.web.shared.roles import Role
from tests.support.receivers import MailServer, Webhook, receiving

PATH = "/settings/notifications/"


def test_secrets_are_kept_unseen_and_the_button_sends_a_test(admin, log_in):
    with receiving(Webhook) as hook:
        typed = {"webhook": f"http://127.0.0.1:{hook.port}/hush", "mail_server": "smtp://me:hush@127.0.0.1"}
        assert "is a private address" in admin.post(PATH, typed).text
        admin.post(PATH, typed | {"private_networks": "127.0.0.1"})
        shown = admin.get(PATH)
        assert "hush" not in shown.text
        tested = admin.post(PATH, shown.context["form"].initial | {"test": ""}, follow=True)
    assert "Sent a test by webhook." in tested.text and hook.received[0]["path"] == "/hush"
    assert Recipients.get().mail_server == typed["mail_server"]
    assert log_in(Role.OPERATOR).get(PATH).status_code == 403


def test_the_button_names_a_refused_recipient(admin):
    with receiving(MailServer) as mail:
        mail.refusals = {"gone@a.test": b"550 no such user"}
        typed = {"email_to": "ops@a.test, gone@a.test", "mail_server": f"smtp://127.0.0.1:{mail.port}"}
        tested = admin.post(PATH, typed | {"test": ""}, follow=True).text
    assert "refused gone@a.test (550 no such user)" in tested and "Sent a test" not in tested
