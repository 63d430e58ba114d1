"""The command line: flags, exit statuses, where output goes, and how diagnostics look."""
import json
import os
import pty
import resource
import subprocess

import pytest

GOOD = "job a { run x }\n"
BAD = "job a {\n  memroy 4GiB\n  run x\n}\n"
MANY = "".join(f"job j{n} {{ run x }}\n" for n in range(2000))


def on_terminal(jsl, *arguments, stream, **options):
    ours, theirs = pty.openpty()
    jsl(*arguments, **{stream: theirs}, **options)
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 65536)
    os.close(theirs)
    os.close(ours)
    return shown[:-3].decode()


@pytest.mark.parametrize("command", ["build", "check", "match"])
def test_help_has_an_example(jsl, command):
    assert f"Examples:\n  jsl {command} " in jsl(command, "--help").out
    assert jsl("help", command).out == jsl(command, "-h").out
    assert f"\n  {command} " in jsl("--help").out


def test_version(jsl):
    assert jsl("--version").out.startswith("jsl 0.")


@pytest.mark.parametrize(("call", "said"), [
    ("", "no command"),
    ("biuld -", "did you mean `build`?"),
    ("build", "no file"),
    ("build a b", "one file at a time"),
    ("build - --strcit", "did you mean `--strict`?"),
    ("build - -yaml", "did you mean `--yaml`?"),
    ("build - --to rfc41", "did you mean `rfc14`?"),
    ("build - --to", "needs its TARGET"),
    ("build - --to --yaml", "needs its TARGET"),
    ("build - --to v1 --to v2", "twice"),
    ("build - --yaml=1", "takes no value"),
    ("build - --to v1 --strict", "no `--strict`"),
    ("build - --to plan --yaml", "binary"),
    ("build - --job b", "no job `b`"),
    ("build missing.jsl", "cannot read missing.jsl"),
    ("build .", "cannot read ."),
    ("build - -o missing/out", "cannot write missing/out"),
    ("check - -", "only once"),
    ("match - --format rv3", "unknown format"),
    ("match - --cluster c --repeat 0", "at least 1"),
    ("match - --cluster c --budget -5", "at least 1"),
    ("match - --cluster missing.json", "cannot read missing.json"),
])
def test_wrong_call(jsl, call, said):
    result = jsl(*call.split(), stdin=GOOD, status=2)
    assert said in result.err
    assert result.out == ""


def test_flags_stand_anywhere(jsl):
    jsl.write("-a.jsl", GOOD)
    assert jsl("build", "--to=v1", "--", "-a.jsl").out == jsl("build", "./-a.jsl", "--to", "v1").out != ""


def test_job_is_chosen_before_the_target_judges(jsl):
    source = "job a { core; memory 1G; run x }\njob b { run x }\njob c { run x }"
    built = jsl.build(source, "--to", "v1", "--job", "c", "--job", "b")
    assert [document["attributes"]["system"]["job"]["name"] for document in built] == ["b", "c"]


def test_check_goes_on_after_a_bad_file(jsl):
    result = jsl("check", "missing.jsl", jsl.write("bad.jsl", BAD), status=2)
    assert "missing.jsl" in result.err
    assert "bad.jsl:2:3" in result.err


def test_an_error_writes_nothing(jsl):
    old = jsl.write("out.json", "old")
    assert jsl("build", "-", stdin=GOOD.replace(" a ", " b ") + BAD, status=1).out == ""
    jsl("build", "-", "-o", old, stdin=BAD, status=1)
    assert old.read_text() == "old"


def test_a_failed_write_keeps_the_old_file(jsl):
    old = jsl.write("out.json", "old")
    result = jsl("build", "-", "-o", old, stdin=MANY, status=2,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)))
    assert "cannot write" in result.err
    assert old.read_text() == "old"
    assert list(jsl.folder.iterdir()) == [old]


