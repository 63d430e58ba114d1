"""What a case in tests/cases cannot show: other files, raw bytes, and the limits on input."""
import base64

import pytest

MIB = 1 << 20


def files_of(jsl, source):
    jsl.write("src/job.jsl", source)
    (document,) = jsl.validate(jsl("build", "src/job.jsl").objects)
    return document["attributes"]["system"]["files"]


def only_error(jsl, source, code):
    jsl.write("job.jsl", source)
    (found,) = jsl("check", "--json", "job.jsl", status=1).objects
    assert (found["severity"], found["code"]) == ("error", code)
    assert found["notes"] and found["fixes"]
    return found


@pytest.mark.parametrize(
    "written, embedded",
    [
        (b"#!/bin/sh\n  date", "#!/bin/sh\n  date"),
        (b"date\n", "#!/bin/bash\ndate\n"),
        (b"\xef\xbb\xbf#!/bin/sh\r\ndate\r\n", "#!/bin/sh\ndate\n"),
    ],
)
def test_script_is_read_beside_the_source(jsl, written, embedded):
    jsl.write("src/bin/go.sh", written)
    jsl.write("bin/go.sh", "the wrong one")
    script = files_of(jsl, 'job a { script "bin/go.sh" }')["script"]
    assert (script["data"], script["mode"]) == (embedded, 0o100700)


@pytest.mark.parametrize("data", [b"", b"a\r\nb", b"a\0b", bytes(range(256))])
def test_embedded_file_keeps_its_bytes(jsl, data):
    jsl.write("src/data", data)
    file = files_of(jsl, 'job a { file "in" from "data"; run app }')["in"]
    text = file.get("data", "")
    assert (base64.b64decode(text) if file.get("encoding") == "base64" else text.encode()) == data
    assert file["size"] == len(data)


def test_folder_and_program_are_not_scripts(jsl):
    jsl.write("bin/app", b"\x7fELF\0")
    assert "bin" in only_error(jsl, 'job a { script "bin" }', "unreadable-file")["message"]
    assert "NUL" in only_error(jsl, 'job a { script "bin/app" }', "unreadable-file")["message"]


def test_used_file_gives_only_its_own_types(jsl):
    jsl.write("site/site.jsl", 'use "inner.jsl"\ntype nic\n')
    jsl.write("site/inner.jsl", "type hidden\n")
    assert "hidden" in only_error(jsl, 'use "site/site.jsl"\njob a { nic; hidden; run app }', "unknown-word")["message"]


def test_use_cycle(jsl):
    jsl.write("other.jsl", 'use "job.jsl"\n')
    assert only_error(jsl, 'use "other.jsl"\njob a { run app }', "use-cycle")["file"] == "other.jsl"


@pytest.mark.parametrize("bad", [b"\xe9", b"\0", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe2\x82"])
def test_bad_bytes_are_placed(jsl, bad):
    found = only_error(jsl, b"job a { run app }\n# caf" + bad, "encoding")
    assert (found["line"], found["column"]) == (2, 6)


def test_utf16_is_named(jsl):
    assert "UTF-16" in str(only_error(jsl, "job a { run app }\n".encode("utf-16"), "encoding"))


def test_no_break_space_is_named(jsl):
    assert "U+00A0" in only_error(jsl, "job a { core\u00a04; run app }", "stray-character")["message"]


def test_columns_count_characters(jsl):
    assert only_error(jsl, 'job a { name "éé"; core 0; run app }', "bad-count")["column"] == 25


def test_source_size_limit(jsl):
    program = "job a { run app }\n#"
    jsl("check", jsl.write("fits.jsl", program.ljust(16 * MIB, "x")))
    assert "16 MiB" in jsl("check", jsl.write("big.jsl", program.ljust(16 * MIB + 1, "x")), status=1).err


def test_embedded_size_limit(jsl):
    jsl.write("data", b"x" * (16 * MIB + 1))
    assert "16 MiB" in jsl("check", "-", stdin='job a { file "in" from "data"; run app }', status=1).err


NESTED = {
    "blocks": lambda depth: "type t\njob a { " + "t { " * depth + "node" + " }" * depth + "; run app }",
    "parentheses": lambda depth: "job a { core " + "(" * depth + "1" + ")" * depth + "; run app }",
    "signs": lambda depth: "job a { core " + "- " * depth + "1; run app }",
    "strings": lambda depth: "job a { name " + '"\\(' * (depth // 2) + "1" + ')"' * (depth // 2) + "; run app }",
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_limit(jsl, kind):
    assert jsl.check(NESTED[kind](250)) == []
    for depth in (260, 100_000):
        assert "256" in only_error(jsl, NESTED[kind](depth), "limit")["message"]


def test_use_nesting_limit(jsl):
    for number in range(300):
        jsl.write(f"{number}.jsl", f'use "{number + 1}.jsl"\n')
    assert "256" in only_error(jsl, 'use "0.jsl"\njob a { run app }', "limit")["message"]


def test_job_limit(jsl):
    chain = "".join(f"job j{number} {{ after j{number + 1}; run app }}\n" for number in range(99_999))
    chain += "job j99999 { run app }\n"
    assert jsl.check(chain) == []
    assert "100,000" in only_error(jsl, chain + "job extra { run app }", "limit")["message"]


def test_many_slots_stay_within_the_step_limit(jsl):
    (document,) = jsl("build", "-", stdin="job a {\n" + "slot { core }\n" * 8000 + "run app }").objects
    assert len(document["tasks"]) == 8000


def test_dependency_limit(jsl):
    waits = "after " + ",".join(["a"] * 1000) + "\n"
    source = "job a { run app }\njob b {\n" + waits * 1001 + "run app }"
    assert "1,000,000" in only_error(jsl, source, "limit")["message"]


def test_list_limit(jsl):
    assert "2^24" in only_error(jsl, r"job a { run app \(1..20000000) }", "limit")["message"]


def test_diagnostics_are_capped(jsl):
    found = jsl.check("job a {\n" + "core 0\n" * 2000 + "run app }")
    assert [each["code"] for each in found] == ["bad-count"] * 1000 + ["too-many-diagnostics"]
