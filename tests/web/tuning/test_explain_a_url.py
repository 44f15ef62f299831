from tests.support.web import text


def test_the_page_shows_the_path_the_deciding_line_and_the_term_counts(crawler, web, screens):
    web["http://a.test/robots.txt"] = text("User-agent: *\nDisallow: /secret")
    web.page("http://a.test/", links=[web.page("http://a.test/junk", "casino casino")])
    crawler.crawl_from("a.test", word_filter="casino#2,-<b>:NOPROCESS")
    page = screens.get("explain/", url=" A.test/junk#top ").text
    assert "<code>casino</code> × 2" in page and "<code>&lt;b&gt;</code> × 0" in page and 'id="path"' in page
    unseen = screens.get("explain/", url="a.test/secret/x")
    assert unseen.context["deciding"].detail == "robots.txt says Disallow: /secret"
    assert "Fetch now" not in unseen.text
    assert "Nothing was queued" in screens.post("fetch-now/", url="a.test/secret/x").text
    assert "is not an http or https address" in screens.get("explain/", url="javascript:x").text


def test_the_buttons_allow_a_host_and_fetch_a_url_that_no_page_links_to(site, crawler, web, screens):
    fix = screens.get("explain/", url="b.test").context["explanation"].fix
    screens.save(screens.post("preview/", option=fix.option, line=fix.line))
    web.page("http://b.test/")
    assert "not seen" in screens.get("explain/", url=web.page("http://a.test/hidden")).text
    screens.post("fetch-now/", url="http://a.test/hidden")
    crawler.run()
    assert {"http://b.test/", "http://a.test/hidden"} <= crawler.having("indexed")


def test_a_url_its_folder_and_its_host_each_take_out_what_they_say(site, screens):
    fixes = screens.get("explain/", url="a.test/junk/1").context["ways_to_disallow"]
    previews = (screens.exact(screens.post("preview/", option=fix.option, line=fix.line)) for fix in fixes)
    assert [each.context["draft"].summary["leave_index"]["count"] for each in previews] == [1, 2, 4]


def test_a_star_in_the_url_is_pointed_out_beside_the_buttons_that_disallow_it(site, screens):
    assert "http://a.test/j*/1 holds a *" in screens.get("explain/", url="a.test/j*/1").text
    assert "holds a *" not in screens.get("explain/", url="a.test/junk/1").text


def test_a_new_quota_replaces_the_stricter_one_of_the_same_sites(crawler, screens):
    crawler.create("a.test", disallowed=["a.test#5", "a.test/x/#5"])
    assert "0 of 5 used" in screens.get("explain/", url="a.test").text
    screens.save(screens.post("preview/", option="disallowed", line="http://a.test", quota=50))
    assert screens.settings().disallowed == "a.test/x/#5\nhttp://a.test#50"
    assert "No quota was set" in screens.post("preview/", option="disallowed", line="ftp://x", quota=5).text


def test_the_tester_judges_by_the_unsaved_form_and_keeps_it(site, screens):
    def tested(**fields):
        return screens.submit_options(test=1, **{"word_filter": "casino#2:NOPROCESS"} | fields)

    page = tested(test_url="a.test/junk/1")
    assert page.context["explanation"].outcome == "filtered" and "casino#2:NOPROCESS</textarea>" in page.text
    assert tested(test_text="Casino CASINO").context["on_pasted"].verdict.outcome == "filtered"
    assert tested(test_text="casino").context["on_pasted"].verdict is None
    assert "Word Filter, line 2" in tested(test_text="x", word_filter="\nnonsense").text
    assert "Give a URL" in tested().text and screens.settings().word_filter == ""


def test_a_page_of_a_crawl_that_stays_fresh_shows_its_layer(crawler, web, screens):
    crawler.crawl_from(web.page("http://a.test/"), stay_fresh=True, daily_sites=["a.test"])
    assert "<strong>Daily</strong>" in screens.get("explain/", url="a.test").text
