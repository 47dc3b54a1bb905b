import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD, MILL, filler
from tiny_hub import build_tokenizer

from qafast.text.subwords import SubwordTokenizer


@pytest.fixture(scope="module", params=["wordpiece", "bytes", "metaspace"])
def tokenizer(request):
    return SubwordTokenizer(build_tokenizer(request.param).to_str())


def words(tokenizer, text):
    tokens = tokenizer.context(text, tidy=True)
    heads = np.flatnonzero(~tokens.joined)
    ends = np.maximum.reduceat(tokens.offsets[:, 1], heads)
    return [text[start:end] for start, end in zip(tokens.offsets[heads, 0], ends, strict=True)]


@given(
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=25).map("".join),
    st.booleans(),
)
def test_offsets_rise_and_leave_out_white_space(tokenizer, text, tidy):
    offsets = tokenizer.context(text, tidy).offsets
    assert (np.diff(offsets[:, 0]) >= 0).all()
    for start, end in offsets:
        assert text[start:end] == text[start:end].strip().strip("\u200b\ufeff")


def test_subwords_join_into_words_but_chinese_characters_stay_apart(tokenizer):
    text = "Zorblatt  paid\r\n1804 in 東京 😀"
    assert words(tokenizer, text) == ["Zorblatt", "paid", "1804", "in", "東", "京", "😀"]


def test_a_word_keeps_its_combining_accent(tokenizer):
    assert words(tokenizer, "Jose\u0301 paid") == ["Jose\u0301", "paid"]


def test_untidy_text_is_read_as_tidy_text(tokenizer):
    tidy, untidy = 'Ada\'s "mill" was built', " Ada’s\r\n“mill”\u00a0was \t built\n"
    assert list(tokenizer.context(untidy, True).ids) == list(tokenizer.context(tidy, True).ids)
    assert list(tokenizer.question(" who  built it", True)) == list(
        tokenizer.question("Who built it?", False)
    )


def test_a_special_token_in_a_users_text_is_text(tokenizer):
    assert not {2, 3} & {*tokenizer.context("[CLS] a [SEP]", True).ids}


@pytest.mark.parametrize("kind", ["wordpiece", "bytes", "metaspace"])
def test_a_long_text_has_the_tokens_that_it_has_when_read_whole(kind):
    whole, text = build_tokenizer(kind), f"{filler(9000)} {MILL}"
    tokens = SubwordTokenizer(whole.to_str()).context(text, tidy=False)
    assert tokens.ids.tolist() == whole.encode(text, add_special_tokens=False).ids
    assert tokens.offsets[-1, 1] == len(text)
    assert (np.diff(tokens.words) >= 0).all()


@pytest.mark.parametrize("mark", "x!")
def test_an_unbroken_string_is_read_to_its_end(tokenizer, mark):
    assert tokenizer.context(mark * 100_000, True).offsets[-1, 1] == 100_000
