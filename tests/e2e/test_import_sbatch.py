"""`jsl import` of scripts with #SBATCH directives."""
import re

import pytest


def script(directives, body="./app\n"):
    return "#!/bin/bash\n" + "".join(f"#SBATCH {line}\n" for line in directives.split("\n")) + body


def imported(jsl, text, status=0):
    """Imports job.sh, and holds what comes out to the formatter's style."""
    result = jsl("import", jsl.write("job.sh", text).name, status=status)
    if status:
        assert result.out == ""
    else:
        jsl("fmt", "--check", "-", stdin=result.stdout)
    return result


def statements(jsl, directives):
    """What the batch says before its script, on one line; less the two statements that any has."""
    lines = [line.strip() for line in imported(jsl, script(directives)).out.split("  script <<")[0].splitlines()[1:]]
    lines = [line for line in lines if line != 'name "job.sh"' and not line.startswith("option slurm-request")]
    return "; ".join(lines).replace("{;", "{").replace("; }", " }")


def jobs(jsl, text):
    return jsl.build(imported(jsl, text).out)


def system(job):
    return job["attributes"]["system"]


def body_of(job):
    return system(job)["files"]["script"]["data"]


def totals(resources, times=1):
    """How many of each type there are in all."""
    found = {}
    for resource in resources:
        count = times * resource["count"]
        for kind, more in [(resource["type"], count), *totals(resource.get("with", []), count).items()]:
            found[kind] = found.get(kind, 0) + more
    return found


def findings(result):
    """The code and the line of each diagnostic."""
    return [(code, int(line)) for code, line in re.findall(r"^\w+\[([\w-]+)\].*\n *--> .*:(\d+):", result.err, re.M)]


def built_directives(jsl, directives):
    return directives_of(jsl, imported(jsl, script(directives)).out)


def directives_of(jsl, program):
    jsl("build", "--to", "slurm", "-o", "out", "-", stdin=program)
    (path,) = (jsl.folder / "out").glob("*.sbatch")
    return re.findall(r"^#SBATCH (.*)", path.read_text(), re.M)


# ---- Values ----

@pytest.mark.parametrize("time, seconds", [
    ("90", 5400), ("10:30", 630), ("01:10:00", 4200), ("1-12", 129600), ("0", 0),
    ("1-0:30", 88200), ("2-01:02:03", 176523), ("100:00:00", 360000), ("00:90:00", 5400), ("UNLIMITED", 0), ("-1", 0),
])
def test_time(jsl, time, seconds):
    result = imported(jsl, script(f"--time={time}"))
    assert system(jsl.build(result.out)[0])["duration"] == seconds
    assert ("duration unlimited" in result.out) == (seconds == 0) and result.err == ""


def test_the_script_runs_once_beside_twelve_slots(jsl):
    result = imported(jsl, script("-N3 -n12 --gpus-per-task=1 --mem-per-cpu=4G"))
    assert result.out == """batch job {
  name "job.sh"
  node 3 {
    slot 4 { core; gpu; memory 4GiB }
  }
  option slurm-request "--nodes --ntasks --gpus-per-task --mem-per-cpu"
  script <<END
    #!/bin/bash
    ./app
  END
}
"""
    (job,) = jsl.build(result.out)
    assert totals(job["resources"]) == {"node": 3, "slot": 12, "core": 12, "gpu": 12, "memory": 48}


def test_gpus_on_each_node_against_in_all(jsl):
    (each,), (in_all,) = jobs(jsl, script("-N2 --gres=gpu:a100:2")), jobs(jsl, script("-N2 --gpus=2"))
    assert totals(each["resources"])["gpu"] == 4 and totals(in_all["resources"])["gpu"] == 2
    assert each["resources"][0]["with"][0]["with"][1] == {
        "type": "gpu", "count": 2, "where": [{"key": "model", "op": "==", "value": "a100"}]}


@pytest.mark.parametrize("size, count, unit", [
    ("4000", 4000, "MiB"), ("4gb", 4, "GiB"), ("4G", 4, "GiB"), ("1T", 1024, "GiB"), ("1025k", 2, "MiB"),
])
def test_memory_is_for_each_node(jsl, size, count, unit):
    (node,) = jobs(jsl, script(f"-N2 -n8 --mem={size}"))[0]["resources"]
    assert node["count"] == 2 and {"type": "memory", "count": count, "unit": unit} in node["with"]


