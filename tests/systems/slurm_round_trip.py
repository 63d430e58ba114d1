"""Compares what Slurm makes of a script with what it makes of `jsl import | jsl build --to slurm`.

Every job is submitted held and only read, so nothing of a script is run.
"""
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

Reading = dict[str, str]  # the fields of `scontrol show job`
PATIENCE = 60  # seconds, for any one command
MEBIBYTES = {"": 1, "M": 1, "G": 1 << 10, "T": 1 << 20, "P": 1 << 30}
GPUS = r"gres:gpu(?::(?!\d+(?:,|$))([^:,]+))?(?::(\d+))?(?:,|$)"  # a model and a count, either optional
# The fields that say each of the five things. One that is absent differs from any that is present.
FIELDS = {
    "nodes": ("NumNodes",),
    "tasks": ("NumTasks",),
    "CPUs": ("NumCPUs", "CPUs/Task", "CpusPerTres"),
    "memory": ("MinMemoryNode", "MinMemoryCPU", "MemPerTres"),
    "time": ("TimeLimit", "TimeMin"),
}


@dataclass
class Failure(Exception):
    kind: str
    detail: str


def run(*command: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, input=stdin, capture_output=True, timeout=PATIENCE, check=False)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, b"", b"error: no answer")


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").splitlines() or [f"status {done.returncode}"]
    return next((line for line in lines if re.match("(sbatch: )?(error|fatal)", line)), lines[0])


def parse_reading(record: str) -> Reading:
    """In the words of 22.05. Later versions write `gres/gpu=1` for `gres:gpu:1`, and have a field for --exclusive."""
    record = re.sub(r"gres/([\w:.-]+)(?:=(?=\d))?", lambda gres: f"gres:{gres[1]}{':' * gres[0].endswith('=')}", record)
    reading = dict(reversed(re.findall(r"(?:^|\s)([A-Z][\w/:]*)=(.*?)(?= [A-Z][\w/:]*=| *$)", record, re.MULTILINE)))
    if reading.get("Exclusive") == "NO" and reading["OverSubscribe"] == "NO":
        reading["OverSubscribe"] = "OK"
    return reading


def read_held(script: Path, *flags: str) -> list[Reading]:
    """Slurm's reading of a script: one for each component. Raises Failure if sbatch refuses it."""
    done = run("sbatch", "--hold", "--parsable", *flags, script)
    job = done.stdout.decode().strip().split(";")[0]
    if done.returncode or not job.isdigit():
        raise Failure("sbatch refuses", complaint(done))
    shown = run("scontrol", "show", "job", job).stdout.decode(errors="replace")
    run("scancel", job)
    return [parse_reading(record) for record in shown.strip().split("\n\n")]


def run_jsl(jsl: str, *arguments: str | Path, stdin: bytes = b"") -> bytes:
    done = run(jsl, *arguments, stdin=stdin)
    if done.returncode not in (0, 1, 2) or re.search(rb"==ERROR: \w+Sanitizer|: runtime error: ", done.stderr):
        raise Failure(f"{arguments[0]} crashes", complaint(done))
    if done.returncode:
        raise Failure(f"{arguments[0]} refuses", complaint(done))
    return done.stdout


def read_built(jsl: str, source: bytes) -> list[list[Reading]]:
    """Slurm's reading of each script that jsl builds; a long sweep makes several."""
    with tempfile.TemporaryDirectory() as folder:
        run_jsl(jsl, "build", "--to", "slurm", "-o", Path(folder, "out"), "-", stdin=source)
        scripts = sorted(Path(folder, "out").glob("*.sbatch"))
        if not scripts:
            raise Failure("build refuses", "it wrote no script")
        return [read_held(script, "--ignore-pbs") for script in scripts]


def tasks_per_node(reading: Reading) -> int:
    return int(reading["NtasksPerN:B:S:C"].split(":")[0])


def node_range(reading: Reading) -> tuple[int, int | None]:
    """Without --nodes, Slurm prints no most, and only an estimate: 22.05 says 2 for one task of several CPUs."""
    least, _, most = reading["NumNodes"].partition("-")
    tasks = int(reading["NumTasks"])
    if most:
        return int(least), int(most)
    if tasks == 1:
        return 1, 1
    return int(least), int(least) if int(least) * tasks_per_node(reading) == tasks else None


def mebibytes(amount: str) -> float:
    return float(amount.rstrip("MGTP")) * MEBIBYTES[amount.lstrip("0123456789.")]


def memory_of_lone_task(reading: Reading) -> float | None:
    """A node's memory, if it holds one task and the job has no CPUs but the tasks'; else None."""
    tasks, cpus = int(reading["NumTasks"]), int(reading["CPUs/Task"])
    if (node_range(reading) != (tasks, tasks) or int(reading["NumCPUs"]) != tasks * cpus
            or int(reading["MinCPUsNode"]) != cpus or reading["OverSubscribe"] == "NO"
            or "CpusPerTres" in reading or "MemPerTres" in reading):
        return None
    if "MinMemoryCPU" in reading:
        return mebibytes(reading["MinMemoryCPU"]) * cpus
    return mebibytes(reading["MinMemoryNode"])


def spell(reading: Reading, topic: str) -> str:
    return " ".join(f"{field}={reading[field]}" for field in FIELDS[topic] if field in reading)


def says_the_same(topic: str, original: Reading, built: Reading) -> bool:
    """Whether two different spellings are one request. There are just two such cases."""
    if topic == "nodes":
        return node_range(original) == node_range(built)
    if topic == "memory":
        return memory_of_lone_task(original) is not None and memory_of_lone_task(original) == memory_of_lone_task(built)
    return False


def compare(original: list[Reading], scripts: list[list[Reading]]) -> set[str]:
    """Raises Failure unless every script asks for what the original does. Returns what is only spelled otherwise."""
    respelled = set()
    for components in scripts:
        if len(components) != len(original):
            raise Failure("components differ", f"{len(original)} became {len(components)}")
        for before, after in zip(original, components):
            for topic in FIELDS:
                if spell(before, topic) == spell(after, topic):
                    continue
                if not says_the_same(topic, before, after):
                    raise Failure(f"{topic} differ", f"{spell(before, topic)} became {spell(after, topic)}")
                respelled.add(topic)
    return respelled


def gpus(reading: Reading) -> tuple[int, set[str]]:
    """How many in all, on the fewest nodes, and of which models."""
    total, models = 0, set()
    for field, times in (("TresPerJob", 1), ("TresPerNode", node_range(reading)[0]),
                         ("TresPerTask", int(reading["NumTasks"]))):
        for model, count in re.findall(GPUS, reading.get(field, "")):
            total = max(total, int(count or 1) * times)
            models.add(model)
    return total, models


def array_size(reading: Reading) -> int:
    ranges = re.findall(r"(\d+)(?:-(\d+))?(?::(\d+))?", reading.get("ArrayTaskId", "0").partition("%")[0])
    return sum(len(range(int(first), int(last or first) + 1, int(step or 1))) for first, last, step in ranges)
