"""The Slurm driver's check, with stand-ins. tests/systems/test_slurm_checks.py asks a real Slurm."""
import json
import subprocess

import pytest

from test_slurm_driver import Site

NO_NODES = "Requested node configuration is not available"
SILENT = "sbatch: error: Unable to contact slurm controller (connect failure)"


class CheckedSite(Site):
    def drive(self, source, *flags, status=0, refusals="", config=""):
        (self.state / "config").write_text(config)
        (self.state / "refusals").write_text(refusals + "\n" * bool(refusals))
        self.jsl("build", "--to", "slurm", "-o", "bundle", "-", stdin=source)
        env = {**self.jsl.environment, "MOCK_STATE": str(self.state)}
        env["PATH"] = f"{self.state}:{env['PATH']}"
        done = subprocess.run([self.jsl.folder / "bundle/submit", *flags], env=env, text=True, capture_output=True)
        assert done.returncode == status, done.stderr
        return done

    def check(self, source, **rest):
        return [json.loads(line) for line in self.drive(source, "--check", **rest).stdout.splitlines()]

    def replace(self, command, code):
        (self.state / command).unlink(missing_ok=True)
        (self.state / command).write_text(f"#!/bin/sh\n{code}\n")
        (self.state / command).chmod(0o755)

    @property
    def trials(self):
        return (self.state / "trials").read_text().splitlines() if (self.state / "trials").exists() else []


@pytest.fixture
def site(jsl):
    return CheckedSite(jsl)


def test_each_distinct_request_is_tried_once(site):
    assert site.check(r"""job a { core 2; stdout "a b.log"; run x }; job b { core 2; after a; name "c d"; run y }
        job s for i in 1..2000 { core 2 + i % 2; stdout "\(i).log"; run x \(i) }""") == []
    assert len(site.trials) == 2 and not site.calls("sbatch")
    assert not any("--array" in trial or "afterok" in trial for trial in site.trials)


def test_all_who_share_a_refused_request_are_listed_and_the_words_stay_text(site):
    said = r'--cpus-per-task=3 sbatch: error: "$(id)" \\\\ %s\tno\nallocation failure: Access/permission denied'
    assert site.check("job a { core 3; run x }; job s for i in 1..4 { core 2 + i % 2; run x }", refusals=said) == [
        {"job": name, "refusal": r'"$(id)" \\ %s no; Access/permission denied', "for_now": False}
        for name in ("a", "s.1", "s.3")]


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_refusal_of_the_last_job_submits_none(site, flags):
    done = site.drive('job a { run x }; job b { queue "q"; run x }', *flags, status=2, refusals="=q no such thing")
    assert 'Slurm refuses "b": no such thing' in done.stderr and done.stdout == ""
    assert site.calls() == ["scontrol show config"]


def test_no_check_asks_nothing(site):
    site.drive('job b { queue "q"; run x }', "--no-check", refusals="=q no")
    assert site.trials == [] and len(site.calls("sbatch")) == 1


@pytest.mark.parametrize("body, nodes, config, for_now", [
    ("node 2", "a|p*|idle b|p*|drained", "", True),
    ("node 2", "a|p*|mixed b|p*|idle*", "", True),
    ("node 2", "a|p*|allocated b|p*|idle~", "", False),
    ("node 3", "a|p*|idle b|p*|down*", "", False),
    ("node 2", "a|p*|idle b|q|idle c|q|down", "", False),
    ("node 2", "a|p*|idle b|q|idle c|q|down", "JobSubmitPlugins        = lua", True),
    ("node 2", "a|p*|idle b|q|idle c|q|down", "JobSubmitPlugins        = (null)", False),
    ('node 2; option slurm "-pq"', "a|p*|idle b|q|idle c|q|down", "", True),
    ('node 2; option slurm "--part q"', "a|p*|idle b|q|idle c|q|down", "", True),
    ("slot { core; gpu 4 }", "a|p*|down", "", True),
    ('slot { core; gpu 3 where model == "a100" }', "a|p*|down", "", False),
])
def test_the_nodes_tell_whether_a_refusal_is_only_for_now(site, body, nodes, config, for_now):
    (site.state / "nodes").write_text("".join(
        f"{node}|8|1000|1-infinite|gpu:a100:2(S:0,1),gpu:v100:2(S:0-1)|(null)\n" for node in nodes.split()))
    assert site.check(f"job a {{ {body}; run x }}", refusals=f"#SBATCH allocation failure: {NO_NODES}",
                      config=config) == [{"job": "a", "refusal": NO_NODES, "for_now": for_now}]


@pytest.mark.parametrize("queue", ["munge", "authentication", "standby"])
def test_a_refusal_that_quotes_a_name_is_no_silence(site, queue):
    found = site.check(f'job a {{ queue "{queue}"; run x }}', refusals=f"={queue} invalid partition specified: {queue}")
    assert [each["refusal"] for each in found] == [f"invalid partition specified: {queue}"]


def test_a_silent_controller_is_no_refusal(site):
    site.replace("sleep", "")
    done = site.drive("job a { run x }", "--check", status=2, refusals=f"#SBATCH {SILENT}")
    assert done.stdout == "" and len(site.trials) == 7
    assert [line for line in done.stderr.splitlines() if "trying again" not in line] == [
        "jsl: Slurm does not answer: Unable to contact slurm controller (connect failure)"]


@pytest.mark.parametrize("command", ["scontrol", "sbatch"])
@pytest.mark.parametrize("complaint, said", [
    (SILENT, "jsl: the jobs were not checked, as Slurm does not answer: Unable to contact slurm controller "
             "(connect failure)\n"),
    ("sbatch: error: res_nsearch: Connection refused\nsbatch: fatal: Could not establish a configuration source", ""),
])
def test_a_dry_run_goes_on_without_a_controller(site, command, complaint, said):
    site.replace(command, f"echo '{complaint}' >&2; exit 1")
    done = site.drive("job a { run x }", "--check", "--dry-run", status=3)
    assert (done.stdout, done.stderr) == ("", said)
    done = site.drive("job a { run x }", "--dry-run")
    assert done.stderr == said and "sbatch --parsable" in done.stdout


def test_a_dry_run_does_not_wait_for_a_command_that_hangs(site, monkeypatch):
    site.replace("scontrol", "sleep 10000")
    monkeypatch.setitem(site.jsl.environment, "JSL_TIMEOUT", "0.5")
    assert site.drive("job a { run x }", "--check", "--dry-run", status=3).stderr.endswith("no answer in 0.5 s\n")
