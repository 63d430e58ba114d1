"""The Kubernetes targets against a real API server and Job controller; see docs/systems/kubernetes.md."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import programs
from kubernetes_cluster import Cluster, Kubelet, wait_until
from mpi_programs import LIBRARIES, build_world, one_world
from pods import environment_of_image, manifests, mount, with_image

JSL = os.environ["JSL"]
CRD = os.environ.get("MINICLUSTER_CRD")
PROGRAMS = {program.name: program for program in programs.PROGRAMS if program.name != "service"}
EVERYTHING = """
job _Odd_name for i in 1..2 {
  duration 1h; signal "USR1", 5m; queue "fast"; file "..a/b c" = "x"; file "binary" from "binary"
  node 3 { storage 1GB; slot 2 { core 4; gpu; memory 1.5GiB } }
  run ./simulate
}
job retried { retry 100; run ./simulate }
job whole { node 2; run ./simulate }
job largest { file "large" from "large"; run ./simulate }
"""
# Takes any MiniCluster, so it shows how the driver behaves and validates nothing.
OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
OPEN_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
    "metadata": {"name": "miniclusters.flux-framework.org"},
    "spec": {"group": "flux-framework.org", "scope": "Namespaced",
             "names": {"kind": "MiniCluster", "plural": "miniclusters"},
             "versions": [{"name": "v1alpha2", "served": True, "storage": True, "schema": {
                 "openAPIV3Schema": {**OPEN, "properties": {
                     "spec": {**OPEN, "properties": {"backoffLimit": {"type": "integer"}}}}}}}]}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        started.start()
        started.kubectl("create", "-f", "-", stdin=Path(CRD).read_text() if CRD else json.dumps(OPEN_CRD))
        started.kubectl("wait", "--for=condition=Established", "crd/miniclusters.flux-framework.org")
        wait_until(lambda: started.kubectl("explain", "minicluster.spec", check=False).returncode == 0, "the schema")
        yield started
    finally:
        started.stop()


@pytest.fixture
def kubelet(cluster, tmp_path):
    running = Kubelet(cluster, tmp_path / "pods", tmp_path)
    running.start()
    yield running
    running.stopping.set()
    running.join()


def build(folder, target, source):
    (folder / "program.jsl").write_text(with_image(source))
    return subprocess.run([JSL, "build", "--to", target, "--lossy=exclusive", "--lossy=streams,retry", "program.jsl"],
                          cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def submit(cluster, folder, target, source, *flags):
    (folder / "program.jsl").write_text(with_image(source))
    return subprocess.Popen([JSL, "submit", "--to", target, *flags, "program.jsl"], cwd=folder, text=True,
                            env={**os.environ, **cluster.environment, "JSL_POLL_SECONDS": "1"},
                            stdout=subprocess.PIPE)


def ask(cluster, folder, command, *words, status=0, **variables):
    done = subprocess.run([JSL, command, "program.jsl", *words], cwd=folder, text=True, capture_output=True,
                          env={**os.environ, **cluster.environment, **variables}, timeout=60, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout


def reports(cluster, folder, **options):
    """Each job's state, attempt and exit status."""
    jobs = map(json.loads, ask(cluster, folder, "status", "--json", **options).splitlines())
    return {job["job"]: (job["state"], job.get("attempt"), job.get("exit")) for job in jobs}


def names(cluster, kinds):
    return {each["metadata"]["name"] for each in cluster.objects(kinds)}


@pytest.mark.parametrize("target", [
    "kubernetes", pytest.param("minicluster", marks=pytest.mark.skipif(not CRD, reason="MINICLUSTER_CRD is not set"))])
def test_the_server_accepts_what_is_built(cluster, tmp_path, target):
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    (tmp_path / "large").write_text("x" * (2**20 - 8000))
    sources = [EVERYTHING, *(program.path.read_text() for program in PROGRAMS.values())]
    text = "".join(build(tmp_path, target, source) for source in sources)
    done = cluster.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=text)
    assert done.stderr == "" and len(done.stdout.splitlines()) == sum(map(len, manifests(text)))


@pytest.mark.parametrize("name", ["diamond", "leader", "sweep", "awkward"])
def test_shared_programs(cluster, kubelet, tmp_path, name):
    driver = submit(cluster, tmp_path, "kubernetes", PROGRAMS[name].path.read_text(), "--wait")
    driver.communicate(timeout=120)
    PROGRAMS[name].verify(tmp_path, driver.returncode)


