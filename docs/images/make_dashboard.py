"""Makes dashboard.png from a real crawl of a made-up web. Run: python -m docs.images.make_dashboard"""

import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.browser import open_page, set_up
from tests.support.product import Product
from tests.support.web import Web
from tests.web.test_in_a_browser import national_web, start_national_crawl

with (
    tempfile.TemporaryDirectory() as folder,
    closing(Web()) as web,
    closing(Product(Path(folder), web)) as product,
    open_page(viewport={"width": 1280, "height": 900}) as page,
):
    national_web(web)
    for reply in web.routes.values():
        reply.delay = 0.1  # so that the chart has a shape
    set_up(page, product.start("--workers", 1).setup_link)
    start_national_crawl(page, web)
    page.screenshot(path=Path(__file__).with_name("dashboard.png"))
