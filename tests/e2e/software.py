"""Real software for tests to load or run in, made on this machine: an image, modules, a venv and conda."""
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CH_RUN = 'container-command ["ch-run", "{{image}}", "--"]'
IMAGE_MARK = "/in-the-image"  # a file that the host lacks


def charliecloud_image(folder, programs=()):
    """A root folder for `ch-run`, with shells, a few tools and `programs`, copied from the host."""
    for name in ("bin", "dev", "proc", "sys", "tmp", "etc", "home", *(f"mnt/{i}" for i in range(10))):
        (folder / name).mkdir(parents=True)
    for name in ("etc/passwd", "etc/group", "etc/hosts", "etc/resolv.conf", IMAGE_MARK[1:]):
        (folder / name).touch()
    for name in ("sh", "bash", "env", "cat", "printenv", "sleep", "touch", *programs):
        program = shutil.copy(shutil.which(name), folder / "bin")
        needed = subprocess.run(["ldd", program], capture_output=True, text=True, check=False).stdout
        for library in re.findall(r"(?<!\S)/(\S+)", needed):
            (folder / library).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(f"/{library}", folder / library)
    return folder


def module_tree(folder, programs):
    """A folder for MODULEPATH. `programs` has, for each module's name, the shell scripts that it puts on PATH."""
    for number, (module, scripts) in enumerate(programs.items()):
        prefix = folder / f"prefix-{number}"
        prefix.mkdir(parents=True)
        for name, script in scripts.items():
            (prefix / name).write_text(f"#!/bin/sh\n{script}\n")
            (prefix / name).chmod(0o755)
        file = folder / "modules" / f"{module}.lua"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f'prepend_path("PATH", "{prefix}")\n')
    return folder / "modules"


def virtual_environment(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder


def conda_installation():
    """conda-forge's conda, with an environment `inner`. It is kept in build/. None where there is no micromamba."""
    base = ROOT / "build/conda"
    if not (base / "envs/inner/conda-meta").exists():
        if not shutil.which("micromamba"):
            return None
        for prefix, package in ((base, "conda"), (base / "envs/inner", "python")):
            subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", package], check=True)
    return base
