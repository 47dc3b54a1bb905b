"""What the bundled model answers, through `Reader`."""

import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    AWKWARD,
    MILL,
    NOT_ABOUT_MILLS,
    PAIRS,
    PASSAGES,
    WHEN,
    WHO,
    assert_same,
    filler,
    spans,
)

from qafast import InputError, OptionError, Reader


def test_it_finds_the_span(reader):
    answer = reader.ask(WHO, MILL).answer
    assert (answer.text, answer.start, answer.end, answer.document) == ("Ada Quill", 22, 31, 0)


@given(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=25).map("".join))
def test_offsets_index_the_context_and_leave_out_white_space(reader, context):
    prediction = reader.ask(WHO, context, top_k=15)
    assert 0 <= prediction.no_answer_score <= 1
    for answer in prediction.candidates:
        assert context[answer.start : answer.end] == answer.text
        assert answer.text == answer.text.strip().strip("\u200b\ufeff") != ""
        assert 0 <= answer.score <= 1


def test_odd_characters_before_the_answer_do_not_shift_it(reader):
    context = "İzmir 😀 Straße cafe\u0301 東京.\r\n\t\u00a0\u200b   " + MILL
    answer = reader.ask(WHO, context).answer
    assert (answer.text, answer.start) == ("Ada Quill", context.index("Ada"))


@pytest.mark.parametrize("place", ["start", "end"])
def test_an_answer_is_found_at_either_end_of_50_000_words(reader, place):
    fact, rest = "The mill was built by Ada Quill", filler(50_000)
    context = f"{fact}. {rest}" if place == "start" else f"{rest} {fact}"
    answer = reader.ask(WHO, context).answer
    assert (answer.text, answer.start) == ("Ada Quill", context.index("Ada Quill"))


def test_an_answer_is_found_whole_wherever_a_window_ends(reader):
    words = filler(400).split()[:330]
    places = range(120, 210, 2)  # the two windows' edges lie among these
    contexts = [" ".join([*words[:n], ".", MILL, *words[n:]]) for n in places]
    answers = reader.predict(((WHO, context) for context in contexts), threshold=1)
    assert {prediction.answer.text for prediction in answers} == {"Ada Quill"}


