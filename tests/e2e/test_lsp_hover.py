"""Hover and inlay hints. A `‸` marks the cursor, and `«...»` a hint."""
import re

import pytest
from conftest import BINARY, ENVIRONMENT, ROOT
from lsp_client import Client


def hover(lsp, marked):
    result = lsp.ask_at_mark("hover", marked)
    return result and result["contents"]["value"]


def hinted(lsp, text, start=0, end=None):
    lsp.open(text)
    span = {"start": lsp.position(text, start), "end": lsp.position(text, len(text) if end is None else end)}
    return lsp.edited(text, [{"range": {"start": hint["position"], "end": hint["position"]},
                              "newText": f"«{hint['label']}»"}
                             for hint in lsp.ask("inlayHint", range=span)])


@pytest.mark.parametrize("marked, said", [
    ("j‸ob a { run a }", "once for each task"),
    ("job a f‸or i in 1..2 { run a }", "A sweep"),
    ("job a { duration‸ 1h; run a }", "time limit"),
    ("job a { duration unl‸imited; run a }", "No time limit"),
    ("job a { sc‸ript \"x\" }", 'script <<TAG\nscript "PATH"'),
    ("job a { wi‸thin r; run a }", "only in that reservation"),
    ("type t { wi‸thin node }", "stands in one of these"),
    ("type t { pool by‸tes }", "sizes"),
    ("subsystem s { fl‸ow }", "supply path"),
    ('cluster c { node { na‸me "n" } }', "this block's resource"),
    ('cluster c { node; que‸ue "q" }', "partition"),
    ('cluster c { node; queue "q" o‸n "node0" }', "in the queue"),
    ('cluster c { node; queue "q" { max-no‸des 2 } }', "most nodes"),
    ('cluster c { node; queue "q" { do‸wn } }', "starts no jobs"),
    ('cluster c { node; queue "q" { max-duration unl‸imited } }', "No time limit"),
    ('cluster c { node { do‸wn } }', "unavailable"),
    ('job a { na‸me "n"; run a }', "scheduler shows"),
    ("job a { slot { gpu } o‸r slot { core }; run a }", "first alternative"),
    ("let x = true o‸r false", "either"),
    ("let x = ce‸il(1.5)", "Rounds up"),
    ("if true { } el‸se { }", "condition is false"),
    ("job b { run b }\njob a { after a‸ny b; run a }", "has ended"),
    ("job a { core; gpu 2 p‸er node; run a }", "each node"),
    ("job a { core sha‸red; run a }", "Other jobs"),
    ("let x = 32‸G", "34,359,738,368 bytes"),
    ("let x = 1h3‸0m", "5,400 seconds"),
    ("let x = 250‸ms", "0.25 seconds"),
    ("let x = 1.5‸kW", "1,500 watts"),
    ("let x = 10‸Gbps", "10,000,000,000 bits a second"),
    ("use std.patterns\njob a { mp‸i(4); run a }", "template mpi("),
    ("param n = 4\nlet m = n * 2GiB\njob a { core; memory ‸m; run a }", "\nm = 8GiB\n"),
    ("job a for t in [1, 2], u in [7, 8] { run a \\(‸t) }", "\nt = 1\nt = 2\n`"),
    ("job a for t in 1..50 { let ‸u = t * 2; run a \\(u) }", "u = 16\n# and others"),
    ("template t(n) { core ‸n }\njob a { t(2); run a }\njob b { t(3); run b }", "n = 2\nn = 3"),
    ("job a for t in 1..2 { if t > 1 { let n = 5 } else { let n = 6 }; core ‸n; run a }", "n = 6"),
    ("job a for ‸t in 1..2, u in 1..40000 { run a }", "in a sample of the sweep"),
    ("job a { node 4 { slot 2 { co‸re 8 } }; run a }", "Total: 64 in the job.\n\nExclusive: it is in a slot."),
    ("job a { node 4 { core; mem‸ory 512MiB }; run a }", "Total: 2GiB in the job.\n\nExclusive: it is in an implied"),
    ("job a { no‸de 4 { core }; run a }", "Total: 4 in the job.\n\nShared: it is outside every slot"),
    ("job a { no‸de 4; run a }", "Total: 4 in the job.\n\nExclusive"),
    ("job a { node { g‸pu; slot { core } }; run a }", "even outside a slot"),
    ("job a { node exclusive { mem‸ory 1GB; slot { core } }; run a }", "Exclusive: it is beneath"),
    ("job a { slot 2 { co‸re 2 }; slot { core 3 }; run a }",
     "Total: 4 in the job.\n\nAll `core` that the job names: 7."),
    ("job a { node 2..4 { co‸re 2 }; run a }", "Total: 4..8 in the job."),
    ("job a for n in [2, 8] { node n { co‸re 2 }; run a }", "Total: 4 to 16 in the job, depending on"),
    ("job a { slot 4 { core }; g‸pu 2 per node; run a }", "2 on each node"),
    ("cluster c { node 4 { socket 2 { mem‸ory 64GiB } } }", "Total: 512GiB in the cluster."),
    ("job ‸a { duration 2h; node 2 { core 4 }; run a }", "Total: 2 nodes, 2 tasks, 8 cores, 16 core-hours."),
    ("job a for n in [1, 3] { core n; run a }\njob b { after ‸a; run b }",
     "1..3 cores.\n\nAll 2 jobs: 2 nodes, 2 tasks, 4 cores"),
    ("job a { run a }\njob ‸b { after failed a; run b }", "Waits for `a` to fail."),
    ("job a for i in 1..2 { run a }\njob ‸b for i in 1..2 { after a(i); run b }", "`b.1`, for one, waits for `a.1`"),
])
def test_hover(lsp, marked, said):
    assert said in hover(lsp, marked)


