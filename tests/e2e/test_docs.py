"""The manual's programs compile, its commands print what it shows, and its links lead somewhere."""
import json
import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from live_site import Site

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


def shell(jsl, command):
    """Runs a line as a reader would. The schedulers are stand-ins, so that nothing is ever submitted."""
    tools = jsl.folder / ".tools"
    if not tools.exists():
        jobspec = json.dumps(jsl.build("job a { run true }", "--to", "v1")[0])
        flux = f"""case $1 in batch) echo '{jobspec}' ;; job) grep -q '"version": *1' ;; *) exit 1 ;; esac"""
        for tool, body in {"flux": flux, "sbatch": "exit 1"}.items():
            jsl.write(tools / tool, f"#!/bin/sh\n{body}\n").chmod(0o755)
        (tools / "jsl").symlink_to(jsl.binary)
    environment = {name: value for name, value in jsl.environment.items() if name not in ("FLUX_URI", "COLUMNS")}
    if "--cluster live" in command:
        environment = Site(jsl).install()
    environment["PATH"] = f"{tools}:{environment['PATH']}"
    command = re.sub(r"^jsl submit(?!.*--dry-run)", "jsl submit --dry-run", command)
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=jsl.folder, env=environment, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=60)


def assert_transcript(jsl, transcript):
    """`...` stands for any text."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.M):
        done = shell(jsl, command)
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        assert re.fullmatch(pattern, done.stdout.strip(), re.S), f"$ {command}\n{done.stdout}"
        assert done.returncode == bool(re.search(r"^error|  never  ", shown, re.M)), command


@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in page.read_text()], ids=name)
def test_following_a_page(jsl, page):
    """A block after "`NAME`:" is saved under that name; then what it says to type is typed."""
    text = page.read_text(encoding="utf-8")
    (jsl.folder / "docs").symlink_to(ROOT / "docs")
    for block in FENCED.finditer(text):
        saved = re.search(r"`([\w.]+)`:\n\n\Z", text[:block.start()])
        if block[2] == "console":
            assert_transcript(jsl, block[3])
        elif saved:
            jsl.write(saved[1], block[3])
        elif block[2] == "sh" and block[3].startswith("jsl "):
            done = shell(jsl, block[3])
            assert done.returncode == 0, done.stdout


def test_rv2_is_shown_as_jsl_writes_it(jsl):
    """The page adds line breaks, so a transcript cannot check it."""
    blocks = FENCED.findall((ROOT / "docs/reference/rv2.md").read_text(encoding="utf-8"))
    cluster, job = (text for _, kind, text in blocks if kind == "jsl")
    shown = ["".join(text.split()) for _, kind, text in blocks if kind == "json"]
    jsl.write("tiny.jsl", cluster)
    assert "".join(jsl("build", "tiny.jsl", "--to", "rv2").out.split()) == shown[0]
    placed = jsl("match", "-", "--cluster", "tiny.jsl", "--format", "rv2", "--now", "2027-01-05T08:00Z", stdin=job)
    assert placed.objects[0]["R"] == json.loads(shown[1])


def write_files_of_help(jsl):
    """Those that the examples name."""
    train = "param nodes = 1\njob prepare { run true }\njob train { node nodes { core }; run true }\n"
    for file in ("train.jsl", "draft.jsl", "week.jsl"):
        jsl.write(file, train)
    jsl.write("pipeline.jsl", "job align for n in 0..2 { run true }\njob report { run true }\n")
    jsl.write("site.jsl", "cluster site { node 2 { core 4 } }\n")
    jsl.write("job.sbatch", "#!/bin/bash\n#SBATCH -N2\nhostname\n")
    jsl.write("queue.jsonl", jsl("build", "train.jsl").stdout)
    shutil.copy(EXAMPLES / "cluster.json", jsl.folder)
    jsl("run", "train.jsl")


def test_examples_of_every_help(jsl):
    write_files_of_help(jsl)
    commands = re.findall(r"^  (\w+)  ", jsl("--help").out, re.M)
    assert {"build", "lsp"} <= set(commands)
    for words in [[], *([command] for command in commands)]:
        examples = re.split(r"^Examples?:\n", jsl(*words, "--help").out, flags=re.M)[1].splitlines()
        assert examples, words
        for example in examples:
            if "--reservation" in example:  # it must reach no real scheduler, only the Slurm that is not there
                assert "`scontrol delete` failed" in shell(jsl, f"unset FLUX_URI; {example}").stdout
                continue
            if words == ["serve"]:  # nor may it take over a real Flux
                assert "FLUX_URI is not set" in shell(jsl, f"unset FLUX_URI; {example}").stdout
                continue
            done = shell(jsl, example.strip())
            ends_without_shutdown = words == ["lsp"]
            assert done.returncode == ends_without_shutdown, f"{example}\n{done.stdout}"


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
