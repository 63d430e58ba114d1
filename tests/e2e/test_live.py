"""`--cluster live`: how the scheduler is asked, and what is said when it gives no answer."""
import json
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from live_site import Site, node, partition

JOB = "job a { node 2 { core 8 }; duration 1h; run true }"
COMMANDS = [("check", "-"), ("match", "-"), ("schedule", "-"), ("import",)]


@pytest.fixture
def site(jsl):
    return Site(jsl)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    try:
        return Path(f"/proc/{pid_file.read_text().strip()}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_check_and_import_take_the_live_cluster(site):
    assert site("check", "-", stdin=JOB).err == ""
    assert "never-fits" in site("check", "-", stdin=JOB.replace("node 2", "node 3"), status=1).err
    site.jsl.write("site.jsl", site("import").out)
    assert site.jsl("match", "-", "--cluster", "site.jsl", "--json", stdin=JOB).objects[0]["status"] == "allocated"


def test_the_calls_are_few_whatever_the_size(site):
    site.answers["node"] = "".join(node(f"n{i}") for i in range(500))
    for name in "abc":
        site.jsl.write(f"{name}.jsl", JOB)
    site("check", "a.jsl", "b.jsl", "c.jsl")
    assert site.calls == ["--all --oneliner show node", "--all --oneliner show partition", "--all show config"]
    for i in range(500):
        site.job(f"n{i}", "0-3", 1)
    site.schedule(JOB)
    assert len(site.calls) == 3 + 5


def test_the_calls_run_side_by_side(site):
    for subject, other in ("node", "partition"), ("partition", "node"):
        site.acts(subject, f"until [ -e bin/{other}.env ]; do sleep 0.01; done; cat bin/{subject}")
    assert site("check", "-", stdin=JOB).err == ""


def test_variables_that_would_change_the_answer_are_kept_from_scontrol(site):
    site("import", SLURM_TIME_FORMAT="relative", SCONTROL_FEDERATION="1", SLURM_CONF="/mine")
    seen = (site.folder / "node.env").read_text().splitlines()
    assert sorted(line for line in seen if line.startswith(("SLURM_TIME", "SLURM_CONF", "SCONTROL"))) == [
        "SLURM_CONF=/mine", "SLURM_TIME_FORMAT=%s"]


def test_sbatch_partition_names_the_default_queue(site):
    site.answers["partition"] += partition("debug", "n1")

    def default(**variables):
        return re.findall(r'queue "(\w+)".*\{ default', site("import", **variables).out)
    assert default() == default(SBATCH_PARTITION="") == ["main"]
    assert default(SBATCH_PARTITION="debug") == default(SBATCH_PARTITION="debug,main") == ["debug"]
    assert site("import", SBATCH_PARTITION="gone", status=2).err == (
        "jsl: SBATCH_PARTITION names `gone`, and Slurm has no such partition\n")


def test_a_partition_without_a_limit_on_memory_has_the_sites(site):
    site.answers["config"] += "MaxMemPerCPU            = 1024\n"
    site.answers["partition"] += partition("own", "n1").replace("MaxMemPerNode=UNLIMITED", "MaxMemPerCPU=2048")
    site.answers["partition"] += partition("lifted", "n1").replace("MaxMemPerNode=", "MaxMemPerCPU=")
    assert re.findall(r"max-core-memory (\w+)", site("import").out) == ["1GiB", "2GiB"]


def test_a_file_or_a_block_called_live_wins_but_not_a_folder(site):
    block = "cluster live { node 1 { core 2 } }\n"
    assert site("match", "-", "--json", stdin=block + JOB, status=1).objects[0]["status"] == "never"
    file = site.jsl.write("live", block)
    assert site("match", "-", "--json", stdin=JOB, status=1).objects[0]["status"] == "never"
    assert not (site.folder / "calls").exists()
    file.unlink()
    file.mkdir()
    assert site("match", "-", "--json", stdin=JOB).objects[0]["status"] == "allocated"


def test_import_takes_one_thing(site):
    assert "give `--cluster` or a file, not both" in site("import", "a.json", status=2).err
    assert "give `--shape` or `--cluster`, not both" in site("import", "--shape", "node", status=2).err


@pytest.mark.parametrize("command", COMMANDS)
def test_no_scheduler(site, command):
    done = site(*command, stdin=JOB, status=2, PATH=str(site.jsl.folder))
    assert (done.out, done.err) == ("", "jsl: there is no live cluster, as neither `sbatch` nor `flux` is on PATH\n")


def test_sbatch_without_scontrol(site):
    (site.folder / "scontrol").unlink()
    assert site("import", status=2, PATH=str(site.folder)).err == "jsl: `scontrol` is not on PATH\n"


@pytest.mark.parametrize("script, message", [
    ("echo 'warning: old' >&2; echo 'Unable to contact slurm controller' >&2; exit 1",
     "`scontrol show node` failed with status 1: warning: old; Unable to contact slurm controller"),
    ("echo 'Access denied'; exit 3", "`scontrol show node` failed with status 3: Access denied"),
    ("yes noise | head -n 9999 >&2; echo cause >&2; exit 1", "noise; noise; cause"),
    ("cat bin/node; kill -KILL $$", "`scontrol show node` failed with status 137"),
    ("true", "`scontrol show node` printed no nodes"),
    (r"printf '\033[2JWelcome\nto the cluster'", "`scontrol show node` printed no nodes, but: ?[2JWelcome"),
    ("head -c 200 bin/node", "cannot read what `scontrol` printed: "),
])
def test_a_refusal_or_nonsense_is_one_message_for_all_files(site, script, message):
    site.acts("node", script)
    done = site("check", site.jsl.write("a.jsl", JOB), site.jsl.write("b.jsl", JOB), status=2)
    assert done.err.startswith("jsl: ") and message in done.err and done.err.count("\n") == 1


@pytest.mark.parametrize("subject", ["partition", "job", "reservation", "config"])
def test_nonsense_does_not_pass_for_an_idle_cluster(site, subject):
    site.acts(subject, "echo '{}'")
    assert f"`scontrol show {subject}` printed no " in site.schedule(JOB, status=2).err


def test_a_slow_scheduler_is_given_up_on_and_leaves_nothing_behind(site):
    site.acts("partition", "trap '' TERM; sleep 600 & echo $! > child; wait")
    done = site("match", "-", stdin=JOB, status=2, JSL_TIMEOUT="1.5")
    assert done.err == (
        "jsl: `scontrol show partition` did not answer within 1.5 s (JSL_TIMEOUT sets how long to wait)\n")
    eventually(lambda: has_ended(site.jsl.folder / "child"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_jsl(site, how):
    site("import")
    site.acts("node", "sleep 600 & echo $! > new; mv new child; wait")
    with subprocess.Popen([site.jsl.binary, "import", "--cluster", "live"], cwd=site.jsl.folder, env=site.environment,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        eventually((site.jsl.folder / "child").exists)
        process.send_signal(how)
    eventually(lambda: has_ended(site.jsl.folder / "child"))


def test_what_a_wrapper_leaves_running_is_not_waited_for(site):
    site.acts("node", "sleep 600 & cat bin/node")
    assert site("check", "-", stdin=JOB).err == ""


@pytest.mark.parametrize("value", ["0", "-1", "5s", "nan"])
def test_a_wrong_timeout(site, value):
    assert site("import", status=2, JSL_TIMEOUT=value).err == (
        f"jsl: JSL_TIMEOUT must be a number of seconds above 0, not `{value}`\n")


def test_flux_is_asked_once_inside_an_instance(site):
    inventory = {"version": 1, "execution": {"R_lite": [{"rank": "0-1", "children": {"core": "0-7"}}],
                                             "nodelist": ["f[0-1]"]}}
    jobs = [{"id": "f1", "user": "ann", "start": site.at(-1), "end": site.at(2), "holds": [{"rank": 1, "core": "3"}]}]
    site.jsl.write("answer", json.dumps({"R": inventory, "config": {}, "down": "", "jobs": jobs, "unexplained": []}))
    site.jsl.write("bin/flux", '#!/bin/sh\necho "$1" >> bin/calls; cat answer').chmod(0o755)
    site.environment["FLUX_URI"] = "local:///nowhere"
    assert site.starts(JOB) == [2] and site.calls == ["python"]
    site.jsl.write("answer", "hello")
    assert site("import", status=2).err == "jsl: `flux python` printed no hosts, but: hello\n"


# ---- Files ----

CONF = "NodeName=n[0-1] CPUs=8\nPartitionName=main Nodes=ALL Default=YES\n"
TOML = '[[resource.config]]\nhosts = "n[0-1]"\ncores = "0-7"\n'


@pytest.mark.parametrize("text", [CONF, TOML, node("n0") + node("n1") + partition("main", "n[0-1]", "YES")],
                         ids=["conf", "toml", "scontrol"])
@pytest.mark.parametrize("path", ["site", "-"])
def test_a_file_is_told_by_more_than_its_start(jsl, text, path):
    text = "# a long comment\n" * 2000 * (not text.startswith("NodeName=n0")) + text
    jsl.write("site", text)
    assert jsl("check", jsl.write("a.jsl", JOB), "--cluster", path, stdin=text).err == ""
    assert "node 2" in jsl("import", path, stdin=text).out


def test_scontrols_output_may_be_larger_than_a_program(jsl):
    text = "".join(node(f"n{i}", cores=2).replace("\n", " Comment=" + "x" * 9000 + "\n") for i in range(2000))
    assert len(text) > 17 << 20
    source = jsl.write("a.jsl", "job a { node 2000; run true }")
    assert jsl("check", source, "--cluster", "-", stdin=text).err == ""


def test_an_include_is_found_beside_its_file_and_blamed_there(jsl):
    jsl.write("etc/slurm.conf", "ClusterName=x\nInclude nodes.conf\n")
    jsl.write("etc/nodes.conf", CONF)
    assert "node 2" in jsl("import", "etc/slurm.conf").out
    jsl.write("etc/nodes.conf", "\n\nNodeName=n0 CPUs=many\n")
    assert "--> etc/nodes.conf:3:" in jsl("import", "etc/slurm.conf", status=1).err
