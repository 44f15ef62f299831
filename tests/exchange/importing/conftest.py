from pathlib import Path

import pytest


@pytest.fixture
def sample():
    return lambda name: (Path(__file__).parent / "samples" / name).read_text("utf-8")


@pytest.fixture
def operator(client, crawler, django_user_model, monkeypatch):
    # A new crawl has no proxy, and its seeds' names must not go to a real name server.
    monkeypatch.setattr("crawladmin.reports.live.seed_advice.resolve_seeds", lambda rules: {})
    user = django_user_model.objects.create(username="operator", is_staff=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client
