"""A written report in Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    """No evaluation can run inside this, since Playwright holds the thread's event loop."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, address, **options):
    """A page that must raise no error, log nothing and ask for no other file."""
    trouble, file = [], address.partition("#")[0]
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.route(lambda url: not url.startswith(file), lambda route: route.abort())
        page.on("request", lambda request: request.url.startswith(file) or trouble.append(request.url))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.goto(address)
        yield page
    assert trouble == []
