"""Runs every tests/cases/**/*.jsl against the expectations written in it.

An expectation starts with `#! ` and runs to the next one, or to the end of the line. All are removed before
the program is compiled, so they may stand anywhere, even in a string or a here-document.

About the line they stand on. Any other diagnostic fails the case, as does one with no note or no fix:

    #! error CODE [TEXT]       TEXT is part of the message, a note or a fix; codes are in compiler/base/codes.def
    #! warning CODE [TEXT]

About the whole file:

    #! args: --to v1           flags for `jsl check` and `jsl build`
    #! jobs: a b c             the names of the jobspecs, in order
    #! match: allocated busy   the statuses that `jsl match` gives, in order
    #! match-args: --cluster F flags for `jsl match`; a path is relative to the case

About the jobspec of the nearest `job NAME` at or above them:

    #! job: NAME               picks another one, for a job that is emitted under another name
    #! resources: SHAPE        all its resources
    #! tasks: TASK, ...        all its tasks, each as SLOT COUNT PROGRAM, like `default per_slot=2 app`
    #! expect PATH = JSON      PATH is keys and indexes joined by dots; `system` and `user` lie in `attributes`
    #! absent PATH

A SHAPE is `TYPE=COUNT UNIT[LABEL]<OTHER KEYS>/INSIDE`, with no blank before the unit. A count of 1 is left out,
a range is `2..64*2` or `2..`, `!` is `exclusive: true` and `~` is `exclusive: false`. Siblings are joined
by commas, in parentheses: `node=2!/slot=4[default]/(core, memory=8GiB, gpu<where model == "a100">)`.

Each case also runs as Windows would save it, and must give the same result.
"""
import json
import re
import shlex
from collections import defaultdict
from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[1] / "cases"
MARK = re.compile(r"[ \t]*#! ")
JOB = re.compile(r"^\s*(?:job|batch)\s+([\w-]+)")
ABSENT = object()


class Case:
    def __init__(self, path):
        self.diagnostics = []  # (line, severity, code, text)
        self.outputs = []  # (line, job, kind, text)
        self.whole = {}
        self.job = None
        lines = []
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
            code, *expectations = MARK.split(line)
            lines.append(code)
            if started := JOB.match(code):
                self.job = started[1]
            for expectation in expectations:
                self.add(number, *expectation.partition(" ")[::2])
        self.source = "\n".join(lines)
        assert self.diagnostics or self.outputs or {"jobs:", "match:"} & set(self.whole), "nothing is expected"

    def add(self, line, kind, text):
        if kind in ("error", "warning"):
            self.diagnostics.append((line, kind, *text.partition(" ")[::2]))
        elif kind in ("args:", "jobs:", "match:", "match-args:"):
            assert kind not in self.whole, f"line {line}: a second `{kind}`"
            self.whole[kind] = shlex.split(text)
        elif kind == "job:":
            self.job = text
        else:
            assert kind in ("resources:", "tasks:", "expect", "absent"), f"line {line}: unknown expectation `{kind}`"
            self.outputs.append((line, self.job, kind, text))


def count_text(count):
    if not isinstance(count, dict):
        return "" if count == 1 else f"={count}"
    return f"={count['min']}.." + "".join(str(count.get(key, "")) for key in ("max", "operator", "operand"))


def vertex_text(vertex):
    rest = dict(vertex)
    text = rest.pop("type", "") + count_text(rest.pop("count", 1)) + rest.pop("unit", "")
    text += f"[{rest.pop('label')}]" if "label" in rest else ""
    text += {True: "!", False: "~", None: ""}[rest.pop("exclusive", None)]
    inside = rest.pop("with", [])
    others = [f"where {test['key']} {test['op']} {json.dumps(test['value'])}" for test in rest.pop("where", [])]
    others += [f"{key} {value}" for key, value in sorted(rest.items())]
    text += f"<{', '.join(others)}>" if others else ""
    if len(inside) > 1:
        return f"{text}/({shape(inside)})"
    return f"{text}/{shape(inside)}" if inside else text


def shape(resources):
    return ", ".join(map(vertex_text, resources))


def task_text(task):
    ((kind, count),) = task["count"].items()
    counted = f"per_{count['type']}={count['count']}" if kind == "per_resource" else f"{kind}={count}"
    return f"{task['slot']} {counted} {task['command'][0]}"


