"""The language server's protocol, diagnostics, fixes, formatting and commands."""
import json
import random
from pathlib import Path

import pytest
from lsp_client import LspError, frame

EXAMPLES = sorted((Path(__file__).parents[2] / "docs/examples").glob("*.jsl"))
SMALL = 'cluster small { node 2 { core 4; gpu } }\n'


def code_of(call, *arguments):
    with pytest.raises(LspError) as refused:
        call(*arguments)
    return refused.value.code


def codes(found):
    return [each["code"] for each in found]


def whole(lsp, name="job.jsl"):
    text = lsp.texts[name]
    return {"start": lsp.position(text, 0), "end": lsp.position(text, len(text))}


def preview(lsp, target, name="job.jsl"):
    return lsp.request("workspace/executeCommand", {"command": "jsl.preview", "arguments": [lsp.uri(name), target]})


# ---- The protocol ----

def test_the_order_of_a_session(start_lsp):
    lsp = start_lsp()
    lsp.open("wrong")
    assert code_of(lsp.request, "textDocument/formatting", {}) == -32002
    lsp.initialize()
    assert code_of(lsp.ask, "formatting") == -32602  # it was opened too early
    assert code_of(lsp.request, "initialize", {}) == -32600
    assert code_of(lsp.request, "jsl/nonsense") == -32601
    assert lsp.request("shutdown") is None
    assert code_of(lsp.request, "workspace/symbol", {"query": ""}) == -32600
    lsp.notify("exit")
    assert lsp.process.wait(60) == 0


@pytest.mark.parametrize("stream", [b"", frame({"method": "exit"}), b"Content-Length: 99\r\n\r\n{"])
def test_an_end_without_shutdown_is_status_1(jsl, stream):
    assert jsl("lsp", "--stdio", stdin=stream, status=1).stdout == b""


@pytest.mark.parametrize("junk, error", [
    (b"hello\r\n\r\n", None), (b"\0\xff" * 900, None), (b"Content-Length: -4\r\n\r\n", None),
    (b"Content-Length: many\r\n\r\n{}", None), (b"Content-Length: 5", None),
    (b"Content-Length: 99999999999999999999999\r\n\r\n", None), (b"Content-Type: x\r\n\r\n{}", None),
    (frame({"method": "$/unknown"}), None), (frame({"id": 9, "result": None}), None),
    (frame({"method": "textDocument/didChange", "params": 3}), None),
    (b"Content-Length: 3\r\n\r\n" + b'{"id": 1}', -32700), (frame(b"{nope"), -32700), (frame(b""), -32700),
    (frame(b'"\xff"'), -32700), (frame(b"[" * 9999), -32700), (frame(b"[]"), -32600), (frame(b"7"), -32600),
    (frame({"id": [1], "method": "shutdown"}), -32600), (frame({"id": None}), -32600),
], ids=lambda value: repr(value)[:40])
def test_bad_input_is_refused_or_passed_over(lsp, junk, error):
    lsp.write(junk)
    number = lsp.send("workspace/executeCommand", {"command": "jsl.targets"})
    errors = []
    while (message := lsp.read()).get("id") != number:
        errors += [message["error"]["code"]] if "error" in message else []
    assert errors == ([error] if error else []) and message["result"]


def test_a_message_may_arrive_in_pieces_and_with_other_headers(lsp):
    body = b'{"id": "\xc3\xa9", "method": "nothing"}'
    for byte in b"Content-Type: a\r\ncontent-length:%d\r\nX: y\r\n\r\n%s" % (len(body), body):
        lsp.write(bytes([byte]))
    assert code_of(lsp.answer, "é") == -32601


def test_a_message_past_the_limit_is_skipped(lsp):
    lsp.write(frame(b" " * (101 << 20)))
    assert code_of(lsp.answer, None) == -32700
    assert lsp.request("workspace/executeCommand", {"command": "jsl.targets"})


