"""Random requests, and what jsl says of them on the live cluster. JSL_SEED and JSL_REQUESTS choose others."""
import json
import os
import random
import subprocess

JSL = os.environ["JSL"]


def program(describe):
    """A job a line, numbered from 0. `describe` gives each one's statements, from a source of randomness."""
    chance = random.Random(int(os.environ.get("JSL_SEED", "17")))
    count = int(os.environ.get("JSL_REQUESTS", "400"))
    return [f"job j{i} {{ {'; '.join(filter(None, describe(chance)))}; run true }}" for i in range(count)]


def refused_by_jsl(path):
    """The reason for each job that can never fit, by its number."""
    done = subprocess.run([JSL, "check", "--json", "--cluster", "live", path], text=True, capture_output=True)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    errors = [each for each in found if each["severity"] == "error"]
    assert done.returncode == 1 and {each["code"] for each in errors} == {"never-fits"}, done.stderr + str(errors[:3])
    return {each["line"] - 1: each["message"] for each in errors}


def assert_same(lines, ours, theirs):
    differences = [f"{line}\n  jsl: {ours.get(i)}\n  scheduler: {theirs.get(i)}" for i, line in enumerate(lines)
                   if (i in ours) != (i in theirs)]
    assert not differences, f"{len(differences)} differ:\n" + "\n".join(differences)
    assert len(lines) / 5 < len(theirs) < len(lines) * 4 / 5
