"""The man page, as `make install` writes it."""
import re
import subprocess

import pytest
from conftest import BINARY, ROOT


def output(*command, stdin=None):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def page():
    return output("sh", ROOT / "docs/man/page.sh", BINARY, "2026-01-01", "/usr/share/doc/jsl")


def test_it_is_clean(page):
    assert output("mandoc", "-Tlint", "-Wwarning", stdin=page) == ""
    assert not re.search("@[A-Z]+@", page)


def test_it_says_all_that_the_help_does(jsl, page):
    shown = re.sub(".\b", "", output("mandoc", "-Tascii", "-Owidth=500", stdin=page))
    sections = dict(re.findall(r"^   jsl (\w+)\n((?:\n|    .*\n)*)", shown, re.M))
    assert "build" in sections and list(sections) == re.findall(r"^  (\w+)  ", jsl("--help").out, re.M)
    for command, section in sections.items():
        for row in re.findall(r"^(?:  |Usage: )(.*)", jsl(command, "--help").out, re.M):
            assert " ".join(row.replace("`", "").split()) in " ".join(section.split())
    assert jsl("--version").out.strip() in shown
