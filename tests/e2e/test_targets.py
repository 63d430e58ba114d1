"""What each target writes, rewrites and refuses."""
import base64
import json
import re

import pytest
import yaml


def shape(resources):
    """`node 2! { slot 1 { core 4 } }`, where ! is exclusive and ? shared."""
    def one(entry):
        mark = {True: "!", False: "?", None: ""}[entry.get("exclusive")]
        inside = f" {{ {shape(entry['with'])} }}" if "with" in entry else ""
        return f"{entry['type']} {entry['count']}{mark}{inside}"
    return "; ".join(map(one, resources))


def job(jsl, body, *flags):
    (document,) = jsl.build(f"job a {{\n{body}\n}}", *flags)
    return document


def system(jsl, settings, *flags):
    return job(jsl, settings + "\nrun x", *flags)["attributes"]["system"]


@pytest.mark.parametrize(("written", "count"), [
    ("4", 4),
    ("2..", {"min": 2}),
    ("2..64 by *2", {"min": 2, "max": 64, "operator": "*", "operand": 2}),
    ("2.. by *2", "2+:2:*"),
    ("2.. by 3", "2+:3:+"),
    ("[4, 9, 16]", "4,9,16"),
    ("[4]", 4),
])
def test_counts(jsl, written, count):
    assert job(jsl, f"slot {written} {{ core }}; run x")["resources"][0]["count"] == count


@pytest.mark.parametrize(("written", "v2", "rfc14"), [
    ("node 2", "slot 2 { node 1 { core 1 } }", "slot 2 { node 1 }"),
    ("slot { gpu }", "slot 1 { gpu 1; core 1 }", "slot 1 { gpu 1 }"),
    ("slot { node { socket 2; gpu } }", "slot 1 { node 1 { socket 2 { core 1 }; gpu 1 } }",
     "slot 1 { node 1 { socket 2; gpu 1 } }"),
    ("slot { gpu; run y }", "slot 1 { gpu 1; core 1 }", "slot 1 { gpu 1 }"),
    ("slot { hardware-thread }", "slot 1 { hardware-thread 1 }", "slot 1 { hardware-thread 1 }"),
    ("node { gpu; slot 2 { core } }", "node 1 { gpu 1!; slot 2 { core 1 } }", "node 1 { gpu 1!; slot 2 { core 1 } }"),
])
def test_only_v2_adds_a_core(jsl, written, v2, rfc14):
    body = written if "run" in written else written + "; run x"
    assert shape(job(jsl, body)["resources"]) == v2
    canonical = job(jsl, body, "--to", "rfc14")
    assert (canonical["version"], shape(canonical["resources"])) == (999, rfc14)


def test_additions_of_v2(jsl):
    body = 'slot { core; gpu where model == "a100" } or slot { core 32 }\nmemory 6G per node\nrun x'
    first, second, memory = job(jsl, body)["resources"]
    assert (first["type"], second["type"]) == ("xor_slot", "xor_slot")
    assert first["with"][1]["where"] == [{"key": "model", "op": "==", "value": "a100"}]
    assert memory == {"type": "memory", "count": 6, "unit": "GiB", "per": "node"}


def test_shell_options_are_those_of_flux_submit(jsl):
    settings = 'stdin "i"; stdout "o.{{id}}"; stderr "e"; duration 1h; signal "USR1", 10m'
    assert system(jsl, settings + "; attr system.shell.options.verbose = 1")["shell"]["options"] == {
        "input": {"stdin": {"type": "file", "path": "i"}},
        "output": {"stdout": {"type": "file", "path": "o.{{id}}"}, "stderr": {"type": "file", "path": "e"}},
        "signal": {"signum": 10, "timeleft": 600},
        "verbose": 1,
    }


def test_other_settings(jsl):
    settings = """require "a"; require "host:n1"; container "i"; inherit-env false; option slurm "--x"
                  duration 100ms; preemptible-after 0s"""
    assert system(jsl, settings) == {
        "duration": 0.1,
        "preemptible-after": 0,
        "job": {"name": "a"},
        "constraints": {"and": [{"properties": ["a"]}, {"hostlist": ["n1"]}]},
        "jsl": {"container": "i", "inherit-env": False},
    }


