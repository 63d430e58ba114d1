"""
Status, logs and --resume once the jobs have ended, on three sites of with-slurm.sh: one that still knows the jobs,
one that has forgotten them, and one that has them only in its accounting.
"""
import re
import shutil

import pytest

from slurm_programs import WAIT_FOR_GO, Program, slurm, until

CONFIG = slurm("scontrol", "show", "config")
FORGETS = int(re.search(r"MinJobAge *= (\d+)", CONFIG)[1]) < 60
HAS_ACCOUNTING = "accounting_storage/slurmdbd" in CONFIG

PIPELINE = r"""
job prepare { run sh -c 'echo prepare >> ran; touch a.fq b.fq d.fq e.fq' }
job align for sample in ["a", "b", "c", "d", "e"] {
  after prepare
  run sh -c 'echo align $0 >> ran; cp $0.fq $0.bam' \(sample)
}
job merge { after align; run sh -c 'echo merge >> ran; cat *.bam > all' }
job report { after merge; run sh -c 'echo report >> ran' }
"""
ENDINGS = r"""
job seven { run sh -c 'exit 7' }
job tasks { slot 2 { core }; run sh -c 'test $JSL_RANK = 1 && exit 3; sleep 600' }
job mixed { slot { core; run true }; slot { core 2; run sh -c 'exit 4' } }
job sound { slot { core; run true }; slot { core 2; run true } }
batch holder { core 2; job bad { run false } }
batch script { run sh -c 'exit 5' }
job odd { name "two\nlines|x"; run true }
job again for i in 1..2 { retry 1; run sh -c 'test $JSL_ATTEMPT = 2 -a $0 = 1' \(i) }
job polite { run sh -c 'trap "exit 0" TERM; touch polite; while :; do sleep 0.2; done' }
batch politer { run sh -c 'trap "exit 0" TERM; touch politer; while :; do sleep 0.2; done' }
job unneeded for i in 1..3 { after seven; run true }
"""
LOGS = r"""
template speak() { run sh -c 'echo out $JSL_JOB_ID; echo err $JSL_JOB_ID >&2' }
job plain { speak() }
job many for i in 1..2 { speak() }
job mixed { slot { core; speak() }; slot { core 2; run true } }
job named { stdout "{{name}}-{{id}}.out"; stderr "{{name}}-{{id}}.err"; speak() }
job moved { cwd "sub"; speak() }
job half { cwd "sub"; stderr "half"; speak() }
job odd for i in 1..2 { cwd "sub"; stdout "a \"%j\" & \\ \t{{name}} {{id}}"; speak() }
job own for i in 1..2 { option slurm "--output=own-%j-%N.out --error=own-%j.err"; speak() }
job chdir { option slurm "--chdir=sub"; stdout "chdir-{{id}}"; speak() }
job nowhere { stdout "no such/out"; speak() }
"""


@pytest.fixture(scope="module")
def ended(tmp_path_factory):
    """They run side by side, and jsl does not look before the site has forgotten what it will."""
    sources = {"pipeline": PIPELINE, "endings": ENDINGS, "logs": LOGS, "unwitnessed": PIPELINE,
               "stranger": "job a { run false }", "awaited": f"job a {{ run sh -c '{WAIT_FOR_GO}; false' }}"}
    programs = {name: Program(tmp_path_factory.mktemp(name), source) for name, source in sources.items()}
    (programs["logs"].folder / "sub").mkdir()
    for program in programs.values():
        program.ids = program.submit()
    endings = programs["endings"]
    programs["stranger"].other = slurm("sbatch", "--parsable", "-D", programs["stranger"].folder, "--wrap=true").strip()
    for name in "polite", "politer":
        until((endings.folder / name).exists)
        slurm("scancel", endings.ids[name])
    for name, program in programs.items():
        if name != "awaited":
            until(lambda: not (program.queue("all") if FORGETS else program.queue()))
        if HAS_ACCOUNTING and name not in ("logs", "awaited") or name in ("unwitnessed", "stranger"):
            shutil.rmtree(program.records("witness")[0])
    if HAS_ACCOUNTING:
        until(lambda: len(slurm("sacct", "-Xn", "--state=RUNNING").splitlines()) <= 1)
    return programs


def test_the_pipeline_mended_runs_three_jobs(ended):
    program = ended["pipeline"]
    assert program.states() == {"prepare": "succeeded", **{f"align.{i}": "succeeded" for i in range(5)},
                                "align.2": "failed", "merge": "skipped", "report": "skipped"}
    assert re.search(rf'align.2 \(sample = "c"\) failed: exit status 1; .*slurm-{program.ids["align.2"]}.out',
                     program.jsl("status", "p.jsl"))
    assert "c.fq" in program.jsl("logs", "p.jsl", "align.2")
    (program.folder / "ran").unlink()
    program.touch("c.fq")
    assert list(program.submit("--resume")) == ["align.2", "merge", "report"]
    assert program.finish().lines() == ["align c", "merge", "report"]
    until(lambda: set(program.states().values()) == {"succeeded"})
    assert program.submit("--resume") == {}


def test_each_end_is_told(ended):
    found = {job: (line["state"], line.get("exit"), line.get("attempt"))
             for job, line in ended["endings"].status().items()}
    assert found.pop("mixed")[0] == "failed"
    assert found == {
        "seven": ("failed", 7, 1), "tasks": ("failed", 3, 1), "sound": ("succeeded", None, 1),
        "holder": ("failed", 1, 1), "script": ("failed", 5, 1), "odd": ("succeeded", None, 1),
        "again.1": ("succeeded", None, 2), "again.2": ("failed", 1, 2),
        "polite": ("cancelled", None, 1), "politer": ("cancelled", None, 1),
        **{f"unneeded.{i}": ("skipped", None, None) for i in (1, 2, 3)}}


def test_each_log_is_found(ended):
    program = ended["logs"]
    for job, id_ in program.ids.items():
        out = program.jsl("logs", "p.jsl", job)
        if job == "nowhere":
            assert "no such/out" in out
        elif job in ("named", "half", "own.1", "own.2"):
            assert (out, program.said) == (f"out {id_}\n", f"err {id_}\n")
        else:
            assert sorted(out.splitlines()) == [f"err {id_}", f"out {id_}"], job


def test_what_nobody_knows_is_unknown(ended):
    states = ended["unwitnessed"].states()
    is_known = HAS_ACCOUNTING or not FORGETS
    assert set(states.values()) == ({"succeeded", "failed", "skipped"} if is_known else {"unknown"})


def test_the_success_of_another_job_with_our_id_is_not_ours(ended):
    program = ended["stranger"]
    program.rewrite_record(f'"id": "{program.ids["a"]}"', f'"id": "{program.other}"')
    assert program.states() == {"a": "unknown"}


def test_a_job_that_fails_during_a_resume_lets_nothing_run(ended):
    program = ended["awaited"]
    program.write((program.folder / "p.jsl").read_text() + "\njob b { after a; run touch b }")
    left = "all" if FORGETS else "PENDING,RUNNING,COMPLETING"
    program.wrap(f"""[[ $1 == --parsable ]] && touch go &&
        while squeue -h -t {left} -o %i | grep -qx {program.ids["a"]}; do sleep 0.3; done; real""", "sbatch")
    program.submit("--resume", status=2 if FORGETS else 0)
    assert not (program.finish().folder / "b").exists()
    assert program.states()["b"] == ("cancelled" if FORGETS else "skipped")
