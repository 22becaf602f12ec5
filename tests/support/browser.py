"""Headless Chromium, with no network."""

import os
import shutil
from contextlib import contextmanager

CHROMIUM = os.environ.get("IDEM_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*quiet, "--disable-sync"])
        yield browser
        browser.close()


@contextmanager
def opened(browser, file, width=1280, height=1000, **options):
    """Yields the page, which must give no error, warning or dialog, and ask for no other file."""
    mishaps = []
    # A zone far from UTC shows any day that the browser shifts.
    size = {"width": width, "height": height}
    with browser.new_context(viewport=size, offline=True, timezone_id="Pacific/Apia", **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type in ("error", "warning") and mishaps.append(message.text))
        page.on(
            "request", lambda request: request.url.partition("#")[0] != file.as_uri() and mishaps.append(request.url)
        )
        page.goto(file.as_uri())
        yield page
    assert not mishaps, mishaps
