"""The command line of a container's runtime, as a stand-in records it. tests/systems has the real Charliecloud."""
import os
import shutil

import pytest

# Like `apptainer exec --cleanenv`, it keeps no variable, and gives a PATH of its own.
STAND_IN = """#!/bin/bash
printf '%s\\0' "${0##*/}" "$@" > "${0%/*}/arguments"
while [[ $1 != /bin/sh ]]; do shift; done
cd / && exec env -i PATH=/image:/usr/bin:/bin FROM_IMAGE=yes "$@"
"""
has_no_runtime = pytest.mark.skipif(bool(shutil.which("apptainer") or shutil.which("singularity")),
                                    reason="a real runtime is installed")


def run(jsl, body, *flags, runtimes=("apptainer", "singularity"), status=0):
    for name in runtimes:
        jsl.write(f"bin/{name}", STAND_IN).chmod(0o755)
    environment = {**jsl.environment, "PATH": f"{jsl.folder}/bin:{jsl.environment['PATH']}"}
    return jsl("run", "-", *flags, stdin=f"job a {{ {body} }}", env=environment, status=status)


def arguments(jsl):
    """Up to the shell that starts inside."""
    words = (jsl.folder / "bin/arguments").read_text().split("\0")
    return words[:words.index("/bin/sh")]


def test_apptainer_is_the_default(jsl):
    files = run(jsl, 'container "debian:12"; run printenv JSL_FILES').out.strip()
    here = str(jsl.folder)
    assert arguments(jsl) == ["apptainer", "exec", "--bind", here, "--bind", files, "--pwd", here, "docker://debian:12"]


@has_no_runtime
def test_singularity_where_only_that_is_found(jsl):
    run(jsl, 'container "debian"; run true', runtimes=["singularity"])
    assert arguments(jsl)[:2] == ["singularity", "exec"]


@pytest.mark.parametrize("image, prefix", [
    ("quay.example/a/b:1", "docker://"), ("results", "docker://"), ("a b$(false)'", "docker://"), ("a.sif", ""),
    ("./a", ""), ("/a", ""), ("library://a", ""), ("docker-archive:a.tar", ""), ("results/file", "")])
def test_only_a_name_gets_a_scheme(jsl, image, prefix):
    jsl.write("results/file", "")
    run(jsl, f'container "{image}"; run true')
    assert arguments(jsl)[-1] == prefix + image


def test_gpus_are_asked_for(jsl):
    run(jsl, 'container "a"; gpu; run true', "--oversubscribe")
    assert arguments(jsl)[-2] == ("--rocm" if os.path.exists("/dev/kfd") else "--nv")


def test_a_directory_that_bind_cannot_name(jsl):
    folder = jsl.write("a,b:c/file", "").parent
    assert run(jsl, 'container "a"; cwd "a,b:c"; run pwd').out == f"{folder}\n"
    assert arguments(jsl)[2:4] == ["--mount", f'type=bind,"source={folder}","destination={folder}"']


@pytest.mark.parametrize("words, expected", [
    ('"--rm"', ["--rm", "a&b"]),
    ('"--image={{image}}", "-v", "{{cwd}}:/w", "--"', ["--image=a&b", "-v", "HERE:/w", "--"])])
def test_another_runtime_gets_only_what_is_written(jsl, words, expected):
    run(jsl, f'container "a&b"; container-command ["other", {words}]; run true', runtimes=["other"])
    assert arguments(jsl)[1:] == [word.replace("HERE", str(jsl.folder)) for word in expected]


def test_variables_arrive_without_the_runtimes_help_or_its_command_line(jsl):
    said = run(jsl, """container "a"; env A = "it's\\n$(x)"; env "a.b" = "odd"; unset FROM_IMAGE
                       setup 'export TOKEN=secret PATH=/added:$PATH'
                       run sh -c 'echo "$A|$TOKEN|$PATH|$JSL_RANK|$FROM_IMAGE"; grep -z ^a.b= /proc/$$/environ'""")
    assert said.out.rstrip("\n") == "it's\n$(x)|secret|/added:/image:/usr/bin:/bin|0|\na.b=odd\0"
    assert "secret" not in (jsl.folder / "bin/arguments").read_text()


def test_no_name_of_a_variable_is_taken(jsl):
    names = "name word words odd command path top added part parts outer changed".split()
    settings = "; ".join(f'env {name} = "{name}!"' for name in names[::2])
    exports = " ".join(f"{name}={name}!" for name in names[1::2])
    said = run(jsl, f'container "a"; {settings}; setup "export {exports}"; run printenv {" ".join(names)}')
    assert said.out.split() == [f"{name}!" for name in names]


def test_what_a_setup_sets_again_still_arrives(jsl):
    said = run(jsl, """container "a"; setup 'export PATH=${PATH%%:*}:$PATH XDG_STATE_HOME=$XDG_STATE_HOME'
                       run printenv PATH XDG_STATE_HOME""")
    assert said.out.split() == [f"{jsl.folder}/bin:/image:/usr/bin:/bin", jsl.environment["XDG_STATE_HOME"]]


def test_a_success_on_the_host_is_none_in_the_container(jsl):
    jsl.write("p.jsl", 'job a { container "a"; container-command ["false"]; run true }')
    jsl("run", "p.jsl", "--lossy=container")
    jsl("run", "p.jsl", "--resume", status=1)


def test_a_setup_may_supply_the_runtime(jsl):
    jsl.write("site/apptainer", STAND_IN).chmod(0o755)
    assert run(jsl, 'container "a"; setup "PATH=$PWD/site:$PATH"; run printenv FROM_IMAGE', runtimes=[]).out == "yes\n"


@has_no_runtime
def test_with_no_runtime_only_lossy_runs_the_job(jsl):
    body = 'container "a"; run echo ran'
    refused = run(jsl, body, runtimes=[], status=1)
    assert "--lossy=container" in refused.err and not refused.out
    allowed = run(jsl, body, "--lossy", runtimes=[])
    assert "on the host" in allowed.err and allowed.out == "ran\n"


@pytest.mark.parametrize("flag, inside", [("--lossy=container", False), ("--lossy", True)])
def test_only_its_own_loss_passes_over_a_runtime(jsl, flag, inside):
    said = run(jsl, 'container "a"; run true', flag)
    assert (jsl.folder / "bin/arguments").exists() == inside and ("on the host" in said.err) != inside


def test_an_image_is_never_an_option(jsl):
    assert "does not start with `-`" in run(jsl, 'container "--help"; run true', status=1).err
