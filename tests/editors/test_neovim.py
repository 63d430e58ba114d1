"""Drives the server from Neovim. Emoji stand before each place, so that a column in the wrong units misses it."""
import pytest

PROGRAM = '''\
# 🚀 é
let tag = "🚀é🚀"; let width = 4

job prepare { core width; run ./prepare 🚀🚀 \\(tag) \\(width) }

job train { name "🧪🧪🧪"; after prepare; node 3 { core 8; memory 4GiB }; run ./train 🎉 }
'''


@pytest.fixture(params=[(encoding, newline) for encoding in ("utf-16", "utf-8") for newline in ("crlf", "lf")],
                ids="-".join)
def edit(request, neovim, tmp_path):
    """Takes the steps in a file that holds `before`, which must then hold `after`. Gives each step's result."""
    encoding, newline = request.param

    def on_disk(text):
        return text.replace("\n", "\r\n" if newline == "crlf" else "\n").encode()

    def take(before, *steps, after=PROGRAM):
        (tmp_path / "a.jsl").write_bytes(on_disk(before))
        results = neovim("server.lua", encoding, steps)
        assert (tmp_path / "a.jsl").read_bytes() == on_disk(after)
        return results
    return take


def test_diagnostics_follow_the_typing(edit):
    first, _, _, _, second = edit(
        PROGRAM.replace("after prepare", "after prepar"),
        ["diagnostics"], ["replace", "prepar;", "prepare;"], ["clean"], ["replace", "4GiB", "4Gigs"], ["diagnostics"],
        after=PROGRAM.replace("4GiB", "4Gigs"))
    assert [found["text"] for found in first + second] == ["prepar", "Gigs"]
    assert first[0]["code"] != second[0]["code"]


def test_quick_fix(edit):
    edit(PROGRAM.replace("memory", "memroy"), ["diagnostics"], ["fix", "memroy"], ["clean"])


def test_completion(edit):
    edit(PROGRAM.replace("after prepare", "after pre"), ["complete", "after pre"])


def test_hover(edit):
    [shown] = edit(PROGRAM, ["hover", "core 8"])
    assert "24" in shown


def test_rename(edit):
    edit(PROGRAM, ["rename", "width = 4", "cores-each"], ["rename", "prepare;", "stage"],
         after=PROGRAM.replace("width", "cores-each").replace(" prepare", " stage"))


def test_formatting(edit):
    edit(PROGRAM.replace("width = 4", "width=4").replace("node 3 { core 8;", "node   3{core 8 ;"), ["format"])
