"""Completion and signature help. In each text, `|` marks the cursor."""

import pytest

SPINE = {"node", "socket", "core", "hardware-thread"}
BYTES = "B KB MB GB TB PB KiB MiB GiB TiB PiB".split()
TIMES = "ms s m h d".split()
EXPRESSION = ("min max ceil floor len unique json number table lines glob basename dirname stem split join "
              "replace quote true false not").split()


def ask(lsp, method, marked):
    return lsp.ask_at_mark(method, marked.replace("|", "‸"), "main.jsl")


def items(lsp, marked):
    found = ask(lsp, "completion", marked)["items"]
    return {item["label"]: item for item in sorted(found, key=lambda item: item["sortText"])}


def labels(lsp, marked):
    """Less those that need another `use`."""
    return [label for label, item in items(lsp, marked).items() if "additionalTextEdits" not in item]


def accept(lsp, marked, label):
    item = items(lsp, marked)[label]
    return lsp.edited(marked.replace("|", ""), [*item.get("additionalTextEdits", []), item["textEdit"]])


@pytest.mark.parametrize(
    "text, expected",
    [
        ("|", "job batch param template use defaults type subsystem cluster reservation let if"),
        ("job a { task { | } }", "run env unset tasks distribution script file let if"),
        ("job a { task { run x; tasks 2; | } }", "env unset distribution file let if"),
        ("type t { | }", "within pool subsystem"),
        ("type t { pool; within node; | }", "within subsystem"),
        ("type t { pool | }", "bytes watts bps"),
        ("subsystem s { | }", "flow"),
        ("job a { gpu 2 | }", ["as", "exclusive", "shared", "where", "per node"]),
        ("job a { node { gpu 2 as g shared | } }", "where"),
        ("job a { node 2 { slot 4 | } }", "as exclusive shared total"),
        ("job a { node 2..8 | }", "by as exclusive shared where"),
        ("job a { node where x == 1 | }", "as exclusive shared and"),
        ("job a { gpu 2 per | }", "node"),
        ("job a { tasks 2 | }", "per total"),
        ("cluster c { node 2 | }", "as"),
        ('cluster c { queue "q" | }', "on"),
        ('cluster c { queue "q" { default; max-nodes 2; | } }',
         "down default-duration max-duration min-nodes min-cores max-cores min-gpus max-gpus max-node-cores "
         "max-node-memory max-core-memory as-slurm as-flux let if"),
        ("job a { slot { core } | }", "or"),
        ("job a { slot { core } or | }", "slot"),
        ("job a { if true { core } | }", "else"),
        ("job a |", "for"),
        ("job a for x in [1, 2], y |", "in"),
        ("job a { memory 32| }", [f"32{unit}" for unit in BYTES]),
        ("job a { memory 4G| }", [f"4{unit}" for unit in ["G", *BYTES]]),
        ("job a { duration 4M| }", ["4ms", "4s", "4m", "4h", "4d"]),
        ("job a { memory 1.5G|i }", [f"1.5{unit}" for unit in BYTES]),
        ("job a { duration 1h30| }", [f"1h30{unit}" for unit in TIMES]),
        ('job a { signal "USR1", 5|', [f"5{unit}" for unit in TIMES]),
        ("use std.power\njob a { power 5| }", "5W 5kW 5MW"),
        ("use std.patterns\njob a { mpi(4, memory = 2|) }", [f"2{unit}" for unit in BYTES]),
        ("job a { run x }\njob b { after | }\njob c { run x }", "a c any failed started"),
        ("job a { run x }\njob b {\n  after any |", "a"),
        ("job a { run x }\njob c { run x }\njob b { after a, | }", "a c"),
        ("job a { run x }\nbatch b { job c { run x }; job d { after | } }", "c any failed started ready"),
        ("subsystem net\njob a { node { via | } }", "net"),
        ("reservation r { node }\njob a { within | }", "r"),
        ('job a { pmi "|" }', "pmi2 pmix none"),
        ("job a { option | }", "flux slurm srun kubernetes minicluster aws-batch google-batch"),
        ("use std.io\nuse |", "std.env std.patterns std.power std.rabbit std.software std.topology"),
        ("let n = 1\njob a for x in 1..2 { run a \\(|", ["x", "n", *EXPRESSION]),
        ('let n = 1\njob a {\n  let m = 2\n  name "a\\(n + |)"\n  let z = 3\n}', ["m", "n", *EXPRESSION]),
        ("template t(a, b = |", EXPRESSION),
        ("template t(a) {\n  core |", ["a", *EXPRESSION, "as", "exclusive", "shared", "where", "per node"]),
        ("use std.patterns\njob a { mpi(4, |) }", ["nodes =", "memory =", *EXPRESSION]),
        ("use std.patterns\njob a {\n  mpi(4, nodes = 2, |", ["memory ="]),
        ("job s for t in 1..3 { run x }\njob b { after s(|) }", ["t =", *EXPRESSION]),
    ],
)
def test_exactly_these_are_offered(lsp, text, expected):
    assert sorted(labels(lsp, text)) == sorted(expected.split() if isinstance(expected, str) else expected)


