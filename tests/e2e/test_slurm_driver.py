"""What the Slurm driver submits, to stand-ins. tests/systems/test_slurm_sweeps.py has the real thing follow it."""
import random
import re
import subprocess
from dataclasses import dataclass

import pytest

from conftest import ENVIRONMENT, ROOT


def indices_of(array):
    for run in array.split("%")[0].split(","):
        first, last, step = re.fullmatch(r"(\d+)(?:-(\d+))?(?::(\d+))?", run).groups()
        yield from range(int(first), int(last or first) + 1, int(step or 1))


@dataclass
class Submission:
    id: str
    script: str
    array: str
    waits: list

    @property
    def members(self):
        return [f"{self.id}_{index}" for index in indices_of(self.array)] if self.array else [self.id]

    @property
    def width(self):
        return int(self.array.split("%")[1]) if "%" in self.array else len(self.members)


class Site:
    def __init__(self, jsl):
        self.jsl, self.state = jsl, jsl.folder / "state"
        self.state.mkdir()
        for command in ("sbatch", "scontrol", "squeue", "scancel", "sinfo"):
            (self.state / command).symlink_to(ROOT / "tests/e2e/slurm_mock.sh")

    def submit(self, source, *flags, status=0, **config):
        (self.state / "config").write_text("".join(f"{name:<24}= {value}\n" for name, value in config.items()))
        env = {**self.jsl.environment, "MOCK_STATE": str(self.state)}
        env["PATH"] = f"{self.state}:{env['PATH']}"
        self.done = self.jsl("submit", "--to", "slurm", *flags, "-", stdin=source, env=env, status=status)
        return {} if "--dry-run" in flags else {line["job"]: line["id"] for line in self.done.objects}

    def calls(self, command=""):
        return [line for line in (self.state / "calls").read_text().splitlines() if line.startswith(command)]

    @property
    def submissions(self):
        found = {}
        for number, call in enumerate(self.calls("sbatch"), 1):
            script = (self.state / f"{number}.sbatch").read_text()
            array = re.search(r"^#SBATCH --array=(.*)", script, re.M)
            waits = re.search(r"--dependency=(\S+)", call) or re.search(r"^#SBATCH --dependency=(.*)", script, re.M)
            found[str(number)] = Submission(str(number), script, array[1] if array else "",
                                            [tuple(each.split(":")) for each in waits[1].split(",")] if waits else [])
        return found


@pytest.fixture
def site(jsl):
    return Site(jsl)


def test_like_members_are_one_array_whatever_their_order(site):
    site.submit(r"""job p { run x }; job q { run x }
        job s for i in 1..9 { duration (1 + i % 3) * 1h; run x \(i)
          if i < 5 { after p; after q } else { after q; after p } }""")
    assert [each.array for each in site.submissions.values()] == ["", "", "1-7:3", "2-8:3", "3-9:3"]


@pytest.mark.parametrize("source, calls", [
    (r"job s for i in 1..10000 { duration (1 + i % 2) * 1h; core 8; run ./x \(i) }; job m { after s; run ./m }", 11),
    (r"job a for i in 1..5000 { core 8; run ./x \(i) }; job b for i in 1..5000 { after a(i); run ./y \(i) }", 10),
], ids=["fan-in", "pairwise"])
def test_ten_thousand_jobs_are_few_small_submissions(site, source, calls):
    ids = site.submit(source, MaxJobCount=20000)
    assert len(site.calls("sbatch")) == calls and len(set(ids.values())) >= 10000
    assert sum(len(each.script) for each in site.submissions.values()) < 5_000_000


@pytest.mark.parametrize("many, few, waits", [(3, 40, "aftercorr:1"), (40, 3, "afterok:1_1")])
def test_many_to_one_takes_the_fewer_arrays(site, many, few, waits):
    site.submit(f"job a for i in 1..{few} {{ run x }}; job b for i in 1..{few}, j in 1..{many} {{ after a(i); run y }}")
    assert len(site.submissions) == 4 and site.submissions["2"].waits == [tuple(waits.split(":"))]


