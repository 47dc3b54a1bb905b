import json

from support import MILL, PASSAGES, WHO


def test_the_answer_is_marked_in_its_sentence(qafast):
    out = qafast("ask", WHO, "--context", f"It rained. {MILL} It has gone.").out
    assert out.startswith("Ada Quill (score 0.") or out.startswith("Ada Quill (score 1.")
    assert out.endswith("\n  The mill was built by [Ada Quill] in 1804.\n")


def test_no_answer_is_said_so(qafast):
    assert qafast("ask", WHO, "--context", PASSAGES["Inflation"]).out.startswith("No answer")


def test_json_says_which_file_has_the_answer(qafast, tmp_path):
    (tmp_path / "a.txt").write_text(PASSAGES["Glaciers"])
    (tmp_path / "b.txt").write_bytes(f"Notes.\r\n\r\n{MILL}".encode())
    files = "--file", tmp_path / "a.txt", "--file", tmp_path / "b.txt"
    found = json.loads(qafast("ask", WHO, *files, "--json").out)
    assert (found["answer"], found["document"], found["start"]) == ("Ada Quill", 1, 32)


def test_text_cannot_steer_the_terminal(qafast):
    out = qafast("ask", WHO, "--context", f"\x1b]0;title\x07 {MILL}", "--threshold", 1).out
    assert "title" in out
    assert not {"\x1b", "\x07"} & set(out)


def test_mistakes_are_named(qafast, tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF\xe2\xe3")
    assert "--context or --file" in qafast("ask", WHO).err
    assert "a.pdf: not UTF-8" in qafast("ask", WHO, "--file", tmp_path / "a.pdf").err
    assert "the question is blank" in qafast("ask", " ", "--context", MILL).err
