"""The language server does not make the editor wait: for requests that were cancelled, or for a cluster."""
import os
import subprocess
from pathlib import Path

import pytest

from conftest import BINARY, ENVIRONMENT
from lsp_client import Client, frame

CANCELLED = -32800
THREE_NODES = "job a { node 3; run x }\n"


def hover(lsp, number):
    return frame({"id": number, "method": "textDocument/hover", "params": {
        "textDocument": {"uri": lsp.uri("job.jsl")}, "position": {"line": 0, "character": 9}}})


def cancel(number):
    return frame({"method": "$/cancelRequest", "params": {"id": number}})


def outcomes(lsp, count):
    found = []
    while len(found) < count:
        if "method" not in (message := lsp.read()):
            found.append((message["id"], message["error"]["code"] if "error" in message else "served"))
    return found


def codes(found):
    return [each["code"] for each in found]


def children(process):
    return Path(f"/proc/{process}/task/{process}/children").read_text().split()


# ---- Cancellation. Each write is short enough to arrive whole. ----

def test_only_the_requests_that_are_cancelled_are_dropped(lsp):
    lsp.open(THREE_NODES)
    lsp.write(b"".join(hover(lsp, number) for number in (7, "7", 8, 9)) + cancel(9) + cancel("7") + cancel(99))
    assert outcomes(lsp, 4) == [(7, "served"), ("7", CANCELLED), (8, "served"), (9, CANCELLED)]


def test_a_cancellation_does_not_touch_a_later_request_of_its_id(lsp):
    lsp.open(THREE_NODES)
    lsp.write(hover(lsp, 7) + cancel(7) + hover(lsp, 7) + cancel(8) + hover(lsp, 8))
    assert outcomes(lsp, 3) == [(7, CANCELLED), (7, "served"), (8, "served")]


