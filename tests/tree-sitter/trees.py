"""Parses programs with bison and with tree-sitter. A tree is a set of (what, start, end), counted in bytes."""
import itertools
import os
import re
import subprocess
from dataclasses import dataclass, field

from conftest import BINARY, ROOT

BUILT = ROOT / "build/tree-sitter"
NODE = re.compile(r"( *)(?:(\w+): )?\((.+?) \[(\d+), (\d+)\] - \[(\d+), (\d+)\]\)*")
STATEMENTS = {"statement", "assignment", "run", "let", "param", "template", "call_statement", "if", "job", "batch",
              "use", "after"}
# What bison's tree calls a node, where that differs. None is a node that it shows only as a part, or not at all.
IN_BISON = {"field": "index", "member": "name", "parameter": "binding", "variable": "binding",
            "named_argument": "binding",
            **dict.fromkeys(["source_file", "block", "head", "key", "phrase", "sharing", "test", "escape", "insertion",
                             "heredoc", "heredoc_tag", "heredoc_body", "shebang"])}


@dataclass
class Node:
    kind: str
    part: str
    start: int
    end: int
    children: list = field(default_factory=list)

    def parts(self, name):
        return [child for child in self.children if child.part == name]


def tree_sitter(*arguments):
    return subprocess.run([os.environ["TREE_SITTER"], *arguments, "--lib-path", BUILT / "jsl.so", "--lang-name", "jsl"],
                          capture_output=True, text=True, errors="replace", timeout=300)


def bison_trees(paths):
    """None stands for a program with a syntax error."""
    printed = subprocess.run([BINARY.parent / "bison-spans"], input="".join(f"{path}\n" for path in paths),
                             stdout=subprocess.PIPE, text=True, check=True).stdout
    for verdict, *lines in map(str.splitlines, re.split(r"^file ", printed, flags=re.M)[1:]):
        yield {(what, int(start), int(end)) for what, start, end in map(str.split, lines)} \
            if verdict == "valid" else None


def read_nodes(printed, text):
    line_starts = [0, *itertools.accumulate(len(line) + 1 for line in text.split(b"\n"))]
    ancestors = [Node("", "", 0, 0)]
    for line in printed.splitlines():
        if found := NODE.fullmatch(line):
            start, end = (line_starts[int(found[group])] + int(found[group + 1]) for group in (4, 6))
            del ancestors[len(found[1]) // 2 + 1:]
            ancestors.append(Node(found[3], found[2], start, end))
            ancestors[-2].children.append(ancestors[-1])
        else:  # the summary of a file with errors, which alone names a missing bracket
            ancestors[0].children.append(Node("ERROR", "", 0, 0))
    return ancestors[0].children


def settle_per(statement, text):
    """As statement_settle_phrase does once bison is done, and highlights.scm for tree-sitter."""
    arguments, phrases = statement.parts("argument"), statement.parts("phrase")
    if len(arguments) != 1 or statement.parts("phrase_value") or not phrases:
        return
    [argument], [phrase] = arguments, phrases
    is_open = argument.kind == "range" and argument.parts("end") and not argument.parts("step")
    per = argument.parts("end")[0] if is_open else argument
    if text[per.start:per.end] == b"per" and text[phrase.start:phrase.end] != b"total":
        per.kind, per.part, phrase.kind, phrase.part = "phrase", "phrase", "name", "phrase_value"
        if is_open:
            argument.children.remove(per)
            argument.end = len(text[:per.start].rstrip())
            statement.children.append(per)


def spans(node, text):
    if node.kind == "statement":
        settle_per(node, text)
    if what := IN_BISON.get(node.kind, node.kind):
        yield what, node.start, node.end
    for child in node.children:
        if node.kind in STATEMENTS and child.part:
            yield f"{child.part}:", child.start, child.end
        if node.kind != "member":
            yield from spans(child, text)


def tree_sitter_trees(paths, folder):
    (folder / "paths").write_text("".join(f"{path}\n" for path in paths))
    done = tree_sitter("parse", "--paths", folder / "paths")
    assert done.returncode in (0, 1), done.stderr
    for path, printed in zip(paths, re.split(r"^(?=\()", done.stdout, flags=re.M)[1:], strict=True):
        text = path.read_bytes()
        yield {span for node in read_nodes(printed, text) for span in spans(node, text)}


def compare(programs, folder):
    """Takes names and bytes. Gives the names of the valid programs, and a report on each that the parsers differ on."""
    paths = [folder / f"{number}.jsl" for number in range(len(programs))]
    for path, text in zip(paths, programs.values()):
        path.write_bytes(text)
    valid, reports = [], []
    for (name, text), wanted, found in zip(programs.items(), bison_trees(paths), tree_sitter_trees(paths, folder),
                                           strict=True):
        if wanted is not None:
            valid.append(name)
        if wanted is not None and wanted != found:
            what, start, end = span = min(wanted ^ found, key=lambda span: (span[2] - span[1], span))
            line = text.count(b"\n", 0, start) + 1
            reports.append(f"{name}, line {line}: only {'bison' if span in wanted else 'tree-sitter'} has "
                           f"{what} {text[start:end][:80]!r} in {text[max(start - 100, 0):start + 100]!r}")
    return valid, reports
