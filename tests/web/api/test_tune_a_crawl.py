CASINO = "http://a.test/casino"
FILTER = {"settings": {"word_filter": "casino#2:NOPROCESS"}}


def test_an_explanations_fix_can_be_saved_as_it_is(api, root):
    refused = api.get(f"{root}/explain", url="b.test")
    assert (refused["outcome"], refused["path"]) == ("out_of_scope", ["http://a.test/", "http://b.test/"])
    api.call("PATCH", f"{root}/settings", {"fixes": [refused["fix"]]})
    assert api.get(f"{root}/explain", url="b.test")["outcome"] == "queued"


def test_unsaved_rules_are_tried_on_a_url_and_on_text(api, root):
    tried = api.post(f"{root}/explain", FILTER | {"url": CASINO, "text": "one casino"})
    assert (tried["outcome"], tried["word_rules"][0]["terms"][0]["count"]) == ("filtered", 2)
    assert not tried["word_rules_on_text"][0]["fired"]
    assert api.get(f"{root}/explain", url=CASINO)["outcome"] == "indexed"


def test_a_change_is_previewed_saved_and_undone_without_fetching(api, root, crawler, web):
    requests = len(web.log)
    estimate = api.post(f"{root}/previews", FILTER, 202)
    assert (estimate["state"], estimate["exact"]) == ("open", False)
    crawler.run_jobs()
    exact = api.get(path := f"{root}/previews/{estimate['id']}")
    assert (exact["state"], exact["exact"], exact["leave_index"]["count"]) == ("done", True, 1)
    assert exact["leave_index"]["samples"][0]["after"] == "filtered"
    api.post(f"{path}/save")
    crawler.run_jobs()
    assert crawler.having("filtered") == {CASINO}
    latest = api.get(f"{root}/revisions")["rows"][0]
    assert (latest["author"], latest["difference"][0]["option"]) == ("operator", "word_filter")
    assert api.post(f"{root}/revisions/1/restore", {"revision": 2})["revision"] == 3
    crawler.run_jobs()
    assert (crawler.having("filtered"), len(web.log)) == (set(), requests)


def test_a_preview_that_was_overtaken_says_so_and_is_not_saved(api, root, crawler):
    path = f"{root}/previews/{api.post(f'{root}/previews', FILTER, 202)['id']}"
    api.post(f"{root}/previews", {"settings": {"max_depth": 0}}, 202)
    assert api.get(path)["state"] == "replaced"
    crawler.edit(max_depth=5)
    api.post(f"{path}/save", expect=409)
    api.call("DELETE", path, expect=204)
    api.get(path, 404)


def test_a_purge_waits_until_the_rules_are_applied(api, root, crawler):
    api.call("PATCH", f"{root}/settings", FILTER)
    api.post(f"{root}/purge", expect=409)
    crawler.run_jobs()
    api.post(f"{root}/purge", expect=202)
    crawler.run_jobs()
    assert api.get(f"{root}/purge")["result"]["pages"] == 1


def test_urls_are_retried_and_fetched_now_unless_the_rules_refuse(api, root, crawler, web):
    web.page("http://a.test/dead")
    web.page("http://a.test/unlinked")
    ids = [each["id"] for each in api.every_row(f"{root}/urls")]
    assert api.post(f"{root}/retry", {"ids": ids}) == {"queued": 1}
    assert api.post(f"{root}/fetch", {"url": "a.test/unlinked"}, 202)["outcome"] == "queued"
    api.post(f"{root}/fetch", {"url": "b.test"}, 409)
    assert api.post(f"{root}/retry-failures", expect=202)["kind"] == "retry"
    api.post(f"{root}/retry-failures", expect=409)
    crawler.run()
    assert {"http://a.test/dead", "http://a.test/unlinked"} <= crawler.having("indexed")
