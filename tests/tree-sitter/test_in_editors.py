"""Sets up Neovim and Helix with the lines of the manual, and looks at the colours. Zed's files are only read."""
import json
import os
import re
import subprocess
import time
import tomllib
from pathlib import Path

import pytest
from conftest import BINARY, EDITORS, PROGRAMS, ROOT, run
from test_agreement import PIECES
from test_highlighting import CASES, FUNCTIONS, SETTINGS, marked_lines
from trees import BUILT, tree_sitter

HERE = Path(__file__).resolve().parent
HELIX = Path(os.environ["HELIX_PREFIX"])
HELIX_RUNTIME = HELIX / "libexec/helix/runtime"
# The kinds of tests/editors/highlights.txt. Marking an error is left to the language server.
CAPTURES = {
    "call": "jsl:function", "comment": "jsl:comment", "constant": "jsl:(boolean|constant.builtin)",
    "delimiter": "jsl:punctuation.special", "document": "jsl:string|python:.*", "error": ".*",
    "escape": "jsl:string.escape", "function": "jsl:function.builtin", "keyword": "jsl:keyword.*",
    "name": "jsl:variable", "number": "jsl:number", "operator": "jsl:operator", "setting": "jsl:property",
    "shell": "bash:.*", "shell-keyword": "bash:keyword", "shell-variable": "bash:variable", "string": "jsl:string",
    "tag": "jsl:label", "type": "jsl:type", "word": "jsl:string",
}
# These lines are syntax errors, or follow one, and a parser reads them otherwise than a pattern does.
BROKEN_LINES = {'name "open', "x 1 true", "x 1 false", "x via"}
SCRIPT = 'job a {\n  core 4\n  script <<END\n    if true; then echo "$HOME"; fi\n  END\n}\n'


def manual(heading, language):
    section = (ROOT / "docs/guide/editors.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)).replace("/path/to/jsl", str(ROOT))


def environment(home):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "HELIX_", "TMUX"))}
    return {**inherited, "HOME": str(home), "PATH": f"{BINARY.parent}:{HELIX / 'bin'}:{os.environ['PATH']}"}


@pytest.fixture
def neovim(tmp_path):
    def call(script, *arguments, parsers=("bash", "python")):
        config = tmp_path / ".config/nvim"
        (config / "parser").mkdir(parents=True)
        (config / "queries/bash").mkdir(parents=True)
        for language in parsers:
            (config / f"parser/{language}.so").symlink_to(HELIX_RUNTIME / f"grammars/{language}.so")
        (config / "queries/bash/highlights.scm").write_text('["if" "fi"] @keyword (variable_name) @variable')
        (config / "init.lua").write_text(manual("Neovim", "lua"))
        (tmp_path / "call.json").write_text(json.dumps({"script": str(HERE / script), "arguments": arguments}))
        run(os.environ["NEOVIM"], "--headless", "-n", "-S", ROOT / "tests/editors/call.lua", cwd=tmp_path,
            env=environment(tmp_path))
        return json.loads((tmp_path / "result.json").read_text())
    return call


