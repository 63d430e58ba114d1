"""`jsl import` of scripts with `# flux:` directives (RFC 36): what the printed batch builds to."""
import pytest
from test_import_shape import outline

BODY = "./simulate --steps 10\n"


def script(*directives):
    return "#!/bin/sh\n" + "".join(f"# flux: {line}\n" for line in directives) + BODY


def imported(jsl, text):
    jsl.write("job.sh", text)
    result = jsl("import", "job.sh")
    assert jsl("fmt", "-", stdin=result.out).out == result.out
    return result


def jobspec(jsl, text):
    [document] = jsl.build(imported(jsl, text).out, "--to", "v1")
    return document


def attributes(jsl, *directives):
    return jobspec(jsl, script("-n1", *directives))["attributes"]


def at(value, path):
    for key in path.split("/"):
        value = value[key]
    return value


@pytest.mark.parametrize("options, resources", [
    ("-N2", "node 2 exclusive (slot 1 @default (core 1))"),
    ("-N 2 -c4", "node 2 exclusive (slot 1 @default (core 4))"),
    ("--nodes=2 --nslots 8", "node 2 (slot 4 @default (core 1))"),
    ("-xN2 -n=4 -g1", "node 2 exclusive (slot 2 @default (core 1, gpu 1))"),
    ("-N2 -n5", "node 2 (slot 3 @default (core 1))"),
    ("-n6 --cores-per-slot=2 --gpus-per-slot=0", "slot 6 @default (core 2)"),
    ("-n1 -n3", "slot 3 @default (core 1)"),
    ("--resources-shape='node=2/slot=3/[core=2;gpu]'", "node 2 (slot 3 @default (core 2, gpu 1))"),
])
def test_resources(jsl, options, resources):
    assert outline(jobspec(jsl, script(options))["resources"]) == resources


def test_slots_that_do_not_divide_are_a_total(jsl):
    assert "slot 5 total" in imported(jsl, script("-N2 -n5")).out


@pytest.mark.parametrize("options, path, value", [
    ("-t 90", "duration", 5400),
    ("-t1.5h", "duration", 5400),
    ("--time-limit=30s", "duration", 30),
    ("-t 500ms", "duration", 0.5),
    ("-t 1d -t 0", "duration", 0),
    ("-S duration=7 -t 1h", "duration", 7),
    ("-q debug", "queue", "debug"),
    ("-B physics", "bank", "physics"),
    ("--job-name='my job'", "job/name", "my job"),
    ("--cwd /scratch", "cwd", "/scratch"),
    ("", "shell/options/output/stdout/path", "flux-{{id}}.out"),
    ("--output={{name}}.log", "shell/options/output/stdout/path", "{{name}}.log"),
    ("--error=err", "shell/options/output/stderr/path", "err"),
    ("-l", "shell/options/output", {"stdout": {"type": "file", "path": "flux-{{id}}.out", "label": True}}),
    ("--label-io --output=kvs --error=e", "shell/options/output",
     {"stderr": {"type": "file", "path": "e", "label": True}}),
    ("--input=in", "shell/options/input/stdin/path", "in"),
    ("--signal=TERM@2m", "shell/options/signal", {"signum": 15, "timeleft": 120}),
    ("--signal=@30", "shell/options/signal", {"signum": 10, "timeleft": 30}),
    ("--signal=12", "shell/options/signal", {"signum": 12, "timeleft": 60}),
    ("--requires=ssd --require=host:n[1-4]", "constraints",
     {"and": [{"properties": ["ssd"]}, {"hostlist": ["n[1-4]"]}]}),
    ("--dependency=afterok:f1 --begin-time=2027-01-05T08:00Z", "dependencies",
     [{"type": "in", "scope": "user", "scheme": "afterok", "value": "f1"},
      {"type": "in", "scope": "user", "scheme": "begin-time", "value": "1799136000"}]),
    ("--env=A=1 --env B=x=y --env=A=2 --env-remove=C", "environment", {"A": "2", "B": "x=y", "C": None}),
    ("--env=A=1 --env=-* --env=B=2", "environment", {"B": "2"}),
    ("--env=-*", "jsl/inherit-env", False),
    ("-o cpu-affinity=per-task", "shell/options/cpu-affinity", "per-task"),
    ("-o verbose", "shell/options/verbose", 1),
    ("-S a.b=1 --setattr=system.a.c=[true] -S .system.a.b=x", "a", {"b": "x", "c": [True]}),
    ("--conf=tbon.topo=kary:4 --conf resource.noverify=true", "files/conf.json/data",
     {"tbon": {"topo": "kary:4"}, "resource": {"noverify": True}}),
    (r"--add-file='notes=a\nb\n'", "files/notes/data", "a\nb\n"),
])
def test_settings(jsl, options, path, value):
    assert at(attributes(jsl, options)["system"], path) == value


