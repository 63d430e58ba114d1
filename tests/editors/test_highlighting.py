"""Holds the TextMate grammar and the Vim syntax to the same cases, in which «KIND TEXT» marks what TEXT must be."""
import re

import pytest
from conftest import EDITORS, HERE, NODE_MODULES, PROGRAMS, ROOT, run

SHELL = "meta.embedded.block.shellscript"
# kind: its TextMate scopes, and the Vim groups of which one must be innermost
KINDS = {
    "call": ("entity.name.function.jsl", "jslCall"),
    "comment": ("comment.line.number-sign.jsl", "jslComment|jslTagComment|shComment"),
    "constant": ("constant.language.jsl", "jslConstant"),
    "delimiter": ("punctuation.section.embedded.jsl", "jslDelimiter"),
    "document": ("string.unquoted.heredoc.jsl", "jslDocument"),
    "error": ("invalid.illegal.jsl", "jslError|jslBadEscape|jslShellSyntax"),
    "escape": ("constant.character.escape.jsl", "jslEscape"),
    "function": ("support.function.jsl", "jslFunction"),
    "keyword": ("keyword.control.jsl", "jslKeyword|jslModifier"),
    "name": ("variable.other.jsl", "jslName"),
    "number": ("constant.numeric.jsl", "jslNumber"),
    "operator": ("keyword.operator.jsl", "jslOperator"),
    "setting": ("keyword.other.setting.jsl", "jslSetting"),
    "shell": (SHELL, r"jslScript|sh\w+"),
    "shell-keyword": (f"{SHELL} meta.scope.if-block.shell", "shConditional"),
    "shell-variable": (f"{SHELL} variable.other.normal.shell", "shDerefSimple"),
    "string": ("string.quoted.{quotes}.jsl", "jslString"),
    "tag": (f"entity.name.tag.heredoc.jsl - {SHELL}", "jslTag"),
    "type": (f"support.type.jsl - {SHELL}", "jslType"),
    "word": ("string.unquoted.word.jsl - invalid.illegal.jsl", "jslWord"),
}
MARK = re.compile(r"«(\S+) (.*?)»")


def table(file, pattern):
    """Words from one of the compiler's tables."""
    words = re.findall(pattern, (ROOT / "compiler" / file).read_text(encoding="utf-8"), re.M)
    assert words, f"{file} no longer has the table"
    return words


ROW = r'^    \{"([\w-]+)", '
RESERVED = table("syntax/scanner.c", r'\{"(\w+)", TOKEN_\w+, true')
KEYWORDS = table("syntax/scanner.c", r'\{"(\w+)", TOKEN_\w+, false')
DECLARATIONS = table("resolve/statement.c", r'\{"(\w+)", NAMES')
CONDITIONS = table("ir/dependency.c", r'= \{"\w+", +"(\w+)",')
SETTINGS = table("eval/settings/setting.c", ROW) + table("eval/clusters/cluster.c", ROW) + ["pool", "flow"]
SETTINGS += table("../runtime/formats/model/queue_keys.c", ROW)
FUNCTIONS = table("eval/values/function.c", ROW)
UNITS = table("base/quantity.c", r'\{"(\w+)", DIMENSION_') + list("KMGT")

_, *SECTIONS = re.split(r"^== (.*)\n", (HERE / "highlights.txt").read_text(encoding="utf-8"), flags=re.M)
CASES = dict(zip(SECTIONS[::2], SECTIONS[1::2]))
CASES["every word of the compiler"] = "\n".join([
    *(f"x 1 «{'constant' if word in ('true', 'false') else 'keyword'} {word}»" for word in RESERVED),
    *(f"«keyword {word}» x\nx «name {word}»" for word in KEYWORDS + DECLARATIONS),
    *(f"after «keyword {word}» x" for word in CONDITIONS),
    *(f"«setting {word}» «name {word}»" for word in SETTINGS),
    *(f"x «function {word}»(1)" for word in FUNCTIONS),
    *(f"x «number 2{unit}»" for unit in UNITS),
])


def marked_lines(case):
    """Each line without its marks, and the kind, start and end of each mark."""
    for line in CASES[case].splitlines():
        marks = [(mark, len(MARK.sub(r"\2", line[:mark.start()]))) for mark in MARK.finditer(line)]
        yield MARK.sub(r"\2", line), [(mark[1], start, start + len(mark[2])) for mark, start in marks]


@pytest.mark.parametrize("case", CASES)
def test_textmate(case, tmp_path):
    lines = ['# SYNTAX TEST "source.jsl"']
    for text, marks in marked_lines(case):
        lines.append(text)
        for kind, start, end in marks:
            pointer = "#" + " " * (start - 1) + "^" * (end - start) if start else "# <" + "-" * end
            lines.append(f"{pointer} " + KINDS[kind][0].format(quotes="single" if text[start] == "'" else "double"))
    (tmp_path / "case.jsl").write_text("\n".join(lines) + "\n")
    report = run(NODE_MODULES / ".bin/vscode-tmgrammar-test", "-g", EDITORS / "jsl.tmLanguage.json",
                 "-g", NODE_MODULES / "tm-grammars/grammars/shellscript.json", "case.jsl", cwd=tmp_path)
    assert "run successfuly" in report


@pytest.mark.parametrize("case", CASES)
def test_vim(case, neovim, tmp_path):
    lines = list(marked_lines(case))
    (tmp_path / "case.jsl").write_text("".join(text + "\n" for text, _ in lines))
    [found] = neovim("syntax.lua", ["case.jsl"])
    wrong = [(text, text[start:end], kind, groups[start:end])
             for (text, marks), groups in zip(lines, found["groups"], strict=True) for kind, start, end in marks
             if not all(re.fullmatch(KINDS[kind][1], stack[-1]) for stack in groups[start:end])]
    assert not wrong


@pytest.mark.parametrize("words", [SETTINGS, FUNCTIONS], ids=["settings", "functions"])
def test_no_word_outlives_the_compilers(words):
    textmate = (EDITORS / "jsl.tmLanguage.json").read_text()
    vim = (EDITORS / "vim/syntax/jsl.vim").read_text()
    for lists in re.findall(r"[a-z-]+(?:\|[a-z-]+)+", textmate), re.findall(r"s:(?:Word|Either)\('([^']*)'", vim):
        [listed] = [found for found in (set(re.findall(r"[a-z-]+", text)) for text in lists) if words[1] in found]
        assert listed == set(words)


def test_vim_finds_no_fault_in_the_examples(neovim):
    """They are formatted, so indenting them changes nothing."""
    for path, found in zip(PROGRAMS, neovim("syntax.lua", list(map(str, PROGRAMS))), strict=True):
        assert found["indented"] == path.read_text(encoding="utf-8").splitlines(), path
        assert not any(re.fullmatch(KINDS["error"][1], stack[-1]) for line in found["groups"] for stack in line), path


def test_vim_indents_code_and_leaves_documents(neovim, tmp_path):
    wanted = ['job a {', '  name "{" # {', '  let a = [', '    1,', '  ]', '  run a{ \\', '    b', '  script <<END',
              'if { x', '  END', '  if a {', '    core', '  } else {', '    gpu', '  }', '}']
    (tmp_path / "a.jsl").write_text("".join(line.lstrip() + "\n" for line in wanted))
    assert neovim("syntax.lua", ["a.jsl"])[0]["indented"] == wanted
