"""`setup` and std.env. tests/systems/test_software_everywhere.py has Slurm and Flux, and the real Lmod and conda."""
import json

import pods
import pytest
import software
from test_clouds import DEFAULTS, Cloud

AWKWARD = ["it's", 'a "b"', "$(touch wrong)", "a\nb", "a b;*"]


def run(jsl, body, status=0):
    return jsl("run", "-", stdin=f"use std.env\njob a {{ {body} }}", status=status)


def test_it_follows_env_and_cwd_and_leaves_the_task_its_arguments_and_input(jsl):
    jsl.write("sub/in", "input\n")
    said = run(jsl, """env A = "env"; cwd "sub"; stdin "in"
                       setup 'A+=" ${PWD##*/} $# $(cat)"; set -- x; declare -x B=global; set -eu; IFS=:'
                       run sh -c 'echo "$A|$B|$0"; cat' "a b" """)
    assert said.out == "env sub 0 |global|a b\ninput\n"


@pytest.mark.parametrize("lines, message", [
    ("true\nsh -c 'exit 7'\ntrue", "failed with status 7: sh -c 'exit 7'\n"),
    ("f() { false; return 3; }\nf x\ntrue", "failed with status 3: f x\n"),
    ("true\n. ./bad\ntrue", "failed with status 1: . ./bad\n"),
    ("false && true", "failed with status 1: false && true\n"),
    ("no-such-program\ntrue", "failed with status 127"),
    ("if", "exited with status 2: if\n"),
    ("exit 0", "exited with status 0"),
    ("exec true", "would replace the task with exec"),
    ("f() { exec true; }\nf", "would replace the task with exec"),
    ("A=1 exec true", "would replace the task with exec"),
    (". ./replaces", "would replace the task with exec"),
    ("trap 'true' EXIT\nexit 0", "exited with status 0"),
    ("trap 'true' ERR\nfalse\ntrue", "failed with status 1: false\n"),
    ("X=${A B}\ntrue", "exited with status 1"),
    ("(false; true)\ntrue", "failed with status 1: (false; true)\n"),
])
def test_a_line_that_fails_ends_the_job(jsl, lines, message):
    jsl.write("bad", "false\ntrue\n")
    jsl.write("replaces", "exec true\n")
    said = run(jsl, f'setup "true"; run echo ran; setup <<END\n{lines}\nEND\n', status=1)
    assert f"jsl: setup {message}" in said.err and not said.out


def test_a_failure_that_is_handled_is_none(jsl):
    assert run(jsl, """setup "false || true; if false; then :; fi; f() { false; true; }; f; exec 2>&1"
                       setup 'X=$(false; exec echo x); (exec true); mkdir -p sub && cd $_; trap "" HUP'
                       run sh -c 'echo ran ${PWD##*/}' """).out == "ran sub\n"


def test_a_trap_that_would_never_run_is_named(jsl):
    assert "this has no effect in a setup" in run(jsl, """setup 'trap "rm x" EXIT'; run true""").err


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_one_word(jsl, name):
    jsl.write(f"-{name}/bin/activate", 'VIRTUAL_ENV=${BASH_SOURCE%/*/*}; echo "[$VIRTUAL_ENV]"')
    said = run(jsl, f"""setup 'module() {{ printf "[%s]" "$@"; }}; conda() {{ module "$@"; }}'
                        modules([{json.dumps(name)}, "b"]); modules([]); conda({json.dumps(name)})
                        venv({json.dumps("-" + name)}); run true""")
    assert said.out == f"[load][{name}][b][activate][{name}][-{name}]\n" and not (jsl.folder / "wrong").exists()


@pytest.mark.parametrize("call", ['modules(["a", "-b"])', 'conda("--help")', 'conda("")'])
def test_a_name_is_never_an_option(jsl, call):
    assert "is no name" in run(jsl, f"setup 'module() {{ :; }}; conda() {{ :; }}'; {call}; run true", status=1).err


def test_a_venv_that_was_moved_is_refused(jsl):
    made = software.virtual_environment(jsl.folder / "made")
    assert run(jsl, 'venv("made"); run sh -c "command -v python"').out == f"{made}/bin/python\n"
    made.rename(jsl.folder / "moved")
    assert "works only there" in run(jsl, 'venv("moved"); run true', status=1).err


SEEN = """job a { env A = "env"; setup "A+=+setup"; run sh -c 'echo $A > seen' }
          job b { setup "false"; run touch wrong }"""


def test_in_pods(jsl):
    jobs = pods.manifests(jsl("build", "--to", "kubernetes", "-", stdin=pods.with_image(SEEN)).out)
    assert [pods.run_job(job, jsl.folder / str(i), jsl.folder) for i, job in enumerate(jobs)] == [[0], [1]]
    assert (jsl.folder / "seen").read_text() == "env+setup\n" and not (jsl.folder / "wrong").exists()


@pytest.mark.parametrize("target", DEFAULTS)
def test_in_the_clouds(jsl, target):
    cloud = Cloud(jsl, target)
    cloud.submit(SEEN, "--wait", status=1)
    assert cloud.read("seen") == "env+setup\n" and not (cloud.work / "wrong").exists()


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_jobspec_keeps_both_settings(jsl, version):
    source = 'job a { setup "a $B"; setup "c\\n  d\\n"; container-command ["x", "", "{{image}}"]; run app }'
    built = jsl("build", "--to", version, "-", stdin=source).out
    imported = jsl("import", "-", stdin=built)
    assert "attr" not in imported.out and not imported.err
    assert jsl("build", "--to", version, "-", stdin=imported.out).out == built
    assert json.loads(built)["attributes"]["system"]["jsl"]["setup"] == ["a $B", "c\n  d\n"]


def test_the_summary_shows_them(jsl):
    source = 'job a { setup "a"; setup "b"; container "i"; container-command ["ch-run"]; run app }'
    assert ", 2 setups, in i by ch-run\n" in jsl("build", "--to", "summary", "-", stdin=source).out


def test_a_file_of_the_same_name_is_refused(jsl):
    found, = jsl.check('job a { setup "a"; file ".jsl-setup" = "x"; run app }', "--to", "slurm")
    assert "needs the file name" in found["message"]
