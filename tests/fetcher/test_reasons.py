import pytest

from fetcher.reasons import Code, in_english, load_reason


@pytest.mark.parametrize("text", ["", '","', '["QUERY"]', "{0} {x}", "a, under b", "\\", "é\n市", "\0"])
def test_a_value_of_any_text_is_stored_and_read_back(text):
    reason = Code.TRAP(Code.DEEP_PATH(text), text)
    assert load_reason(reason.stored) == reason and "\0" not in reason.stored
    assert in_english(reason.stored) == f"a path more than {text} folders deep, under {text}"


def test_the_stored_form_does_not_change():
    assert Code.TRAP(Code.DEEP_PATH(32), "é.test/").stored == '["TRAP",["DEEP_PATH","32"],"é.test/"]'


@pytest.mark.parametrize("sentence", ["", "the PDF is damaged", '["x"] is not among the file types'])
def test_a_stored_sentence_shows_as_it_is(sentence):
    assert in_english(sentence) == sentence


def test_an_unknown_code_shows_its_name_and_values():
    assert in_english('["WRONG_LANGUAGE","fr"]') == "wrong language: fr"
    assert in_english('["TRAP",["ENDLESS_MAZE"],"a.test/"]') == "endless maze, under a.test/"