@pytest.mark.parametrize(
    "text",
    [
        "# no|te",
        "job a { # |\n}",
        "job a { run |",
        "job a { run ./app no|de }",
        "job a { run \\(1) | }",
        'job a { name "|" }',
        'job a { name "no|\n}',
        "job a { name 'no|de' }",
        "job a { name 'no|",
        "job a {\n  script <<END\n    no|\n  END\n}",
        "job a {\n  script <<END\n|\n  END\n}",
        "job a {\n  script <<END\n    no|",
        "job a { memory 4GiB { | } }",
        "job a { core 4| }",
        "job a { node as | }",
        "job a { env | }",
        "let n = 4|",
        "let |",
        "job |",
        "template t(a, |",
    ],
)
def test_nothing_is_offered(lsp, text):
    assert items(lsp, text) == {}


@pytest.mark.parametrize(
    "text, spine",
    [
        ("job a {\n  socket {\n    |", {"core", "hardware-thread"}),
        ("job a {\n  socket {\n    co|\n}\njob b { run x }", {"core", "hardware-thread"}),
        ("job a {\n  socket {\n    core\n  |", SPINE),
        ("job a {\n  socket {\n    core\n|", set()),
        ("job a {\n  socket { |", {"core", "hardware-thread"}),
        ("job {\n  socket 2 2 + {\n    slot { | }\n  }\n}", {"core", "hardware-thread"}),
        ('job a {\n  name "x\n  core { | }\n}', {"hardware-thread"}),
        ("job a {\n  let x = (1\n  core { | }\n}", {"hardware-thread"}),
        ("job a { core { if true { gpu } else if false { gpu } else { | } } }", {"hardware-thread"}),
        ("job a { slot { gpu } or slot { core { | } } }", {"hardware-thread"}),
        ("job a {\r\n  core {\r\n    |\r\n  }\r\n}", {"hardware-thread"}),
    ],
)
def test_the_block_is_found_in_a_half_typed_file(lsp, text, spine):
    assert set(labels(lsp, text)) & SPINE == spine


@pytest.mark.parametrize(
    "text, opens",
    [("use std.‸", True), ('job a { signal "‸', True), ("let a = min(‸", True),
     ('let a = "b"‸', False), ("job a { node 2..‸", False), ("let a = 4 /‸", False)],
)
def test_a_trigger_character_opens_only_a_list_that_is_wanted(lsp, text, opens):
    assert lsp.ask_at_mark("completion", text)["items"]
    cause = {"triggerKind": 2, "triggerCharacter": text[-2]}
    assert bool(lsp.ask_at_mark("completion", text, context=cause)["items"]) == opens


def test_an_unclosed_block_keeps_its_names(lsp):
    assert "n" in labels(lsp, "job a {\n  let n = 2\n  core |")
    assert labels(lsp, "use std.rabbit\njob a {\n  rabbit as r\n  node {\n    via storage |")[0] == "r"


def test_what_may_not_repeat_is_offered_once(lsp):
    offered = set(labels(lsp, 'job a { duration 1h; env A = 1; require "x"; run x; if true { | } }'))
    assert offered & {"duration", "env", "require", "run", "script"} == {"env", "require"}
    assert "duration" in labels(lsp, "job a { dura|tion 1h }")
    assert "duration" in labels(lsp, "job a { if true { duration 1h } else { | } }")


