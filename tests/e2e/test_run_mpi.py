"""MPI under jsl run: real programs of both libraries, and the PMI-1 wire protocol by hand."""
import resource
import sys
from pathlib import Path

import pytest

from mpi_programs import LIBRARIES, build_world, one_world, ranks_in
from test_run import machine, read, run

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
OWN_PMI = {"mpich": "pmi2", "openmpi": "pmix"}


@pytest.fixture(params=LIBRARIES)
def library(request, jsl, tmp_path_factory):
    """Puts that library's program in the folder, as `world`."""
    (jsl.folder / "world").symlink_to(build_world(request.param, tmp_path_factory.getbasetemp()))
    return request.param


@pytest.mark.parametrize("body, flags, expected", [
    ("slot 3 { core }; run ./world", [], one_world(3)),
    ("slot 2 { core; run ./world }; slot { core; run ./world }", [], one_world(3, "001")),
    ('node 2 { slot 2 { core } }; distribution "cyclic"; run ./world', ["--oversubscribe"], one_world(4)),
    ("slot 2 { core }; inherit-env false; run ./world", [], one_world(2)),
], ids=["plain", "several kinds", "pretended nodes", "clean environment"])
def test_the_tasks_are_one_world(jsl, library, body, flags, expected):
    assert ranks_in(run(jsl, f"job a {{ {body} }}", *flags).out) == expected


def test_each_launch_is_a_world(jsl, library):
    run(jsl, """batch b { slot 2 { core }; script <<END
        set -e
        $JSL_LAUNCH ./world > first
        $JSL_LAUNCH ./world > second &
        $JSL_LAUNCH ./world > third
        wait $!
        $JSL_LAUNCH ./world abort 1 || echo $? > status
        END
        }""")
    assert [ranks_in(read(jsl, name)) for name in ("first", "second", "third")] == [one_world(2)] * 3
    assert read(jsl, "status") == "7\n"


def test_jobs_side_by_side_are_worlds_apart(jsl, library):
    run(jsl, 'batch b { core 5; job a for n in [2, 3] { slot n { core }; stdout "out\\(n)"; run ./world } }', cores=5)
    assert [ranks_in(read(jsl, f"out{size}")) for size in (2, 3)] == [one_world(2), one_world(3)]


@pytest.mark.parametrize("how, reason", [("abort", "task 1 called MPI_Abort with 7"), ("crash", "in task "),
                                         ("leave", "failed: ")])
def test_a_rank_that_goes_wrong_ends_the_job(jsl, library, how, reason):
    result = run(jsl, f"job a {{ duration 40s; slot 2 {{ core }}; run ./world {how} 1 }}", status=1)
    assert reason in result.err and "time limit" not in result.err


@pytest.mark.parametrize("shape", ["job a { slot 2 { core }; run sh -c 'SCRIPT' }",
                                   """batch a { slot 2 { core }; run sh -c '$JSL_LAUNCH sh -c "$0"' 'SCRIPT' }"""],
                         ids=["job", "launch"])
def test_a_crash_leaves_nothing_behind(jsl, library, shape):
    (jsl.folder / "tmp").mkdir()
    (jsl.folder / "shm").mkdir()
    run(jsl, shape.replace("SCRIPT", "echo $$ >> tasks; exec ./world crash 1"), status=1,
        TMPDIR=str(jsl.folder / "tmp"), OMPI_MCA_btl_vader_backing_directory=str(jsl.folder / "shm"))
    assert [Path("/proc", task).exists() for task in read(jsl, "tasks").split()] == [False, False]
    assert not [*jsl.folder.glob("tmp/*"), *jsl.folder.glob("shm/*")]


@pytest.mark.parametrize("other", ["true", "sleep 1"])
def test_nobody_waits_for_a_task_that_has_ended(jsl, library, other):
    result = run(jsl, f"job a {{ slot {{ core; run ./world }}; slot {{ core; run {other} }} }}", status=1)
    assert "task 1 ended without MPI_Init" in result.err


