"""JSON jobspecs as input: what is read, what is refused, and where the message points."""
import copy
import json

import pytest

JOBSPEC = {
    "version": 2,
    "resources": [{"type": "slot", "count": 2, "label": "task", "with": [{"type": "core", "count": 1}]}],
    "tasks": [{"command": ["/bin/app"], "slot": "task", "count": {"per_slot": 1}}],
    "attributes": {"system": {"duration": 60, "job": {"name": "a"}}},
}
ABSENT = object()


def changed(path, value):
    document = at = copy.deepcopy(JOBSPEC)
    *outer, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in outer:
        at = at[key]
    if value is ABSENT:
        del at[last]
    else:
        at[last] = value
    return json.dumps(document, indent=1)


def test_everything_survives(jsl):
    document = {
        "version": 2,
        "resources": [
            {"type": "rabbit", "count": 1, "label": "rbt", "id": "3", "exclusive": True},
            {"type": "xor_slot", "count": {"min": 2}, "label": "a", "with": [
                {"type": "core", "count": "2,4"},
                {"type": "gpu", "count": 1, "exclusive": False, "where": [{"key": "gb", "op": ">=", "value": 0.1}]},
                {"edge": "storage", "label": "rbt"},
                {"edge": "storage", "type": "rabbit", "with": [{"type": "ssd", "count": 1, "unit": "TiB"}]}]},
            {"type": "xor_slot", "count": 1, "label": "b", "with": [{"type": "core", "count": 1}]},
            {"type": "memory", "count": 4, "unit": "GB", "per": "node"},
        ],
        "tasks": [{"command": ["x", ""], "slot": "a", "count": {"per_resource": {"type": "gpu", "count": 2}},
                   "distribution": "block", "attributes": {"environment": {"A": None}, "other": "x"}}],
        "attributes": {"user": {"a": [1, None, {}], "b": {}}, "system": {
            "duration": 1.5, "preemptible-after": 0, "job": {"name": "é \"", "note": "n"}, "cwd": "/", "queue": "q",
            "environment": {"A": "1"}, "constraints": {"not": [{"ranks": ["1-2"]}]}, "shell": {"options": {"a": 1}},
            "dependencies": [{"type": "out", "scope": "global", "scheme": "string", "value": "v"}],
            "files": {"conf.json": {"mode": 33188, "data": {"a": 1}}}}},
    }
    assert jsl.build(json.dumps(document)) == [document]


@pytest.mark.parametrize(("text", "count"), [
    (json.dumps(JOBSPEC), 1),
    ("\ufeff" + json.dumps(JOBSPEC, indent="\t").replace("\n", "\r\n"), 1),
    (f"\n{json.dumps(JOBSPEC)}\r\n\n{json.dumps(JOBSPEC)}\n", 2),
    (json.dumps(JOBSPEC, indent=2) * 3, 3),
    (json.dumps([JOBSPEC, JOBSPEC]), 2),
], ids=["compact", "windows", "lines", "pretty", "list"])
def test_layouts(jsl, text, count):
    assert jsl.build(text) == [JOBSPEC] * count


def test_a_stream_may_be_larger_than_a_program(jsl):
    line = json.dumps({**JOBSPEC, "attributes": {"user": {"text": "x" * (1 << 20)}}}) + "\n"
    assert jsl.check(line * 17) == []


@pytest.mark.parametrize(("written", "count"), [
    ("4", 4),
    ("[2+]", {"min": 2}),
    ("2-8", {"min": 2, "max": 8, "operator": "+", "operand": 1}),
    ("2-8:3", {"min": 2, "max": 8, "operator": "+", "operand": 3}),
    ("[2-32:2:*]", {"min": 2, "max": 32, "operator": "*", "operand": 2}),
    ("1-3,7", "1,2,3,7"),
    ({"min": 2, "max": 4}, {"min": 2, "max": 4, "operator": "+", "operand": 1}),
    ({"min": 2, "operator": "^", "operand": 2}, "2+:2:^"),
])
def test_counts(jsl, written, count):
    assert jsl.build(changed("resources.0.count", written))[0]["resources"][0]["count"] == count


@pytest.mark.parametrize("count", [
    0, -1, 1.5, True, None, [1], "", "0", "0,1", "4-2", "02", "4,2", "1-8:1:*", "1+:2:^", "[2+", "2-4:1:-", "9" * 30,
    {}, {"min": 0}, {"min": 2, "max": 1}, {"min": 1, "operator": "+"}, {"min": 1, "operand": 1}, {"min": 1, "step": 2},
])
def test_bad_counts(jsl, count):
    (found,) = jsl.check(changed("resources.0.count", count))
    assert found["message"].startswith("`resources[0].count")


