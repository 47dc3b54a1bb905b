import pytest
from hypothesis import given
from hypothesis import strategies as st

from qafast.text import words
from qafast.text.tokenizer import Tokenizer
from qafast.text.windows import windows

tokenize = Tokenizer()


def texts(text):
    return [text[start:end] for start, end in tokenize(text).offsets.tolist()]


def test_it_splits_where_answers_end():
    text = "Dr. Quill’s mill (1804–10) cost $4,000.[3] It didn't last."
    assert (
        "|".join(texts(text))
        == "Dr.|Quill|’s|mill|(|1804|–|10|)|cost|$|4,000|.|[|3|]|It|did|n't|last|."
    )


@given(st.text())
def test_tokens_hold_every_visible_character_once_and_in_order(text):
    visible = "".join(text.split()).translate(dict.fromkeys(map(ord, "\u200b\u2060\ufeff")))
    assert "".join(texts(text)) == visible


def test_words_are_compared_without_case_or_accents():
    keys = tokenize("Café CAFE cafe\u0301 ｃａｆｅ cafes").words
    assert len(set(keys[:4, words.KEY])) == 1
    assert keys[4, words.KEY] != keys[0, words.KEY]
    assert keys[4, words.STEM] == keys[0, words.STEM]


@pytest.mark.parametrize("unit", ["!", "(", "a-", "é"])
def test_spacy_never_sees_a_long_string_on_which_it_is_quadratic(monkeypatch, unit):
    seen, read = [], Tokenizer._read_chunk
    monkeypatch.setattr(Tokenizer, "_read_chunk", lambda self, c: seen.append(c) or read(self, c))
    text = unit * 1_000_000
    assert Tokenizer()(text).offsets[-1, 1] == len(text)
    assert sum(map(len, seen)) < 200


@given(st.integers(1, 5_000), st.integers(2, 300), st.integers(1, 299))
def test_windows_cover_every_token_and_overlap(tokens, longest, overlap):
    overlap = min(overlap, longest - 1)
    found = windows(tokens, longest, overlap)
    assert (found[0][0], found[-1][1]) == (0, tokens)
    assert all(0 < stop - start <= longest for start, stop in found)
    assert all(found[i - 1][1] - found[i][0] >= overlap for i in range(1, len(found)))
