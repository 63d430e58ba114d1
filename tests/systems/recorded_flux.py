"""A recorded program on a Flux instance of the test's own."""
import json

import pytest
import scheduled_flux
from conftest import Jsl
from recorded import PIPELINE, Program, until


class FluxProgram(Program):
    def __init__(self, folder, instance, source=PIPELINE):
        super().__init__(Jsl(folder), source)
        self.use(instance)

    def use(self, instance):
        """With None, jsl is outside any instance."""
        self.instance = instance
        self.environment["FLUX_URI"] = instance.environment["FLUX_URI"] if instance else f"local://{self.folder}/none"

    def submit(self, *flags, status=0):
        """What it printed of each job."""
        done = self("submit", "--to", "flux", *flags, status=status)
        self.said = done.err
        return {line["job"]: line for line in done.objects if "job" in line}

    def run(self, *flags, status=0):
        self.ran()
        self.submit("--wait", *flags, status=status)
        return self.ran()

    def status(self):
        return {job["job"]: job for job in self("status", "--json").objects}

    def reports(self):
        """By job, its state and whatever else is said of how it went."""
        keys = ("state", "attempt", "exit", "signal", "cause")
        return {name: " ".join(f"{job[key]}" if key in ("state", "cause") else f"{key}={job[key]}"
                               for key in keys if key in job) for name, job in self.status().items()}

    def drain(self):
        """Also a held job would keep this from returning."""
        self.instance.flux("queue", "drain", "--timeout=60s")

    def purge(self):
        self.instance.flux("job", "purge", "--force", "--num-limit=0")
        until(lambda: not self.instance.flux("jobs", "-an", "--filter=inactive"))

    def forget(self):
        """Leaves only what the jobs have said of themselves."""
        self.purge()
        for seen in self.state.glob("jsl/programs/*/*/seen-*"):
            seen.unlink()

    def has_run(self, *names):
        until(lambda: set(names) <= set(self.so_far()))

    def allocated(self):
        """The names of the jobs that ever had resources, in order."""
        jobs = json.loads(self.instance.flux("jobs", "-a", "--count=0", "--json"))["jobs"]
        return sorted(job["name"] for job in jobs if job.get("nodelist"))


def start(folder, entry=None):
    folder.mkdir(exist_ok=True)
    return scheduled_flux.start(folder, entry)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    with start(tmp_path_factory.mktemp("stock")) as instance:
        yield instance


@pytest.fixture(scope="module")
def scheduled(tmp_path_factory):
    with start(tmp_path_factory.mktemp("scheduled"), "serve") as instance:
        yield instance


@pytest.fixture
def program(request, tmp_path):
    """On the stock scheduler, unless the test's parameter names the other. It starts in an empty instance."""
    made = FluxProgram(tmp_path, request.getfixturevalue(getattr(request, "param", "stock")))
    instance = made.instance
    yield made
    made.stop()
    made.use(instance)
    instance.flux("cancel", "--all")
    made.drain()
    made.purge()


on_both = pytest.mark.parametrize("program", ["stock", "scheduled"], indirect=True)