@pytest.mark.parametrize("directives, said", [
    ("-n1", "core"),
    ("-c8 --mem=4000", "core 8; memory 4000MiB"),
    ("-n1 -c8", "core 8"),
    ("-N1", "node { core }"),
    ("-N4 --gpus-per-node=2 --gpus-per-task=1", "node 4 { slot 2 { core; gpu } }"),
    ("-n8 --mem=4G --gres=gpu:v100:2", 'slot 8 { core }; gpu 2 per node where model == "v100"; memory 4GiB per node'),
    ("-N2 -n8", "node 2 { slot 4 { core } }"),
    ("-N2 --ntasks-per-node=4 -c2 --gres=gpu", "node 2 { slot 4 { core 2 }; gpu }"),
    ("--ntasks-per-node=4", "node { slot 4 { core } }"),
    ("-n8 --ntasks-per-node=4", "node 2 { slot 4 { core } }"),
    ("-n9 --ntasks-per-node=4", 'slot 9 { core }; option slurm "--ntasks-per-node=4"'),
    ("-N2 -n4 --ntasks-per-node=4", 'node 2 { slot 2 { core } }; option slurm "--ntasks-per-node=4"'),
    ("-N2 -n5", "node 2 { slot 5 total { core } }"),
    ("-N4 -n2", "node 2 { core }"),
    ("-N2-2", "node 2 { core }"),
    ("-N2-8 --ntasks-per-node=2", "node 2..8 { slot 2 { core } }"),
    ("--nodes=4,1-2", "node [1, 2, 4] { core }"),
    ("--nodes=2-6:2", "node 2..6 by 2 { core }"),
    ("--nodes=2-7:2", "node [2, 4, 6] { core }"),
    ("-n2 --tres-per-task=cpu=4", "slot 2 { core 4 }"),
    ("-n2 --tres-per-task=gres/gpu:a100=2,license/x=1",
     'slot 2 { core; gpu 2 where model == "a100" }; option slurm "--tres-per-task=license/x=1"'),
    ("-N2-4 -n8", 'slot 8 { core }; option slurm "--nodes=2-4"'),
    ("-N4 --exclusive", "node 4"),
    ("-N4 --exclusive --mem=1G", "node 4 exclusive { core; memory 1GiB }"),
    ("-n8 --exclusive", 'slot 8 { core }; option slurm "--exclusive"'),
    ("-N1 --exclusive=user", 'node { core }; option slurm "--exclusive=user"'),
    ("-n4 -c2 --mem-per-cpu=1G", "slot 4 { core 2; memory 2GiB }"),
    ("-N1 --mem=0", 'node { core }; option slurm "--mem=0"'),
    ("-N2 --gpus-per-node=a100:2", 'node 2 { core; gpu 2 where model == "a100" }'),
    ("--gres=gpu:2080ti", 'core; gpu where model == "2080ti"'),
    ("-n1 --gres=gpu:0", "core"),
    ("--gres=gpu:1,scratch:10", 'core; gpu; option slurm "--gres=scratch:10"'),
    ("-n4 --gpus=8", "slot 4 { core; gpu 2 }"),
    ("-n4 --gpus=3", 'slot 4 { core }; option slurm "--gpus=3"'),
    ("--gpus=4 --gpus-per-task=2", "slot 2 { core; gpu 2 }"),
    ("-N2 -n4 --gres=gpu:2 --gpus-per-task=1", "node 2 { slot 2 { core; gpu } }"),
    ("-G2 --ntasks-per-gpu=2 -N1", "node { slot 4 { core }; gpu 2 }"),
    ("-G2 --cpus-per-gpu=3", "core 6; gpu 2"),
    ("-G2 --mem-per-gpu=3G", "core; gpu 2; memory 6GiB"),
    ("-w n[1-3]", 'node 3 { core }; option slurm "--nodelist=n[1-3]"'),
    ("-N2 -c4\nhetjob\n-n8", "node 2 { slot { core 4 } }; slot 8 { core }"),
])
def test_resources(jsl, directives, said):
    assert statements(jsl, directives) == said
    assert built_directives(jsl, directives)


