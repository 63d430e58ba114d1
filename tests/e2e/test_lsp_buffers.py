"""The language server on odd buffers and files, and its agreement with `jsl check`."""
import contextlib
import json
import os
import signal
from pathlib import Path

import pytest
from lsp_client import frame

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize("path", sorted(CASES.glob("*/*.jsl")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_diagnostics_are_those_of_jsl_check(jsl, lsp, path):
    wanted = [each for each in jsl("check", "--json", path, status=None).objects if each["file"] == str(path)]
    lsp.open(path.read_bytes().decode(), str(path))

    def places(found):
        return sorted((each["range"]["start"]["line"] + 1, each["code"], each["message"].split("\n")[0])
                      for each in found if not each["message"].startswith("in "))
    found = lsp.diagnostics(str(path), lambda found: len(found) >= len(wanted))
    assert places(found) == sorted((each["line"], each["code"], each["message"]) for each in wanted)


@pytest.mark.parametrize("half", ["\ud83d", "\ude00", "\ude00\\ud83d\ud83d"])
def test_half_a_surrogate_pair_keeps_the_text_in_step(lsp, half):
    lsp.open(f"job a {{ name '{half}😀'; cor 2; run x }}\n")
    lsp.ask("foldingRange")
    [found] = lsp.diagnostics()
    assert found["range"]["start"] == {"line": 0, "character": 19 + len(half)}


def test_a_byte_that_is_not_utf8_is_reported_as_by_jsl_check(jsl, lsp):
    lsp.open("# caf\n")
    lsp.versions["job.jsl"] = 2
    lsp.write(frame(json.dumps({"method": "textDocument/didChange", "params": {
        "textDocument": {"uri": lsp.uri("job.jsl"), "version": 2},
        "contentChanges": [{"text": "# caf@\n"}]}}).encode().replace(b"caf@", b"caf\xe9")))
    lsp.ask("foldingRange")
    [found], [wanted] = lsp.diagnostics(), jsl.check(b"# caf\xe9\n")
    assert (found["code"], found["range"]["start"]["character"]) == (wanted["code"], 5)


def test_places_far_along_one_line(lsp):
    text = "".join(f'let a{i} = "é😀{"x" * (i % 7)}"; ' for i in range(300)) + "job a { run x }"
    lsp.open(text)
    assert [lsp.text_in(text, each["range"]) for each in lsp.diagnostics()] == [f"a{i}" for i in range(300)]


def test_a_file_open_under_two_names_has_the_diagnostics_of_each_buffer(jsl, lsp):
    (lsp.folder / "a 100%.jsl").symlink_to(jsl.write("job.jsl", ""))
    lsp.open("job a for i in 1..40 { core 40 - i; run x }\n")
    lsp.open("job a { run x }\n", "a 100%.jsl")
    assert len(lsp.diagnostics(until=bool)) == 1
    assert lsp.diagnostics("a 100%.jsl") == []


def test_an_untitled_buffer_uses_the_workspaces_files(jsl, lsp):
    jsl.write("site.jsl", "let n = nonsense\n")
    lsp.open('\nuse "site.jsl"\njob a { core n; run x }\n', "untitled:1")
    [echo] = lsp.diagnostics("untitled:1")
    assert echo["range"]["start"]["line"] == 1
    assert echo["relatedInformation"][0]["location"]["uri"] == lsp.uri("site.jsl")
    lsp.open("let n = 1\n", "site.jsl")
    lsp.diagnostics("untitled:1", lambda found: not found)


@pytest.mark.parametrize("gone", ["lib", "link.jsl"])
def test_a_folder_or_a_link_that_goes_and_comes_back_is_noticed(jsl, lsp, gone):
    (lsp.folder / "link.jsl").symlink_to(jsl.write("lib/site.jsl", "let n = 1\n"))
    lsp.open(f'use "{"lib/site.jsl" if gone == "lib" else gone}"\njob a {{ core n; run x }}\n')
    assert lsp.diagnostics() == []
    for old, new, kind in (gone, "away", 3), ("away", gone, 1):
        (lsp.folder / old).rename(lsp.folder / new)
        lsp.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": lsp.uri(gone), "type": kind}]})
        lsp.diagnostics(until=bool if kind == 3 else lambda found: not found)


def test_the_file_in_hand_does_not_wait_for_the_check_of_another(lsp):
    lsp.open("job a for i in 1..40 { core 41 - i; run x }\n")
    lsp.open("job a for i in 1..100000 { core 100000 - i; run x }\n", "long.jsl")
    lsp.diagnostics("long.jsl")
    lsp.ask("foldingRange")
    for worker in Path(f"/proc/{lsp.process.pid}/task/{lsp.process.pid}/children").read_text().split():
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(worker), signal.SIGSTOP)
    at = lsp.texts["job.jsl"].index("41")
    lsp.change(at, at + 2, "40")
    assert len(lsp.diagnostics(until=bool)) == len(lsp.diagnostics("long.jsl", bool)) == 1


def test_an_editor_may_write_on_without_reading(lsp):
    """Far more goes each way than a pipe holds."""
    lsp.open("job a { run x }\n")
    numbers = [lsp.send("workspace/executeCommand", {"command": "jsl.targets"}) for _ in range(3000)]
    assert all(lsp.answer(number) for number in numbers)
