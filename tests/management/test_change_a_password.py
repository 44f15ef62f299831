from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from crawladmin.web.models import Token

NEW = "quince and medlar"


@pytest.fixture
def ann(transactional_db, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
    return User.objects.create_user("ann", password="long forgotten")


def change(*arguments):
    output = StringIO()
    call_command("changepassword", *arguments, stdout=output, stderr=output)
    return output.getvalue()


def test_the_new_password_works_at_once_after_a_lockout(ann, client):
    def log_in(password):
        return client.post("/login/", {"username": "ann", "password": password}).status_code

    assert [log_in("a guess") for _ in range(5)][-1] == 429
    change("ann")
    assert log_in(NEW) == 302


def test_tokens_are_pointed_out_and_revoked_only_on_request(ann):
    secret = Token.issue(ann, "backup")
    assert "--revoke-tokens" in change("ann") and Token.user_of(secret) == ann
    change("ann", "--revoke-tokens")
    assert Token.user_of(secret) is None


@pytest.mark.parametrize("arguments", [[], ["admin"]])
def test_a_forgotten_name_gets_the_list_of_accounts(ann, arguments):
    with pytest.raises(CommandError, match="The accounts include ann"):
        change(*arguments)


def test_an_installation_with_no_accounts_names_its_folder(transactional_db, settings):
    with pytest.raises(CommandError) as refusal:
        change("ann")
    assert f"{settings.DATA_DIR} has no accounts" in str(refusal.value)