@pytest.mark.parametrize("directives, said", [
    ("-p debug -A lab@gpu --wckey=w --reservation=r", 'queue "debug"; bank "lab@gpu"; project "w"; within "r"'),
    ("-J 'a b'", 'name "a b"'),
    ("--workdir=/w -i in -o %x-%j.out -e none",
     'cwd "/w"; stdin "in"; stdout "{{name}}-{{id}}.out"; stderr "/dev/null"'),
    ("-C ssd&(a|b) -x n[1-4],m", 'require "ssd and (a or b)"; require "not host:n[1-4],m"'),
    ("-d afterok:1:2,afternotok:3_4,after:5,6", 'after "1", "2"; after failed "3_4"; after started "5"; after any "6"'),
    ("--begin=2027-01-05T08:00", 'not-before "2027-01-05T08:00Z"'),
    ("--signal=B:SIGUSR1@600", 'signal "USR1", 10m'),
    ("--signal=B:WINCH", 'signal "WINCH", 1m'),
    ("--signal=B:15", 'signal "TERM", 1m'),
    ("--export=ALL", ""),
    ("--export=NONE", "inherit-env false"),
    ("--export=ALL,A=1,A=2", 'env A = "2"'),
    ("--export=A=1", 'inherit-env false; env A = "1"'),
    ("--wait", "# not applied: --wait"),
])
def test_settings(jsl, directives, said):
    assert statements(jsl, directives) == said
    built_directives(jsl, directives)


@pytest.mark.parametrize("option", [
    "--qos=long", "--requeue", "--hint=nomultithread", "--partition=a,b", "--constraint=[a|b]", "--constraint=a*2",
    "--constraint=a|b&c", "--dependency=singleton", "--dependency=afterok:1?afterok:2", "--begin=now+1hour",
    "--signal=USR1@60", "--export=PATH", "--output=%u.out", "--output=%a.out", "--extra=rack=5",
    "--segment=4", "--oom-kill-step", "--image=site/plugin",
    r'--comment="a \"b\" #c \-a"',
])
def test_what_has_no_word_goes_back_to_slurm(jsl, option):
    assert findings(imported(jsl, script(option))) == [("not-portable", 2)]
    assert built_directives(jsl, option)[-1] == option


def test_mail_types_add_up(jsl):
    assert built_directives(jsl, "--mail-type=BEGIN\n--mail-type END")[-2:] == ["--mail-type=BEGIN", "--mail-type=END"]


def test_a_log_that_is_appended_to_is_left_to_slurm(jsl):
    assert statements(jsl, "-D /w -o log --open-mode=append") == (
        'cwd "/w"; option slurm "--output=log"; option slurm "--open-mode=append"')


# ---- Back to Slurm ----

@pytest.mark.parametrize("header", [
    "--time=00:05:00", "--nodes=2 --exclusive", "--ntasks=1 --cpus-per-task=1", "--cpus-per-task=4 --mem-per-cpu=2G",
    "--nodes=2 --ntasks=8", "--ntasks=8 --ntasks-per-node=4", "--ntasks-per-node=1", "--nodes=2 --ntasks=5 --mem=1G",
    "--nodes=1 --ntasks=4 --mem-per-cpu=1G --exclusive", "--nodes=2-4", "--nodes=1,2,4", "--nodes=2-6:2",
    "--nodes=2 --gpus=a100:2", "--gpus-per-task=1", "--gpus-per-task=1 --gres=gpu:4", "--gpus=4 --gpus-per-task=2",
    "--nodes=2 --gpus-per-node=2 --ntasks-per-gpu=2", "--nodes=1 --gpus=2 --cpus-per-gpu=4 --mem-per-gpu=8G",
    "--ntasks=4 --gres=gpu:2 --mem-per-gpu=1G", "--gres=gpu:1,scratch:10", "--nodelist=n[1-3]",
    "--nodes=2 --cores-per-socket=4", "--export=NONE", "--export=ALL,A=1", "--chdir=sub --output=a-%j.out",
])
def test_slurm_gets_the_options_that_it_had(jsl, header):
    built = [line for line in built_directives(jsl, header) if line != "--gres=scratch:10"]
    assert sorted(built) == sorted(["--job-name=job.sh", *header.split()])


