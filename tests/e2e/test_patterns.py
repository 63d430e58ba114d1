"""Runs the command that `pytorch` of std.patterns writes, with a torchrun that prints its arguments."""
import os
import subprocess

SOURCE = """use std.patterns
job train { pytorch(2, 4, ["train.py", 'a "b" $c; *'], port = 1234) }"""


def launch(jsl, **variables):
    jsl.write("torchrun", '#!/bin/sh\nprintf "%s\\n" "$@"\n').chmod(0o755)
    (document,) = jsl.build(SOURCE)
    environment = {"PATH": f"{jsl.folder}:{os.defpath}", **variables}
    return subprocess.run(document["tasks"][0]["command"], env=environment, capture_output=True, text=True, check=False)


def test_torchrun_learns_its_place_and_gets_the_words_untouched(jsl):
    assert launch(jsl, JSL_NODES="2", JSL_NODE_RANK="1", JSL_LEADER="n0").stdout.splitlines() == [
        "--nnodes=2", "--node_rank=1", "--master_addr=n0", "--master_port=1234", "--nproc_per_node=4",
        "train.py", 'a "b" $c; *']


def test_a_missing_variable_is_named(jsl):
    done = launch(jsl)
    assert done.returncode and "JSL_NODES" in done.stderr and not done.stdout