@pytest.mark.parametrize(("path", "value", "line", "said"), [
    ("version", ABSENT, 1, "`version` is missing"),
    ("version", 4.2, 2, "`version` must be a whole number"),
    ("resources", [], 3, "`resources` must not be empty"),
    ("resources.0.label", ABSENT, 4, "`resources[0].label` is missing"),
    ("resources.0.with", ABSENT, 4, "`resources[0].with` is missing"),
    ("resources.0.with.0.type", 1, 10, "`resources[0].with[0].type` must be a string"),
    ("resources.0.with.0.count", 2 ** 62, 11, "overflows"),
    ("resources.0.with.0.exclusve", True, 12, "did you mean `exclusive`?"),
    ("resources.0.with.0.label", "task", 12, "repeats the label"),
    ("resources.0.with.0.per", "node", 12, "outermost"),
    ("resources.0.with.0", {"edge": "io", "label": "x"}, 9, "labels no resource"),
    ("tasks.0.command", "app", 18, "`tasks[0].command` must be a list"),
    ("tasks.0.count.total", 1, 22, "exactly one"),
    ("tasks.0.count", {"per_resource": {"type": "gpu", "count": 1}}, 24, "holds none"),
    ("attributes.system.duration", "1h", 29, "`attributes.system.duration` must be a number"),
    ("attributes.system.environment", {"A": 1}, 34, "`attributes.system.environment.A` must be a string"),
    ("attributes.system.constraints", {"hostlist": ["n[1"]}, 35, "not a hostlist"),
    ("tasks.0.resources", {"io": {"range": [], "match": [{"type": "a"}]}}, 27, "io.range` is not a known key"),
    ("attributes.system.dependencies", [{"scheme": "a"}], 34, "dependencies[0].value` is missing"),
    ("attributes.other", {}, 34, "`attributes.other` is not a known key"),
])
def test_errors_give_line_and_path(jsl, path, value, line, said):
    (found,) = jsl.check(changed(path, value))
    assert found["line"] == line
    assert said in json.dumps(found)


@pytest.mark.parametrize("kind, labels, severity", [
    ("slot", ["main"], "warning"), ("xor_slot", ["main", "main"], "warning"),
    ("slot", ["main", "other"], "error"), ("xor_slot", ["main", "other"], "error"), ("node", ["task"], "error")])
def test_a_task_that_names_no_slot_means_the_only_one(jsl, kind, labels, severity):
    text = changed("resources", [{**JOBSPEC["resources"][0], "type": kind, "label": label} for label in labels])
    (found,) = jsl.check(text)
    assert found["severity"] == severity and "labels no slot" in found["message"]
    if severity == "warning":
        assert jsl("build", "-", stdin=text).objects[0]["tasks"][0]["slot"] == "main"


@pytest.mark.parametrize("name", ["", "^", *(f"a{mark}b" for mark in "&'\"`|()")])
def test_a_property_has_one_rule(jsl, name):
    (found,) = jsl.check(changed("attributes.system.constraints", {"not": [{"properties": ["ok", name]}]}))
    quoted = f'"{name}"' if "'" in name else f"'{name}'"
    (same,) = jsl.check(f"job a {{ require {json.dumps(quoted)}; run x }}")
    assert "properties[1]" in found["message"]
    assert found["message"].split(": ", 1)[1] == same["message"].split(": ", 1)[1]


@pytest.mark.parametrize("time", ["soon", "-1", "inf", "1h"])
def test_a_begin_time_is_in_seconds(jsl, time):
    (found,) = jsl.check(changed("attributes.system.dependencies", [{"scheme": "begin-time", "value": time}]))
    assert "seconds since 1970" in found["message"]


@pytest.mark.parametrize("path, value", [
    ("attributes", None), ("attributes", {}), ("attributes.system.duration", ABSENT), ("resources.0.count", "2"),
    ("resources.0.with.0.count", {"min": 1}), ("tasks.0.count", {"per_resource": {"type": "core", "count": 1}})])
def test_version_1_allows_less(jsl, path, value):
    assert jsl.check(changed(path, value)) == []
    (found,) = jsl.check(changed(path, value).replace('"version": 2', '"version": 1'))
    assert "version 1" in found["message"] and path.split(".")[-1] in found["message"]


def test_a_rank_may_be_a_number(jsl):
    (built,) = jsl.build(changed("attributes.system.constraints", {"ranks": [0, "2-3"]}))
    assert built["attributes"]["system"]["constraints"] == {"ranks": ["0", "2-3"]}


def test_zero_gpus_are_dropped_with_a_warning(jsl):
    text = changed("resources.0.with", [{"type": "core", "count": 1}, {"type": "gpu", "count": 0}])
    assert [found["code"] for found in jsl.check(text)] == ["zero-gpus"]
    assert jsl.build(text) == [JOBSPEC]


def test_each_bad_line_is_reported(jsl):
    good = json.dumps(JOBSPEC)
    lines = [good, good.replace(":", "", 1), good, good.replace("60", "-1"), good.replace("{", '{"version": 1, ', 1)]
    assert [found["line"] for found in jsl.check("\n".join(lines))] == [2, 4, 5]


@pytest.mark.parametrize(("depth", "codes"), [(256, []), (257, ["limit"]), (5000, ["limit"])])
def test_nesting_is_bounded(jsl, depth, codes):
    inner = '{"type": "a", "count": 1, "with": [' * (depth - 2) + '{"type": "core", "count": 1}' + "]}" * (depth - 2)
    text = json.dumps(JOBSPEC).replace('{"type": "core", "count": 1}', inner)
    assert [found["code"] for found in jsl.check(text)] == codes


@pytest.mark.parametrize(("content", "said"), [
    ("# a job\nversion: 1\n", "no jobspec"),
    ('{"graph": {}}', "cluster"),
    (b'{"version": "caf\xe9"}', "not UTF-8"),
    ('{"version": 1', "not JSON"),
    ('{"version": [1\0]}', "NUL byte"),
])
def test_other_content_is_named(jsl, content, said):
    (found,) = jsl.check(content)
    assert said in found["message"]


@pytest.mark.parametrize("name", ["a!b", "a^b"])
def test_a_property_that_no_host_can_have_may_still_be_named(jsl, name):
    document = jsl.build("job a { run x }")[0]
    document["attributes"]["system"]["constraints"] = {"not": [{"properties": [name]}]}
    assert jsl.build(json.dumps(document)) == [document]


def test_a_string_may_be_longer_than_in_a_cluster(jsl):
    text = changed("attributes.user", {"blob": "x" * (17 << 20)})
    assert len(jsl.build(text)[0]["attributes"]["user"]["blob"]) == 17 << 20
