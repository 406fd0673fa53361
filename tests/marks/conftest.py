"""A real browser, and a person who marks a page in it."""

import csv
from pathlib import Path

import pytest


class Tab:
    """One tab of a browser. `page` is Playwright's, for whatever the methods do not cover."""

    def __init__(self, context):
        self.context = context
        self.page = None
        self.download_name = None

    def open(self, path, name=None):
        """Close the tab if it is open, and open a file in a new one. Start, if given a name."""
        if self.page:
            self.page.close()
        self.page = self.context.new_page()
        self.page.goto(Path(path).resolve().as_uri())
        if name is not None:
            self.start(name)
        return self

    def another(self):
        """A second tab of the same browser, which shares its storage."""
        return Tab(self.context)

    def start(self, name):
        self.page.get_by_label("Your name").fill(name)
        self.click("Start")

    def press(self, keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, button):
        self.page.get_by_role("button", name=button).first.click()

    def text(self, selector="body"):
        """The text that is displayed. "#card" is the item, and ".question" its question."""
        return self.page.locator(selector).inner_text()

    def finished(self):
        return self.page.locator("#end").is_visible()

    def save(self, path):
        """Press "Save file", put the download at `path`, and return its rows."""
        with self.page.expect_download() as download:
            self.page.locator("#save").click()
        download.value.save_as(path)
        self.download_name = download.value.suggested_filename
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def tab(chromium):
    """A tab with empty storage. The test fails if a page throws, or asks for the network."""
    faults = []

    def note_request(request):
        if not request.url.startswith(("file:", "blob:")):
            faults.append(request.url)

    with chromium.new_context(offline=True) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", note_request)
        yield Tab(context)
    assert not faults
