from crawladmin.crawls.models import Crawl
from crawladmin.web.shared.roles import Role
from tests.support.warc import page, write

IMPORT = "/crawls/archive/"


def test_an_operator_uploads_an_archive_and_only_an_administrator_names_a_path(crawler, log_in, tmp_path):
    path = write(tmp_path / "site.warc.gz", page("http://a.test/"))
    operator = log_in(Role.OPERATOR)
    assert "Choose a file." in operator.post(IMPORT, {"name": "old", "paths": path}).text
    with path.open("rb") as upload:
        progress = operator.post(
            IMPORT, {"name": "old", "upload": upload, "private_networks": "10.0.0.0/8"}
        ).url
    crawler.run_jobs()
    assert "Read 1 of the archive’s 1 URL." in operator.get(progress).text
    assert Crawl.objects.get().options["private_networks"] == ""

    admin = log_in(Role.ADMINISTRATOR)
    assert "is not a WARC file" in admin.post(IMPORT, {"name": "named", "paths": __file__}).text
    admin.post(IMPORT, {"name": "named", "paths": path})
    crawler.run_jobs()
    crawler.crawl = Crawl.objects.get(name="named")
    assert crawler.outcomes() == {"http://a.test/": "indexed"} and path.exists()