def test_two_libraries_cannot_meet(jsl, tmp_path_factory):
    slots = [f"slot {{ core; run {build_world(each, tmp_path_factory.getbasetemp())} }}" for each in LIBRARIES]
    assert "with one MPI library" in run(jsl, f"job a {{ {'; '.join(slots)} }}", status=1).err


@pytest.mark.parametrize("kind", ["batch", "job"])
def test_a_script_may_use_its_own_launcher(jsl, library, kind):
    result = run(jsl, f"{kind} a {{ core 2; run sh -c 'exec mpiexec.{library} -n 2 ./world' }}", **AS_ROOT,
                 OMPI_MCA_rmaps_base_oversubscribe="1", OMPI_MCA_hwloc_base_binding_policy="none")
    assert ranks_in(result.out) == one_world(2)


@pytest.mark.parametrize("size", [1, 3])
def test_a_run_inside_a_task_has_its_own_world(jsl, library, size):
    jsl.write("inner.jsl", f"job inner {{ slot {size} {{ core }}; run ./world }}")
    result = run(jsl, f"job a {{ slot {{ core; run {jsl.binary} run --oversubscribe inner.jsl }}; "
                      "slot { core; run true } }")
    assert [line.split(", app")[0] for line in ranks_in(result.out)] == \
        [line.split(", app")[0] for line in one_world(size)]


def test_the_variables_of_an_outer_job_do_not_leak(jsl):
    outer = {"PMI_FD": "9", "PMI_PORT": "x", "PMIX_NAMESPACE": "outer", "OMPI_COMM_WORLD_RANK": "3",
             "OMPI_MCA_ess": "pmi", "FLUX_JOB_ID": "f1"}
    seen = run(jsl, "job a { core; env PMI_DEBUG = 1; run env }", **outer, PMIX_MCA_psec="native").out.splitlines()
    assert not [line for line in seen if line.split("=")[0] in outer]
    assert {"PMI_DEBUG=1", "PMIX_MCA_psec=native"} <= set(seen)


@pytest.mark.parametrize("pmi", ["pmi2", "pmix"])
@pytest.mark.parametrize("shape", ["job a { PMI; slot 2 { core }; run ./world }",
                                   "batch a { PMI; core 2; job b { slot 2 { core }; run ./world } }",
                                   "batch a { PMI; slot 2 { core }; run sh -c '$JSL_LAUNCH ./world' }"],
                         ids=["job", "held job", "launch"])
def test_the_wrong_pmi_fails_loudly(jsl, library, shape, pmi):
    fits = pmi == OWN_PMI[library]
    result = run(jsl, shape.replace("PMI", f'pmi "{pmi}"'), status=0 if fits else 1)
    assert ranks_in(result.out) == (one_world(2) if fits else [])
    assert fits or f'but the job has `pmi "{pmi}"`' in result.err


def test_pmi_none_serves_nothing(jsl):
    seen = run(jsl, 'job a { pmi "none"; slot 2 { core }; run env }').out.splitlines()
    assert not [line for line in seen if line.startswith(("PMI_", "PMIX_NAMESPACE"))]


@pytest.mark.parametrize("target, served", [
    *((target, {"none", "pmi2", "pmix"}) for target in ("run", "flux", "minicluster")),
    *((target, {"none"}) for target in ("kubernetes", "aws-batch", "google-batch"))])
@pytest.mark.parametrize("name", ["none", "pmi2", "pmix", "cray_shasta"])
def test_a_pmi_that_cannot_be_served_is_a_loss(jsl, target, served, name):
    found = jsl.check(f'job a {{ pmi "{name}"; core; run app }}', "--to", target)
    assert len([each for each in found if "`pmi" in each["message"]]) == (name not in served)


@pytest.mark.parametrize("target", ["flux", "minicluster"])
def test_flux_serves_mpich_beside_pmix(jsl, target):
    program = jsl.write("a.jsl", 'job a { pmi "pmix"; container "image"; core; run app }')
    assert "pmix,simple" in jsl("build", program, "--to", target, "--lossy").out


def test_a_type_of_the_program_hides_the_setting(jsl):
    assert "jsl" not in jsl.build("type pmi\njob a { core; pmi 2; run app }")[0]["attributes"]["system"]