@pytest.mark.parametrize("option", ["--urgency=32", "--urgency=soon", "--flags=debug,signed"])
def test_what_could_not_be_submitted_is_refused(jsl, option):
    assert f"`{option.split('=')[0]}`" in jsl("import", jsl.write("job.sh", script("-N1", option)), status=1).err


def test_no_output_file(jsl):
    assert "output" not in attributes(jsl, "--output=kvs")["system"]["shell"]["options"]


@pytest.mark.parametrize("lines, value", [
    (['--setattr=user.v="hello, earth"'], "hello, earth"),
    ([r"--setattr=user.v=a\ b'c\'d'"], "a bc'd"),
    (["--setattr=user.v=a#comment"], "a"),
    (["--setattr=user.v='a # b' # comment"], "a # b"),
    (["""--setattr=user.v='{"option": "arg"}'"""], {"option": "arg"}),
    (['--setattr=user.v="""{"key": 42}"""'], {"key": 42}),
    (["""--setattr=user.v='''It's a "job"'''"""], 'It\'s a "job"'),
    (['--setattr=user.v="""', "[config]", '  item = "foo" # kept', '"""'], '[config]\n  item = "foo" # kept\n'),
    (["--setattr=user.v='''", '"""', "last'''"], '"""\nlast'),
])
def test_quoting(jsl, lines, value):
    assert attributes(jsl, *lines)["user"] == {"v": value}


def test_configuration_in_toml_and_json(jsl):
    system = attributes(jsl, '--conf="""', "[resource]  # of the instance", "exclude = '0'", "[[resource.config]]",
                        'hosts = "n[0-3]"', "properties = [", '  "a", "b",', "]", "[sched]",
                        "limits = { depth = 1_000, mask = 0x10 }", "a.b = -1.5", '"""',
                        "--conf='''", '{"resource": {"noverify": true}}', "'''")["system"]
    assert system["files"]["conf.json"]["data"] == {
        "resource": {"exclude": "0", "config": [{"hosts": "n[0-3]", "properties": ["a", "b"]}], "noverify": True},
        "sched": {"limits": {"depth": 1000, "mask": 16}, "a": {"b": -1.5}}}


@pytest.mark.parametrize("text", [
    "#!/bin/sh\n#FLUX: -N3   # three\n# The queue:\n\n#FLUX: # -N9\n#FLUX:\t-q batch\nhostname\n",
    '#!/usr/bin/env python3\ndef main():\n    """\n    flux: -N3\n\n    Prose.\n    flux: -q batch\n    """\n',
    "#!/usr/bin/lua\n--\n-- flux: -N3 --exclusive\n-- flux: --queue=batch\nprint(1)\n",
    "#!/usr/bin/env node\n// flux: -N3 -q batch\nconsole.log(1)\n",
    "#!/bin/sh\nset -e\n# flux: -N3 -q batch\nhostname\n",
    "\ufeff#!/bin/sh\r\n# flux: -N3\r\n# flux: -q batch\r\nhostname\r\n",
], ids=["shell", "python", "lua", "javascript", "after a command", "windows"])
def test_sentinels(jsl, text):
    document = jobspec(jsl, text)
    assert (document["resources"][0]["count"], document["attributes"]["system"]["queue"]) == (3, "batch")
    kept = document["attributes"]["system"]["files"]["script"]["data"]
    lines = text.lstrip("\ufeff").splitlines()
    assert kept.startswith(lines[0] + "\n") and kept.endswith(lines[-1] + "\n")


def test_the_body_and_comments_are_kept(jsl):
    body = "\tcat <<END\n  $HOME \\(x) {{y}}  \nEND\n"
    text = "#!/bin/bash -l\n# Why it runs.\n# flux: -N1 # one is enough\n" + body
    assert "# Why it runs." in imported(jsl, text).out and "# one is enough" in imported(jsl, text).out
    kept = jobspec(jsl, text)["attributes"]["system"]["files"]["script"]["data"]
    assert kept.startswith("#!/bin/bash -l\n") and kept.endswith(body)


