import re

from django.contrib.auth.models import User

from crawladmin.crawls.models import Draft, Job

JUNK = {"option": "disallowed", "line": "a.test/junk/"}


def test_a_fix_is_estimated_then_counted_and_changes_nothing_until_saved(site, crawler, screens):
    preview = screens.post("preview/", **JUNK)
    assert "Estimate from a sample" in preview.text and 'id="leave_index_count">≈ 2<' in preview.text
    exact = screens.exact(preview).text
    assert "from 4 to 2 pages" in exact and "disallowed by a.test/junk/" in exact and "hx-get" not in exact
    assert not crawler.having("disallowed")
    explained = screens.get("explain/", url="a.test/junk/1", draft=preview.context["draft"].pk)
    assert explained.context["explanation"].outcome == "disallowed" and "At present" in explained.text
    assert "Applying revision 2" in screens.save(preview).text
    assert len(crawler.having("disallowed")) == 2 and not Draft.objects.exists()
    assert "already saved" in screens.save(preview).text


def test_a_fix_may_remove_a_line_and_a_bad_one_is_refused_with_its_cause(crawler, screens):
    crawler.create("a.test", disallowed=["a.test/junk/"])
    assert "nothing to preview" in screens.post("preview/", **JUNK).text
    assert "is not a quota" in screens.post("preview/", option="disallowed", line="a.test#x").text
    assert "Give at least one" in screens.post("preview/", option="seeds", line="a.test", removes="on").text
    assert screens.post("preview/", option="proxy", line="x").status_code == 400
    screens.save(screens.post("preview/", **JUNK, removes="on"))
    assert screens.settings().disallowed == ""


def test_an_operator_previews_no_administrator_option(crawler, screens):
    crawler.create("a.test")
    assert screens.post("preview/", option="private_networks", line="127.0.0.1").status_code == 403
    assert screens.submit_options(preview="", proxy="").status_code == 403
    User.objects.update(is_superuser=True)
    preview = screens.submit_options(preview="", proxy="")
    User.objects.update(is_superuser=False)
    assert screens.save(preview).status_code == 403 and screens.settings().proxy


def test_going_back_keeps_the_typed_text_and_secrets_reach_no_page_or_job(crawler, screens):
    crawler.create("a.test", site_access="[a.test]\nCookie: old=hunter1")
    access = screens.settings().masked().site_access + "\nlogin = me:hunter2"
    preview = screens.submit_options(preview="", site_access=access, word_filter="; mine\nx:NOINDEX")
    address = f"options/?draft={preview.context['draft'].pk}"
    editor = screens.client.get(f"/crawls/{crawler.crawl.pk}/{address}")
    assert "; mine\nx:NOINDEX" in editor.text
    again = screens.submit_options(
        address, preview="", site_access=editor.context["form"]["site_access"].value()
    )
    jobs = str(list(Job.objects.values()))
    assert "hunter" not in preview.text + editor.text + again.text + jobs + screens.save(again).text
    assert screens.settings().site_access == "[a.test]\nCookie: old=hunter1\nlogin = me:hunter2"


def test_a_replaced_preview_says_so_and_only_its_author_sees_it(site, screens):
    mine, other = screens.post("preview/", **JUNK), screens.post("preview/", option="allowed", line="b.test")
    Draft.objects.filter(pk=other.context["draft"].pk).update(author="colleague")
    assert "Another preview, by colleague" in screens.exact(mine).text
    assert screens.exact(other).status_code == 404
    again = screens.post(f"preview/{mine.context['draft'].pk}/again/")
    assert "Exact answer" in screens.exact(again).text


def test_a_save_by_someone_else_is_never_overwritten(crawler, screens):
    crawler.create("a.test", disallowed=["old.test"])
    mine = screens.submit_options(preview="", disallowed="mine.test")
    crawler.edit(disallowed="old.test\ntheirs.test", max_depth=3)
    assert "Nothing was saved" in screens.save(mine).text
    assert "while you were editing" in screens.submit_options(preview="", based_on=1, max_pages=5).text
    screens.save(screens.post(f"preview/{mine.context['draft'].pk}/again/"))
    assert (screens.settings().disallowed, screens.settings().max_depth) == ("theirs.test\nmine.test", 3)


def test_a_long_list_makes_a_short_page(crawler, screens):
    crawler.create("a.test")
    lines = "\n".join(f"domain:site{number}.test" for number in range(3000))
    preview = screens.submit_options(preview="", disallowed=lines)
    assert "3,000 added" in preview.text and len(re.findall("<ins", preview.text)) == 200
    assert "site2999" not in screens.save(preview).text and screens.settings().disallowed == lines


def test_discarding_stops_the_job_and_returns_to_the_screen_that_asked(crawler, screens):
    root = f"/crawls/{crawler.create('a.test').pk}"
    referrer = {"Referer": f"http://testserver{root}/urls/?host=a.test"}
    preview = screens.client.post(f"{root}/preview/", JUNK, headers=referrer).url
    assert screens.client.post(f"{preview}discard/").url == f"{root}/urls/?host=a.test"
    assert not Job.objects.filter(kind="preview").exists()
    assert "where you were" not in screens.get("history/", back="//elsewhere.test/").text