@pytest.mark.parametrize("content", [b"\xff", b"a\0", b"\xff\xfe\xfd", bytes(range(256))])
def test_files(jsl, content):
    jsl.write("blob", content)
    files = system(jsl, 'file "b" from "blob"; file "e" = ""; file "t" = "é"')["files"]
    assert files == {
        "b": {"mode": 0o100600, "size": len(content), "encoding": "base64", "data": base64.b64encode(content).decode()},
        "e": {"mode": 0o100600, "size": 0},
        "t": {"mode": 0o100600, "size": 2, "encoding": "utf-8", "data": "é"},
    }


@pytest.mark.parametrize(("setting", "attribute"), [
    ("duration 1h", "system.duration = 5"),
    ('queue "q"', 'system.queue = "r"'),
    ("env A = 1", """system.environment = json('{"A": "2"}')"""),
    ('require "a"', """system.constraints.ranks = ["1"]"""),
    ('stdout "o"', "system.shell.options.output = 1"),
    ("", "system.cwd = 5"),
])
def test_an_attr_never_overwrites_a_setting(jsl, setting, attribute):
    (found,) = jsl.check(f"job a {{ {setting}\n  attr {attribute}\n  run x }}")
    assert (found["severity"], found["line"]) == ("error", 2)


@pytest.mark.parametrize(("written", "wanted", "count"), [
    ("node 4", "node 4! { slot 1 { core 1 } }", {"per_slot": 1}),
    ("node 2 { gpu 2 }", "node 2! { slot 1 { core 1; gpu 2 } }", {"per_slot": 1}),
    ("slot 4 { node shared { core 8 } }", "node 4 { slot 1 { core 8 } }", {"per_slot": 1}),
    ("node 2 { gpu 4; slot 2 { core } }", "node 2 { slot 2 { core 1; gpu 2 } }", {"per_slot": 1}),
    ("slot 2 { node { slot 3 { core } } }", "node 2! { slot 3 { core 1 } }", {"per_slot": 1}),
    ("slot { slot 3 { core } }", "node 1 { slot 3 { core 1 } }", {"per_slot": 1}),
    ("slot 2 { gpu; core; core 2 }", "slot 2 { core 3; gpu 1 }", {"per_slot": 1}),
    ("slot 4..7 by *2 { core 2..2 }", "slot 4 { core 2 }", {"per_slot": 1}),
    ("core 2; gpu 4 per node", "node 1 { slot 1 { core 2; gpu 4 } }", {"per_slot": 1}),
    ("slot 3 { core 2 }; tasks 2 per slot", "slot 3 { core 2 }", {"total": 6}),
    ("node 2 { core 8; gpu 4 }; tasks 1 per gpu", "node 2 { slot 1 { core 8; gpu 4 } }", {"total": 8}),
    ("node 2 { slot 5 total { core } }", "node 2 { slot 3 { core 1 } }", {"total": 5}),
])
def test_v1_rewrites(jsl, written, wanted, count):
    document = job(jsl, written + "; run x", "--to", "v1")
    assert (document["version"], shape(document["resources"]), document["tasks"][0]["count"]) == (1, wanted, count)


def test_v1_lifts_the_task_into_the_job(jsl):
    body = 'node 2 { core 8 }; env A = 1; env B = 1\ntask { tasks 4 per node; env B = 2; distribution "cyclic"; run x }'
    document = job(jsl, body, "--to", "v1")
    assert document["tasks"] == [{"command": ["x"], "slot": "default", "count": {"per_slot": 1}}]
    assert document["attributes"]["system"]["environment"] == {"A": "1", "B": "2"}
    assert document["attributes"]["system"]["shell"]["options"] == {
        "per-resource": {"type": "node", "count": 4}, "taskmap": {"scheme": "cyclic", "value": ""}}


