"""Completion as real bash and zsh do it, on a terminal."""
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ENVIRONMENT, ROOT

SCRIPTS = ROOT / "compiler/cli/completion"
# In both, Tab puts every match on the line.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f". '{SCRIPTS}/jsl.bash'; bind 'TAB: insert-completions'"),
    "zsh": (["zsh", "-fi"], f"fpath=('{SCRIPTS}' $fpath); autoload compinit; compinit -Du; bindkey -e; "
            "all() { _main_complete; compstate[insert]=all }; zle -C all complete-word all; bindkey '^I' all"),
}


def read_reply(terminal):
    seen = ""
    while not (reply := re.search(r"<<(.*)>>", seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 65536).decode()
    return reply[1].split("|")


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    """Gives the words offered at the end of a line."""
    command, setup = SHELLS[request.param]
    folder = tmp_path_factory.mktemp("completion")
    for name in ("train.jsl", "two words.jsl", "cluster.json"):
        (folder / name).touch()
    terminal, theirs = pty.openpty()
    path = f"{Path(BINARY).parent}:{os.environ['PATH']}"
    shell = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder, start_new_session=True,
                             env={**ENVIRONMENT, "PATH": path, "TERM": "dumb", "HOME": str(folder)})
    os.write(terminal, f"""{setup}; reply() {{ local IFS='|'; echo "<"'<'"$*"'>'">"; }}; reply\n""".encode())
    read_reply(terminal)

    def offered(line):
        os.write(terminal, f"{line}\t\x01reply \n".encode())
        return {word.rstrip("=") for word in read_reply(terminal)[line.count(" "):]}
    yield offered
    shell.kill()
    shell.wait()
    os.close(terminal)
    os.close(theirs)


def commands(jsl):
    return re.findall(r"^  (\w+)  ", jsl("--help").out, re.M)


def test_commands(jsl, complete):
    assert complete("jsl ") == {*commands(jsl), "help", "--help", "--version"}
    assert complete("jsl s") == {"schedule", "serve", "status", "submit"}
    assert complete("jsl help b") == {"build"}


def test_each_command_has_its_own_flags(jsl, complete):
    for command in commands(jsl):
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", jsl(command, "--help").out, re.M)
        assert "--help" in flags and complete(f"jsl {command} --") == set(flags)
    assert complete("jsl fmt -") >= {"-h", "--check"}


@pytest.mark.parametrize("command", ["build", "check", "submit"])
def test_targets_are_those_that_the_command_takes(jsl, complete, command):
    def takes(target):
        return "missing.jsl" in jsl(command, "missing.jsl", "--to", target, status=2).err

    known = complete("jsl check --to ") | {"rv1", "rv2", "jgf"}
    assert known > {"v2", "plan", "run", "slurm"}
    assert complete(f"jsl {command} --to ") == set(filter(takes, known))


def test_policies_and_formats_are_those_that_jsl_names(jsl, complete):
    def refusal(flag):
        return jsl("match", "train.jsl", flag, "?", status=2).err

    policies = re.search(r"takes (.*), not", refusal("--policy"))[1]
    assert complete("jsl match --policy ") == set(re.split(", | or ", re.sub("-?NAME", "", policies)))
    formats = re.search(r"there are (.*)\)", refusal("--format"))[1]
    assert complete("jsl schedule --format ") == set(re.split(", | and ", formats))


def test_topics(complete):
    codes = re.findall(r'^CODE\(\w+, "(.*?)"', (ROOT / "compiler/base/codes.def").read_text(), re.M)
    assert complete("jsl explain ") > {*codes, "std", "std.patterns", "systems"}
    assert complete("jsl explain duration-u") == {"duration-unit"}


@pytest.mark.parametrize("line, words", [
    ("jsl check t", {"train.jsl", "two words.jsl"}),
    ("jsl build --yaml tr", {"train.jsl"}),
    ("jsl build --lossy tr", {"train.jsl"}),
    ("jsl build -o cl", {"cluster.json"}),
    ("jsl match train.jsl --cluster cl", {"cluster.json"}),
    ("jsl import --cluster l", {"live"}),
    ("jsl match --cluster=cl", {"--cluster=cluster.json"}),
    ("jsl build train.jsl --to=sl", {"--to=slurm"}),
    ("jsl build --to v1 tr", {"train.jsl"}),
    ("jsl build -- tr", {"train.jsl"}),
    ("jsl match --repeat tr", {"tr"}),
    ("jsl build -D tr", {"tr"}),
    ("jsl lsp tr", {"tr"}),
    ("jsl serve tr", {"tr"}),
    ("jsl serve --det", {"--detach"}),
])
def test_files_and_values(complete, line, words):
    assert complete(line) == words