def test_positions_past_the_end_are_at_the_end(lsp):
    lsp.open("job a { run x")
    far = {"line": 2**40, "character": 2**40}
    lsp.notify("textDocument/didChange", {"textDocument": {"uri": lsp.uri("job.jsl"), "version": 1}, "contentChanges": [
        {"range": {"start": far, "end": far}, "text": " }\n"},
        {"range": {"start": {"line": 0, "character": 99}, "end": {"line": 0, "character": 99}}, "text": " # c"}]})
    assert lsp.ask("formatting")[0]["range"]["start"] == {"line": 0, "character": 16}
    negative = {"line": -1, "character": 0}
    assert code_of(lambda: lsp.ask("codeAction", range={"start": negative, "end": far})) == -32602


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_edits_keep_the_text_in_step(start_lsp, encoding):
    lsp = start_lsp().initialize(encoding)
    assert lsp.encoding == encoding
    head, tail = 'job a {\n  run x\n  file "f" <<END\n.', ".\nEND\n  memroy\n}\n"
    lsp.open(head + tail)
    pick = random.Random(1)
    for _ in range(300):
        text = lsp.texts["job.jsl"]
        places = [at for at in range(len(head), len(text) - len(tail) + 1) if text[at - 1:at + 1] != "\r\n"]
        start = pick.choice(places)
        end = pick.choice([at for at in places if start <= at < start + 3])
        lsp.change(start, end, "".join(pick.choices(["x", "é", "😀", "語", "\r\n.", "\n.", "\r."], k=3)))
    text = lsp.texts["job.jsl"]
    assert lsp.text_in(text, lsp.diagnostics()[0]["range"]) == "memroy"
    lsp.change(text.index("memroy"), text.index("memroy") + 6, "")
    kept = json.loads(preview(lsp, "v2")["text"])["attributes"]["system"]["files"]["f"]["data"]
    assert kept == text[len(head) - 1:-len(tail) + 2].replace("\r\n", "\n")


# ---- Diagnostics ----

@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_a_diagnostic_has_its_code_and_related_places(start_lsp, encoding):
    lsp = start_lsp().initialize(encoding)
    text = 'job a {\r\n  name "😀é"; duration 1h; duration 2h\r\n  run x\r\n}\r\n'
    lsp.open(text)
    (found,) = lsp.diagnostics()
    assert (found["code"], found["severity"], lsp.text_in(text, found["range"])) == (
        "duplicate-setting", 1, "duration 2h")
    assert lsp.text_in(text, found["relatedInformation"][0]["location"]["range"]) == "duration 1h"
    lsp.change(text.index("; duration 2h"), text.index("\r\n  run"), "")
    assert lsp.diagnostics() == []


def test_used_files_and_unsaved_buffers(jsl, lsp):
    jsl.write("site files/site.jsl", "type nic\n")
    lsp.open('use "site files/../site files/site.jsl"\njob a { nic; run x }\n')
    assert lsp.diagnostics() == []
    lsp.open("type card\n", "site files/site.jsl")
    assert codes(lsp.diagnostics(until=bool)) == ["unknown-word"]
    lsp.close("site files/site.jsl")
    lsp.diagnostics(until=lambda found: not found)

    jsl.write("site files/site.jsl", "\ufefftype nic { pool nonsense }\n")
    lsp.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": lsp.uri("site files/site.jsl"), "type": 2}]})
    (echo,) = lsp.diagnostics(until=bool)
    assert echo["message"].startswith("in site.jsl: ") and echo["range"]["start"] == {"line": 0, "character": 0}
    assert lsp.diagnostics("site files/site.jsl", bool)[0]["range"]["start"] == {"line": 0, "character": 11}
    lsp.close()
    lsp.diagnostics("site files/site.jsl", lambda found: not found)


def test_a_used_file_need_never_have_been_saved(lsp):
    lsp.open('use "new.jsl"\njob a { big(0); run x }\n')
    assert codes(lsp.diagnostics()) == ["unreadable-file"]
    lsp.open("template big(n) { core n }\n", "new.jsl")
    (echo,) = lsp.diagnostics(until=lambda found: codes(found) != ["unreadable-file"])
    assert lsp.text_in(lsp.texts["job.jsl"], echo["range"]) == "big(0)"


def test_a_large_sweep_is_checked_in_full_after_the_quick_pass(lsp):
    lsp.open("job a for i in 1..20000 { core 20000 - i; gpus; run x }\njob b { after a(15000); run y }\n")
    assert codes(lsp.diagnostics()) == ["unknown-word"]
    assert "bad-count" in codes(lsp.diagnostics(until=lambda found: len(found) == 2))


def test_a_program_that_passes_a_limit_says_so(lsp):
    lsp.open("job a for i in 1..200000 { run x }\n")
    assert codes(lsp.diagnostics(until=bool)) == ["limit"]


@pytest.mark.parametrize("form", ["name", "jsl", "rv2"])
def test_what_can_never_fit_shows_on_its_statement(jsl, start_lsp, form):
    jsl.write("small.jsl", SMALL)
    jsl.write("small.rv2", jsl("build", "--to", "rv2", "small.jsl").out)
    lsp = start_lsp().initialize(options={"cluster": "small" if form == "name" else f"small.{form}"})
    text = 'use "small.jsl"\n' * (form == "name") + "job a { node 2 { core 2; gpu 6 }; run x }\n"
    lsp.open(text)
    (found,) = lsp.diagnostics(until=bool)
    assert "can never fit, because 6 gpu" in found["message"] and lsp.text_in(text, found["range"]) == "gpu 6"
    lsp.notify("workspace/didChangeConfiguration", {"settings": {"jsl": {}}})
    lsp.diagnostics(until=lambda found: not found)


