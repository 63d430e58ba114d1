"""Times `jsl schedule` on long queues of waiting jobs: the whole process, with its table discarded."""
import argparse
import random
import tempfile
from pathlib import Path

from timing import process_seconds
from workloads import Command, output_of

KINDS = ("whole", "mixed", "linked")
NODES, FEW, MANY = 1024, 1_000, 10_000
NODES_PER_RACK = 16
GPU_SLOT = "core 8; gpu; memory 32GiB"
USUAL_MINUTES = (10, 30, 60, 120, 240, 480, 720, 1440)


def racks(count: int, socket: str, linked: bool) -> str:
    """With links, a PDU cannot feed all its nodes at full draw, and each half of a rack has a rabbit."""
    if not linked:
        return f"rack {count} {{ node 16 {{ socket 2 {{ {socket} }} }} }}"
    node = f"node 8 {{ via power pdu; via storage rabbit; power 900W; socket 2 {{ {socket} }} }}"
    return f"rack {count} {{ pdu {{ power 10kW }}; chassis 2 {{ rabbit {{ ssd 16TiB }}; {node} }} }}"


def request(dice: random.Random, kind: str) -> str:
    # Mostly narrow, and now and then a quarter of the cluster.
    width = int((NODES / 4) ** dice.random() ** 2)
    if kind == "linked":
        storage = dice.choice(["", "; via storage rabbit { ssd 1TiB }"])
        return f"node {width} {{ power {dice.choice([500, 700, 800])}W{storage} }}"
    shapes = {
        f"node {width}": 35,
        f"core {dice.choice([1, 1, 2, 4, 8, 16])}; memory {dice.choice([2, 4, 8, 16, 64])}GiB": 30,
        f"slot {dice.choice([8, 16, 64, 128, 512])} {{ core; memory 2GiB }}": 15,
        f"node {dice.choice([1, 1, 1, 2, 4, 8])} {{ slot {dice.choice([1, 2, 4])} {{ {GPU_SLOT} }} }}": 20,
    }
    return f"node {width}" if kind == "whole" else dice.choices(list(shapes), list(shapes.values()))[0]


def queue(kind: str, jobs: int) -> str:
    """A cluster, a fifth of whose racks have GPUs, and its jobs. Three in ten have an odd duration."""
    dice = random.Random(1)
    total, linked = NODES // NODES_PER_RACK, kind == "linked"
    lines = ["use std.topology", "use std.power", "use std.rabbit", "cluster site {",
             racks(total - total // 5, "core 32; memory 128GiB", linked),
             racks(total // 5, "core 32; gpu 2; memory 256GiB", linked), "}"]
    for number in range(jobs):
        minutes = dice.randint(5, 1440) if dice.random() < 0.3 else dice.choice(USUAL_MINUTES)
        lines.append(f"job j{number} {{ duration {minutes}m; {request(dice, kind)}; run app }}")
    return "\n".join(lines) + "\n"


def schedule_command(jsl: Path, scratch: Path, kind: str, jobs: int, generator: Path | None = None) -> Command:
    path = scratch / f"queue-{kind}-{jobs}.jsl"
    path.write_text(output_of([generator, kind, NODES, jobs]) if generator else queue(kind, jobs))
    return [jsl, "schedule", path, "--now", "2030-01-01T00:00:00Z"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jsl", type=Path)
    parser.add_argument("--generator", type=Path, help="a program that prints a queue, given KIND NODES JOBS")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        seconds = {(kind, jobs): process_seconds(
            schedule_command(options.jsl, Path(scratch), kind, jobs, options.generator), options.runs)
            for kind in KINDS for jobs in (FEW, MANY)}
    print(f"\nScheduling a queue on {NODES:,} nodes, in seconds")
    print(f"{'':8}{f'{FEW:,} jobs':>12}{f'{MANY:,} jobs':>13}{'growth':>8}{'to whole':>10}")
    for kind in KINDS:
        few, many = seconds[kind, FEW], seconds[kind, MANY]
        print(f"{kind:8}{few:12.3f}{many:13.3f}{many / few:8.1f}{many / seconds['whole', MANY]:10.1f}")


if __name__ == "__main__":
    main()
