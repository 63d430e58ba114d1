"""On every program that bison takes, tree-sitter finds the same nodes in the same places. On the rest, it ends."""
import ast
import random
import re
import textwrap

import pytest
from conftest import ROOT
from test_highlighting import CASES, marked_lines
from trees import compare

CORPUS = ROOT.parent / "shared/corpus"
PIECES = [*"{}()[],.;=+-*/%^<>#\"'\n \t", "..", "==", "\\(", "\\\n", "<<END\n", "\nEND\n", "1", "2G", "x", "é",
          *(f" {word} " for word in """after and as batch by else exclusive false for if in job let not or param per run
            shared template total true use via where""".split())]


def files(*folders):
    return {str(path): path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.jsl"))}


def in_repository():
    return files(*(ROOT / folder for folder in ("compiler", "docs", "fuzz", "runtime", "stdlib", "tests")))


def cases_without_expectations():
    return {name: re.sub(rb"#! .*", b"", text) for name, text in files(ROOT / "tests/cases").items()}


def in_pages():
    return {f"{page}, block {number}": textwrap.dedent(block).encode()
            for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
            for number, block in enumerate(re.findall(r"^ *```jsl\n(.*?)^ *```", page.read_text(), re.M | re.S))}


def in_python_tests():
    """Any string with a block may be a program; bison tells."""
    return {f"{path}:{node.lineno}:{node.col_offset}": node.value.encode(errors="replace")
            for path in sorted(ROOT.glob("tests/**/*.py")) for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and "{" in node.value}


def in_highlighting_cases():
    return {case: "".join(f"{line}\n" for line, _ in marked_lines(case)).encode() for case in CASES}


def as_people_save_them():
    ways = {"CRLF": lambda text: text.replace(b"\n", b"\r\n"), "a byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
            "no final newline": bytes.rstrip, "tabs": lambda text: text.replace(b"  ", b"\t"),
            "blanks at the ends of lines": lambda text: text.replace(b"\n", b" \t\n")}
    return {f"{name} with {way}": change(text)
            for name, text in in_repository().items() for way, change in ways.items()}


def mutants(count=4000, seed=1):
    chance = random.Random(seed)
    corners = re.split(r"\n(?=[a-z]{3})", (ROOT / "tests/tree-sitter/corners.jsl").read_text())
    others = [text.decode() for text in in_pages().values() if len(text) < 400]
    programs = {}
    for number in range(count):
        tokens = re.findall(r"\w+|.", chance.choice(others if number % 2 else corners), re.S)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(tokens) + 1)
            tokens[at:at + chance.randint(0, 2)] = chance.choices(PIECES, k=chance.randint(0, 2))
        programs[f"mutant {number}"] = "".join(tokens).encode()
    return programs


@pytest.mark.parametrize("programs, least_valid", [
    (in_repository, 100), (cases_without_expectations, 60), (in_pages, 100), (in_python_tests, 500),
    (in_highlighting_cases, 5), (as_people_save_them, 500), (mutants, 800)])
def test_programs(programs, least_valid, tmp_path):
    valid, reports = compare(programs(), tmp_path)
    assert not reports, "\n".join(reports[:20])
    assert len(valid) >= least_valid


def test_the_corners_are_valid(tmp_path):
    assert compare(files(ROOT / "tests/tree-sitter"), tmp_path)[0]


@pytest.mark.skipif(not CORPUS.exists(), reason="there is no ../shared/corpus")
def test_corpus(tmp_path):
    valid, reports = compare(files(CORPUS), tmp_path)
    assert valid and not reports, "\n".join(reports)