def random_program(seed):
    """Returns its source, and what each job waits for."""
    pick, lines, waits, limits = random.Random(seed), [], {}, {}
    sizes = {f"s{n}": pick.randint(2, 14) for n in range(4)}
    for n, (name, size) in enumerate(sizes.items()):
        body = [f"duration (1 + i % {pick.choice([1, 1, 2, 3, size])}) * 1h", f"run x {name} \\(i)"]
        for i in range(size):
            waits[f"{name}.{i}"] = set()
        for _ in range(pick.randint(0, 3) if n else 0):
            other = f"s{pick.randrange(n)}"
            factor, offset, whole = pick.choice([0, 1, 1, 1, 2]), pick.choice([0, 0, 1]), pick.random() < 0.2
            body.append(f"after {other}" + ("" if whole else f"((i * {factor} + {offset}) % {sizes[other]})"))
            for i in range(size):
                targets = range(sizes[other]) if whole else [(i * factor + offset) % sizes[other]]
                waits[f"{name}.{i}"] |= {f"{other}.{target}" for target in targets}
        if pick.random() < 0.2:
            body.append(f"if i > 2 {{ after {name}(i - 3) }}")
            for i in range(3, size):
                waits[f"{name}.{i}"].add(f"{name}.{i - 3}")
        if pick.random() < 0.4:
            limits[name] = pick.randint(1, 5)
            body.append(f"limit {limits[name]}")
        lines.append(f"job {name} for i in 0..{size - 1} {{ {'; '.join(body)} }}")
    pick.shuffle(lines)
    return "\n".join(lines), waits, limits, pick.choice([0, 1, 4, 7, 1001])


def command_of(submission, member):
    """What the script would run as that member."""
    index = {"SLURM_ARRAY_TASK_ID": member.split("_")[1]} if "_" in member else {}
    code = submission.script.replace("exec env --", "echo").replace("# Slurm runs this", """
        jsl_use_hosts() { :; }; jsl_copy_to_nodes() { :; }; srun() { "${!#}"; }; squeue() { echo '1|RUNNING|0'; }
        #""")
    return subprocess.run(["bash"], input=code, env={"SLURM_JOB_ID": "1", "PATH": ENVIRONMENT["PATH"], **index},
                          text=True, stdout=subprocess.PIPE, check=True).stdout.split()


def most_at_once(submissions, sweep):
    """The widest set of the sweep's submissions of which none waits for the end of another."""
    before = {}
    for each in sweep:
        direct = {other for scheme, other in each.waits if scheme == "afterany"}
        before[each.id] = direct.union(*(before[other] for other in direct))

    def widest(rest):
        apart = [other for other in rest[1:] if rest[0] not in before[other]]
        return max(submissions[rest[0]].width + widest(apart), widest(rest[1:])) if rest else 0
    return widest(list(before))


@pytest.mark.parametrize("seed", range(40))
def test_each_job_runs_its_command_after_exactly_what_it_waits_for(site, seed):
    source, expected, limits, array_size = random_program(seed)
    ids = site.submit(source, MaxArraySize=array_size)
    names, submissions, found = {id: name for name, id in ids.items()}, site.submissions, {}
    for each in submissions.values():
        assert not each.array or max(indices_of(each.array)) < array_size
        for member in each.members:
            assert command_of(each, member) == ["x", *names[member].split(".")]
            found[names[member]] = waits = set()
            for scheme, other in each.waits:
                if scheme == "aftercorr":
                    waits.add(names[f"{other}_{member.split('_')[1]}"])
                elif scheme == "afterok":
                    waits |= {names[id] for id in (submissions[other].members if other in submissions else [other])}
    assert found == expected
    for sweep, limit in limits.items():
        own = [each for each in submissions.values() if names[each.members[0]].startswith(sweep)]
        assert most_at_once(submissions, own) <= limit


def test_a_limit_is_used_in_full_by_a_large_array_and_small_ones(site):
    site.submit(r"job s for i in 1..30 { limit 4; if i > 20 { core i }; run x }")
    submissions = site.submissions
    assert submissions["1"].array == "1-20%4"
    assert [each.waits for each in submissions.values()][1:6] == [[("afterany", "1")]] * 4 + [[("afterany", "2")]]


@pytest.mark.parametrize("parameters, sizes", [("max_array_tasks=4", [4, 4, 2]),
                                               ("bf_continue,max_script_size=79000", [3, 3, 3, 1])])
def test_arrays_keep_to_the_schedulers_parameters(site, parameters, sizes):
    site.submit(rf'job s for i in 1..10 {{ file "f" = "\(i){"x" * 20000}"; run x }}', SchedulerParameters=parameters)
    assert [len(each.members) for each in site.submissions.values()] == sizes


def test_a_file_that_all_share_is_in_each_array_once(site):
    site.submit(rf'job s for i in 1..10 {{ file "f" = "{"y" * 20000}"; run x \(i) }}', MaxArraySize=4)
    assert [each.script.count("y" * 20000) for each in site.submissions.values()] == [1, 1, 1]


