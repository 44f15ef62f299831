from django.contrib.auth.models import User
from django.test import Client

from crawladmin.crawls.models import Installation
from crawladmin.web.accounts.forms import SetupForm
from crawladmin.web.accounts.views import setup_path
from crawladmin.web.shared.roles import Role, role_of
from tests.support.api import Api
from tests.support.browser import PASSWORD

ACCOUNT = {"username": "root", "password1": PASSWORD, "password2": PASSWORD, "contact": "bot@example.test"}


def test_the_setup_link_creates_one_administrator_and_then_dies(client, db):
    path = setup_path()
    assert "one-time link" in client.get("/login/").text
    assert client.post("/setup/guess/", ACCOUNT).status_code == 404
    assert (
        "too common" in client.post(path, ACCOUNT | {"password1": "password", "password2": "password"}).text
    )
    rival = SetupForm(ACCOUNT | {"username": "rival"})
    assert rival.is_valid()
    assert "No crawls yet" in client.post(path, ACCOUNT, follow=True).text
    assert rival.create_administrator() is None
    assert role_of(User.objects.get()) is Role.ADMINISTRATOR
    assert Installation.get().contact == "bot@example.test"
    assert setup_path() is None and client.get(path).status_code == 404


def test_five_wrong_passwords_lock_the_account(admin):
    admin.logout()
    for password in [*"abcde", PASSWORD]:
        response = admin.post("/login/", {"username": "administrator", "password": password})
    assert response.status_code == 429 and "10 min" in response.text


def test_an_account_is_made_with_its_role_and_nobody_demotes_themselves(admin):
    me = User.objects.get()
    admin.post("/users/auth/user/add/", ACCOUNT | {"role": 1})
    assert role_of(User.objects.get(username="root")) is Role.OPERATOR
    assert admin.post(f"/users/auth/user/{me.pk}/change/", {"username": "me", "role": 0}).status_code == 302
    assert role_of(User.objects.get(username="me", is_active=True)) is Role.ADMINISTRATOR


def test_a_poll_after_logging_out_reloads_the_page(client, db):
    assert client.get("/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_a_user_who_is_switched_off_and_on_must_log_in_again(admin):
    viewer, browser = Api(Role.VIEWER), Client()
    browser.force_login(viewer.user, "django.contrib.auth.backends.ModelBackend")
    address, account = f"/users/auth/user/{viewer.user.pk}/change/", {"username": "viewer", "role": 0}
    admin.post(address, account | {"is_active": "on"})
    assert browser.get("/").status_code == 200
    admin.post(address, account)
    assert "that work again: 1" in admin.post(address, account | {"is_active": "on"}, follow=True).text
    assert (
        browser.get("/")["Location"].startswith("/login/") and browser.get("/api/crawls").status_code == 401
    )
    assert viewer.get("/crawls")["rows"] == []
