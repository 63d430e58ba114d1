"""Plans and an Rv2 file as jsl once wrote them. Never write them again: a new format version adds a file."""
import pytest
from conftest import ROOT

KEPT = ROOT / "tests/e2e/released"
PLAN, RV2 = KEPT / "version-1.plan", KEPT / "version-2.rv2"
PLAN_VERSION_BYTE = 8


def outcome(job):
    if job["status"] != "allocated":
        return job["status"], f"{job['file']}:{job['line']}:{job['column']}"
    return job["end"] - job["start"], {part["rank"]: part["children"] for part in job["R"]["execution"]["R_lite"]}


@pytest.mark.parametrize("jobs", [PLAN, KEPT / "version-2.plan", KEPT / "jobs.jsl"], ids=["plan", "plan 2", "jobs"])
@pytest.mark.parametrize("cluster", [RV2, KEPT / "cluster.jsl"], ids=["rv2", "cluster"])
def test_they_match_as_they_did_and_as_their_sources_do(jsl, jobs, cluster):
    matched = jsl("match", jobs.name, "--cluster", cluster, "--json", "--now", "2027-01-01T00:00Z", cwd=KEPT, status=1)
    assert {job["job"]: outcome(job) for job in matched.objects} == {
        "tested": (3600, {"0": {"core": "4-5", "gpu": "1"}}),
        "constrained": (3600, {"7": {"core": "0"}}),
        "linked": (3600, {"0-1": {"core": "0"}}),
        "linked-elsewhere": (3600, {"4": {"core": "0"}}),  # the first rack's rabbit is full
        "flow": (3600, {"0-1,4": {"core": "1"}}),  # a PDU feeds only two
        "flow-used-up": ("busy", "jobs.jsl:12:44"),
        "choice": (3600, {"0": {"core": "2-3,6"}}),
        "list": (3600, {"1": {"core": "2-6"}}),
        "range": (1800, {"3,5": {"core": "0-7", "gpu": "0-1"}}),  # n2 is down, which leaves three
        "too-big": ("never", "jobs.jsl:16:29"),
    }


def test_a_later_plan_is_refused(jsl):
    later = bytearray(PLAN.read_bytes())
    assert later[PLAN_VERSION_BYTE] == 1
    later[PLAN_VERSION_BYTE] = 99
    assert "format version 99" in jsl("match", jsl.write("later", later), "--cluster", RV2, status=1).err


def test_a_later_rv2_is_refused(jsl):
    later = jsl.write("later", RV2.read_text().replace('"version":2', '"version":99'))
    assert "version 99" in jsl("match", PLAN, "--cluster", later, status=1).err