def test_a_cancellation_is_seen_beyond_one_read(jsl):
    session = (frame({"id": 1, "method": "initialize", "params": {}}) + cancel(1)
               + frame({"id": 2, "method": "workspace/symbol", "params": {"query": ""}})
               + frame({"method": "jsl/padding", "params": "x" * 300000}) + cancel(2)
               + frame({"id": 3, "method": "shutdown"}) + cancel(3))
    (jsl.folder / "session").write_bytes(session)
    with open(jsl.folder / "session") as stream:
        out = subprocess.run([BINARY, "lsp"], stdin=stream, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert out.count('"error"') == out.count(str(CANCELLED)) == 1 and out.count('"result"') == 2


def test_a_running_preview_is_stopped(lsp):
    lsp.open(r"job a for i in 1..100000 { core 1 + i; run x \(i) }")
    number = lsp.send("workspace/executeCommand",
                      {"command": "jsl.preview", "arguments": [lsp.uri("job.jsl"), "slurm"]})
    lsp.ask("hover", 0)
    lsp.write(cancel(number))
    assert outcomes(lsp, 1) == [(number, CANCELLED)]


# ---- The cluster ----

class Scheduler:
    """An scontrol that lists its nodes only when the test lets it."""

    def __init__(self, folder):
        self.folder = folder / "bin"
        self.folder.mkdir()
        os.mkfifo(self.folder / "nodes")
        for name, code in (("sbatch", "exit 1"), ("scontrol", f"""cd '{self.folder}'; case $* in
                *node*) echo >>calls; cat nodes ;;
                *partition*) echo 'PartitionName=main Default=YES Nodes=ALL State=UP TotalNodes=2' ;; esac""")):
            (self.folder / name).write_text(f"#!/bin/sh\n{code}\n")
            (self.folder / name).chmod(0o755)

    def answer(self, nodes):
        listing = "".join(
            f"NodeName=n{n} CoresPerSocket=4 CPUTot=4 RealMemory=1000 Sockets=1 State=IDLE ThreadsPerCore=1\n"
            for n in range(nodes))
        subprocess.run(["tee", self.folder / "nodes"], input=listing.encode(), stdout=subprocess.DEVNULL, timeout=120)

    @property
    def calls(self):
        return (self.folder / "calls").read_text().count("\n") if (self.folder / "calls").exists() else 0


@pytest.fixture
def scheduler(tmp_path):
    return Scheduler(tmp_path)


@pytest.fixture
def live(scheduler, tmp_path):
    environment = {name: value for name, value in ENVIRONMENT.items() if name != "FLUX_URI"}
    client = Client(BINARY, tmp_path,
                    {**environment, "PATH": f"{scheduler.folder}:{environment['PATH']}", "JSL_TIMEOUT": "1000"})
    yield client
    client.stop()


def test_all_else_is_answered_while_the_cluster_loads(live, scheduler):
    live.initialize(options={"cluster": "live"}).open(THREE_NODES + "job b { memroy 1G; run x }\n")
    assert codes(live.diagnostics()) == ["unknown-word"]
    assert "node" in live.ask("hover", 9)["contents"]["value"] and live.ask("completion", 8)
    live.change(len(THREE_NODES), len(live.texts["job.jsl"]), "")
    assert live.diagnostics() == []
    scheduler.answer(2)
    assert codes(live.diagnostics(until=bool)) == ["never-fits"]


def test_the_scheduler_is_asked_once_and_again_when_the_options_change(live, scheduler):
    live.initialize(options={"cluster": "live"}).open(THREE_NODES)
    scheduler.answer(2)
    for count in "456":
        live.change(13, 14, count)
        live.notify("textDocument/didSave", {})
        assert count in live.diagnostics(until=bool)[0]["message"]
    assert scheduler.calls == 1
    live.notify("workspace/didChangeConfiguration", {"settings": {"jsl": {"cluster": "live"}}})
    scheduler.answer(6)
    live.change(0, 0, "job b { node 7; run x }\n")
    assert [each["range"]["start"]["line"] for each in live.diagnostics(until=bool)] == [0]


@pytest.mark.parametrize("is_file", [False, True], ids=["block", "file"])
def test_a_file_or_block_named_live_wins(jsl, live, scheduler, is_file):
    block = "cluster live { node 2 { core 4 } }\n"
    jsl.write("live" if is_file else "other", block)
    live.initialize(options={"cluster": "live"}).open(THREE_NODES + block * (not is_file))
    assert codes(live.diagnostics(until=bool)) == ["never-fits"] and scheduler.calls == 0


def test_a_scheduler_that_fails_is_told_of_once(live, scheduler):
    live.initialize(options={"cluster": "live"}).open(THREE_NODES)
    scheduler.answer(0)
    while not live.notices:
        live.read()
    live.change(13, 14, "4")
    assert live.diagnostics() == [] and scheduler.calls == 1
    assert [each["params"]["message"] for each in live.notices] == ["jsl: `scontrol show node` printed no nodes"]


def test_the_server_can_end_while_the_scheduler_hangs(live, scheduler):
    live.initialize(options={"cluster": "live"}).open(THREE_NODES)
    with open(scheduler.folder / "nodes", "wb", buffering=0) as nodes, pytest.raises(BrokenPipeError):
        live.stop()
        while True:  # until the scheduler's command has been ended too
            nodes.write(b"\n")


def test_the_check_sees_buffers_that_were_opened_after_the_cluster_loaded(jsl, start_lsp):
    jsl.write("slurm.conf", "NodeName=n[1-2] CPUs=4\nPartitionName=main Nodes=ALL Default=YES\n")
    jsl.write("size.jsl", "let size = 1\n")
    lsp = start_lsp().initialize(options={"cluster": "slurm.conf"})
    lsp.open(THREE_NODES, "first.jsl")
    lsp.diagnostics("first.jsl", until=bool)
    lsp.open("", "empty.jsl")
    lsp.open("let size = 9\n", "size.jsl")
    lsp.open('use "size.jsl"\njob a { node size; run x }\n')
    assert "9" in lsp.diagnostics(until=bool)[0]["message"]


def test_a_cluster_whose_process_was_killed_is_loaded_again(live, scheduler):
    live.initialize(options={"cluster": "live"}).open(THREE_NODES)
    scheduler.answer(2)
    live.diagnostics(until=bool)
    (keeper,) = children(live.process.pid)
    os.kill(int(keeper), 9)
    while ") Z " not in Path(f"/proc/{keeper}/stat").read_text():
        pass
    live.change(13, 14, "4")
    scheduler.answer(2)
    assert "4" in live.diagnostics(until=bool)[0]["message"]
