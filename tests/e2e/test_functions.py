"""Comprehensions, fields, and the functions on text."""
import json
import subprocess

import pytest


def value(jsl, expression, before=""):
    (job,) = jsl.build(f"{before}\njob a {{ attr user.v = [{expression}]; run x }}")
    return job["attributes"]["user"]["v"][0]


@pytest.mark.parametrize("expression, expected", [
    ("[x * 2 for x in 1..4 if x != 2]", [2, 6, 8]),
    ("[[x, y] for x in 1..2, y in x..2]", [[1, 1], [1, 2], [2, 2]]),
    ("[x for row in [[1], [2, 3]] for x in row]", [1, 2, 3]),
    ("[[x for x in x] for x in [[1], []]]", [[1], []]),
    ("[\n  x\n  for x\n  in [1, 2]\n  if x > 1\n]", [2]),
    ("[for for for in [1] if(for > 0)]", [1]),
    ("[number(t) for t in ['007', ' -3 ', '+.5', '1e3', '16 GiB', '8G', '1h30m', '-2s']]",
     [7, -3, 0.5, 1000, "16GiB", "8GiB", "90m", "-2s"]),
    ("number(4)", 4),
    ("unique([2, '2', 1h, 2.0, 60m, [1], [1]])", [2, "2", "1h", [1]]),
    ("[basename(p) for p in ['a/b.c', 'b', 'a/b/', '/', '']]", ["b.c", "b", "b", "/", ""]),
    ("[dirname(p) for p in ['a/b/c', 'b', '/b', 'a/b/']]", ["a/b", ".", "/", "a"]),
    ("[stem(p) for p in ['a.b/c.fq.gz', 'a.b/c', '.rc', '.rc.old']]", ["c.fq", "c", ".rc", ".rc"]),
    ("[split('a::b::', '::'), split(' a \tb '), split('', ',')]", [["a", "b", ""], ["a", "b"], []]),
    ("[join(['a', 2, 1GiB], ', '), join(1..3), join([], 'x')]", ["a, 2, 1GiB", "1 2 3", ""]),
    ("[replace('aaa', 'aa', 'a'), replace('é.é', 'é', '')]", ["aa", "."]),
    ("""json('{"a": [{"b": 2}]}').a[0].b + 1""", 3),
    ("""[x + 1 for x in json('[1, 2.5]')]""", [2, 3.5]),
    ("""[json('"a"') + "b", not json('true'), len(json('[1]'))]""", ["ab", False, 1]),
    ("""json('{"a": 1, "b": null}') == json('{"b": null, "a": 1}')""", True),
    ("""[json('null') == 1, json('1') == json('"a"'), json('[1]') == json('[1.0]')]""", [False] * 3),
])
def test_value(jsl, expression, expected):
    assert json.dumps(value(jsl, expression)) == json.dumps(expected)


@pytest.mark.parametrize("expression, code, cause", [
    ("number('1,500')", "bad-value", "thousands separator"),
    ("number('01:30:00')", "bad-value", "1h30m"),
    ("number('1.2.3')", "bad-value", "not a number"),
    ("number('1+1')", "bad-value", "not a number"),
    ("number('1 500')", "bad-value", "not a number"),
    ("number('nan')", "bad-value", "not a number"),
    ("number('99999999999999999999')", "bad-value", "out of range"),
    ("split('a', '')", "bad-value", "empty text"),
    ("replace('a', '', 'b')", "bad-value", "empty text"),
    ("replace('a', 'b')", "bad-arguments", "replace(text, old, new)"),
    ("stem(1)", "wrong-type", "expected a string"),
    ("join('a')", "wrong-type", "expected a list"),
    ("[x for x in 1.. if x > 0]", "wrong-type", "a range with an end"),
    ("[x for x in 1..9 if x]", "wrong-type", "`true` or `false`"),
    ("[x for x in [1], x in [2]]", "duplicate-name", "`x`"),
    ("[x for x of [1]]", "syntax", "expected `in`"),
    ("[[x for x in [1]], x]", "unknown-name", "`x`"),
    ("[1].name", "wrong-type", "[x.name for x in"),
    ("'a'.bam", "wrong-type", "to add an ending"),
    ("""json('{"size": 1}').Size""", "unknown-field", "did you mean `size`"),
    ("[x for x in 1..1000000000000]", "limit", "steps"),
    ("[x for x in 1..1000000000000 if false]", "limit", "steps"),
    ("join(1..1000000000000)", "limit", "16 MiB"),
])
def test_mistake(jsl, expression, code, cause):
    (found,) = jsl.check(f"job a {{ env V = {expression}; run x }}")
    assert found["code"] == code and cause in json.dumps(found)


def test_what_json_gives_stays_json_in_text(jsl):
    (job,) = jsl.build("""job a { env A = json('"a"'); run x \\(json('[1, "b"]')) \\(json('"a"')) }""")
    assert job["tasks"][0]["command"] == ["x", '[1,"b"]', '"a"']
    assert job["attributes"]["system"]["environment"] == {"A": '"a"'}


def test_a_shell_reads_back_what_was_quoted(jsl):
    words = ["", "a b", "it's", '"$(touch x)"`y`', "two\nlines", "-n", "*", "~", "a=b", "\\"]
    quoted = value(jsl, f"quote(json({json.dumps(json.dumps(words))}))")
    for shell in "sh", "bash":
        said = subprocess.run([shell, "-c", f"printf '%s\\0' {quoted}"], cwd=jsl.folder,
                              capture_output=True, check=True)
        assert said.stdout.decode().split("\0")[:-1] == words


def test_a_list_within_a_word_draws_a_warning(jsl):
    found = jsl.check('let l = ["a"]\njob a { run x \\(l).bam \\(l) "all \\(l)" --r=\\(1..2) }')
    assert [(each["code"], each["column"]) for each in found] == [("list-in-word", 17)]


def test_the_new_words_are_not_reserved(jsl):
    (job,) = jsl.build("""type table
        let for = 1; let if = 2; let table = [for, if, 1..if, for..for]; let lines = table[0]
        template glob(number) { env not = number; attr user.by.in = lines }
        job a { slot { core; table if }; glob(len(table)); run x }""")
    assert job["attributes"]["system"]["environment"] == {"not": "4"} and job["attributes"]["user"] == {"by": {"in": 1}}


def test_a_bracket_that_runs_into_an_if_is_blamed(jsl):
    for opening in "[1", "[x for x in [1]":
        found = jsl.check(f"let a = {opening}\nif a == 1 {{ job b {{ run x }} }}\n")
        assert (found[0]["code"], found[0]["line"], found[0]["column"]) == ("unclosed", 1, 9)


def test_the_formatter_knows_fields_and_comprehensions(jsl):
    source = 'let a=[ s . by+s [ "k" ] . b  for  s in[ 1 ] , t in 1 .. 2 if-1<t ]\nlet b=[\nx\nfor x in a\nif(x)\n]\n'
    assert jsl("fmt", "-", stdin=source).out == (
        'let a = [s.by + s["k"].b for s in [1], t in 1..2 if -1 < t]\nlet b = [\n  x\n  for x in a\n  if (x)\n]\n')