def test_output_keeps_links_and_modes(jsl):
    real = jsl.write("real/out.json", "old")
    real.chmod(0o640)
    (jsl.folder / "link").symlink_to("real/out.json")
    jsl("build", "-", "-olink", stdin=GOOD)
    assert (jsl.folder / "link").is_symlink()
    assert json.loads(real.read_text())["version"] == 2
    assert real.stat().st_mode & 0o777 == 0o640


def test_output_never_replaces_the_input(jsl):
    source = jsl.write("a.jsl", GOOD)
    jsl("build", source, "-o", "a.jsl", status=2)
    assert source.read_text() == GOOD


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "-"])
def test_output_to_an_open_descriptor(jsl, path):
    log = jsl.write("log", "before\n")
    with log.open("a") as stream:
        jsl("build", "-", "-o", path, stdin=GOOD, stdout=stream)
    assert log.read_text() == "before\n" + jsl("build", "-", stdin=GOOD).out


def test_output_to_a_fifo(jsl):
    os.mkfifo(jsl.folder / "fifo")
    reader = os.open(jsl.folder / "fifo", os.O_RDONLY | os.O_NONBLOCK)
    jsl("build", "-", "-o", "fifo", stdin=GOOD)
    assert json.loads(os.read(reader, 65536))["version"] == 2
    os.close(reader)


def test_a_full_disk_is_status_2(jsl):
    with open("/dev/full", "wb") as full:
        assert "No space" in jsl("build", "-", stdin=GOOD, stdout=full, status=2).err


def test_a_closed_pipe_ends_quietly(jsl):
    reader, writer = os.pipe()
    os.close(reader)
    assert jsl("build", "-", stdin=MANY, stdout=writer).err == ""
    os.close(writer)


def test_a_source_past_the_limit(jsl):
    source = jsl.write("big.jsl", GOOD + "#" * (16 << 20))
    result = jsl("build", source, status=1, stdout=subprocess.DEVNULL)
    assert "16 MiB" in result.err
    assert "big.jsl" in result.err


def test_a_file_with_no_job_is_said_to_have_none(jsl):
    assert "no job" in jsl("build", "-", stdin="# nothing\n").err


def test_json_is_indented_only_on_a_terminal(jsl):
    shown = on_terminal(jsl, "build", "-", stdin=GOOD, stream="stdout")
    assert '\n  "version": 2,' in shown
    assert [json.loads(shown)] == jsl.build(GOOD)


def test_colour_only_on_a_terminal_without_no_color(jsl):
    def shown(**variables):
        environment = {**jsl.environment, "TERM": "xterm", **variables}
        return on_terminal(jsl, "check", "-", stdin=BAD, status=1, stream="stderr", env=environment)

    assert "\033[" in shown()
    assert "\033[" not in shown(NO_COLOR="1")
    assert "\033[" not in jsl("check", "-", stdin=BAD, status=1).err


def test_diagnostic_for_a_person(jsl):
    result = jsl("check", "-", stdin=BAD, status=1)
    assert " --> <stdin>:2:3\n  |\n2 |   memroy 4GiB\n  |   ^^^^^^\n  = note: " in result.err
    assert "  = help: did you mean `memory`?\n" in result.err
    assert result.out == ""


def test_diagnostic_as_json(jsl):
    (found,) = jsl.check(BAD)
    place = {"file": "<stdin>", "line": 2, "column": 3, "end_line": 2, "end_column": 9}
    assert place.items() <= found.items()
    assert found["fixes"] == [{"message": "did you mean `memory`?", **place, "replacement": "memory"}]


def test_a_file_name_that_is_not_utf8(jsl):
    name = os.fsdecode(b"caf\xe9.jsl")
    jsl.write(name, BAD)
    assert jsl("check", "--json", name, status=1).objects[0]["file"] == "caf\ufffd.jsl"
    assert "caf<E9>.jsl:2:3" in jsl("check", name, status=1).err