@pytest.mark.parametrize(
    "text, label, expected",
    [
        ("job a { hardware-t|hr 2 }", "hardware-thread", "job a { hardware-thread 2 }"),
        ("job a { hardware-| }", "hardware-thread", "job a { hardware-thread }"),
        ('job a { name "😀"; |co }', "core", 'job a { name "😀"; core }'),
        ("job a { memory 32G| }", "32GiB", "job a { memory 32GiB }"),
        ("use std.po|", "std.power", "use std.power"),
        ("use st|d.i", "std.io", "use std.io"),
        ("job a { signal | }", "USR1", 'job a { signal "USR1" }'),
        ('job a { signal "U|S", 1m }', "USR1", 'job a { signal "USR1", 1m }'),
        ("job a { ra| }", "rack", "use std.topology\njob a { rack }"),
        ("use std.io\n\njob a { via | }", "power", "use std.io\nuse std.power\n\njob a { via power }"),
        ("use std.io\r\njob a { ra| }", "rack", "use std.io\r\nuse std.topology\r\njob a { rack }"),
        ("use std.io; job a {\nra| }", "rack", "use std.topology\nuse std.io; job a {\nrack }"),
        ("job a { mp| }", "mpi", "use std.patterns\njob a { mpi(${1:ranks}) }"),
        ("use std.patterns\njob a { mp|(4) }", "mpi", "use std.patterns\njob a { mpi(4) }"),
        ('job a { node as "a b" { via x | } }', "a b", 'job a { node as "a b" { via x "a b" } }'),
    ],
)
def test_accepting_an_item(lsp, text, label, expected):
    assert accept(lsp, text, label) == expected


def test_items_are_described_and_unused_modules_rank_last(lsp):
    offered = items(lsp, "job a { | }")
    assert all(item["kind"] and item["detail"] and item["documentation"] for item in offered.values())
    needs_use = ["additionalTextEdits" in item for item in offered.values()]
    assert needs_use == sorted(needs_use) and needs_use[-1]
    assert offered["mpi"]["detail"] == "mpi(ranks, nodes = 0, memory = 0B) (use std.patterns)"
    assert "_share" not in offered


def test_files_are_offered_in_paths(lsp, tmp_path):
    (tmp_path / "lib").mkdir()
    for name in ["main.jsl", "site.jsl", "go.sh", "lib/gpu.jsl"]:
        (tmp_path / name).write_text("")
    assert labels(lsp, 'use "|"') == ["lib/", "site.jsl"]
    assert accept(lsp, 'use "lib/g|', "gpu.jsl") == 'use "lib/gpu.jsl'
    assert "go.sh" in labels(lsp, "job a { script 'g|' }")


HEAD = "use std.topology\nuse std.rabbit\nuse std.power\njob z { run x }\nreservation y { node }\n"
BLOCKS = [
    "|",
    "job a { | }",
    "job a for i in 1..2 { | }",
    "job a { rack { | } }",
    "job a { node { slot { | } } }",
    "job a { socket { numa { | } } }",
    "job a { core { rabbit { | } } }",
    "job a { gpu { | } }",
    "job a { node { via storage rabbit { | } } }",
    "job a { slot { core; task { | } } }",
    "batch a { | }",
    "batch a { node { | } }",
    "batch a { job b { | } }",
    "defaults { | }",
    "reservation r { | }",
    "reservation r { node { | } }",
    "cluster c { | }",
    "cluster c { socket { numa { | } } }",
    'cluster c { node; on "n0" { | } }',
]
STATEMENTS = {"run": "run x", "after": "after z", "via": "via storage rabbit", "task": "task { run x }"}
STATEMENTS |= {"script": 'script "main.jsl"', "file": 'file "a" = 1', "tasks": "tasks 1", "within": "within y"}
STATEMENTS |= {"properties": 'properties "a"', "down": "down", "on": 'on "n0" { }', "attr": "attr user.a = 1"}
STATEMENTS |= {"job": "job q { run x }", "batch": "batch q { run x }", "queue": 'queue "q"'}
REFUSALS = {"unknown-word", "misplaced", "wrong-form", "batch-task", "wrong-nesting", "pool-contents"}


@pytest.mark.parametrize("block", BLOCKS)
def test_a_word_is_offered_just_where_the_compiler_takes_it(lsp, jsl, block):
    known = {}
    for other in BLOCKS:
        for label, item in items(lsp, HEAD + other).items():
            if item["kind"] in (7, 10) and "additionalTextEdits" not in item:
                known[label] = label if item["kind"] == 7 else item["detail"]
    assert len(known) > 55
    offered = labels(lsp, HEAD + block)
    wrong = []
    for word, statement in (known | STATEMENTS).items():
        if word == "cluster" and block == "|":
            statement = "cluster c { node }"
        if word == "attr" and block.startswith("cluster"):
            statement = "attr a = 1"
        codes = {found["code"] for found in jsl.check(HEAD + block.replace("|", statement))}
        if (word in offered) == bool(codes & REFUSALS):
            wrong.append((word, codes))
    assert wrong == []