def test_retry_status_logs_and_resume(cluster, kubelet, tmp_path):
    source = """job a { retry 3; run sh -c 'echo try $JSL_ATTEMPT | tee -a tries; test $JSL_ATTEMPT = 2' }
                job b { retry 1; run sh -c 'test -e mended || exit $((JSL_ATTEMPT + 4))' }
                job c { node 2 { core }; run sh -c 'test $JSL_ATTEMPT = 1' }"""
    submit(cluster, tmp_path, "kubernetes", source).communicate(timeout=60)
    ends = {"a": ("succeeded", 2, None), "b": ("failed", 2, 6), "c": ("succeeded", 1, None)}
    wait_until(lambda: reports(cluster, tmp_path) == ends, "the last attempts")
    assert ask(cluster, tmp_path, "logs", "a", **kubelet.environment) == "try 1\ntry 2\n"
    (tmp_path / "mended").touch()
    driver = submit(cluster, tmp_path, "kubernetes", source, "--resume", "--wait")
    driver.communicate(timeout=120)
    assert driver.returncode == 0 and reports(cluster, tmp_path) == {**ends, "b": ("succeeded", 1, None)}
    assert programs.lines(tmp_path, "tries") == ["try 1", "try 2"]


@pytest.mark.parametrize("target, kind, count", [("kubernetes", "jobs", 11), ("minicluster", "miniclusters", 1)])
def test_cancelling_deletes_the_jobs_and_starts_no_handler(cluster, tmp_path, target, kind, count):
    before = names(cluster, kind)
    source = f"job a for i in 1..{count} {{ run x }}; job handler {{ after any a; run x }}"
    with submit(cluster, tmp_path, target, source) as driver:
        assert all(json.loads(driver.stdout.readline())["id"] for _ in range(count))
        assert list(reports(cluster, tmp_path).values()) == [("pending", None, None)] * (count + 1)
        ask(cluster, tmp_path, "cancel")
        assert json.loads(driver.communicate(timeout=60)[0]) == {"job": "handler", "id": None}
    assert set(reports(cluster, tmp_path).values()) == {("cancelled", None, None)} and names(cluster, kind) == before


def test_a_job_in_another_namespace_or_deleted_is_not_known(cluster, tmp_path):
    name = json.loads(submit(cluster, tmp_path, "kubernetes", "job a { run x }").communicate(timeout=60)[0])["id"]
    other = cluster.folder / "other"
    other.write_text((cluster.folder / "kubeconfig").read_text().replace('"namespace": "test"', '"namespace": "x"'))
    assert reports(cluster, tmp_path, status=2, KUBECONFIG=str(other)) == {"a": ("unknown", None, None)}
    assert reports(cluster, tmp_path) == {"a": ("pending", None, None)}
    cluster.kubectl("delete", "job", name)
    assert reports(cluster, tmp_path) == {"a": ("unknown", None, None)}


def test_a_rejected_job_leaves_nothing_behind(cluster, tmp_path):
    before = names(cluster, "jobs,services,configmaps")
    source = """job good { run x }; job bad { run x; option kubernetes '{"spec": {"backoffLimit": -1}}' }"""
    driver = submit(cluster, tmp_path, "kubernetes", source)
    assert json.loads(driver.communicate(timeout=60)[0])["job"] == "good" and driver.returncode == 2
    assert names(cluster, "jobs,services,configmaps") == before


def test_a_deleted_job_has_failed_and_takes_its_parts_along(cluster, tmp_path):
    with submit(cluster, tmp_path, "kubernetes", "job a { run x }", "--wait") as driver:
        name = json.loads(driver.stdout.readline())["id"]
        cluster.kubectl("delete", "job", name)
        assert driver.wait(timeout=60) == 1
    wait_until(lambda: name not in names(cluster, "services,configmaps"), "the garbage collector")


@pytest.mark.parametrize("message, status", [("0\n", 0), ("3\n", 1)])
def test_a_minicluster_ends_as_its_first_pod_says(cluster, tmp_path, message, status):
    """The test plays the operator, which makes a Job of the same name."""
    with submit(cluster, tmp_path, "minicluster", "job a { run x }", "--wait") as driver:
        name = json.loads(driver.stdout.readline())["id"]
        template = {"spec": {"restartPolicy": "Never", "containers": [{"name": name, "image": "none"}]}}
        cluster.kubectl("create", "-f", "-", stdin=json.dumps({
            "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
            "spec": {"completionMode": "Indexed", "completions": 1, "template": template}}))
        wait_until(lambda: any(pod.startswith(name) for pod in names(cluster, "pods")), "the pod")
        pod, = [pod for pod in names(cluster, "pods") if pod.startswith(name)]
        ended = {"name": name, "state": {"terminated": {"exitCode": 0, "message": message}}}
        Kubelet(cluster, tmp_path, tmp_path).report(pod, {"phase": "Succeeded", "containerStatuses": [ended]})
        assert driver.wait(timeout=60) == status
    assert reports(cluster, tmp_path) == {"a": ("failed", 1, 3) if status else ("succeeded", 1, None)}