PER_GPU = "-N1 --gpus=2 --cpus-per-gpu=4 --mem-per-gpu=8G"


@pytest.mark.parametrize("header, old, new, built", [
    (PER_GPU, "core 8", "core 12", "--nodes=1 --cpus-per-gpu=6 --gpus=2 --mem-per-gpu=8G"),
    (PER_GPU, "core 8", "core 7", "--nodes=1 --cpus-per-task=7 --gpus=2 --mem-per-gpu=8G"),
    (PER_GPU, "16GiB", "64GiB", "--nodes=1 --cpus-per-gpu=4 --gpus=2 --mem-per-gpu=32G"),
    (PER_GPU, "gpu 2; ", "", "--nodes=1 --cpus-per-task=8 --mem=16G"),
    ("-c4 --mem-per-cpu=2G", "core 4", "core 8", "--cpus-per-task=8 --mem-per-cpu=1G"),
    ("-N2", "{ core }", "{ slot 3 { core 2; gpu } }",
     "--nodes=2 --ntasks-per-node=3 --cpus-per-task=2 --gpus-per-task=1"),
    ("-N2", "{ core }", "{ slot 3 total { core } }", "--nodes=2 --ntasks=3"),
    ("-n1", "  core\n", "  node 2 { core; gpu; memory 1GiB }\n", "--nodes=2 --ntasks=2 --mem=1G --gres=gpu:1"),
    ("--ntasks-per-node=4", "node {", "node 3 {", "--nodes=3 --ntasks-per-node=4"),
    ("-N2 -n8", "node 2", "node 2..4", "--nodes=2-4 --ntasks-per-node=4"),
    ("--gres=gpu:1,tmp:9", "gpu\n", "gpu 2\n", "--gres=tmp:9 --gres=gpu:2,tmp:9"),
    ("--export=NONE", "inherit-env false", "", ""),
    ("-N2 -c2 --mem-per-cpu=1G", "./app", "$JSL_LAUNCH ./app",
     "--nodes=2 --ntasks=2 --ntasks-per-node=1 --cpus-per-task=2 --mem-per-cpu=1G"),
])
def test_an_edit_holds(jsl, header, old, new, built):
    program = imported(jsl, script(header)).out
    assert directives_of(jsl, program.replace(old, new, 1))[1:] == built.split()


def test_only_options_of_the_request_can_be_named(jsl):
    for name in ("--qos", "--nodes=2"):
        program = f'batch b {{ option slurm-request "{name}"; run true }}'
        assert f"with `{name}`" in jsl("check", "--to", "slurm", "-", stdin=program, status=1).err


@pytest.mark.parametrize("amounts, is_overruled", [
    ("core 8; memory 16GiB", False), ("core 12; memory 16GiB", True), ("core 8; memory 8GiB", True),
])
def test_an_option_that_overrules_the_job_is_named(jsl, amounts, is_overruled):
    program = (f'batch b {{ node {{ gpu 2; {amounts} }}; run true\n'
               'option slurm "--cpus-per-gpu=4"; option slurm "--mem-per-gpu=8G" }')
    assert ("warning[overruled]" in jsl("check", "--to", "slurm", "-", stdin=program).err) == is_overruled


@pytest.mark.parametrize("target", ["flux", "v2", "v1"])
@pytest.mark.parametrize("header", [
    "-N2 --gpus=3", "--gres=gpu:a:1,gpu:b:1", "--gres=fpga:1", "--mem=0", "-n8 --exclusive", "-N2-4 -n8", "--tmp=1G",
    "-L matlab",
])
def test_resources_in_an_option_are_a_loss_elsewhere(jsl, header, target):
    program = imported(jsl, script(header)).out
    assert "only an `option slurm` asks for" in jsl("check", "--to", target, "-", stdin=program, status=1).err
    jsl("check", "--to", target, "--lossy=option", "-", stdin=program)


def test_an_option_that_asks_for_no_more_is_no_loss(jsl):
    jsl("check", "--to", "flux", "-", stdin='batch b { core 6; gpu 2; run true; option slurm "--cpus-per-gpu=3"\n'
                                            'option slurm "--qos=long"; option slurm "--gres=none" }')


