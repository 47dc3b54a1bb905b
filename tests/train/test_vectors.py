import gzip

import numpy as np
import pytest
import spacy

from qafast import InputError
from qafast.text.words import key
from qafast_train.packing import build_pack
from qafast_train.vectors import build_vocabulary

GLOVE = "the 1 0\nThe 9 9\n. . . 5 5\n\x85 7 7\nZebra -1 0\nyak 0 1\nmill 0 -1\n"


@pytest.fixture(scope="module")
def pack(tiny):
    return build_pack([tiny.data])


@pytest.mark.parametrize("header", ["", "6 2\n"])
def test_glove_gives_the_commonest_words_and_then_those_of_the_text(tmp_path, pack, header):
    (tmp_path / "v.txt").write_text(header + GLOVE)
    vocabulary = build_vocabulary(str(tmp_path / "v.txt"), pack, 3)
    assert vocabulary.words == ["the", "zebra", "mill"]
    rows = vocabulary.rows(np.array([key("zebra"), key("yak")]))
    assert vocabulary.vectors[rows].tolist() == [[-127, 42], [0, 0]]  # centred, then scaled


def test_a_spacy_model_gives_its_vectors(tmp_path, pack):
    model = spacy.blank("en")
    for word, vector in {"the": [1, 0], "Mill": [-1, 0]}.items():
        model.vocab.set_vector(word, np.array(vector, np.float32))
    model.to_disk(tmp_path / "model")
    vocabulary = build_vocabulary(str(tmp_path / "model"), pack, 10)
    assert vocabulary.words == ["the", "mill"]
    assert vocabulary.vectors.tolist() == [[0, 0], [127, 0], [-127, 0]]


def test_bad_vectors_are_named(tmp_path, pack):
    (tmp_path / "v.txt").write_text("the 1 0\nmill 1 x\n")
    with pytest.raises(InputError, match="line 2: expected a word and then 2 numbers"):
        build_vocabulary(str(tmp_path / "v.txt"), pack, 10)
    (tmp_path / "v.gz").write_bytes(gzip.compress(GLOVE.encode())[:-9])
    with pytest.raises(InputError, match=r"v\.gz: Compressed file ended"):
        build_vocabulary(str(tmp_path / "v.gz"), pack, 10)
    with pytest.raises(InputError, match="neither a GloVe text file nor a spaCy model"):
        build_vocabulary(str(tmp_path / "absent"), pack, 10)
