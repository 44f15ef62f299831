"""A user of a running `start`, over HTTP."""

import requests
from bs4 import BeautifulSoup

from tests.support.browser import PASSWORD


class Session:
    """Opens screens with its cookies, and calls the API with its token."""

    def __init__(self, server, token=""):
        self.root = server.root
        self.token = token
        self._http = requests.Session()
        self._http.trust_env = False

    @classmethod
    def set_up(cls, server):
        """Creates the first administrator, with a token."""
        session = cls(server)
        account = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD}
        session.submit(server.setup_link.removeprefix(server.root), contact="bot@example.org", **account)
        session.make_token()
        return session

    def log_in(self, username):
        assert "/login/" not in self.submit("/login/", username=username, password=PASSWORD).url
        return self

    def make_token(self):
        screen = BeautifulSoup(self.submit("/tokens/", name="a script").text, "html.parser")
        self.token = screen.find(id="secret")["value"]
        return self.token

    def get(self, path, expect=200, **query):
        response = self._http.get(self.root + path, params=query)
        assert response.status_code == expect, (path, response.text)
        return response

    def submit(self, path, **fields):
        self.get(path)
        fields["csrfmiddlewaretoken"] = self._http.cookies["crawladmin_csrf"]
        response = self._http.post(self.root + path, fields)
        assert response.status_code == 200, (path, response.text)
        return response

    def call(self, method, path, body=None, expect=200, **query):
        headers = {"Authorization": f"Bearer {self.token}"}
        response = self._http.request(method, f"{self.root}/api{path}", query, json=body, headers=headers)
        assert response.status_code == expect, (path, response.text)
        return response.json() if response.content else None

    def crawls(self):
        return {crawl["name"]: crawl for crawl in self.call("GET", "/crawls")["rows"]}

    def status(self, crawl_id):
        return self.call("GET", f"/crawls/{crawl_id}/status")

    def urls(self, crawl_id):
        return {row["url"]: row for row in self.call("GET", f"/crawls/{crawl_id}/urls", limit=500)["rows"]}

    def search(self, crawl_id, query):
        """The title of each result, by its URL."""
        results = self.call("GET", f"/crawls/{crawl_id}/search", q=query, limit=100)["results"]
        return {result["url"]: result["title"] for result in results}
