"""Every program in the manual compiles with no warning, and every link leads somewhere."""
import re

import pytest
from conftest import ROOT

EXAMPLES = ROOT / "docs/examples"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)


def name(path):
    return str(path.relative_to(ROOT))


def programs_in_pages():
    for page in PAGES:
        if page.name == "diagnostics.md":  # half are wrong on purpose; test_explain.py runs them
            continue
        text = page.read_text(encoding="utf-8")
        for block in FENCED.finditer(text):
            if block[2] == "jsl":
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[3], id=f"{name(page)}:{line}")


def assert_compiles(jsl, file, source):
    """A module or a cluster has no jobs, so it can only be checked."""
    assert jsl("check", file, stdin=source, cwd=EXAMPLES).err == ""
    if re.search(r"^\s*(job|batch) ", source, re.M):
        built = jsl("build", file, stdin=source, cwd=EXAMPLES)
        assert jsl.validate(built.objects) and built.err == ""


@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.jsl")), ids=name)
def test_example(jsl, path):
    assert_compiles(jsl, path, path.read_text(encoding="utf-8"))
    assert f"]({path.relative_to(EXAMPLES)})" in (EXAMPLES / "README.md").read_text(), "it is not in the index"


@pytest.mark.parametrize("source", programs_in_pages())
def test_program_in_a_page(jsl, source):
    assert_compiles(jsl, "-", source)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link within the project."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{name(target)}#{anchor}"


def test_every_page_is_linked_to():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert not set(PAGES[1:]) - linked
