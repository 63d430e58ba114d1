"""jsl fmt: the style, and how files are treated."""
import os

import pytest
from conftest import ROOT

UNTIDY = "job a{run x }"
TIDY = "job a { run x }\n"

STYLE = {
    "empty": ("\n \n", ""),
    "operators": ("let x=- a+b*( c-1 )- -2", "let x = -a + b * (c - 1) - -2\n"),
    "hyphen": ("let x=a-b+a -b", "let x = a-b + a - b\n"),
    "call": ("f( a,b=1 );core (2)", "f(a, b = 1); core (2)\n"),
    "template": ("template t ( a ){ }", "template t(a) {}\n"),
    "ranges": ("core 2 .. 64 by * 2;gpu 1 ..as g", "core 2..64 by *2; gpu 1.. as g\n"),
    "index": ("core[1,xs [ 0 ]]", "core [1, xs[0]]\n"),
    "key": ('attr user . a="  \\( 1+2 ) "', 'attr user.a = "  \\(1 + 2) "\n'),
    "words": ("run   a,b  'c  d'e=\\( 1 ) ;", "run a,b 'c  d'e=\\(1)\n"),
    "long block": ("node{core;gpu\nmemory 1G}", "node {\n  core; gpu\n  memory 1G\n}\n"),
    "blank lines": ("\na {\n\nb\n\n\n# c\n\n}\n\n", "a {\n  b\n\n  # c\n}\n"),
    "list": ("let x = [\n\n1, # a\n   # b\n[2,\n3],\n  ]", "let x = [\n  1,  # a\n  # b\n  [2,\n    3],\n]\n"),
    "continuation": ("run a\\\n      b \\\n\nrun c\\\nd", "run a \\\n  b\n\nrun c\\\nd\n"),
    "aligned": ("a 'é' # 1\nb # 2 \n\nlonger # 3", "a 'é'  # 1\nb      # 2\n\nlonger  # 3\n"),
    "allow": ("a { b # jsl: allow x\n}", "a { b  # jsl: allow x\n}\n"),
    "script": ("a {script << E #c\n\tx \n\n\t \n\t\ty\nE\n}",
               "a {\n  script <<E  #c\n    x \n\n     \n    \ty\n  E\n}\n"),
    "blank script": ("script <<E\n \n  E", "script <<E\n \nE\n"),
    "windows": ("\ufeffa {\r\nb\n}", "\ufeffa {\r\n  b\r\n}\r\n"),
}


@pytest.mark.parametrize("written, wanted", STYLE.values(), ids=STYLE)
def test_style(jsl, written, wanted):
    assert jsl("fmt", "-", stdin=written).out == wanted
    assert jsl("fmt", "--check", "-", stdin=wanted).out == ""


def test_rewrites_through_a_link_and_keeps_the_mode(jsl):
    path = jsl.write("real.jsl", UNTIDY)
    path.chmod(0o640)
    (jsl.folder / "link.jsl").symlink_to("real.jsl")
    assert jsl("fmt", "link.jsl").out == ""
    assert path.read_text() == TIDY
    assert path.stat().st_mode & 0o777 == 0o640
    assert (jsl.folder / "link.jsl").is_symlink()
    assert sorted(os.listdir(jsl.folder)) == ["link.jsl", "real.jsl"]


def test_a_tidy_file_is_not_touched(jsl):
    path = jsl.write("a.jsl", TIDY)
    os.utime(path, (1, 1))
    jsl("fmt", "a.jsl")
    assert path.stat().st_mtime == 1


def test_check_lists_and_writes_nothing(jsl):
    path = jsl.write("a.jsl", UNTIDY)
    jsl.write("b.jsl", TIDY)
    assert jsl("fmt", "--check", "a.jsl", "b.jsl", "-", stdin=UNTIDY, status=1).out == "a.jsl\n<stdin>\n"
    assert path.read_text() == UNTIDY


@pytest.mark.parametrize("content", [b"job a{run x", b"let x=\xff", b'{"version": 1}', b"#" * (17 << 20)],
                         ids=["syntax", "encoding", "json", "too large"])
def test_a_bad_file_is_left_and_the_rest_are_formatted(jsl, content):
    bad, good = jsl.write("bad.jsl", content), jsl.write("good.jsl", UNTIDY)
    assert "bad.jsl" in jsl("fmt", "bad.jsl", "good.jsl", status=1).err
    assert bad.read_bytes() == content
    assert good.read_text() == TIDY
    assert jsl("fmt", "-", stdin=content, status=1).out == ""


def test_a_result_too_large_to_read_back_is_refused(jsl):
    result = jsl("fmt", "-", stdin="a {\n" * 100 + "b\n" * 90000 + "}\n" * 100, status=1)
    assert "16 MiB" in result.err and result.out == ""


def test_what_cannot_be_rewritten(jsl):
    assert "cannot read" in jsl("fmt", "missing.jsl", status=2).err
    assert "not a regular file" in jsl("fmt", "/dev/stdin", stdin=UNTIDY, status=2).err


def test_the_library_and_the_examples_are_formatted(jsl):
    files = [path for folder in ("stdlib", "docs") for path in (ROOT / folder).rglob("*.jsl")]
    assert jsl("fmt", "--check", *files).out == ""