@pytest.mark.parametrize("words", [100, 2_000, 20_000])
def test_more_windows_neither_hide_an_answer_nor_invent_one(reader, words):
    before, after = filler(words // 2, 1), filler(words // 2, 2)
    assert reader.ask(WHO, f"{before} {MILL} {after}").answer.text == "Ada Quill"
    assert reader.ask(WHO, f"{before} {after}").answer is None


def test_the_first_k_spans_are_the_same_for_any_k(reader):
    context = f"{filler(150)} {MILL} {filler(150, 1)}"  # the answer is in two windows
    many = reader.ask(WHO, context, top_k=60)
    assert len(set(spans(many))) == 60
    scores = [answer.score for answer in many.candidates]
    assert scores == sorted(scores, reverse=True)
    for k in (1, 2, 7, 30):
        assert reader.ask(WHO, context, top_k=k).candidates == many.candidates[:k]


def test_top_k_gives_every_span_where_there_are_fewer_than_k(reader):
    found = reader.ask(WHO, "Ada Quill", top_k=50).candidates
    assert sorted(answer.text for answer in found) == ["Ada", "Ada Quill", "Quill"]


@pytest.mark.parametrize("place", [0, 4, len(NOT_ABOUT_MILLS)])
def test_the_document_with_the_answer_wins_wherever_it_stands(reader, place):
    documents = [*NOT_ABOUT_MILLS[:place], PASSAGES["Harwick Mill"], *NOT_ABOUT_MILLS[place:]]
    answer = reader.ask("Who built Harwick Mill?", documents).answer
    assert (answer.text, answer.document) == ("Ada Quill", place)


def test_an_answer_is_the_same_alone_in_any_batch_and_on_any_threads(reader):
    pairs = [*PAIRS[::3], (WHO, MILL), (WHO, "Ada"), ("Why " * 70, MILL), (WHEN, filler(600))]
    alone = [reader.ask(*pair) for pair in pairs]
    order = random.Random(0).sample(range(len(pairs)), len(pairs))
    assert_same(Reader(threads=1).predict(pairs), alone)
    assert_same(Reader(threads=3).predict(pairs[i] for i in order), [alone[i] for i in order])


@pytest.mark.parametrize("context", ["", " \r\n\t", "\u00a0\u200b", [], ["", " "]])
def test_a_blank_context_has_no_answer(reader, context):
    prediction = reader.ask(WHO, context, threshold=1)
    assert (prediction.answer, prediction.candidates, prediction.no_answer_score) == (None, [], 1)


def test_one_word_is_a_context(reader):
    assert reader.ask(WHO, " Ada ", threshold=1).answer.text == "Ada"


def test_case_and_the_question_mark_do_not_matter(reader):
    typed = [(question.lower().rstrip("?"), context) for question, context in PAIRS]
    assert_same(reader.predict(typed), reader.predict(PAIRS))


def test_hard_wraps_and_curly_quotes_do_not_matter(reader):
    def untidy(text):
        return "\r\n".join(textwrap.wrap(text, 40, break_on_hyphens=False)).replace("'", "’")

    theirs = reader.predict(((untidy(q), untidy(c)) for q, c in PAIRS), threshold=1)
    for ours, other in zip(reader.predict(PAIRS, threshold=1), theirs, strict=True):
        assert other.answer.text.replace("’", "'").split() == ours.answer.text.split()


def test_unknown_words_are_matched_and_can_be_the_answer(reader):
    context = "Part ZX4471Q was made in Leeds. Part KV9038B was made in Turin."
    assert reader.ask("Where was part KV9038B made?", context).answer.text == "Turin"
    assert reader.ask("Where was part ZX4471Q made?", context).answer.text == "Leeds"
    context = "The broken valve was replaced with QX7731B on Monday."
    assert reader.ask("What was the broken valve replaced with?", context).answer.text == "QX7731B"


def test_the_threshold_decides_between_an_answer_and_none(reader):
    declined = reader.ask(WHO, PASSAGES["Inflation"], top_k=2)
    assert declined.answer is None
    assert reader.ask(WHO, PASSAGES["Inflation"], threshold=1).answer == declined.candidates[0]
    assert Reader(threshold=0).ask(WHO, MILL).answer is None


def test_max_answer_tokens_bounds_every_candidate(reader):
    found = reader.ask(WHO, MILL, top_k=50, max_answer_tokens=1).candidates
    assert sorted(answer.text for answer in found) == sorted([*MILL[:-1].split(), "."])


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (("", MILL), "question is blank"),
        ((" \u200b\n", MILL), "question is blank"),
        (("q" * 2_001, MILL), "2,001 characters"),
        ((WHO, "x" * 5_000_001), "5,000,001 characters"),
        ((None, MILL), "must be a string"),
        ((WHO, MILL.encode()), "not bytes"),
        ((WHO, [MILL, 3]), "not int"),
        ({"question": WHO, "context": MILL}, "pair"),
        ("ab", "pair"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_pair_raises_in_its_turn_or_is_yielded(reader, pair, cause):
    pairs = [(WHO, MILL), pair, (WHEN, MILL)]
    stream = reader.predict(pairs)
    assert next(stream).answer.text == "Ada Quill"
    with pytest.raises(InputError, match=cause):
        next(stream)
    _, bad, after = reader.predict(pairs, errors="yield")
    assert (bad.answer, type(bad.error), after.answer.text) == (None, InputError, "1804")


@pytest.mark.parametrize(
    "option",
    [
        {"top_k": 0},
        {"top_k": 1.5},
        {"threshold": 2},
        {"threshold": float("nan")},
        {"threshold": "0.5"},
        {"max_answer_tokens": 0},
        {"errors": "ignore"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_before_any_pair_is_read(reader, option):
    with pytest.raises(OptionError, match=next(iter(option))):
        reader.predict([], **option)
