import json

import pytest

from fetcher.responses.redirect_chain import RedirectChain

COOKIE = {"domain": "a.test", "path": "/", "name": "id", "value": "7", "secure": False, "retired": 1}


@pytest.mark.parametrize(
    ("stored", "restriction"),
    [
        ([[[1, 2]], [COOKIE]], 0),
        ([[[1, 2]], [COOKIE], 2], 2),
        ({"cookies": [COOKIE], "requests": [[1, 2]]}, 0),
        ({"requests": [[1, 2]], "cookies": [COOKIE], "restriction": 2, "retired": True}, 2),
    ],
)
def test_a_redirect_chain_is_read_whichever_version_stored_it(stored, restriction):
    chain = RedirectChain.load(json.dumps(stored))
    assert chain == RedirectChain([[1, 2]], [COOKIE], restriction) == RedirectChain.load(chain.dump())
    assert chain.cookie_header("http://a.test/") == "id=7"
