import numpy as np
import pytest
from support import MILL, WHO, write_squad

from qafast import InputError
from qafast.formats.labels import locate
from qafast.formats.records import Label
from qafast_train.opening import cached_pack, load_inputs
from qafast_train.pack import Pack
from qafast_train.packing import build_pack


def asked(text, start, question=WHO):
    return {"question": question, "answers": [{"text": text, "answer_start": start}]}


def test_offsets_are_repaired_and_what_cannot_be_is_skipped_and_counted(tmp_path):
    questions = [
        asked("Ada Quill", 22),
        asked("Ada Quill", 25),  # off by three
        asked("da Qui", 23),  # inside tokens
        asked("Tom Rudd", 22),
        asked("Ada Quill", 22, "Why " * 600),
        {"question": WHO, "answers": []},
    ]
    pack = build_pack([write_squad(tmp_path / "train.json", questions)])
    assert pack.spans.tolist() == [[5, 6], [5, 6], [5, 6], [-1, -1]]
    (source,) = pack.sources
    assert (source.questions, source.unanswerable, source.repaired, source.skipped) == (4, 1, 1, 2)


@pytest.mark.parametrize(("claimed", "found"), [(None, 0), (-4, 0), (9, 8), (14, 16), (999, 16)])
def test_a_label_moves_to_the_nearest_occurrence(claimed, found):
    assert locate("Ada and Ada and Ada", Label("Ada", claimed)).start == found


def test_a_label_prefers_a_whole_word_to_part_of_another():
    assert locate("In 1812 it had 12 sails.", Label("12")).start == 15
    assert (
        locate("In 1812 it had 12 sails.", Label("12", 5)).start == 5
    )  # the file is exact: trust it


def test_a_pack_holds_what_its_files_did(qafast, tiny, tmp_path):
    assert qafast("pack", "--input", tiny.data, "--output", tmp_path / "tiny.pack").status == 0
    stored, fresh = load_inputs([tmp_path / "tiny.pack"]), build_pack([tiny.data])
    np.testing.assert_equal(vars(stored), vars(fresh))


def test_a_cached_pack_is_not_used_when_its_input_changes(tmp_path):
    path = write_squad(tmp_path / "train.json", [asked("Ada Quill", 22)])
    build_pack([path]).save(tmp_path / "cache")
    write_squad(path, [asked("1804", MILL.index("1804"))])
    assert cached_pack(tmp_path / "cache", [path]) is None


def test_a_damaged_pack_is_named(tiny, tmp_path):
    build_pack([tiny.data]).save(tmp_path / "tiny.pack")
    data = bytearray((tmp_path / "tiny.pack").read_bytes())
    data[600:700] = bytes(100)
    (tmp_path / "tiny.pack").write_bytes(data)
    with pytest.raises(InputError, match=r"tiny\.pack: not a pack, or a damaged one"):
        Pack.load(tmp_path / "tiny.pack")
