import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def opened():
    """Opens a file, and checks on leaving that it raised no error and asked for nothing else."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as which Chromium has no sandbox

    @contextmanager
    def open_page(path, only_file=True):
        page, complaints, requests = browser.new_page(), [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda each: complaints.append(each))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        page.close()
        assert not complaints and (requests == [path.as_uri()] or not only_file)

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE, chromium_sandbox=not is_root)
        yield open_page