@pytest.mark.parametrize("header, last", [
    ("-a 1,2,10 -o run1_%a.out", "--output=run1_%a.out # by index"), ("-a 1-2 -e %A_%a", "--error=%A_%a # by index"),
    ("-a 10,20 -o part_%3a.log", "--output=part_%3a.log"), ("-a 1-2 -o %j", "--output=%j"),
])
def test_slurm_opens_the_logs_of_an_array(jsl, header, last):
    built = built_directives(jsl, header)
    assert built[1] == "--array=" + header.split()[1].replace("1,2,", "1-2,") and built[-1] == last


# ---- Reading ----

@pytest.mark.parametrize("directives", [
    "-N2 -n 4", "--nodes 2 --ntasks=4", "--nodes='2' \"-n\"4", "-N2\n--tasks=2", "--nodes=2 --tasks-per-n 2",
    "-N9 -n4\n--nodes=2", "-N2 -n4#-N9", "-N\n2 -n4",
])
def test_spellings(jsl, directives):
    assert totals(jobs(jsl, script(directives))[0]["resources"]) == {"node": 2, "slot": 4, "core": 4}


def test_bundled_letters_and_optional_values(jsl):
    assert statements(jsl, "-OsN2 --nice -k") == ('node 2 { core }; option slurm "--overcommit"; '
                                                  'option slurm "--oversubscribe"; option slurm "--nice"; '
                                                  'option slurm "--no-kill"')


@pytest.mark.parametrize("body, warned", [
    ("##SBATCH -N9\n./app\n", []),
    ("# SBATCH -N9\n./app\n", []),
    ("#SLURM settings\n./app\n", []),
    ("./app\n#SBATCH -N9\n", [("ignored-directive", 4)]),
    ("  #SBATCH -N9\n./app\n", [("ignored-directive", 3)]),
    ("#PBS -l nodes=9\n./app\n", [("ignored-directive", 3)]),
    ("#SBTACH -N9\n./app\n", [("ignored-directive", 3)]),
    ("#DW jobdw capacity=1GB\n./app\n", [("ignored-directive", 3)]),
])
def test_directives_that_are_not_applied(jsl, body, warned):
    result = imported(jsl, script("-N2", body))
    (job,) = jsl.build(result.out)
    assert totals(job["resources"])["node"] == 2 and body_of(job) == "#!/bin/bash\n" + body
    assert findings(result) == warned


def test_an_overridden_directive_is_named(jsl):
    assert findings(imported(jsl, script("-t 5\n-t 6\n-t 6"))) == [("ignored-directive", 2)]


CLEAN = script("-N 2\n--time=90\n-J sim", "# why\n./app\n")


@pytest.mark.parametrize("text", [
    CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, CLEAN.replace("H ", "H\t").replace("-N ", "-N\t"),
    CLEAN.replace("=90", "=90  # it's {{long}}"), CLEAN.rstrip("\n"), CLEAN.removeprefix("#!/bin/bash\n"),
], ids=["crlf", "bom", "tabs", "comment", "no-last-newline", "no-interpreter"])
def test_the_same_as_the_clean_file(jsl, text):
    assert jobs(jsl, text) == jobs(jsl, CLEAN) and imported(jsl, text).err == ""


@pytest.mark.parametrize("body", [
    "cat <<END\n  END\nEND\nEND_\n", "\n\n  a  \n\t\n \n\tb\n\n", "echo \"\\(x)\" '{{y}}' é \\\n }\n", "", "a\rb\x0c\n",
])
def test_the_body_is_kept_byte_for_byte(jsl, body):
    assert body_of(jobs(jsl, script("-n1", body))[0]) == "#!/bin/bash\n" + body


def test_comments_after_directives_are_kept(jsl):
    text = script("-J sim # name\n-N2 #nodes\n-n4 ## tasks\n-c2 # cores\n--export=ALL # all\n# alone\n-t5 # time")
    assert imported(jsl, text).out.split("  script")[0] == """batch sim {    # name
  duration 5m  # time
  node 2 {     #nodes
    slot 2 {   ## tasks
      core 2   # cores
    }
  }
  option slurm-request "--nodes --ntasks --cpus-per-task"
  # --export=ALL # all
  # alone
"""