@pytest.mark.parametrize("marked", [
    "# a j‸ob", "job a { run echo a‸nd }", "job a { env sha‸red = 1; run a }", 'job a { name "o‸r"; run a }',
    "job a { script <<E\no‸r\nE\n}", "job a { core unkn‸own }", "‸",
])
def test_no_hover(lsp, marked):
    assert hover(lsp, marked) is None


def test_range_on_text_with_emoji(lsp):
    marked = 'job a {\r\n  name "🙂"; dur‸ation 1h; run a }'
    assert lsp.text_in(marked.replace("‸", ""), lsp.ask_at_mark("hover", marked)["range"]) == "duration"


def test_users_text_stays_text(lsp):
    said = hover(lsp, "# ![a](b) <i> `x*y` *z*\n# - item\nlet ‸s = '``` **'")
    assert "````jsl\ns = \"``` **\"\n````" in said
    assert "!\\[a\\](b) \\<i\\> `x*y` \\*z\\*\n\\- item" in said


def test_long_values_are_cut(lsp):
    assert len(hover(lsp, f"let ‸s = '{'é' * 5000}'")) < 500
    assert "a list of 500" in hover(lsp, f"let ‸s = {list(range(500))}")


def test_plain_text(tmp_path):
    client = Client(BINARY, tmp_path, ENVIRONMENT).initialize(capabilities={})
    contents = client.ask_at_mark("hover", "# A *star*.\nlet ‸n = 1 + 1")["contents"]
    client.stop()
    assert contents == {"kind": "plaintext", "value": "let n = 1 + 1\n\nn = 2\n\nA *star*.\n"}


@pytest.mark.parametrize("expected", [
    "job a { node 4 { slot 2«(8 in all)» { core 8«(64 in all)»; memory 32GiB«(256GiB in all)» } }; run a }",
    "job a { node 4«a slot in each» { core 8«(32 in all)» }; run a }",
    "job a { node 4«a slot around each» { gpu 2«(8 in all)» }; run a }",
    "job a«one slot» { core 8; gpu; run a }",
    "job a«one slot of one core» { run a }",
    "job a { slot 2.. { core 2«(4.. in all)» } }",
    "job a for n in [2, 8] { slot n { core 2«(4 to 16 in all)» }; run a }",
    "template t() { node 2«(2 to 6 in all)»«a slot in each, in some jobs» { core«(2 to 6 in all)» } }\n"
    "job a { t(); run a }\njob b { slot 3 { t() }; run b }",
    "job a { slot unknown { slot 2 { core 2 } }; run a }",
    "job a { node 2 { slot 4 total { core«(4 in all)» } }; run a }",
    "cluster c { node 4 { core 8«(32 in all)» } }",
])
def test_hints(lsp, expected):
    assert hinted(lsp, re.sub("«.*?»", "", expected)) == expected


def test_hints_of_a_large_sweep_say_that_they_are_of_a_sample(lsp):
    assert re.search(r"core«\(1 to \d+ in all\) \(in a sample of the sweep\)»",
                     hinted(lsp, "job a for n in 1..90000 { slot n { core }; run a }"))


def test_hints_keep_to_the_range(lsp):
    text = "job a { run a }\njob b { run b }\n"
    assert hinted(lsp, text, start=16) == "job a { run a }\njob b«one slot of one core» { run b }\n"


def test_every_word_of_the_manual_has_a_hover(lsp):
    """The first word of each statement, in each example."""
    examples = re.findall(r"```jsl\n(.*?)```", (ROOT / "docs/reference/language.md").read_text(encoding="utf-8"), re.S)
    assert len(examples) > 5
    for text in examples:
        text = re.sub(r"(<<END\n).*?END", r"\1END", text, flags=re.S)
        lsp.open(text)
        for word in re.finditer(r"(?:^|[{;]) *([a-z][\w-]*)", text, re.M):
            assert lsp.ask("hover", word.start(1)), word[1]