def test_a_cluster_is_read_again_once_saved_and_a_bad_one_is_named(jsl, start_lsp):
    lsp = start_lsp().initialize(options={"cluster": "c.json", "target": "v3"})
    lsp.open("job a { node 3; run x }\n")
    assert lsp.diagnostics() == []
    assert [each["params"]["message"].split()[-1] for each in lsp.notices] == ["`v3`", "file"]
    jsl.write("c.json", jsl("build", "--to", "jgf", "-", stdin=SMALL).out)
    lsp.notify("textDocument/didSave", {})
    assert codes(lsp.diagnostics(until=bool)) == ["never-fits"]


def test_target_and_defines(start_lsp):
    lsp = start_lsp().initialize(options={"target": "v1", "defines": {"big": True, "other": "x"}})
    lsp.open("param big = false\njob a { core; if big { memory 1GiB }; run x }\n")
    assert "v1 cannot say" in lsp.diagnostics()[0]["message"]


# ---- Fixes and formatting ----

def test_a_fix_is_a_code_action(lsp):
    text = '# 😀\r\njob a {\r\n  name "😀"; memroy 4GiB\r\n  rack { node }; run x\r\n}\r\n'
    lsp.open(text)
    actions = lsp.ask("codeAction", range=whole(lsp), context={"diagnostics": [], "only": ["quickfix"]})
    assert [codes(action["diagnostics"]) for action in actions] == [["unknown-word"]] * 2
    edits = [edit for action in actions for edit in action["edit"]["changes"][lsp.uri("job.jsl")]]
    assert lsp.edited(text, edits) == text.replace("memroy", "memory").replace("job", "use std.topology\r\njob")
    cursor = lsp.position(text, text.index("ack"))
    assert lsp.ask("codeAction", range={"start": cursor, "end": cursor}, context={"only": ["quickfix"]}) == actions[1:]
    assert lsp.ask("codeAction", range=whole(lsp), context={"only": ["refactor"]}) == []


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_formatting_is_that_of_jsl_fmt(jsl, lsp, path):
    lines = path.read_text().splitlines()
    messy = "\r\n# 😀 é\t\r\n" + "".join(f"{line.strip()}{' ;' * line.endswith('}')}\r\n\r\n" for line in lines)
    for text in (messy.replace("\\\r\n\r\n", "\\\r\n"), "\n".join(lines)):
        lsp.open(text)
        assert lsp.edited(text, lsp.ask("formatting")) == jsl("fmt", "-", stdin=text).out
    lsp.open(path.read_text())
    assert lsp.ask("formatting") == []


def test_a_broken_file_is_not_formatted(lsp):
    lsp.open("job   a {")
    assert lsp.ask("formatting") is None


# ---- Commands ----

def test_a_preview_is_what_jsl_build_prints(jsl, lsp):
    text = SMALL + 'job a for i in 1..20 { container "c"; duration 1h; core; run x \\(i) }\n'
    jsl.write("job.jsl", text)
    lsp.open(text)
    targets = [each["name"] for each in lsp.request("workspace/executeCommand", {"command": "jsl.targets"})]
    assert {"v2", "v1", "plan", "slurm", "kubernetes", "dot", "rv2"} <= set(targets)
    for target in targets:
        built = jsl("build", "--to", target, jsl.folder / "job.jsl", status=None)
        if built.status:
            assert code_of(preview, lsp, target) == -32803
            continue
        shown = preview(lsp, target)
        assert not shown["truncated"]
        wanted = built.stdout.hex() if target == "plan" else built.out
        assert "".join(shown["text"].split()) == "".join(wanted.split())


def test_a_file_that_is_not_open_is_previewed_from_disk(jsl, lsp):
    jsl.write("closed.jsl", "job a { run saved }\n")
    assert '"saved"' in preview(lsp, "v2", "closed.jsl")["text"]
    with pytest.raises(LspError, match="not open, and cannot be read"):
        preview(lsp, "v2", "missing.jsl")
    assert code_of(lsp.request, "workspace/executeCommand",
                   {"command": "jsl.preview", "arguments": ["untitled:Untitled-1"]}) == -32602


def test_a_preview_can_be_refused_cut_short_or_cancelled(lsp):
    lsp.open("job a { memroy; run x }\n")
    with pytest.raises(LspError, match="job.jsl:1: unknown type"):
        preview(lsp, "v2")
    assert code_of(preview, lsp, "v7") == -32602
    lsp.open("job a for i in 1..20000 { run x }\n")
    assert preview(lsp, "v2")["truncated"]
    asking = {"command": "jsl.preview", "arguments": [lsp.uri("job.jsl")]}
    lsp.write(frame({"id": "p", "method": "workspace/executeCommand", "params": asking})
              + frame({"method": "$/cancelRequest", "params": {"id": "p"}}))
    assert code_of(lsp.answer, "p") == -32800