# ---- Arrays ----

@pytest.mark.parametrize("array, sweep, indices", [
    ("0-3", "0..3", [0, 1, 2, 3]), ("1-8:3", "1..7 by 3", [1, 4, 7]), ("5", "5..5", [5]),
    ("9,1-2,2", "[1, 2, 9]", [1, 2, 9]), ("[1-2%1]", "1..2", [1, 2]),
])
def test_an_array_is_a_sweep(jsl, array, sweep, indices):
    program = imported(jsl, script(f"-a {array} -o %a.out")).out
    assert program.startswith(f"batch job for index in {sweep} {{\n")
    made = [system(job) for job in jsl.build(program)]
    assert [job["environment"]["SLURM_ARRAY_TASK_ID"] for job in made] == [str(index) for index in indices]
    assert [job["shell"]["options"]["output"]["stdout"]["path"] for job in made] == [f"{i}.out" for i in indices]


def test_the_body_finds_its_index_here(jsl):
    result = imported(jsl, script("-a 3,5,11%1", 'echo "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" >>seen\n'))
    assert result.err == "" and "  limit 1\n" in result.out
    jsl("run", jsl.write("job.jsl", result.out))
    assert sorted((jsl.folder / "seen").read_text().split()) == ["11/3", "3/3", "5/3"]


def test_the_index_goes_to_slurm_beyond_one_array(jsl):
    jsl("build", "--to", "slurm", "-o", "out", "-", stdin=imported(jsl, script("-a 1-1500")).out)
    text = "".join(path.read_text() for path in (jsl.folder / "out").glob("*.sbatch"))
    assert sorted(map(int, re.findall(r"\njsl_job_(\d+)", text))) == list(range(1, 1501))
    assert "\nexport SLURM_ARRAY_TASK_ID=" in text


# ---- Warnings and refusals ----

def test_what_will_not_travel(jsl):
    result = imported(jsl, script("--nodelist=n1", "# srun $SLURM_NTASKS\ncat srun.log\n"
                                                   "srun ./a ${SLURM_JOB_ID}\nsrun ./b $SLURM_JOB_ID $SLURM_OTHER\n"))
    assert findings(result) == [("not-portable", line) for line in (2, 5, 5, 6)]
    for instead in ('require "host:', "$JSL_LAUNCH", "$JSL_JOB_ID", "env SLURM_OTHER"):
        assert instead in result.err
    assert jsl("import", "--deny-warnings", "job.sh", status=1).out == ""


def test_a_variable_in_a_path_stays_as_sbatch_leaves_it(jsl):
    result = imported(jsl, script("-a 1 -o $HOME/%a"))
    assert findings(result) == [("unexpanded", 2)] and jsl.check(result.out) == []
    assert system(jsl.build(result.out)[0])["shell"]["options"]["output"]["stdout"]["path"] == "$HOME/1"


def test_a_setting_of_a_later_component_is_named(jsl):
    result = imported(jsl, script("-N1 -p a -t5\nhetjob\n-N2 -p b -t5"))
    assert findings(result) == [("ignored-directive", 4)] and "# not applied: --partition=b" in result.out


def test_a_partition_that_spreads_to_later_components_is_named(jsl):
    assert findings(imported(jsl, script("-N1 -p a -t5\nhetjob\n-N2"))) == [("not-portable", 2)]


@pytest.mark.parametrize("directive, placeholder", [
    ("--time={{walltime}}", "{{walltime}}"), ("-p {{ queue }}", "{{ queue }}"), ("-N ${NODES}", "${NODES}"),
    ("--mem=<size>", "<size>"), ("--gres=gpu:{n}", "{n}"), ("-n %(tasks)s", "%(tasks)s"), ("$EXTRA", "$EXTRA"),
    ("-a 1-@LAST@", "@LAST@"), ("-t __time__", "__time__"), ("-N %NODES%", "%NODES%"),
])
def test_placeholder(jsl, directive, placeholder):
    result = imported(jsl, script("-J a\n" + directive), status=1)
    assert findings(result) == [("placeholder", 3)] and f"`{placeholder}` is a placeholder" in result.err


