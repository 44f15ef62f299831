"""Chromium, driven as a user drives it."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import wait_until

PASSWORD = "plum-orchard-47"
PATIENCE_MS = 60_000


@contextmanager
def open_page(**context):
    """Fails at the end if a script raised, or the page broke its Content-Security-Policy."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    errors = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(**context)
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert not errors


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def reload_until(page, selector, text):
    """Quicker than waiting for the screen's own refresh."""
    wait_until(lambda: page.reload() and text in page.inner_text(selector), what=text)


def set_up(page, setup_link):
    page.goto(setup_link)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_label("Contact address").fill("https://example.test/bot")
    press(page, "Create the administrator")


def fill_options(page, values):
    """By their labels. True ticks a choice."""
    for _ in range(page.locator("details:not([open])").count()):
        page.locator("details:not([open]) > summary").first.click()
    for label, value in values.items():
        field = page.get_by_label(label, exact=True)
        field.check() if value is True else field.fill(value)
