"""The extension, installed in a real VS Code. The tests share one window, since it is slow to open."""
import chromium
import pytest
from conftest import BINARY
from selenium.webdriver.common.keys import Keys
from vscode import Server, Window, until

LINES = ".view-line"
NOTICES = ".notification-toast .notification-list-item-message"
OFFERS = ".suggest-widget.visible .label-name"
CHOSEN_OFFER = ".suggest-widget.visible .focused .label-name"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")).running() as running:
        yield running


@pytest.fixture(scope="module")
def window(server, tmp_path_factory):
    """On a folder that is not trusted, with jsl found on PATH."""
    with chromium.start("--window-size=1300,700", "--disable-gpu") as driver:
        server.log_in(driver)
        opened = Window(driver, server, tmp_path_factory.mktemp("work"))
        opened.open("first.jsl", "job a { memroy; run x }\n")
        opened.counts_errors(1)
        opened.close_all()
        yield opened


@pytest.fixture
def code(window, server):
    window.counts_errors(0)
    yield window
    server.configure()
    window.close_all()


def test_a_mistake_is_marked_as_it_is_typed_and_a_quick_fix_mends_it(code):
    code.open("fix.jsl", "job a { | 4GiB; run x }\n")
    code.insert("memroy")
    code.type(Keys.ESCAPE, Keys.LEFT)
    until(lambda: code.texts(".squiggly-error") and code.texts(".lightBulbWidget, [class*='codicon-gutter-lightbulb']"))
    code.press(Keys.CONTROL, ".")
    code.shows(".action-widget .focused", "did you mean `memory`?")
    code.type(Keys.ENTER)
    code.counts_errors(0)
    code.saves("fix.jsl", "job a { memory 4GiB; run x }\n")


def test_a_dot_offers_the_columns_of_a_sheet(code):
    (code.folder / "samples.csv").write_text("name,reads,kind\nliver,liver.fq,tumour\n")
    code.open("columns.jsl", 'job a for s in table("samples.csv") { run x \\(s|) }\n')
    code.type(".")
    code.lists(OFFERS, ["name", "reads", "kind"])
    code.type(Keys.DOWN)
    code.lists(CHOSEN_OFFER, ["reads"])
    code.type(Keys.ENTER)
    code.saves("columns.jsl", 'job a for s in table("samples.csv") { run x \\(s.reads) }\n')


def test_enter_after_a_whole_word_keeps_it_and_ends_the_line(code):
    code.open("enter.jsl", "job a {\n  memory 4|\n}\n")
    code.type("G")
    code.lists(OFFERS, ["4G", "4GB", "4GiB"])
    code.type(Keys.ENTER)
    code.insert("run x")
    code.saves("enter.jsl", "job a {\n  memory 4G\n  run x\n}\n")


def test_hints_hover_rename_and_formatting(code):
    code.open("names.jsl", "let wi|dth=4\njob a {node 2{core   width};run x }\n")
    code.shows(LINES, "(8 in all)")
    code.command("Show or Focus Hover")
    code.shows(".monaco-hover", "width = 4")
    code.type(Keys.ESCAPE, Keys.F2)
    until(lambda: code.texts(".rename-input:focus"))
    code.type("cores", Keys.ENTER)
    code.saves("names.jsl", "let cores=4\njob a {node 2{core   cores};run x }\n")
    code.command("Format Document")
    code.saves("names.jsl", "let cores = 4\njob a { node 2 { core cores }; run x }\n")


def test_the_colours_of_the_grammar_and_of_the_server_agree(code):
    code.open("colours.jsl", "let time = 1h\njob a { run x }\njob b {\n  after a\n  duration time\n"
                             "  script <<END\n    case $1 in\n      x) ls ;;\n    esac\n  END\n}\n")
    # Only the server knows that the second `a` is a job, and only the grammar knows the shell.
    until(lambda: code.colour("a", 4) == code.colour("a", 2) is not None)
    until(lambda: code.colour("esac", 9) == code.colour("job", 2) is not None)
    assert code.colour("duration", 5) not in (None, code.colour("time", 5))
    until(lambda: not code.texts(".unexpected-closing-bracket"))