def test_scattered_indices_fit_slurms_limit_on_their_list(site):
    site.submit("job s for i in 1..6000 { duration (1 + i * i % 7 % 2) * 1h; run x }", MaxArraySize=10000)
    assert max(len(each.array) for each in site.submissions.values()) <= 4096


def test_a_program_beyond_the_job_count_is_refused_untried(site):
    site.submit("job s for i in 1..9 { run x }; job two { slot { core }; slot { core 2 }; run x }", status=2,
                MaxJobCount=10)
    assert "has 11 jobs" in site.done.err and site.calls() == ["scontrol show config"]


def test_an_unchecked_dry_run_asks_for_the_limits_and_nothing_else(site):
    site.submit("job s for i in 1..9 { run x }", "--dry-run", "--no-check", MaxArraySize=4)
    assert re.findall(r"--array=(\S+)", site.done.out) == ["0-3", "0-3"] and site.done.out.count("sbatch --") == 3
    assert site.calls() == ["scontrol show config"]


def test_more_dependencies_than_slurm_takes_go_through_gates(site):
    site.submit('job s for i in 1..9000 { run x }; job b { after failed s; queue "q"; option slurm "-A k"; run x }')
    *_, gate, last = site.submissions.values()
    assert "--partition=q\n#SBATCH -A k\n" in gate.script and ("afterok", gate.id) in last.waits
    assert len({id for scheme, id in gate.waits + last.waits if scheme == "afternotok"}) == 9000
    assert max(len(word) for call in site.calls() for word in call.split()) < 1100


def test_few_of_many_hosts(site):
    (site.state / "nodes").write_text("".join(f"big{n}\n" for n in range(30000)))
    site.submit('job a { require "host:big1,big2,big3 and not host:big2"; run x }')
    assert set((site.state / "excluded").read_text().split()) == {f"big{n}" for n in range(30000) if n not in (1, 3)}


@pytest.mark.parametrize("clusters", ["gpu", "cpu,gpu"])
def test_every_command_follows_a_job_to_its_cluster(site, clusters):
    site.submit(f"""job here {{ run x }}
        template there() {{ option slurm "--clusters={clusters}"; run x }}
        job a {{ there() }}; job b {{ after a; there() }}""", "--wait")
    assert [line.get("cluster") for line in site.done.objects] == [None, "gpu", "gpu"]
    assert {"scontrol release 1", "scontrol --clusters=gpu release 2 3"} <= set(site.calls())
    assert sorted("--clusters=gpu" in call for call in site.calls("squeue")) == [False, True]
    assert ("--clusters=gpu" in site.calls("sbatch")[2]) == ("," in clusters)


def test_a_job_cannot_wait_for_one_on_another_cluster(site):
    site.submit('job a { option slurm "--clusters=gpu"; run x }; job b { after a; run x }', status=2)
    assert 'cannot wait for "a"' in site.done.err and not site.calls("sbatch")


def test_a_job_that_asks_to_be_held_stays_held(site):
    site.submit('job a { option slurm "--hold"; run x }; job b { run x }')
    assert site.calls("scontrol release") == ["scontrol release 2"]


@pytest.mark.parametrize("threads, body, is_spread", [
    ("1\n2\n", "core 4; job b for i in 1..2 { core; run x }", True),
    ("2\n", "core 8; job b { core 4; run x }; batch c { core 3; job d { core 3; run x } }", True),
    ("4\n", "core 4; job b for i in 1..2 { core 2; run x }", True),
    ("2\n", "core 4; job b for i in 1..2 { core 2; run x }", False),
    ("1\n", "core 4; job b for i in 1..2 { core; run x }", False),
    ("2\n", "core 4; job b { core; run x }", False),
    ("2\n", "node exclusive; job b for i in 1..2 { core; run x }", False),
    ("2\n", 'core 4; option slurm "--hint=multithread"; job b for i in 1..2 { core; run x }', False),
])
def test_a_batch_asks_for_whole_cores_only_if_its_jobs_would_split_one(site, threads, body, is_spread):
    (site.state / "nodes").write_text(threads)
    site.submit(f"batch a {{ {body} }}")
    assert ("--threads-per-core=1" in site.calls("sbatch")[-1]) == is_spread


def test_an_exclusion_that_the_driver_would_overrule_is_refused(site):
    site.submit('job a { require "host:n[0-1]"; option slurm "--exclude=n0"; run x }', status=1)
    assert "one list of excluded hosts" in site.done.err
