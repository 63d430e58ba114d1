"""`jsl submit --to flux`, and batches as v1 jobspecs. `make test-flux` runs this inside an instance of four nodes."""
import json
import os
import subprocess
import time

import pytest

from programs import PROGRAMS

JSL = os.environ["JSL"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*command, stdin=""):
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120, check=False)


def flux(*arguments):
    done = run("flux", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def submit(source, *flags, status=0):
    done = run(JSL, "submit", "--to", "flux", *flags, "-", stdin=source)
    assert done.returncode == status, done.stderr
    return done


def ids(done):
    return {entry["job"]: entry["id"] for entry in map(json.loads, done.stdout.splitlines())}


def lines(path):
    return sorted(path.read_text().splitlines())


def output_of(system):
    """With absolute paths, as the driver makes them."""
    return {name: {**value, "path": os.path.abspath(os.path.join(system.get("cwd", ""), value["path"]))}
            if isinstance(value, dict) and "path" in value else value
            for name, value in system["shell"]["options"]["output"].items()}


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_program(program, folder):
    done = run(JSL, "submit", "--to", "flux", "--wait", program.path)
    print(done.stderr)
    program.verify(folder, done.returncode)
    assert ids(done)


def test_a_refusal_takes_back_what_was_submitted(folder):
    done = submit('job first { run touch wrong }; job second { after any first; run touch wrong }\n'
                  'job third { dependency "nonsense:1"; run true }', status=2)
    assert done.stdout == ""
    assert "Flux refused third" in done.stderr and "cancelled 2 of the 2" in done.stderr
    flux("queue", "drain")
    assert flux("jobs", "-an", "--count=2", "-o", "{name} {result}").split() == [
        "first", "CANCELED", "second", "CANCELED"]
    assert not (folder / "wrong").exists()


def test_order_and_limits_hold_without_waiting(folder):
    """The second step is skipped while the first runs, which must not let the third start."""
    done = submit(r"""
        job gate { run sh -c 'until test -e open; do sleep 0.1; done' }
        job check for i in 1..3 { after gate; run test \(i) != 2 }
        job step for i in 1..3 {
          after check(i); limit 1
          run sh -c 'echo "+$0 $JSL_JOB_ID" >> events; sleep 1; echo "-$0" >> events' \(i)
        }""")
    assert not (folder / "events").exists()
    (folder / "open").touch()
    flux("queue", "drain")
    assert (folder / "events").read_text().split() == [
        "+1", ids(done)["step.1"], "-1", "+3", ids(done)["step.3"], "-3"]


def test_tasks_land_on_their_nodes(folder):
    done = submit(r"""
        template note(word) { run sh -c 'echo "$0 $JSL_RANK $JSL_NODE_RANK $JSL_LOCAL_RANK" >> out' \(word) }
        job each { node 2; tasks 2 per node; note("each") }
        job pair { node 2 { slot { core; note("a") }; slot { core; note("b") } } }""", "--wait")
    assert list(ids(done)) == ["each", "pair"]
    assert lines(folder / "out") == ["a 0 0 0", "a 1 1 0", "b 2 0 1", "b 3 1 1",
                                     "each 0 0 0", "each 1 0 1", "each 2 1 0", "each 3 1 1"]


def test_a_batch_launches_on_all_its_nodes(folder):
    submit("""batch b { node 2 { slot { core } }; file "word" = "{{id}}"
                script <<END
                  #!/bin/sh
                  echo "script $JSL_RANK $JSL_NODES $JSL_JOB_ID $JSL_HOSTS" > out
                  $JSL_LAUNCH sh -c 'echo "$0$(cat "$JSL_FILES/word") $JSL_NODE_RANK $JSL_NODES $JSL_JOB_ID" \
                    "$JSL_HOSTS" >> out' '{{name}}'
                END
              }""", "--wait")
    script, *tasks = [line.split() for line in lines(folder / "out")]
    assert script[:3] == ["script", "0", "2"] and len(script[4].split(",")) == 2
    assert tasks == [["{{name}}{{id}}", node, *script[2:]] for node in "01"]


def test_a_late_failure_ends_the_job():
    done = submit("job a { slot 3 { core }; duration 1m\n"
                  "run sh -c 'case $JSL_RANK in 1) sleep 1; exit 7;; 2) sleep 600;; esac' }", "--wait", status=1)
    assert "task 1 ended with status 7" in done.stderr


def test_a_signal_reaches_each_task(folder):
    submit("""job a { node { slot 2 { core } }; duration 1m; signal "USR1", 56s
              run sh -c 'trap "echo $JSL_RANK >> caught; exit 0" USR1; while :; do sleep 0.1; done' }""", "--wait")
    assert lines(folder / "caught") == ["0", "1"]


def test_options_and_a_clean_environment(folder, monkeypatch):
    monkeypatch.setenv("CALLER", "set")
    submit(f"""job a {{ option flux "--env=EXTRA=yes"; inherit-env false; cwd '{folder}'; stdout "out"
                        run /bin/sh -c 'echo "$EXTRA $CALLER."' }}""", "--wait")
    assert lines(folder / "out") == ["yes ."]
    assert "changes resources" in submit('job a { option flux "-N2"; run true }', status=2).stderr


def test_a_dry_run_submits_nothing():
    before = flux("jobs", "-an", "-o", "{id}")
    done = submit("job a for i in 1..2 { limit 1; run true }", "--dry-run")
    second = json.loads(done.stdout.splitlines()[1])["jobspec"]["attributes"]["system"]
    assert second["dependencies"] == [{"scheme": "jsl-afterany", "value": "a.1"}]
    assert flux("jobs", "-an", "-o", "{id}") == before


def test_a_reservation_becomes_a_batch(folder):
    done = submit("""reservation dat { start "2020-01-01T00:00Z"; duration 5m; node; users "root" }
                     job hero { within dat; duration 1m; stdout "out"; run flux config get policy.access }""",
                  "--lossy", "--wait")
    assert list(ids(done)) == ["reservation:dat"]
    assert json.loads((folder / "out").read_text()) == {"allow-user": ["root"]}


def await_file(path):
    deadline = time.time() + 120
    while not (path.exists() and path.read_text()):
        assert time.time() < deadline
        time.sleep(0.1)
    return path.read_text()


def test_a_job_fails_if_the_directory_of_the_caller_is_gone(folder, monkeypatch):
    (folder / "gone").mkdir()
    monkeypatch.chdir(folder / "gone")
    hold = f'option flux "--urgency=hold"; run touch "{folder}/wrong"'
    jobs = ids(submit(f'job a {{ {hold} }}; job b {{ stdout "{folder.name}.out"; {hold} }}'))
    monkeypatch.chdir(folder)
    (folder / "gone").rmdir()
    for job in jobs.values():
        flux("job", "urgency", job, "default")
        assert run("flux", "job", "status", job).returncode != 0
    assert not (folder / "wrong").exists() and not os.path.exists(f"/tmp/{folder.name}.out")


def test_waiting_ends_if_a_job_fails_before_its_tasks_start():
    assert "a failed" in submit('job a { stdout "/no/such/file"; run true }', "--wait", status=1).stderr


def test_the_signal_that_ended_a_task_is_named():
    assert "(SIGUSR2)" in submit("job a { run sh -c 'kill -USR2 $$' }", "--wait", status=1).stderr


@pytest.mark.parametrize("signal", ["KILL", "TERM"])
def test_flux_can_end_all_that_a_task_started(folder, signal):
    """The job is active for as long as `sleep` holds its output."""
    job = ids(submit("job a { run sh -c 'sleep 200 & echo up > up; wait' }"))["a"]
    await_file(folder / "up")
    flux("job", "kill", "-s", signal, job)
    flux("job", "wait-event", job, "clean")


def test_what_a_task_leaves_behind_may_finish(folder):
    submit("job a { run sh -c '(while kill -0 $PPID; do sleep 1; done; echo late > out) &' }", "--wait")
    assert lines(folder / "out") == ["late"]


def test_a_task_can_read_its_terminal(folder):
    job = ids(submit("""job a { option flux "-o pty.interactive"
        run sh -c 'test -t 0 && read x && echo $x > out' }"""))
    assert run("flux", "job", "attach", job["a"], stdin="typed\n").returncode == 0
    assert lines(folder / "out") == ["typed"]


def test_a_short_launch_need_not_read_its_input(folder):
    submit("""batch b { run sh -c 'echo unread | $JSL_LAUNCH echo done > out' }""", "--wait")
    assert lines(folder / "out") == ["done"]


def test_a_launch_that_is_ended_early_leaves_no_job(folder):
    submit("""batch b { script <<END
        $JSL_LAUNCH sh -c 'touch up; until test -e go; do sleep 0.1; done' &
        until test -e up; do sleep 0.1; done
        $JSL_LAUNCH touch wrong & second=$!
        until test "$(flux jobs -n | wc -l)" = 2; do sleep 0.1; done
        kill $second; wait $second; echo $? > status
        touch go; flux queue drain
      END
    }""", "--wait")
    assert lines(folder / "status") == ["143"] and not (folder / "wrong").exists()


def test_a_signal_waits_for_the_tasks_of_a_launch(folder):
    submit("""batch b { script <<END
        flux queue stop
        $JSL_LAUNCH sleep 600 & launcher=$!
        until test "$(flux jobs -n)"; do sleep 0.1; done
        kill -USR1 $launcher; flux queue start
        wait $launcher || flux queue drain
      END
    }""", "--wait")


def test_the_signal_of_a_batch_spares_its_brokers(folder):
    """It also ends the first `flux queue drain`."""
    (folder / "waiter").write_text('trap "echo warned >> out; exit 0" USR1; while :; do sleep 0.2; done')
    submit("""batch b { node 2 { slot { core } }; duration 10m; signal "USR1", 560s; script <<END
        flux submit -N2 sh waiter
        flux queue drain || flux queue drain; flux run -N2 echo alive >> out
      END
    }""", "--wait")
    assert lines(folder / "out") == ["alive", "alive", "warned", "warned"]


def test_unbuffered_output_shows_a_line_that_has_no_end_yet(folder):
    (folder / "a.jsl").write_text(r"""job a { option flux "--unbuffered"
        run sh -c 'printf "half\r"; until test -e go; do sleep 0.1; done' }""")
    with subprocess.Popen(["timeout", "120", JSL, "submit", "--to", "flux", "--wait", "a.jsl"],
                          stderr=subprocess.PIPE) as waiting:
        seen = waiting.stderr.read(5)
        (folder / "go").touch()
    assert (seen, waiting.returncode) == (b"half\r", 0)


def test_output_is_shown_byte_for_byte():
    done = subprocess.run([JSL, "submit", "--to", "flux", "--wait", "-"], capture_output=True, timeout=120, check=True,
                          input=rb"job a { run printf '1\r2\r\n\377\n=\n=\nend' }")
    assert done.stderr.startswith(b"1\r2\r\n\xff\n=\n=\nend")


@pytest.mark.parametrize("part, pretence", [
    ("the `flux` on PATH", "flux.core.inner.raw.flux_core_version_string = lambda: VERSION.encode()"),
    ("the instance", "flux.core.handle.Flux.attr_get = lambda *_: VERSION")])
@pytest.mark.parametrize("version, is_old", [("0.74.0-12-gabc", True), ("0.75.0", False), ("0.100.0", False)])
def test_an_old_flux_is_refused(folder, part, pretence, version, is_old):
    before = flux("jobs", "-an", "-o", "{id}")
    assert run(JSL, "build", "--to", "flux", "-o", "out", "-", stdin="job a { run true }").returncode == 0
    done = run("flux", "python", "-c", f"import flux.core.inner, runpy, sys; VERSION = {version!r}; {pretence}\n"
               "sys.path.insert(0, 'out'); runpy.run_path('out/submit', run_name='__main__')")
    assert done.returncode == (2 if is_old else 0), done.stderr
    if is_old:
        assert f"{part} is flux-core {version}, and jsl needs 0.75 or later" in done.stderr
        assert set(flux("jobs", "-an", "-o", "{id}").split()) == set(before.split())


# ---- The plain target v1 ----

def run_in_flux(folder, body):
    settings = f"cwd '{folder}'; env PATH = '{os.environ['PATH']}'"
    built = run(JSL, "build", "--to", "v1", "-", stdin=f"batch b {{ node 2; duration 5m; {settings}\n{body}\n}}")
    assert built.returncode == 0, built.stderr
    (folder / "batch.json").write_text(built.stdout)
    return run("flux", "job", "attach", flux("job", "submit", "batch.json").strip())


def test_services_limits_and_inheritance(folder):
    done = run_in_flux(folder, r"""
        env FOO = "$(foo)"; config tbon.topo = "kary:4"
        job db { service; ready "test -e up"; run sh -c 'sleep 1; touch up; exec sleep 100' }
        job c for i in 1..2 {
          after ready db; limit 1; duration 5m
          run sh -c 'test -e up && mkdir lock && sleep 0.5 && rmdir lock && echo "c $FOO"'
        }
        job clean { inherit-env false; run /bin/sh -c 'echo "clean $FOO."' }
        job handler { after failed clean; run echo wrong }
        job topo { run flux getattr tbon.topo }
        batch bare { inherit-env false; run echo bare }
        batch inner { job a { run sh -c 'echo "inner $FOO"' } }""")
    assert done.returncode == 0, done.stderr
    assert sorted(done.stdout.splitlines()) == ["bare", "c $(foo)", "c $(foo)", "clean .", "inner $(foo)", "kary:4"]


def test_a_failure_skips_what_needs_success(folder):
    done = run_in_flux(folder, """
        job bad { run sh -c 'exit 3' }
        job next { after bad; run echo wrong }
        job handler { after failed bad; run echo handler }
        job other { after failed next; run echo wrong }
        job cleanup { after any next, handler; run echo cleanup }""")
    assert done.returncode == 1
    assert sorted(done.stdout.splitlines()) == ["cleanup", "handler"]
    assert "bad failed: exit status 3" in done.stderr
    assert "next is skipped" in done.stderr


def test_nothing_runs_if_a_job_is_refused(folder):
    done = run_in_flux(folder, 'job a { run echo wrong }; job z { dependency "nonsense:1"; run true }')
    assert (done.returncode, done.stdout) == (1, "")
    assert "Flux refused z" in done.stderr


# ---- Importing `# flux:` directives ----

@pytest.mark.parametrize("directives", [
    ["-N2"],
    ["-N2 -c2 -t 90 --job-name='a b' --output=out --error=err --input=in"],
    ["-xN2 -n5 -g1 -t 1.5h -q debug -B physics --cwd=/tmp"],
    ["-n3 --signal=TERM@2m --requires=ssd --requires='host:n[1-4] or rank:0' --dependency=afterok:f1"],
    ["-n1 -u -o mpi=pmix -o verbose -S user.a.b=[1] -S duration=7 --env=A=1 --env=B=$HOME/bin --rlimit=nofile=99"],
    ["-N1 --conf=tbon.topo=kary:4", '--conf="""', "[resource]", "  exclude = '0'", '"""', r"--add-file='n=a\nb'"],
    ["--resources-shape=node=2/slot=3/core=2"],
], ids=lambda directives: directives[0][:20])
def test_an_imported_script_asks_what_flux_batch_does(folder, directives):
    def summary(jobspec):
        system = jobspec["attributes"]["system"]
        options = system["shell"]["options"]
        return {
            "resources": json.loads(json.dumps(jobspec["resources"]).replace('"task"', '"default"')),
            "user": jobspec["attributes"].get("user"),
            "name": system["job"]["name"].removesuffix(".sh"),
            "cwd": system.get("cwd", str(folder)),
            "after": [(wait["scheme"], wait["value"]) for wait in system.get("dependencies", [])],
            "variables": [system.get("environment", {}).get(name) for name in "AB"],
            "files": [system["files"].get(name, {}).get("data") for name in ("conf.json", "n")],
            "nofile": options.get("rlimit", {}).get("nofile") == 99,
            **{key: system.get(key) for key in ("duration", "queue", "bank", "constraints")},
            "output": output_of(system),
            **{key: options.get(key) for key in ("input", "mpi", "verbose", "per-resource")},
        }

    header = "".join(f"# flux: {line}\n" for line in directives)
    (folder / "sim.sh").write_text(f"#!/bin/sh\n{header}flux run true\n")
    program = run(JSL, "import", "sim.sh")
    assert program.returncode == 0, program.stderr
    ours = json.loads(submit(program.stdout, "--dry-run", "--no-check").stdout)["jobspec"]
    assert summary(ours) == summary(json.loads(flux("batch", "--dry-run", "sim.sh")))
    wrapper = ours["attributes"]["system"]["files"]["jsl-task"]["data"]
    assert ("jsl_warn TERM programs 120" in wrapper) == ("--signal" in header)


def test_options_for_the_brokers_and_the_submission(folder):
    (folder / "site.toml").write_text("[site]\nword = 'file'\n")
    (folder / "sim.sh").write_text("""#!/bin/sh
# flux: -n1 --urgency=7 --flags=debug --output=out --dump=kvs.tgz
# flux: --broker-opts=-Slog-level=5 --conf=site.toml --conf=site.other=inline
echo $(flux getattr log-level) $(flux config get site.word) $(flux config get site.other)
""")
    job = ids(submit(run(JSL, "import", "sim.sh").stdout, "--wait"))["sim"]
    assert lines(folder / "out") == ["5 file inline"]
    assert (folder / "kvs.tgz").exists()
    assert flux("jobs", "-no", "{urgency}", job).split() == ["7"]
    assert "flags=2" in flux("job", "eventlog", job)


@pytest.mark.parametrize("options", ["-l --error=e", "--urgency=016 --flags=debug", "--rlimit=-* --rlimit=stack",
                                     "--rlimit=stack", "--env-remove=NO_SUCH_*"])
def test_an_imported_option_does_what_it_does_for_flux_batch(folder, options):
    def effects(jobspec):
        system = jobspec["attributes"]["system"]
        return output_of(system), system["shell"]["options"].get("rlimit")

    (folder / "job.sh").write_text(f"#!/bin/sh\n#flux: -n1 {options}\ntrue\n")
    [job] = ids(submit(run(JSL, "import", "job.sh").stdout, "--wait")).values()
    assert effects(json.loads(flux("job", "info", job, "jobspec"))) == effects(
        json.loads(flux("batch", "--dry-run", "job.sh")))


@pytest.mark.parametrize("old, new", [
    *(('"ssd"', json.dumps(f"a{mark}b")) for mark in "!^&'\"`|()-"),
    ('"duration": 60,', ""), ('"count": 1,', '"count": "1",'), ('"count": 1,', '"count": {"min": 1},'),
    ('"per_slot": 1', '"per_resource": {"type": "core", "count": 1}'), ('"slot": "task"', '"slot": "other"'),
    ('"17"', '"soon"'), ('"17"', '"-1"'), ('"17"', '"17.5"')])
def test_a_jobspec_is_refused_if_flux_refuses_it(folder, old, new):
    text = json.dumps({
        "version": 1,
        "resources": [{"type": "slot", "count": 1, "label": "task", "with": [{"type": "core", "count": 1}]}],
        "tasks": [{"command": ["true"], "slot": "task", "count": {"per_slot": 1}}],
        "attributes": {"system": {"duration": 60, "constraints": {"not": [{"properties": ["ssd"]}]},
                                  "dependencies": [{"scheme": "begin-time", "value": "17"}]}}})
    assert old in text
    (folder / "job.json").write_text(text.replace(old, new))
    ours, theirs = (subprocess.run([*command, "job.json"], check=False).returncode
                    for command in ([JSL, "check"], ["flux", "job", "submit"]))
    assert ours == theirs