def test_the_preview_follows_edits_sheets_and_settings(code, server):
    (code.folder / "sizes.csv").write_text("memory\n5M\n")
    code.open("shown.jsl", 'param n = 1\njob a for s in table("sizes.csv") {\n'
                           "  core n; memory number(s.memory); duration 1|h; run x\n}\n")
    script = code.preview("slurm")
    code.shows(script, "#SBATCH --time=01:00:00")
    until(lambda: code.texts("[data-mode-id='shellscript']"))
    code.insert("x")
    code.shows(script, "No output for slurm:")
    until(lambda: code.texts(script)[1].startswith("shown.jsl:3: "))
    code.type(Keys.BACKSPACE)
    code.insert("2")
    code.shows(script, "#SBATCH --time=12:00:00")
    server.configure(defines={"n": "7"})
    code.shows(script, "#SBATCH --cpus-per-task=7")
    (code.folder / "sizes.csv").write_text("memory\n6M\n")
    code.shows(script, "#SBATCH --mem=6M")


def test_two_previews_follow_one_source_and_say_when_they_are_cut_short(code):
    code.open("two.jsl", "job a for i in 1..2| { run x }\n")
    jobspecs = code.preview("v2")
    until(lambda: code.texts("[data-mode-id='jsonl']"))
    summary = code.preview("summary")
    code.press(Keys.CONTROL, "2")
    code.has_focus("summary")
    code.command("View: Move Editor into Group Below")
    until(lambda: code.texts(jobspecs) and code.texts(summary))
    code.press(Keys.CONTROL, "1")
    code.has_focus("/two.jsl")
    code.insert("0000")
    code.shows(summary, "20000 jobs")
    code.shows(jobspecs, "Only the first jobs are shown")


def test_the_cluster_and_the_target_are_checked(code, server):
    (code.folder / "site.jsl").write_text('cluster c { hosts "n1"; node 1 { core 8; memory 8GiB } }\n')
    code.open("fit.jsl", "job a { memory 9GiB; run x }\njob b { memory 1GiB; run x }\n")
    server.configure(cluster="site.jsl")
    code.counts_errors(1)
    server.configure(target="v1")
    code.counts_errors(2)


def test_a_wrong_program_gets_one_message_with_the_cause(code, server):
    broken = code.folder / "broken"
    broken.write_text("#!/bin/sh\necho 'libcsv.so.3: cannot open' >&2; exit 127\n")
    broken.chmod(0o755)
    code.open("wrong.jsl", "job a { memroy; run x }\n")
    for path, cause in [("no-jsl", "no-jsl is not on PATH"), ("/bin/true", "/bin/true is not jsl"),
                        (str(code.folder), f"{code.folder} is not a program that you may run"),
                        (str(broken), f"{broken} failed: libcsv.so.3: cannot open")]:
        server.configure(path=path)
        code.lists(NOTICES, [f"jsl did not start: {cause}. Check the setting jsl.path."])
        code.command("Notifications: Clear All Notifications")
    code.counts_errors(0)
    broken.unlink()
    broken.symlink_to(BINARY)
    code.command("jsl: Restart the language server")
    code.counts_errors(1)


def test_a_folder_supplies_the_program_only_once_it_is_trusted(code, server):
    own, starts = code.folder / "own", code.folder / "starts"
    own.write_text(f'#!/bin/sh\necho "$1" >> {starts}\nexec {BINARY} "$@"\n')
    own.chmod(0o755)
    (code.folder / ".vscode").mkdir()
    (code.folder / ".vscode/settings.json").write_text(f'{{"jsl.path": "{own}", "jsl.target": "v1"}}')
    code.open("trust.jsl", "job a { memory 1GiB; run x }\n")
    code.counts_errors(1)  # so the folder's settings have been read
    server.configure(path="./own")
    code.shows(NOTICES, "the relative path ./own needs a trusted workspace folder")
    assert not starts.exists()
    (code.folder / ".vscode/settings.json").write_text('{"jsl.target": "v1"}')
    code.command("Workspaces: Manage Workspace Trust")
    code.shows(".workspace-trust-editor .monaco-button", "Trust")
    code.press(Keys.CONTROL, Keys.ENTER)
    until(lambda: starts.exists() and "lsp" in starts.read_text())
    code.counts_errors(1)
