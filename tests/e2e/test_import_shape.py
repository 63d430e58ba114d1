"""`jsl import --shape`: the resources that the printed program builds to, and the errors."""
import pytest


def outline(resources):
    """`TYPE COUNT[UNIT] [@LABEL] [shared|exclusive] (WHAT IS INSIDE)`, side by side with commas."""
    return ", ".join(map(entry_outline, resources))


def entry_outline(entry):
    assert set(entry) <= {"type", "count", "unit", "label", "exclusive", "with"}
    count = entry["count"]
    if isinstance(count, dict):
        step = f'{count.get("operator", "+")}{count.get("operand", 1)}'
        count = f'{count["min"]}..{count.get("max", "")}' + ("" if step == "+1" else f" by {step}")
    words = [entry["type"], f'{count}{entry.get("unit", "")}']
    if "label" in entry:
        words.append(f'@{entry["label"]}')
    if "exclusive" in entry:
        words.append("exclusive" if entry["exclusive"] else "shared")
    if "with" in entry:
        words.append(f'({outline(entry["with"])})')
    return " ".join(words)


def built(jsl, shape, target="rfc14"):
    program = jsl("import", "--shape", shape).out
    assert jsl("fmt", "-", stdin=program).out == program
    [document] = jsl.build(program, "--to", target)
    assert {tuple(task["command"]) for task in document["tasks"]} == {("hostname",)}
    return document


# By the number of the use case in RFC 46.
RFC_EXAMPLES = {
    "1.1, 2.1, 2.2": ("slot=4/node", "slot 4 @default (node 1)"),
    "1.2": ("slot=3-30/node", "slot 3..30 @default (node 1)"),
    "1.3": ("slot=4{nodelevel}/node{-x}/socket=2+/core=4+",
            "slot 4 @nodelevel (node 1 shared (socket 2.. (core 4..)))"),
    "1.4": ("slot=4{nodelevel}/node/socket=2/core=4", "slot 4 @nodelevel (node 1 (socket 2 (core 4)))"),
    "1.5": ("[cluster/slot=2{ib}/node/[memory=4{unit:GB};ib10g];switch/slot=2{bicore}/node/core=2]",
            "cluster 1 (slot 2 @ib (node 1 (memory 4GB, ib10g 1))), switch 1 (slot 2 @bicore (node 1 (core 2)))"),
    "1.6": ("cluster=2/slot/node=1+{-x}/core=30", "cluster 2 (slot 1 @default (node 1.. shared (core 30)))"),
    "1.7": ("switch=3/slot/node=1+{-x}/core", "switch 3 (slot 1 @default (node 1.. shared (core 1)))"),
    "1.8": ("slot=4,9,16,25/node", "slot 4,9,16,25 @default (node 1)"),
    "2.3": ("slot=10/core=2", "slot 10 @default (core 2)"),
    "2.4": ("node/[slot=10{read-db}/[core;memory=4{unit:GB}];slot{db}/[core=6;memory=24{unit:GB}]]",
            "node 1 (slot 10 @read-db (core 1, memory 4GB), slot 1 @db (core 6, memory 24GB))"),
    "2.5": ("slot=10/[memory=2+{unit:GB};core]", "slot 10 @default (memory 2..GB, core 1)"),
    "2.6": ("slot=2{4GB-node}/node/memory=4+{unit:GB}", "slot 2 @4GB-node (node 1 (memory 4..GB))"),
    "2.7, 2.8, 2.9": ("slot/node", "slot 1 @default (node 1)"),
}


@pytest.mark.parametrize("case", RFC_EXAMPLES)
def test_the_examples_of_the_rfc(jsl, case):
    shape, resources = RFC_EXAMPLES[case]
    assert outline(built(jsl, shape)["resources"]) == resources


@pytest.mark.parametrize("shape, resources", [
    ("slot=4/node/core=2", "slot 4 @default (node 1 (core 2))"),
    (" [ SLOT = 4 { a } /\n node = [ 2 - 8 ] ] ", "slot 4 @a (node 2..8)"),
    ("slot=2-64:2:*/node", "slot 2..64 by *2 @default (node 1)"),
    ("slot=[2-8:2]/core=[3]", "slot 2..8 by +2 @default (core 3)"),
    ("slot=1-3,8/core{}", "slot 1,2,3,8 @default (core 1)"),
    ("node{x}/slot/core", "node 1 exclusive (slot 1 @default (core 1))"),
    ("node{+exclusive}/slot/core", "node 1 exclusive (slot 1 @default (core 1))"),
    ("slot/node{x:False}/core", "slot 1 @default (node 1 shared (core 1))"),
    ("slot{x}/core", "slot 1 @x (core 1)"),
    ("slot{'a,b'}/\"core\"{\"label\":\"\\u00e9\"}", "slot 1 @a,b (core 1 @é)"),
    ("node=4/core=8", "node 4 (slot 1 @default (core 8))"),
    ("node=4", "slot 4 @default (node 1)"),
    ("[core=2;gpu]", "slot 1 @default (core 2, gpu 1)"),
])
def test_spellings(jsl, shape, resources):
    assert outline(built(jsl, shape)["resources"]) == resources


def test_values_may_be_lists_and_objects(jsl):
    document = built(jsl, "slot/[core;gpu=2{where:[{key:model,op:==,value:'a100'},{key:cc,op:>,value:7.5}]}]", "v2")
    assert document["resources"][0]["with"][1]["where"] == [
        {"key": "model", "op": "==", "value": "a100"}, {"key": "cc", "op": ">", "value": 7.5}]


def test_each_slot_that_computes_has_the_task(jsl):
    document = built(jsl, "node/[slot{a}/core;slot{b}/gpu;slot{c}/memory{unit:GB}]")
    assert [task["slot"] for task in document["tasks"]] == ["a", "b"]


@pytest.mark.parametrize("shape, column, message", [
    ("slot=4", 7, "expected `/` and what the slot holds"),
    ("slot=4/", 8, "expected a type of resource"),
    ("slot=/node", 6, "expected a count, but found `/`"),
    ("slot=0/node", 6, "at least 1"),
    ("slot=1 2/node", 6, "must be a range"),
    ("slot=8-2/node", 6, "is wrong"),
    ("slot=1.5/node", 6, "whole number"),
    ("slot=99999999999999999999/node", 6, "too large"),
    ("slot/core;gpu", 10, "in brackets"),
    ("slot/[core;gpu", 15, "expected `;` or `]`"),
    ("slot/core]", 10, "expected the shape's end"),
    ("slot/core{x", 12, "expected `,` or `}`"),
    ("slot/core{x,-x}", 14, "`exclusive` is given twice"),
    ("slot/core{count:2}", 11, "`count` is given twice"),
    ("slot/core{unti:GB}", 11, "did you mean `unit`"),
    ("slot/core{x:3}", 13, "true or false"),
    ("slot{-x}/core", 6, "start with its label"),
    ("slot{label:a}/core", 6, "start with its label"),
    ("[slot/core;slot{b}/gpu]", 2, "each needs a label"),
    ("[slot{a}/core;slot{a}/gpu]", 20, "repeats the label"),
    ("slot/'core", 6, "never closed"),
    ("a/" * 300 + "core", 513, "limit of 256"),
], ids=lambda value: str(value)[:30])
def test_an_error_points_at_its_column(jsl, shape, column, message):
    result = jsl("import", "--shape", shape, status=1)
    assert result.out == ""
    assert f"--shape:1:{column}" in result.err and message in result.err


def test_a_shape_takes_no_file(jsl):
    assert "not both" in jsl("import", "--shape", "slot/node", "job.yaml", status=2).err
