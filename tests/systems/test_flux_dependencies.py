"""Dependencies on a real Flux, inside the instance of `make test-flux`."""
import json

import pytest

from ordering import TABLE, TABLE_RAN, ran
from test_on_flux import JSL, flux, folder, ids, run, submit  # noqa: F401

SIZE = 21  # the least for which two sweeps get a gate


def barrier(condition, command="true", settings=""):
    return (f"job a for i in 1..{SIZE} {{ {settings}\n run {command} }}\n"
            f"job b for i in 1..{SIZE} {{ {settings}\n after {condition} a; run touch ran-\\(i) }}\n")


def jobs_since(known=()):
    listed = json.loads(flux("jobs", "-a", "--count=0", "--json"))["jobs"]
    return {job["id"]: job for job in listed if job["id"] not in known}


def gates_since(known):
    return [job for job in jobs_since(known).values() if job["name"] == "jsl-gate"]


@pytest.mark.parametrize("source", [TABLE, f"batch all {{ node\n{TABLE} }}"], ids=["alone", "in a batch"])
def test_the_table(tmp_path, source):
    submit(source, "--wait", status=1)
    assert ran(tmp_path) == TABLE_RAN


@pytest.mark.parametrize("condition, command, runs, status", [
    ("", "true", True, 0), ("", r"test \(i) != 7", False, 1), ("any", r"test \(i) != 7", True, 1),
    ("failed", "false", True, 1), ("failed", "true", False, 0), ("started", "true", True, 0)])
def test_a_gate_is_not_shown(tmp_path, condition, command, runs, status):
    known = jobs_since()
    done = submit(barrier(condition, command), "--wait", status=status)
    assert len(ids(done)) == 2 * SIZE and "wait for" not in done.stderr
    assert len(ran(tmp_path)) == (SIZE if runs else 0)
    [gate] = gates_since(known)
    jobspec = json.loads(flux("job", "info", ids(done)["b.1"], "jobspec"))
    assert jobspec["attributes"]["system"]["dependencies"] == [{"scheme": "afterok", "value": str(gate["id"])}]


def test_a_refusal_takes_the_gate_back():
    known = jobs_since()
    done = submit(barrier("any") + 'job c { dependency "nonsense:1"; run true }', status=2)
    assert f"cancelled {2 * SIZE} of the {2 * SIZE}" in done.stderr
    flux("queue", "drain")
    assert [gate["result"] for gate in gates_since(known)] == ["CANCELED"]


@pytest.mark.parametrize("limits, gates", [("", 1), ("policy.limits.duration = '50s'", 0)], ids=["gate", "refused"])
def test_a_gate_has_the_queue_and_the_bank(tmp_path, limits, gates):
    (tmp_path / "conf.toml").write_text(f"[queues.only]\n{limits}\n")
    (tmp_path / "p.jsl").write_text(barrier("", settings='queue "only"; bank "lab"; duration 45s'))
    script = 'flux queue start --all --quiet && "$0" submit --to flux --wait p.jsl >ids && flux jobs -a --json >listed'
    done = run("flux", "start", "--config-path=conf.toml", "sh", "-c", script, JSL)
    assert done.returncode == 0 and len(ran(tmp_path)) == SIZE, done.stderr
    listed = json.loads((tmp_path / "listed").read_text())["jobs"]
    assert [(job["queue"], job["bank"]) for job in listed if job["name"] == "jsl-gate"] == [("only", "lab")] * gates


def test_a_batch_needs_no_gate(tmp_path):
    submit(r"""batch all { node
        job a for i in 1..32 { run touch a-\(i) }
        job b for i in 1..32 { after a; run sh -c 'test $(ls a-* | wc -l) = 32 && touch ran-$0' \(i) } }""", "--wait")
    assert len(ran(tmp_path)) == 32


def test_named_jobspecs_in_reverse(tmp_path):
    source = "job a { name 'x y'; run sh -c 'sleep 1; touch a' }; job b { after a; run cp a ran-b }"
    submit("\n".join(reversed(run(JSL, "build", "-", stdin=source).stdout.splitlines())), "--wait")
    assert ran(tmp_path) == {"b"}


def test_in_a_batch_a_job_cancelled_before_its_start_has_not_failed(tmp_path):
    submit("""batch all { node
        job a { run sh -c 'flux cancel $(flux jobs -no {id} --name=b)' }; job b { after a; run true }
        job c { after failed b; run touch ran-c }; job d { after any b; run touch ran-d } }""", "--wait", status=1)
    assert ran(tmp_path) == {"d"}
