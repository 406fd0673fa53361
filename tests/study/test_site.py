"""The site in a real browser, at a laptop's width and a phone's."""

import pytest

from goldless.paths import outputs_folder
from goldless.study import site


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return site.build(outputs_folder() / "published", tmp_path_factory.mktemp("site")).parent


@pytest.mark.parametrize("width", [1280, 375])
def test_no_page_is_wider_than_the_screen_and_a_figure_can_be_read(chromium, pages, width):
    with chromium.new_context(offline=True, viewport={"width": width, "height": 800}) as context:
        page = context.new_page()
        for path in sorted(pages.glob("*.html")):
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        page.goto((pages / "index.html").as_uri())
        assert page.locator("a").first.inner_text() == "The ten-minute version"
        scale = "image => image.width / image.naturalWidth"
        before = page.locator("img").evaluate(scale)
        page.locator("figure label").click()
        after = page.locator("img").evaluate(scale)
    assert before > 0.75 and (after > 1.5 if width == 1280 else after < 0.4)
