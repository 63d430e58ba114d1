"""`table`, `lines` and `glob`: files as people save them, and the mistakes in them."""
import csv
import io
import json
import os

import pytest

CLEAN = 'name,dose,note\nliver,1.5,"a, b; c"\n007,2,"two\nlines ""x"""\nMüller,3,\n'
ROWS = [["liver", "1.5", "a, b; c"], ["007", "2", 'two\nlines "x"'], ["Müller", "3", ""]]
SWEEP = 'job a for s in table("s.csv") { run x \\(s.name) \\(s.dose) \\(s.note) }'


def saved(header=("name", "dose", "note"), rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return out.getvalue()


def arguments(jsl, source):
    return [job["tasks"][0]["command"][1:] for job in jsl.build(source)]


def place(diagnostic):
    return diagnostic["file"], diagnostic["line"], diagnostic["column"]


def words(diagnostic):
    return json.dumps(diagnostic, ensure_ascii=False)


@pytest.mark.parametrize("sheet", [
    CLEAN,
    CLEAN.rstrip("\n"),
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    saved(delimiter=";"),
    saved(delimiter="\t"),
    saved(quoting=csv.QUOTE_ALL),
    saved(("NAME ", " Dose", "Note")),
    saved(rows=[[f" {cell}\u00a0" for cell in row] for row in ROWS]),
    saved(rows=[[], ROWS[0], ["", "", ""], [" "], *ROWS[1:], []]),
    saved(("name", "dose", "note", "", ""), [[*row, "", ""] for row in ROWS]),
    saved(("", "name", "dose", "note"), [[number, *row] for number, row in enumerate(ROWS)]),
    "Samples of March\n\n" + CLEAN,
    "Samples,,\nExported,2026-01-02,\n,,\n" + CLEAN,
    "Samples, second run\n" + saved(delimiter=";"),
    "sep=;\n" + saved(delimiter=";"),
    CLEAN.replace('1.5,"a, b; c"', '1.5 , "a, b; c" '),
])
def test_a_sheet_as_people_save_it_gives_the_same_jobs(jsl, sheet):
    jsl.write("s.csv", sheet)
    assert arguments(jsl, SWEEP) == ROWS


@pytest.mark.parametrize("sheet, expected", [
    ("name\na b\nc;d\n", ["a b", "c;d"]),
    ('name,size\n5" disk,1\n', ['5" disk']),
    ("name,tags\na,x;y;z\nb,p;q;r\n", ["a", "b"]),
    ("dose;name\n1,5;a\n2,5;b\n", ["a", "b"]),
    ("Title\nname,note\na,\nb,\n", ["a", "b"]),
    ("Title\nname,2025,2026\na,1,2\n", ["a"]),
    ("Run,2024,\nname,reads,note\na,x,\nb,y,\nc,z,\n", ["a", "b", "c"]),
    ("name,reads\na,x,\nb,y,\n", ["a", "b"]),
    ("#id\tname\n1\ta\n", ["a"]),
])
def test_the_separator_and_the_header_are_found(jsl, sheet, expected):
    jsl.write("s.csv", sheet)
    assert arguments(jsl, 'job a { run x \\([s.name for s in table("s.csv")]) }') == [expected]


def test_a_column_is_matched_whatever_its_case_and_blanks(jsl):
    jsl.write("s.csv", "Échantillon ID,by\nx,y\n")
    source = 'job a for s in table("s.csv") { run x \\(s[" échantillon id"]) \\(s."ÉCHANTILLON ID") \\(s.by) }'
    assert arguments(jsl, source) == [["x", "x", "y"]]


@pytest.mark.parametrize("sheet, code, line, cause", [
    ("name,dose,note\na,1,x\nb,2\n", "bad-sheet", 3, "2 cells, and the header has 3"),
    ("name,dose,note\na,1,5,x\nb,2,5,y\n", "bad-sheet", 2, "decimal comma"),
    ("name,dose,note,\na,1,x,\nb,2,5,y\n", "bad-sheet", 3, "4 cells"),
    ("name\na\nb,c\n", "bad-sheet", 3, "holds a comma"),
    ("name,dose,note\na,1,5,\nb,2,5,\n", "bad-sheet", 2, "decimal comma"),
    ("name,dose,note\na,x,y,\nb,2,\n", "bad-sheet", 2, "4 cells"),
    ("[Header],\nVersion,2\n[Data],\nname,dose\na,1\n", "bad-sheet", 3, "sections"),
    ("name\tdose\n1\ta\t2\n2\tb\t3\n", "bad-sheet", 2, "row.names"),
    ("name,dose,note\na,1,\nb,1,\na,1,\n", "doubtful-row", 4, "twice"),
    ("name,dose,note\n#q2:types,x,y\na,1,\n", "doubtful-row", 2, "no comment"),
    ("name,dose,note,Dose\na,1,x,2\n", "bad-sheet", 1, "two columns are named `Dose`"),
    (CLEAN + CLEAN, "bad-sheet", 6, "repeats the header"),
    ('name,dose,note\na,1,"x\nb,2,y\n', "bad-sheet", 2, "never closed"),
    ('name,dose,note\na,1,"x\nb,2,"y"\n', "bad-sheet", 2, "not closed"),
    (CLEAN.encode("utf-16"), "encoding", 1, "UTF-16"),
    (CLEAN.encode("latin-1"), "encoding", 5, "Latin-1"),
])
def test_what_is_ambiguous_is_refused_at_its_line(jsl, sheet, code, line, cause):
    jsl.write("s.csv", sheet)
    first = jsl.check(SWEEP)[0]
    assert (first["code"], *place(first)[:2]) == (code, "s.csv", line) and cause in words(first)


@pytest.mark.parametrize("sheet, cause", [
    (b"PK\x03\x04\x14\x00", "workbook"), (b"\xd0\xcf\x11\xe0\xa1\xb1", "workbook"), ("\n,,\n", "is empty"),
    ("name\n" + "x\n" * (8 << 20), "16 MiB"), (None, "No such file"),
], ids=lambda value: str(value)[:12])
def test_a_file_that_is_no_sheet_is_named_once(jsl, sheet, cause):
    if sheet:
        jsl.write("s.csv", sheet)
    (found,) = jsl.check(SWEEP)
    assert "s.csv" in found["message"] and cause in found["message"]


def test_an_unknown_column_offers_the_nearest(jsl):
    jsl.write("s.csv", "Name,Sample ID\na,1\nb,2\n")
    plain, spaced = jsl.check('job a for s in table("s.csv") { run x \\(s.nmae) \\(s.sample_id) }')
    assert plain["code"] == "unknown-field" and plain["fixes"][0]["replacement"] == "name"
    assert '["sample id"]' in spaced["fixes"][0]["message"] and "`Name`, `Sample ID`" in words(spaced)


@pytest.mark.parametrize("sheet, hint", [("Title\nname\na\n", "remove what is above it"),
                                         ("name,reads\na,x,more\nb,y,more\n", "taken for a title")])
def test_a_header_that_was_missed_is_pointed_at(jsl, sheet, hint):
    jsl.write("s.csv", sheet)
    (found,) = jsl.check('job a for s in table("s.csv") { run x \\(s.name) }')
    assert hint in words(found)


def test_a_header_that_is_a_guess_must_be_borne_out(jsl):
    jsl.write("s.csv", "name,reads\na,x,more\nb,y,most\n")
    (found,) = jsl.check('job a for s in table("s.csv") { env ROW = s; run x }')
    assert place(found) == ("s.csv", 2, 1) and "more cells than the header" in found["message"]


@pytest.mark.parametrize("use", ["job a for s in rows { memory number(s.memory); run x }",
                                 "job a { run x \\([number(s.memory) for s in rows]) }"])
def test_each_bad_cell_is_shown_where_it_is(jsl, use):
    jsl.write("s.csv", 'name;memory\n"a\nb";1G\nc; 1,5G\nd;8gb\ne;\n')
    found = jsl.check(f'let rows = table("s.csv")\n{use}')
    assert [place(each) for each in found] == [("s.csv", 4, 4), ("s.csv", 5, 3), ("s.csv", 6, 3)]
    assert all(cause in words(each) for cause, each in zip(("decimal comma", "`GiB`", "cell is empty"), found))


def test_a_fault_of_one_job_names_its_row(jsl):
    jsl.write("s.csv", "name,cores\na,1\nb,0\n")
    said = jsl("check", "-", stdin='job a for s in table("s.csv") { core number(s.cores); run x }', status=1).err
    assert 's = {name: "b", cores: "0"}' in said and "s.csv:3:1" in said
    assert "number(...)" in words(jsl.check('job a for s in table("s.csv") { core s.cores; run x }')[0])


def test_a_row_names_a_job_to_wait_for_and_is_json_as_text(jsl):
    jsl.write("s.csv", "name,n\na,1\nb,2\n")
    jobs = jsl.build("""let rows = table("s.csv")
        job a for s in rows { run x }
        job b { after a(rows[1]); attr user.row = rows[0]; run x \\(rows[1]) }""")
    assert [each["value"] for each in jobs[2]["attributes"]["system"]["dependencies"]] == ["a.1"]
    assert jobs[2]["attributes"]["user"]["row"] == {"name": "a", "n": "1"}
    assert json.loads(jobs[2]["tasks"][0]["command"][1]) == {"name": "b", "n": "2"}


def test_a_job_may_wait_for_a_group_of_rows(jsl):
    jsl.write("s.csv", "name,kind\na,x\nb,y\nc,x\n")
    jobs = jsl.build("""let rows = table("s.csv")
        job a for s in rows { run x }
        job b for k in unique([s.kind for s in rows]) { after a([s for s in rows if s.kind == k]); run x }""")
    waits = [[each["value"] for each in job["attributes"]["system"]["dependencies"]] for job in jobs[3:]]
    assert waits == [["a.0", "a.2"], ["a.1"]]
    (found,) = jsl.check("job a for i in [1, 2] { run x }; job b { after a([1, 3]); run x }")
    assert "i = 3" in found["message"]


def test_a_row_is_named_by_the_cells_that_tell_it_from_others(jsl):
    jsl.write("s.csv", f"project,run,name\n{'p' * 40},{'r' * 40},a\n{'p' * 40},{'r' * 40},b\n")
    jsl.write("p.jsl", 'job a for s in table("s.csv") { run test \\(s.name) = a }')
    assert 's = {name: "b", ...}' in jsl("run", "p.jsl", status=1).err


@pytest.mark.parametrize("use, warns", [("max(doses)", True), ('[d for d in doses if d > "0.3"]', True),
                                        ('[d for d in doses if d > "0" and d != "1"]', False)])
def test_numbers_ordered_as_text(jsl, use, warns):
    jsl.write("l.txt", "0.25\n0.5\n")
    found = jsl.check(f'let doses = lines("l.txt")\njob a {{ run x \\({use}) }}')
    assert [each["code"] for each in found] == ["ordered-as-text"] * warns


def test_a_path_on_the_command_line_is_not_taken_for_another_file(jsl):
    for name in "s.csv", "sub/s.csv", "sub/other.csv":
        jsl.write(name, "name\na\n")
    jsl.write("sub/p.jsl", 'param sheet = "s.csv"\njob a for s in table(sheet) { run x }')
    assert "$PWD/s.csv" in jsl("check", "sub/p.jsl", "-D", "sheet=s.csv", status=1).err
    for path in "other.csv", jsl.folder / "s.csv", "../s.csv":
        jsl("check", "sub/p.jsl", "-D", f"sheet={path}")


def test_a_row_that_is_restored_runs_again(jsl):
    jsl.write("p.jsl", 'job a for s in table("s.csv") { stdout s.name; run echo \\(s.reads) }')
    for rows, runs in ("a,1 b,1", 2), ("a,2 b,1", 1), ("a,1 b,1", 1), ("c,1", 1), ("a,1 b,1 c,1", 0):
        jsl.write("s.csv", "name,reads\n" + rows.replace(" ", "\n"))
        for name in "abc":
            (jsl.folder / name).unlink(missing_ok=True)
        jsl("run", "p.jsl", "--resume")
        assert sum((jsl.folder / name).exists() for name in "abc") == runs


def test_each_job_may_read_the_sheet_again(jsl):
    jsl.write("s.csv", "name\n" + "".join(f"s{n}\n" for n in range(20000)))
    assert not jsl.check('job a for s in table("s.csv") { run x \\(s.name) \\(len(table("s.csv"))) }')


@pytest.mark.parametrize("text", ["a b\n007\n", "\ufeffa b \r\n\r\n \t\r\n 007", "a b\r007\r"])
def test_lines(jsl, text):
    jsl.write("l.txt", text)
    assert arguments(jsl, 'job a { run x \\(lines("l.txt")) }') == [["a b", "007"]]


@pytest.mark.parametrize("path", ["sub [1]/p.jsl", "./sub [1]/p.jsl", "{}/sub [1]/p.jsl", "sub [1]/../sub [1]/p.jsl"])
def test_glob_gives_paths_that_hold_from_the_caller(jsl, path):
    for name in "b.txt", "B.txt", "a10.txt", "a9.txt", ".hidden.txt":
        jsl.write(f"sub [1]/in/{name}", name)
    jsl.write("sub [1]/p.jsl", 'job a for f in glob("in/*.txt") { file "f" from f; run x \\(f) \\(lines(f)) }')
    found = [job["tasks"][0]["command"][1:] for job in jsl("build", path.format(jsl.folder)).objects]
    assert found == [[f"sub [1]/in/{name}", name] for name in ("B.txt", "a10.txt", "a9.txt", "b.txt")]


@pytest.mark.parametrize("pattern, cause", [("none/*.fq", "no file matches `none/*.fq`"), ("**/*.fq", "every depth"),
                                            ("*.fq", "not UTF-8")])
def test_a_glob_that_cannot_be_answered(jsl, pattern, cause):
    jsl.write(os.fsdecode(b"caf\xe9.fq"), "")
    (found,) = jsl.check(f'job a {{ run x \\(glob("{pattern}")) }}')
    assert cause in found["message"]


def test_a_path_made_from_a_found_one_holds_too(jsl):
    for name in "a_1", "a_2", "a_1.x":
        jsl.write(f"sub/{name}", name)
    jsl.write("sub/p.jsl", r"""job a for f in glob("*_1") { run x \(lines(replace(f, "_1", "_2"))) \(lines(f + ".x")) \
                                                               \(lines("\(dirname(f))/a_2")) }""")
    assert jsl("build", "sub/p.jsl").objects[0]["tasks"][0]["command"] == ["x", "a_2", "a_1.x", "a_2"]
    (jsl.folder / "beside").mkdir()
    jsl.write("sub/p.jsl", r'job a { run x \(glob("*_1")) }')
    (job,) = jsl("build", "../sub/p.jsl", cwd=jsl.folder / "beside").objects
    assert job["tasks"][0]["command"] == ["x", f"{jsl.folder}/sub/a_1"]


def test_a_define_may_read_a_file(jsl):
    jsl.write("l.txt", "b\nc\n")
    (job,) = jsl.build('param names = ["a"]\njob a { run x \\(names) }', "-D", 'names=lines("l.txt")')
    assert job["tasks"][0]["command"] == ["x", "b", "c"]


def test_a_resume_knows_a_row_by_its_cells(jsl):
    def resume(sheet, *flags):
        jsl.write("s.csv", "rate,seed,memory\n" + sheet.replace(" ", "\n"))
        jsl.write("ran", "")
        jsl("run", "p.jsl", *flags)
        return sorted((jsl.folder / "ran").read_text().split())

    jsl.write("p.jsl", """job a for s in table("s.csv") {
        memory number(s.memory); run sh -c 'echo $0 >> ran' \\(s.rate)/\\(s.seed) }""")
    assert resume("1,1,1M 2,1,1M") == ["1/1", "2/1"]
    assert resume("2,2,1M 2,1,1M 1,1,1M", "--resume") == ["2/2"]
    assert resume("2,2,8M 2,1,8M 1,1,8M", "--resume") == []
    assert resume("3,1,2M 3,1,4M", "--resume") == ["3/1", "3/1"]
    assert resume("3,1,1M 3,1,2M 3,1,4M", "--resume") == ["3/1"]
    assert '"1M"' in jsl("status", "p.jsl", "--json").objects[0]["values"]
