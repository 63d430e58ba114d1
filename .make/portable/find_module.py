"""Flux runs this as an instance starts. It lets the broker find sched-jsl.so, wherever the tarball was unpacked."""
from pathlib import Path
from typing import Any


def setup(context: Any) -> None:
    folder = str(Path(__file__).resolve().parent.parent)
    others = [other for other in context.getenv("FLUX_MODULE_PATH", "").split(":") if other and other != folder]
    context.setenv("FLUX_MODULE_PATH", ":".join([folder, *others]))
