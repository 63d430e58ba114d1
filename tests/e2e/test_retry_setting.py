"""`retry` in the language: which jobs a default reaches, and how it is shown. The systems' tests run it."""
import pytest


def retries(document):
    """Of a job, and then of all that it holds."""
    system = document["attributes"]["system"]
    held = system.get("files", {}).get("jobs.json", {"data": {"jobs": []}})["data"]["jobs"]
    return [system.get("jsl", {}).get("retry", 0)] + [times for each in held for times in retries(each["jobspec"])]


@pytest.mark.parametrize(("outer", "inner", "job", "expected"), [
    ("", "", "", [0, 0, 2]),
    ("retry 0", "", "", [0, 0, 2]),
    ("retry 2", "", "", [2, 0, 0]),
    ("", "retry 1", "", [0, 1, 0]),
    ("retry 1", "", "retry 3", [1, 0, 3]),
])
def test_a_default_never_multiplies_attempts(jsl, outer, inner, job, expected):
    source = f"defaults {{ retry 2 }}\nbatch a {{ {outer}\n batch b {{ {inner}\n job c {{ {job}\n run app }} }} }}"
    assert retries(*jsl.build(source)) == expected
    imported = jsl("import", "-", stdin=jsl("build", "-", stdin=source).out).out
    assert "attr" not in imported and retries(*jsl.build(imported)) == expected


@pytest.mark.parametrize(("target", "words"), [("summary", "1h, up to 3 attempts\n"), ("dot", "a\\nretry 2")])
def test_views_show_it(jsl, target, words):
    assert words in jsl("build", "--to", target, "-", stdin="job a { duration 1h; retry 2; run app }").out
