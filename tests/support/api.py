"""Calls to the JSON API, through Django's client."""

import json

from django.contrib.auth.models import User
from django.test import Client

from crawladmin.web.models import Token
from crawladmin.web.shared.roles import set_role


class Api:
    """A new user of this role, with a token."""

    def __init__(self, role):
        self.user = User(username=role.label)
        set_role(self.user, role)
        self.user.save()
        self.secret = Token.issue(self.user, "test")
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.secret}"})

    def send(self, method, path, body=None, **query):
        """A body of bytes goes as it is."""
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        return self.client.generic(method, f"/api{path}", data, "application/json", query_params=query)

    def call(self, method, path, body=None, expect=200, **query):
        response = self.send(method, path, body, **query)
        assert response.status_code == expect, response.content
        return response.json() if response.content else None

    def get(self, path, expect=200, **query):
        return self.call("GET", path, None, expect, **query)

    def post(self, path, body=None, expect=200, **query):
        return self.call("POST", path, body, expect, **query)

    def every_row(self, path, **query):
        page = self.get(path, **query)
        return page["rows"] + (
            self.every_row(path, **query | {"after": page["after"]}) if page["after"] else []
        )
