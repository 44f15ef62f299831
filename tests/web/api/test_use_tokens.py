import re
import subprocess
import sys
from datetime import timedelta

from django.test import Client
from django.urls import reverse
from django.utils import timezone

from crawladmin.web.models import Token
from crawladmin.web.shared.roles import Role, set_role
from tests.support.api import Api
from tests.support.product import ROOT

NEW_CRAWL = {"name": "one", "settings": {"seeds": ["a.test"]}}


def logged_in(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def status_with(secret):
    return Client().get("/api/crawls", headers={"Authorization": f"bearer {secret}"}).status_code


def test_a_token_is_shown_once_and_works_until_it_is_revoked(transactional_db):
    browser = logged_in(Api(Role.VIEWER).user)
    made = browser.post("/tokens/", {"name": "<b>backup"})
    secret = re.search(r'id="secret" value="(.+?)"', made.text)[1]
    assert "no-store" in made["Cache-Control"]
    assert "<b>backup" not in made.text
    assert secret not in browser.get("/tokens/").text + str(list(Token.objects.values()))
    assert "already have" in browser.post("/tokens/", {"name": "<b>backup"}).text
    assert (status_with(secret), status_with(secret[:-1])) == (200, 401)
    browser.post(f"/tokens/{Token.objects.get(name='<b>backup').pk}/revoke/")
    assert status_with(secret) == 401


def test_nobody_sees_or_revokes_anothers_token(api):
    path = f"/tokens/{api.user.tokens.get().pk}/revoke/"
    browser = logged_in(Api(Role.ADMINISTRATOR).user)
    assert path not in browser.get("/tokens/").text
    assert (browser.post(path).status_code, status_with(api.secret)) == (404, 200)


def test_a_token_follows_its_users_role_and_dies_with_the_account(api):
    set_role(api.user, Role.VIEWER)
    api.user.save()
    assert "needs the operator role" in api.post("/crawls", NEW_CRAWL, 403)["detail"]
    api.user.is_active = False
    api.user.save()
    api.get("/crawls", 401)


def test_tokens_outlast_a_password_unless_their_user_says_otherwise(api):
    api.user.set_password("the first of three")
    api.user.save()
    browser, path, other = logged_in(api.user), reverse("password"), Api(Role.VIEWER)

    def change(old, new, **more):
        browser.post(path, {"old_password": old, "new_password1": new, "new_password2": new} | more)
        return status_with(api.secret)

    assert "Also revoke my API tokens" in browser.get(path).text
    assert change("the first of three", "the second of three") == 200
    assert change("a wrong one", "the third of three", revoke_tokens="on") == 200
    assert change("the second of three", "the third of three", revoke_tokens="on") == 401
    assert "Also revoke" not in browser.get(path).text and status_with(other.secret) == 200


def test_an_administrator_revokes_the_tokens_of_chosen_users(transactional_db):
    administrator, operator = Api(Role.ADMINISTRATOR), Api(Role.OPERATOR)
    path = reverse("admin:auth_user_changelist")
    revoke = {"action": "revoke_tokens", "_selected_action": operator.user.pk}
    logged_in(operator.user).post(path, revoke)
    assert status_with(operator.secret) == 200
    assert "API tokens revoked: 1" in logged_in(administrator.user).post(path, revoke, follow=True).text
    assert (status_with(operator.secret), status_with(administrator.secret)) == (401, 200)


def test_the_last_use_is_noted_only_now_and_then(api):
    def used_at():
        api.get("/crawls")
        return Token.objects.get().used_at

    first = used_at()
    assert used_at() == first
    Token.objects.update(used_at=timezone.now() - timedelta(hours=1))
    assert used_at() > first


def test_a_login_only_reads_the_api_and_a_token_opens_no_screen(api):
    browser = logged_in(api.user)
    assert browser.get("/api/openapi.json").status_code == 200
    assert browser.post("/api/crawls", NEW_CRAWL, "application/json").status_code == 401
    assert api.client.get("/tokens/").url.startswith("/login/")


def test_workers_and_commands_do_not_load_the_api():
    script = (
        "import django, sys; django.setup(); import crawladmin.crawling.shifts.shift; "
        "from crawladmin.management.commands import crawl, search, worker; "
        "print({'ninja', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).strip() == "set()"
