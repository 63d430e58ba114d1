"""Real MPI programs on Flux, with or without the flux-pmix plugin. `make test-flux` runs this."""
import pytest

from mpi_programs import LIBRARIES, build_world, one_world, ranks_in
from test_on_flux import JSL, run

JOB = "job a { SETTING; node 2 { slot { core } }; stdout 'out'; run ./world ARGUMENTS }"
SHAPES = {
    "job": JOB,
    "several kinds": "job a { SETTING; slot { core; run ./world }; slot { core; run ./world }; stdout 'out' }",
    "held job": f"batch b {{ SETTING; node 2; {JOB.replace('SETTING; ', '')} }}",
    "launch": "batch a { SETTING; node 2 { slot { core } }; stdout 'out'; run sh -c '$JSL_LAUNCH ./world' }",
}


@pytest.fixture(scope="module")
def has_pmix():
    return run("flux", "run", "-o", "pmi=pmix", "printenv", "PMIX_NAMESPACE").returncode == 0


@pytest.fixture(params=LIBRARIES)
def submit(request, tmp_path, tmp_path_factory, monkeypatch):
    """Runs a shape with one of the libraries, and returns its output."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "world").symlink_to(build_world(request.param, tmp_path_factory.getbasetemp()))

    def submit_shape(shape, setting="duration 90s", arguments="", status=0):
        source = shape.replace("SETTING", setting).replace("ARGUMENTS", arguments)
        done = run(JSL, "submit", "--to", "flux", "--wait", "-", stdin=source)
        assert done.returncode == status, done.stderr
        return done.stderr + (tmp_path / "out").read_text()
    return submit_shape


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_tasks_are_one_world(submit, shape):
    assert ranks_in(submit(shape)) == one_world(2)


def test_launches_side_by_side_are_worlds_apart_in_a_clean_environment(submit):
    shape = SHAPES["launch"].replace("$JSL_LAUNCH ./world", "$JSL_LAUNCH ./world & $JSL_LAUNCH ./world && wait $!")
    assert ranks_in(submit(shape, "inherit-env false")) == sorted(one_world(2) * 2)


def test_pmi2_is_served(submit):
    assert ranks_in(submit(JOB, 'pmi "pmi2"')) == one_world(2)


def test_an_abort_ends_the_job(submit):
    assert not ranks_in(submit(JOB, arguments="abort 1", status=1))


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_pmix_makes_one_world_or_fails_loudly(submit, shape, has_pmix):
    if has_pmix:
        assert ranks_in(submit(shape, 'pmi "pmix"')) == one_world(2)
    else:
        assert "has no flux-pmix plugin" in submit(shape, 'pmi "pmix"', status=1)


@pytest.mark.parametrize("submit", ["mpich"], indirect=True)
@pytest.mark.parametrize("shape", [JOB, SHAPES["launch"]], ids=["job", "launch"])
def test_pmi_none_serves_nothing(submit, shape):
    assert ranks_in(submit(shape, 'pmi "none"')) == ["rank 0 of 1, sum 1, app -1"] * 2
