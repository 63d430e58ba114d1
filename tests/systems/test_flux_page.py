"""Types what docs/systems/flux-scheduler.md says to, as far as a reservation, in a new instance of Flux."""
import os
import re
import subprocess
from pathlib import Path

JSL = Path(os.environ["JSL"])
PAGE = (Path(__file__).parents[2] / "docs/systems/flux-scheduler.md").read_text().split("## What is not enforced")[0]


def test_from_nothing_to_a_job_and_a_reservation(tmp_path):
    for name, source in re.findall(r"`(\w+\.jsl)`:\n\n```jsl\n(.*?)```", PAGE, re.S):
        (tmp_path / name).write_text(source)
    commands = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.S))
    said = subprocess.run(["flux", "start", "--test-size=2", "sh", "-ec", commands], cwd=tmp_path, text=True,
                          env={**os.environ, "PATH": f"{JSL.parent}:{os.environ['PATH']}"}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True).stdout
    assert "task 0 of" in said and '"start": "2037-01-05T08:00:00Z"' in said
    assert re.search(r"\[class\] +reserved", said) and "cancelled the reservation class" in said
    assert (tmp_path / "plan.html").exists()