def write(folder, texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.jsl").write_text(text)
    return [f"{number}.jsl" for number in range(len(texts))]


def test_neovim_colours_the_cases_of_the_other_highlighters(neovim, tmp_path):
    cases = [list(marked_lines(case)) for case in CASES]
    found = neovim("captures.lua", write(tmp_path, ["".join(f"{text}\n" for text, _ in lines) for lines in cases]))
    wrong = [f"{text[start:end]!r} in {text!r} is {set(captures[start:end])}, not {kind}"
             for lines, file in zip(cases, found, strict=True)
             for (text, marks), captures in zip(lines, file["captures"], strict=True) for kind, start, end in marks
             if text not in BROKEN_LINES
             and not all(re.fullmatch(CAPTURES[kind], capture) for capture in captures[start:end])]
    assert not wrong, "\n".join(wrong)


def test_neovim_takes_a_scripts_language_from_its_first_line(neovim, tmp_path):
    wanted = {("script", "# a comment"): "bash", ("script", "#!/bin/bash -l"): "bash",
              ("script", "#!/usr/bin/env zsh"): "bash", ("script", "#!/usr/bin/python3.11 -u"): "python",
              ("script", "#!/usr/bin/env Rscript"): "r", ("script", "#!/usr/bin/perl -w"): "perl",
              ("script", "#!/usr/bin/env julia"): "julia", ("script", "#!/bin/tcsh"): "jsl",
              ("script", "#!/opt/python/bin/other"): "jsl", ("setup", "#!/usr/bin/python3"): "bash",
              ('file "a"', "#!/bin/bash"): "jsl"}
    texts = [f"{head} <<END\n  {line}\n  x\nEND\n" for head, line in wanted]
    found = neovim("captures.lua", write(tmp_path, texts), parsers=("bash", "python", "r", "perl", "julia"))
    assert {case: file["captures"][2][2].split(":")[0] for case, file in zip(wanted, found)} == wanted


def test_neovim_without_a_parser_for_bash_still_colours_and_indents(neovim, tmp_path):
    [found] = neovim("captures.lua", write(tmp_path, [SCRIPT.replace("  core", "core")]), parsers=())
    assert found["captures"][3][4] == "jsl:shConditional"
    assert found["indented"] == SCRIPT.splitlines()


def test_a_half_typed_line_leaves_the_rest_its_colours(neovim, tmp_path):
    """An open bracket may take in the next line, but not the next job."""
    lines = ['name "open', "name 'open", "let a =", "let", "node 2 {", "}", 'run "a', "script <<", "core 2 where",
             "job", "job a for", "if", "env A =", "$", "slot 2 as", "core 1 +", "use std.", "after",
             "let a = [1,", "core max(", "run a \\("]
    found = neovim("captures.lua", write(tmp_path, [f"job z {{\n  {line}\n  gpu 2\n}}\n{SCRIPT}" for line in lines]))
    wanted = {(2, 2): "jsl:type", (4, 0): "jsl:keyword", (5, 2): "jsl:type", (7, 4): "bash:keyword"}
    wrong = [(line, row) for line, file in zip(lines, found) for (row, column), capture in wanted.items()
             if file["captures"][row][column] != capture and not (row == 2 and line[-1] in "(,")]
    assert not wrong, str(wrong)


def test_editing_gives_the_tree_of_a_new_parse(neovim, tmp_path):
    texts = [path.read_text() for path in [HERE / "corners.jsl"] * 10 + PROGRAMS[::3]]
    found = neovim("edits.lua", write(tmp_path, texts), PIECES, 20)
    assert not found["wrong"] and found["compared"] > 20 * len(texts)


@pytest.mark.parametrize("capture, words", [("property", SETTINGS), ("function.builtin", FUNCTIONS)])
def test_no_word_outlives_the_compilers(capture, words):
    query = (EDITORS / "tree-sitter/queries/highlights.scm").read_text()
    assert set(re.findall(r'"(.*?)"', re.search(rf"#any-of\? @{capture}\s([^)]*)", query)[1])) == set(words)


def test_helix(tmp_path):
    """The theme gives each scope a colour of its own, which tmux reads back."""
    scopes = {"job": "keyword", "core": "type", "4": "constant.numeric", "END": "label", "then": "keyword.control",
              "retry": "variable.other.member", "len": "function.builtin", "unlimited": "constant.builtin",
              "per": "keyword", "def": "keyword.function"}
    colours = {scope: number for number, scope in enumerate(scopes.values(), 100)}
    config, env = tmp_path / ".config/helix", {**environment(tmp_path), "COLORTERM": "truecolor"}
    run("sh", "-ec", manual("Helix", "sh").replace("make tree-sitter\n", ""), cwd=ROOT, env=env)
    (config / "languages.toml").write_text(manual("Helix", "toml"))
    (config / "config.toml").write_text('theme = "test"\n')
    (config / "themes").mkdir()
    (config / "themes/test.toml").write_text('"ui.selection" = {}\n' + "".join(
        f'"{scope}" = "#0000{number:02x}"\n' for scope, number in colours.items()))
    (tmp_path / "a.jsl").write_text(
        f"\n{SCRIPT}job b {{ retry len([1]); duration unlimited; gpu per node\n"
        "  script <<PY\n    #!/usr/bin/env python3\n    def f(): pass\n  PY\n  memory 8gb\n}\n")

    def tmux(*arguments):
        return run("tmux", "-S", "tmux", "-f", "/dev/null", *arguments, cwd=tmp_path, env=env)

    def wait_for(*patterns):
        deadline = time.monotonic() + 60
        while missing := [one for one in patterns if not re.search(one, tmux("capture-pane", "-ep"))]:
            assert time.monotonic() < deadline, f"{missing} not in\n{tmux('capture-pane', '-ep')}"
            time.sleep(0.1)

    tmux("new-session", "-d", "-x", "120", "-y", "30", "hx", "a.jsl")
    try:
        wait_for(*(rf"38;2;0;0;{colours[scope]}m(\x1b\[\d+m)*{word}\b" for word, scope in scopes.items()))
        tmux("send-keys", "]d")
        wait_for("unknown unit")
        tmux("send-keys", "gg", "j", "o", "gpu")
        wait_for(r"\b3(\x1b\[[\d;]*m)* {4}(\x1b\[[\d;]*m)*gpu")
    finally:
        tmux("kill-server")


@pytest.mark.parametrize("query", sorted(BUILT.glob("zed/languages/jsl/*.scm")), ids=lambda path: path.name)
def test_zeds_queries_find_something(query):
    done = tree_sitter("query", query, HERE / "corners.jsl")
    assert done.returncode == 0 and "capture" in done.stdout, done.stderr


def test_zed_can_fetch_the_grammar(tmp_path):
    """With the commands that its extension builder runs."""
    language = tomllib.loads((BUILT / "zed/languages/jsl/config.toml").read_text())
    grammar = tomllib.loads((BUILT / "zed/extension.toml").read_text())["grammars"][language["grammar"]]
    for command in (["init"], ["fetch", "--depth", "1", grammar["repository"], grammar["rev"]],
                    ["checkout", grammar["rev"]]):
        run("git", *command, cwd=tmp_path)
    assert subprocess.run(["diff", "-r", tmp_path / "src", BUILT / "src"]).returncode == 0