@pytest.mark.parametrize(
    "text, label, active",
    [
        ("job a { mpi(|) }", "mpi(ranks, nodes = 0, memory = 0B)", "ranks"),
        ("job a {\n  mpi(4, |", "mpi(ranks, nodes = 0, memory = 0B)", "nodes = 0"),
        ("job a { mpi(4, mem|ory = 1GB) }", "mpi(ranks, nodes = 0, memory = 0B)", "memory = 0B"),
        ("job a { mpi(nodes = 2, |) }", "mpi(ranks, nodes = 0, memory = 0B)", "ranks"),
        ("job a { mpi(max(1, 2), [1, |]) }", "mpi(ranks, nodes = 0, memory = 0B)", "nodes = 0"),
        ("job a { mpi(1, 2, 3, |) }", "mpi(ranks, nodes = 0, memory = 0B)", None),
        ("job a { mpi(max(1, |)) }", "max(a, b, ...)", "b"),
        ('job a { run x \\(min(1, 2, 3, 4|', "min(a, b, ...)", "..."),
        ('template t(a = "😀", b = 2) { }\njob a { t("x", |) }', 't(a = "😀", b = 2)', "b = 2"),
        ("job s for t in [1, 2], u in 1..3 { run x }\njob b { after s(1, | }",
         "s(t in [1, 2], u in 1..3)", "u in 1..3"),
        ("job a { duration | }", "duration 2h", "2h"),
        ('job a { signal "USR1", | }', 'signal "USR1", 10m', "10m"),
        ("job a { option slurm | }", 'option slurm "--mail-type=END"', '"--mail-type=END"'),
        ("job a { env A = | }", "env NAME = VALUE", "VALUE"),
        ("job a { tasks 2 per | }", "tasks COUNT [per TYPE]", "[per TYPE]"),
        ('job a { file "a" from | }', 'file "NAME" from "PATH"', '"NAME" from "PATH"'),
        ("cluster c { hosts | }", 'hosts "n[0-7]"', '"n[0-7]"'),
    ],
)
def test_signature_help(lsp, text, label, active):
    answer = ask(lsp, "signatureHelp", "use std.patterns\n" + text)
    signature = answer["signatures"][answer["activeSignature"]]
    units = signature["label"].encode("utf-16-le")
    places = [parameter["label"] for parameter in signature["parameters"]]
    parameters = dict(enumerate(units[2 * start:2 * end].decode("utf-16-le") for start, end in places))
    assert (signature["label"], parameters.get(answer["activeParameter"])) == (label, active)


@pytest.mark.parametrize("text", ["|", "job a { unknown(|) }", "job a { mpi(4) | }", "job a { duration 1h # |\n}"])
def test_no_signature_help(lsp, text):
    assert ask(lsp, "signatureHelp", "use std.patterns\n" + text) is None


def test_a_plain_client_gets_no_snippets_or_markup(start_lsp):
    offered = items(start_lsp().initialize(capabilities={}), "use std.patterns\njob a { | }")
    assert all(isinstance(item["documentation"], str) for item in offered.values())
    assert [offered[label]["textEdit"]["newText"] for label in ["mpi", "if"]] == ["mpi", "if"]


EVERYTHING = """use std.rabbit; use "x.jsl" # 😀
template t(a, b = [1GB, 2]) { if a > 1 { core a } else if not a { gpu } else { let z = 'é' } }
type q { within node; pool }
batch b for i in 1..3 by *2, j in ["é\\(min(1,
  2))"] {
  job c { t(1, b = 2); after any d(1), e.2; signal "USR1", 1h30m; file "a" from "é/b" }
  slot 2 total { gpu as "g" where a == 1 and b < 2 { via storage g } } or slot { run a\\(i) \\
    'b' }
  script <<END
    x
  END
} ) ] } , = ( "
"""


def test_every_place_of_a_file_and_of_its_parts_is_answered(lsp):
    for offset in range(len(EVERYTHING) + 1):
        before, after = EVERYTHING[:offset], EVERYTHING[offset:]
        for marked in [f"{before}|", f"{before}|{after}", f"|{after}", f"{before}|{after[3:]}"]:
            cursor = lsp.position(marked, marked.index("|"))
            for item in items(lsp, marked).values():
                start, end = item["textEdit"]["range"]["start"], item["textEdit"]["range"]["end"]
                assert start["line"] == cursor["line"] == end["line"], marked
                assert start["character"] <= cursor["character"] <= end["character"], marked
            ask(lsp, "signatureHelp", marked)


def test_a_queue_is_offered_only_where_it_may_stand(lsp):
    assert "queue" in labels(lsp, "cluster c { | }")
    assert "queue" not in labels(lsp, "cluster c { node { | } }")
    assert "unlimited" in labels(lsp, 'cluster c { queue "q" { max-duration | } }')