# The statement to blame starts the second line.
@pytest.mark.parametrize(("target", "body", "kind", "lossy"), [
    ("--to=v1", "core\nmemory 4GB..; run x", "memory", "slot 1 { core 1 }"),
    ("--to=v1", "slot 2 { core }\nmemory 1G per node; run x", "memory", "slot 2 { core 1 }"),
    ("--to=v1", "node {\nsocket 2 { slot { core 4 } } }; run x", "socket", "node 1 { slot 2 { core 4 } }"),
    ("--to=v1", "slot {\nhardware-thread 4 }; run x", "hardware-thread", "slot 1 { core 4 }"),
    ("--to=v1", "\nslot 2..8 { core }; run x", "range", "slot 2 { core 1 }"),
    ("--to=v1", "node {\ngpu; slot 8 { core } }; run x", "shape", "node 1 { slot 8 { core 1; gpu 1 } }"),
    ("--to=v1", "\nslot 2 { slot 3 { core } }; run x", "shape", "slot 6 { core 1 }"),
    ("--to=v1", "slot { core; run x }\nslot { core 2; run y }", "tasks", "slot 1 { core 1 }"),
    ("--to=v1", "slot { core }\nslot { core 2 }\nrun x", "tasks", "slot 1 { core 1 }"),
    ("--to=v1", "node 4\ntasks 2; run x", "tasks", "node 4! { slot 1 { core 1 } }"),
    ("--to=v1", "slot { core\ngpu shared }; run x", "shared", "slot 1 { core 1; gpu 1 }"),
    ("--to=rfc14", 'core\ngpu where model == "a"; run x', "where", "slot 1 { core 1; gpu 1 }"),
    ("--to=rfc14", "slot 2 { core }\ngpu 4 per node; run x", "per-node", "slot 2 { core 1 }"),
    ("--to=rfc14", "slot { core\n} or slot { core 2 }\nrun x", "alternatives", "slot 1 { core 1 }"),
    ("--to=v2", "slot { core } or slot { core 2 }\nslot { core 3 } or slot { core 4 }\nrun x", "alternatives",
     "xor_slot 1 { core 1 }; xor_slot 1 { core 2 }; slot 1 { core 3 }"),
    ("--strict", "slot {\nnode shared { core } }; duration 1h; run x", "shared", "slot 1 { node 1 { core 1 } }"),
    ("--strict", "slot { core }\nstorage 1TB; duration 1h; run x", "shape", "slot 1 { core 1 }"),
])
def test_losses(jsl, target, body, kind, lossy):
    source = f"job a {{ {body} }}"
    (error,) = jsl.check(source, target)
    assert (error["code"], error["line"]) == ("target-cannot-say", 2)
    assert f"--lossy={kind}`" in error["fixes"][0]["message"]
    assert jsl.check(source, target, "--lossy=other") == [error]
    (warning,) = jsl.check(source, target, f"--lossy=other,{kind}")
    assert (warning["severity"], warning["line"]) == ("warning", 2)
    assert shape(jsl.build(source, target, "--lossy")[0]["resources"]) == lossy


def test_strict_needs_a_duration(jsl):
    assert "`duration`" in jsl.check("job a { run x }", "--strict")[0]["message"]
    source = "job a { node 2 { gpu 2 }; tasks 1 per gpu; duration unlimited; run x }"
    assert jsl.build(source, "--strict") == jsl.build(source)


def test_v1_counts_fit_32_bits(jsl):
    (error,) = jsl.check("job a { slot 3000000000 { core }; run x }", "--to=v1", "--lossy")
    assert error["code"] == "target-limit"


def test_sound_jobs_are_checked_beside_a_damaged_one(jsl):
    found = jsl.check("job a { memroy 1G; run x }\njob b { core; memory 1G; run x }", "--to=v1")
    assert [(each["line"], each["code"] == "target-cannot-say") for each in found] == [(1, False), (2, True)]


def test_yaml_reads_back_as_the_json(jsl):
    words = ["yes", "No", "y", "~", "null", "1e3", "0o7", "0x1F", "12:30", "1_000", ".inf", "2027-01-05", "", " a", "=",
             "<<", "a: b", "a #b", "- a", "*a", "é😀", "a\u2028b", "a\r\n", "a\n\n", " a\nb", "\ta\n"]
    values = json.dumps({"words": words, "keys": dict.fromkeys(words, 1), "numbers": [1e20, 1e-7, 0.1, -3, None, True]})
    source = f"""job a {{ slot [4, 9, 16] {{ core }}; attr user.v = json('{values}')
        script <<END
          echo "a: b"
        END
    }}
    job b {{ run x }}"""
    text = jsl("build", "-", "--yaml", stdin=source).out
    assert list(yaml.safe_load_all(text)) == jsl.build(source)
    assert re.search(r'data: \|\n +#!/bin/bash\n +echo "a: b"\n', text)
    assert all(f'"{word}"' in text for word in ["y", "1e3", "0o7", "4,9,16"]), "PyYAML alone forgives these bare"