def look_up(document, path):
    keys = path.split(".")
    found = document["attributes"] if keys[0] in ("system", "user") else document
    for key in keys:
        members = {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else found
        if key not in members:
            return ABSENT
        found = members[key]
    return found


def canonical(value):
    """Unlike ==, this tells true from 1."""
    return "(absent)" if value is ABSENT else json.dumps(value, sort_keys=True, ensure_ascii=False)


def found_and_wanted(document, kind, text):
    if kind == "resources:":
        return shape(document["resources"]), text
    if kind == "tasks:":
        return ", ".join(map(task_text, document["tasks"])), text
    if kind == "absent":
        return canonical(look_up(document, text)), canonical(ABSENT)
    path, value = text.split(" = ", 1)
    return canonical(look_up(document, path)), canonical(json.loads(value))


def output_faults(case, documents):
    names = [look_up(document, "system.job.name") for document in documents]
    if case.whole.get("jobs:", names) != names:
        yield f"the jobs are {names}"
    for line, job, kind, text in case.outputs:
        if names.count(job) != 1:
            yield f"line {line}: {names.count(job)} jobspecs are named {job}"
            continue
        found, wanted = found_and_wanted(documents[names.index(job)], kind, text)
        if found != wanted:
            yield f"line {line}: found {found}, not {wanted}"


def diagnostic_faults(case, diagnostics):
    waiting = defaultdict(list)
    for line, severity, code, text in case.diagnostics:
        waiting[line, severity, code].append(text)
    for found in diagnostics:
        said = " | ".join(part["message"] for part in [found, *found["notes"], *found["fixes"]])
        texts = waiting[found["line"], found["severity"], found["code"]]
        fitting = [text for text in texts if text in said]
        if fitting:
            texts.remove(max(fitting, key=len))
        else:
            yield f"line {found['line']}: unexpected {found['severity']} {found['code']}: {said}"
        if not (found["notes"] and found["fixes"]):
            yield f"line {found['line']}: {found['code']} lacks a note or a fix"
    for (line, severity, code), texts in waiting.items():
        yield from (f"line {line}: missing {severity} {code} {text}" for text in texts)


def run(jsl, case, source, folder):
    """The diagnostics, the jobspecs, and the statuses of a match."""
    flags = case.whole.get("args:", [])
    checked = jsl("check", "--json", *flags, "-", stdin=source, status=None, cwd=folder)
    failed = any(found["severity"] == "error" for found in checked.objects)
    assert checked.status == failed, checked.err
    documents = jsl.validate(jsl("build", *flags, "-", stdin=source, status=int(failed), cwd=folder).objects)
    assert not (failed and documents), "a failed build wrote to standard output"
    statuses = None
    if "match:" in case.whole:
        matched = jsl("match", "--json", *case.whole.get("match-args:", []), "-", stdin=source, status=None, cwd=folder)
        statuses = [placed["status"] for placed in matched.objects]
    return checked.objects, documents, statuses


@pytest.mark.parametrize("path", sorted(CASES.rglob("*.jsl")), ids=lambda path: str(path.relative_to(CASES)))
def test_case(jsl, path):
    case = Case(path)
    diagnostics, documents, statuses = result = run(jsl, case, case.source, path.parent)
    faults = [*diagnostic_faults(case, diagnostics), *output_faults(case, documents)]
    assert not faults, "\n".join(["", *faults])
    assert statuses == case.whole.get("match:")
    from_windows = "\ufeff" + case.source.rstrip("\n").replace("\n", "\r\n")
    assert run(jsl, case, from_windows, path.parent) == result


def test_every_code_has_a_test():
    tests = CASES.parent
    table = (tests.parent / "compiler/base/codes.def").read_text().split("/* Targets")[0]
    codes = re.findall(r'CODE\(\w+, "([\w-]+)"', table)
    in_cases = {code for path in CASES.rglob("*.jsl") for _, _, code, _ in Case(path).diagnostics}
    scripts = "".join(path.read_text() for path in tests.glob("e2e/*.py"))
    assert codes and not [code for code in codes if code not in in_cases and f'"{code}"' not in scripts]
