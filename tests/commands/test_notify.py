from tests.support.receivers import Webhook, receiving


def test_the_crawl_command_tells_of_its_finish_before_it_returns(product, web):
    web.page("http://a.test/")
    with receiving(Webhook) as hook:
        address = f"http://127.0.0.1:{hook.port}/hush"
        shown = product.run(
            "notify", "--webhook", address, "--private-networks", "127.0.0.1", "--test"
        ).stdout
        product.run("crawl", product.crawl_file("a.test"), "--workers", 1)
    assert [message["event"] for message in hook.received] == ["test", "finished"] and "hush" not in shown
