import pytest
from django.contrib.auth.models import User

from crawladmin.web.roles import Role, set_role
from tests.support.browser import PASSWORD


@pytest.fixture
def log_in(client, transactional_db):
    def as_role(role):
        user = User(username=role.label)
        user.set_password(PASSWORD)
        set_role(user, role)
        user.save()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return as_role


@pytest.fixture
def admin(log_in):
    return log_in(Role.ADMINISTRATOR)
