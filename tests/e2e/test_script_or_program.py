"""A batch script and a program may both start with `#!` and hold directives. Neither is taken for the other."""
import pytest

SCRIPTS = ["#!/bin/bash\n#SBATCH -N2\nexport  A\n   hostname\n", "#SBATCH -N2\nif true; then\n  ./app\nfi\n",
           "\ufeff#!/bin/sh\r\n# flux: -N2\r\nlet n=n+1\r\n", "#PBS -l nodes=2\nbatch ${FILE}\n",
           "#!/bin/sh\n#SBATCH -N2\nuse python\nhostname\n"]
PROGRAMS = ["#!/usr/bin/env jsl\njob a { run x }\n", "batch a {\n  script <<END\n#SBATCH -N2\nhostname\nEND\n}\n"]


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("command", ["check", "build", "fmt"])
def test_a_script_is_sent_to_import_and_left_as_it_is(jsl, command, script):
    path = jsl.write("job.sh", script)
    err = jsl(command, path, status=1).err
    assert err.count("error[") == 1 and "this is a batch script" in err and "jsl import" in err
    assert path.read_bytes() == script.encode()


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_that_looks_like_a_script_is_still_a_program(jsl, program):
    assert len(jsl("build", "-", stdin=program).objects) == 1
    assert "already a program" in jsl("import", "-", stdin=program, status=1).err


def test_such_a_program_gets_its_own_errors(jsl):
    assert "`durration`" in jsl("check", "-", stdin="#!/usr/bin/env jsl\njob a { durration 1h; run x }\n", status=1).err


def test_such_a_file_of_values_is_formatted(jsl):
    assert jsl("fmt", "-", stdin="#!/usr/bin/env jsl\nlet  n=1\n").out == "#!/usr/bin/env jsl\nlet n = 1\n"


@pytest.mark.parametrize("rest", ['use "lib.jsl"\nparam n = 0\nt(n)\n',
                                  "let m = 1; param n = 0; job a { core n; run x }\n",
                                  "param n = 0\njob a for x in [\n  1\n] { core n; run x }\n"])
def test_such_a_program_may_need_a_value_or_open_no_block_of_its_own(jsl, rest):
    jsl.write("lib.jsl", "template t(n) { job a { core n; run x } }\n")
    path = jsl.write("p.jsl", "#!/usr/bin/env -S jsl run\n" + rest)
    assert len(jsl("build", path, "-D", "n=2").objects) == 1
    assert "asks for nothing" in jsl("check", path, status=1).err
    jsl("fmt", path)
    path.write_text(path.read_text().replace("= 0", "= 1"))
    assert "already a program" in jsl("import", path, status=1).err