def test_only_open_mpi_needs_libpmix(jsl, library):
    jsl.write("broken/libpmix.so.2", "")
    result = run(jsl, "job a { slot 2 { core }; unset LD_LIBRARY_PATH; run ./world }", status=int(library == "openmpi"),
                 LD_LIBRARY_PATH=str(jsl.folder / "broken"))
    assert ranks_in(result.out) == (one_world(2) if library == "mpich" else [])
    assert library == "mpich" or "needs libpmix" in result.err


def test_more_tasks_than_open_files(jsl):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    program = jsl.write("many.jsl", "job a { slot 100 { core }; run sh -c 'ulimit -n' }")
    result = jsl("run", program, "--oversubscribe", env=machine(jsl, 1),
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard)))
    assert result.out.split() == ["64"] * 100


# ---- By hand ----

CLIENT = """import os, socket, sys
wire = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rw")
rank = int(os.environ["PMI_RANK"])
def ask(line):
    print(line, file=wire, flush=True)
    return wire.readline().rstrip("\\n")
def greet():
    assert "rc=0" in ask("cmd=init pmi_version=1 pmi_subversion=1")
    return ask("cmd=get_my_kvsname").split("kvsname=")[1]
"""


def speak(jsl, code, status=0, settings=""):
    jsl.write("client.py", CLIENT + code)
    return run(jsl, f"job a {{ {settings}slot 2 {{ core }}; run {sys.executable} client.py }}", status=status)


def test_the_store(jsl):
    speak(jsl, """store = greet()
assert "rc=0" in ask(f"cmd=put kvsname={store} key=k{rank} value=from {rank} key=x")
assert "rc=0" in ask(f"value=v  key=reversed kvsname={store} cmd=put")
assert "rc=-1" in ask(f"cmd=put kvsname={store} key={'k' * 64} value=v")
assert "rc=-1" in ask("cmd=put kvsname=other key=k value=v")
assert ask("cmd=barrier_in").startswith("cmd=barrier_out")
assert ask(f"cmd=get kvsname={store} key=k{1 - rank}").endswith(f" value=from {1 - rank} key=x")
assert ask(f"cmd=get kvsname={store} key=PMI_process_mapping").endswith(" value=(vector,(0,1,2))")
assert "rc=-1" in ask(f"cmd=get kvsname={store} key=missing")
assert "rc=-1" in ask("cmd=lookup_name service=s")
assert ask("cmd=finalize").startswith("cmd=finalize_ack")""")


@pytest.mark.parametrize("code, reason", [
    ('ask("hello")', "something other than a request"),
    ('ask("x" * 5000)', "too long"),
    ('ask("cmd=get_maxes")', "out of turn: get_maxes"),
    ('ask("cmd=init pmi_version=2 pmi_subversion=0")', "a version of PMI other than 1"),
    ('greet(); ask("cmd=\\033[2J")', "unknown PMI request: ?[2J"),
    ('greet(); ask("mcmd=spawn")', "MPI_Comm_spawn"),
    ('greet(); ask("cmd=abort exitcode=0")', "MPI_Abort with 0"),
    ('greet(); ask("cmd=barrier_in")', "ended without MPI_Finalize"),
    ('greet()\nwhile True: print("cmd=get_maxes", file=wire)', "does not read the answers"),
    ('store = greet()\nwhile True: ask(f"cmd=put kvsname={store} key=k value={\'v\' * 1000}")', "than it holds"),
])
def test_a_task_that_breaks_the_protocol_fails_the_job(jsl, code, reason):
    assert reason in speak(jsl, code, status=1).err


def test_a_caller_that_does_not_name_the_world_counts_for_nothing(jsl):
    speak(jsl, """port = int(os.environ["PMIX_SERVER_URI2"].split(":")[-1])
caller = socket.create_connection(("127.0.0.1", port))
caller.sendall(b"hello")
caller.shutdown(socket.SHUT_WR)
assert caller.recv(1) == b""
""", settings='pmi "pmi2"; ')