@pytest.mark.parametrize("directive, cause", [
    ("--mem=1.5G", "cannot be `1.5G`"), ("--mem=4GiB", "cannot be `4GiB`"), ("--mem=1 --mem-per-cpu=1", "only one of"),
    ("-t 1h", "cannot be `1h`"), ("-t 1:2:3:4", "cannot be"), ("-N 4-2", "cannot be"), ("-n 99999999999", "cannot be"),
    ("-c0", "cannot be"), ("-a 5-1", "cannot be"), ("--nt=2", "could be"), ("-J 'a", "never closed"),
    ("--time = 5", "neither an option"), ("-N", "has no value"), ("--requeue=1", "takes none"),
    ("--hold=1", "takes none"), ("-N 1,x", "cannot be"), ("-N ,", "cannot be"), ("--tres-per-task=cpu=0", "cannot be"),
    ("-c2 --tres-per-task=cpu=4", "only one of"),
])
def test_what_sbatch_refuses(jsl, directive, cause):
    result = imported(jsl, script(directive), status=1)
    assert set(findings(result)) == {("bad-directive", 2)} and cause in result.err


@pytest.mark.parametrize("directive, name", [("-N\u00a02", "no-break space"), ("\u2013nodes=2", "en dash")])
def test_what_was_pasted_from_a_page(jsl, directive, name):
    assert name in imported(jsl, script(directive), status=1).err


def test_too_long_an_array(jsl):
    assert findings(imported(jsl, script("-a 0-2000000000"), status=1)) == [("limit", 2)]


@pytest.mark.parametrize("directive, name", [
    ("#PBS -l nodes=2", "PBS"), ("#BSUB -n 4", "LSF"), ("#$ -cwd", "Grid Engine"),
    ("#OAR -l nodes=4", "OAR"), ("#PJM -L node=4", "Fujitsu"), ("#MSUB -n 4", "Moab"), ("# @ node = 4", "LoadLeveler"),
    ("#PBS -q a\ncat <<END\n#SBATCH -N2\nEND", "PBS"),
])
@pytest.mark.parametrize("start", ["#!/bin/bash\n", "\n"])
def test_other_schedulers_are_refused_by_name(jsl, start, directive, name):
    result = imported(jsl, f"{start}{directive}\n./app\n", status=1)
    assert findings(result) == [("wrong-format", 2)] and f"a script for {name}" in result.err


def test_so_is_one_that_jsl_has_not_heard_of(jsl):
    assert "`#XSUB` directives" in imported(jsl, "#!/bin/bash\n#XSUB -n 4\n./app\n", status=1).err
    assert imported(jsl, "#!/bin/bash\n#TODO -n is slow\n#ABC - a tool\n# @author = me\n./app\n#XSUB -n 4\n").err == ""


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_script_that_is_not_utf8(jsl, encoding):
    assert "error[encoding]" in imported(jsl, script("-N2", "# é\n").encode(encoding), status=1).err


def test_a_comment_does_not_become_an_instruction_to_jsl(jsl):
    imported = jsl("import", "-", stdin="#!/bin/sh\n#SBATCH -t 5 # jsl: allow nonsense\ntrue\n")
    assert "# jsl: allow nonsense" in imported.out
    assert jsl.check(imported.out) == []


@pytest.mark.parametrize("directive, comment", [
    ("-n1 # a\rb", "# a\\rb"), ("# a\rb", "# a\\rb"), ("-n1 '' a\rb", "# -n1 '' a\\rb"),
    ("--export=ALL # a\rb", "# a\\rb"), ("# jsl: allow nothing", "## jsl: allow nothing"),
])
def test_a_comment_stays_a_comment(jsl, directive, comment):
    assert comment + "\n" in imported(jsl, script(directive)).out


def test_an_array_of_ten_thousand_fits_in_one_script(jsl):
    program = jsl("import", "-", stdin="#!/bin/bash\n#SBATCH -J scan -a 0-9999\n./scan $SLURM_ARRAY_TASK_ID\n").out
    assert len(jsl("build", "--to", "slurm", "-", stdin=program).out) < 4 << 20