@pytest.mark.parametrize("own", [None, 5])
def test_retries_are_limited_where_the_operator_allows(cluster, tmp_path, own):
    is_known = not CRD or "backoffLimit" in Path(CRD).read_text()
    option = json.dumps({"spec": {"backoffLimit": own}})
    driver = submit(cluster, tmp_path, "minicluster", f"job a {{ run x; option minicluster '{option}' }}")
    printed = driver.communicate(timeout=60)[0]
    assert driver.returncode == (2 if own and not is_known else 0)
    if printed:
        made = json.loads(cluster.kubectl("get", "minicluster", json.loads(printed)["id"], "-o", "json").stdout)
        assert made["spec"].get("backoffLimit") == ((own or 1) if is_known else None)
        assert made["spec"]["network"]["headlessName"] == made["metadata"]["name"]


def run_on_flux(folder, source):
    """Runs each MiniCluster's commands as the operator would, and returns the worst exit status."""
    statuses = []
    for number, objects in enumerate(manifests(build(folder, "minicluster", source))):
        pod, spec = folder / f"pod-{number}", objects["MiniCluster"]["spec"]
        container, = spec["containers"]
        items = container["volumes"][objects["ConfigMap"]["metadata"]["name"]]["items"]
        mount(objects["ConfigMap"], [{"key": key, "path": path} for key, path in items.items()], pod / "jsl")
        script = f"{container['commands']['pre']}; flux start --test-size={spec['size']} {container['command']}"
        environment = {**environment_of_image(pod), **container["environment"]}
        statuses.append(subprocess.run(script.replace(" /jsl/", f" {pod}/jsl/"), shell=True, env=environment,
                                       cwd=folder, timeout=120, check=False).returncode)
    return max(statuses)


@pytest.mark.skipif(not shutil.which("flux"), reason="flux is not on PATH")
class TestMiniClusterOnFlux:
    @pytest.mark.parametrize("name", ["leader", "launch"])
    def test_shared_programs(self, tmp_path, name):
        PROGRAMS[name].verify(tmp_path, run_on_flux(tmp_path, PROGRAMS[name].path.read_text()))

    def test_flux_and_jsl_agree_on_ranks(self, tmp_path):
        source = """batch a { node 2 { slot 3 total { core } }; env TEXT = '$$ $(X) {{id}}'
                              run sh -c '$JSL_LAUNCH sh -c "$0"' 'echo $JSL_RANK $PMI_RANK $JSL_NODE_RANK $TEXT >> r' }
                    job b { node 2 { slot { core }; slot { core } }
                            run sh -c 'echo $JSL_RANK $PMI_RANK $JSL_NODE_RANK >> s' }"""
        assert run_on_flux(tmp_path, source) == 0
        assert sorted(programs.lines(tmp_path, "r")) == [f"{rank} {rank} {rank // 2} $$ $(X) {{{{id}}}}"
                                                         for rank in range(3)]
        assert sorted(programs.lines(tmp_path, "s")) == [f"{rank} {rank} {rank % 2}" for rank in range(4)]

    @pytest.mark.parametrize("library", LIBRARIES)
    def test_the_tasks_are_one_mpi_world(self, tmp_path, library):
        world = build_world(library, tmp_path)
        source = f"""job a {{ node 2 {{ slot {{ core }} }}; run sh -c '{world} >> r' }}
                     batch b {{ pmi "pmi2"; node 2 {{ slot {{ core }} }}; run sh -c '$JSL_LAUNCH {world} > s' }}"""
        assert run_on_flux(tmp_path, source) == 0
        assert [sorted(programs.lines(tmp_path, name)) for name in "rs"] == [one_world(2)] * 2

    def test_pmi_reaches_flux(self, tmp_path):
        assert run_on_flux(tmp_path, """job a { pmi "none"; core; run sh -c 'test -z "$PMI_FD"' }""") == 0

    @pytest.mark.parametrize("kind, launch", [("job", ""), ("batch", "$JSL_LAUNCH")])
    def test_no_task_starts_without_the_pmix_that_it_asks_for(self, tmp_path, kind, launch):
        source = f"""{kind} a {{ pmi "pmix"; core; run sh -c '{launch} env > seen' }}"""
        status = run_on_flux(tmp_path, source)
        seen = "".join(path.read_text() for path in tmp_path.glob("seen"))
        assert "PMIX_NAMESPACE=" in seen if status == 0 else not seen

    def test_the_signal_arrives_and_the_status_returns(self, tmp_path):
        source = """job a { duration 1m; signal "USR1", 58s
                            run sh -c 'trap "exit 7" USR1; while :; do sleep 0.1; done' }"""
        assert run_on_flux(tmp_path, source) == 7