@pytest.mark.parametrize("options, passed, warning", [
    ("-u", "--unbuffered", None),
    ("--rlimit nofile=1024", "--rlimit=nofile=1024", None),
    ("-o mpi=pmix", "--setopt=mpi=pmix", None),
    ("--begin-time=+1h", "--begin-time=+1h", "not-before"),
    ("--dependency=singleton", "--dependency=singleton", "other systems ignore"),
    ("--add-file=data/in.txt", "--add-file=data/in.txt", 'file "NAME" from'),
    ("--env=-* --env=PATH", "'--env=-*' --env=PATH", "only Flux can apply"),
    ("--env=P=$HOME/bin", '"--env=P=$HOME/bin"', "only Flux can apply"),
    ("--site-gpumode CPX", "--site-gpumode=CPX", "no option of a stock"),
    ("--urgency=20", "--urgency=20", None),
    ("--add-brokers=1", "--add-brokers=1", "will refuse it"),
    ("--urgency=016", "--urgency=16", None),
    ("--rlimit=-* --rlimit stack", "'--rlimit=-*' --rlimit=stack", None),
])
def test_other_options_are_passed_on(jsl, options, passed, warning):
    result = imported(jsl, script("-n1", options))
    assert [line.strip()[len("option flux '"):-1] for line in result.out.splitlines() if "option" in line] == [passed]
    assert warning in result.err if warning else result.err == ""


@pytest.mark.parametrize("text, words", [
    (script("-t 5"), "asks for one slot"),
    (script("-N1 --requires=a|b"), "ignores it and the rest"),
    (script("-N1 --quiet"), "is left out"),
    (script("-N1 --resources-shape=slot/node"), "has no effect"),
    (script("-N1 --output={{id.dec}}"), "`{{id.dec}}`"),
    (script("-N1") + "flux run -n4 ./app\n", "$JSL_LAUNCH"),
    (script("-N1") + "cat $FLUX_JOB_TMPDIR/data\n", "JSL_FILES"),
])
def test_warnings(jsl, text, words):
    assert words in imported(jsl, text).err


@pytest.mark.parametrize("text, place, words", [
    (script("-N1") + "# flux: -q late\n", "4:1", "after the directives ended"),
    ("#!/bin/sh\n# flux: -N1\n## flux: -N2\n", "3:1", "does not start with `# flux:`"),
    ("#!/bin/sh\n# flux: -N1\n# FLUX: -N2\n", "3:1", "does not start with `# flux:`"),
    (script("nodes=2"), "2:9", "unknown directive"),
    (script("-N1 --job-name='a"), "2:24", "never closed"),
    (script("-N1", '--conf="""', "a = 1"), "3:16", "never closed"),
    (script('-N1 --conf="""a'), "2:20", "not closed on their line"),
    (script("-N1 \\"), "2:13", "does not continue"),
    (script("-N", "-n2"), "2:9", "needs a value"),
    (script("-N1 --exclusive=yes"), "2:13", "takes no value"),
    (script("-N1 --time=5"), "2:13", "did you mean `--time-limit`"),
    (script("-N1 -p debug"), "2:13", "no option `-p`"),
    (script("-N two"), "2:9", "a whole number"),
    (script("-N4 -n2"), "2:13", "slots for only 2"),
    (script("-n2 -x"), "2:13", "needs a number of nodes"),
    (script("-N1 -t 1:30"), "2:13", "takes minutes"),
    (script("-N1 -t {{walltime}}"), "2:13", "{{walltime}}"),
    (script("-N1 --requires='a and'"), "2:13", "bad constraint"),
    (script("-N1 -S user.a=1 -S user.a.b=2"), "2:25", "beneath an earlier value"),
    (script("-N1", "--conf='''", "a = 1", "b = yes", "'''"), "3:9", "`b = yes`"),
    (script("--resources-shape=slot=4"), "2:9", "what the slot holds"),
], ids=lambda value: value[-20:])
def test_errors(jsl, text, place, words):
    jsl.write("job.sh", text)
    result = jsl("import", "job.sh", status=1)
    assert result.out == ""
    assert f"job.sh:{place}" in result.err and words in result.err


@pytest.mark.parametrize("directives", [["-n1 # a\rb"], ["-n1", "# a\rb"]])
def test_a_carriage_return_does_not_end_a_comment(jsl, directives):
    assert "# a\\rb\n" in imported(jsl, script(*directives)).out


def test_an_overridden_option_is_not_looked_at(jsl):
    result = imported(jsl, script("-n1", "-t {{time}}", "-t soon", "-t 5m"))
    assert "duration 5m" in result.out and result.err == ""


def test_wrapping_keeps_comments_beside_their_statements(jsl):
    lines = imported(jsl, "# flux: --wrap -n1\n# flux: -t 5m  # brief\n" + BODY).out.splitlines()
    assert "  duration 5m  # brief" in lines
    assert [line.strip() for line in lines[-4:-2]] == ["#!/bin/sh", BODY.strip()]
