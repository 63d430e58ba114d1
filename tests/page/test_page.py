"""What the page of `jsl schedule --html` shows in Chromium."""
import re

import pytest
from browser import Page, start_chromium
from conftest import Jsl
from selenium.webdriver.common.keys import Keys

SITE = """
cluster c { hosts "n[1-10]"; node 10 { core 8; gpu 2; memory 64GiB } }
reservation dat { start "2027-01-04T12:00Z"; duration 2h; node 2; require "host:n[3-4]" }
reservation dat2 { start "2027-01-04T12:00Z"; duration 2h; node 1; require "host:n10" }
job prep { name "Meshing"; core 2; memory 16GiB; require "host:n1"; duration 2h; bank "art"; run x }
job solve { after prep; node 1; require "host:n2"; duration 1h; bank "artful"; run x }
job hero { within dat; node 2; duration 2h; run x }
job minor { within dat2; core 6; duration 1h; run x }
job huge { node 300; run x }
"""
ONE_HOST = 'cluster c { hosts "n1"; node 1 { core 8; gpu 2; memory 64GiB } }\n'
LONG_NAMES = """
cluster c { hosts "frontier-compute-rack07-blade[0001-%04d].hpc.example.org"; node %d { core 8 } }
job wide { node 6; duration 4h; run x }
"""


@pytest.fixture(scope="module")
def chromium():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a program's page, which must log no error."""
    def open_page(source, **window):
        path = tmp_path / "schedule.html"
        done = Jsl(tmp_path)("schedule", "-", "--now", "2027-01-04T08:00Z", "--user", "ann", "--html", "-o", path,
                             stdin=source, status=None)
        assert path.exists(), done.err
        return Page(chromium, path, **window)
    yield open_page
    assert [line for line in chromium.get_log("browser") if line["level"] == "SEVERE"] == []


def jobs_of(**requests):
    return "".join(f"job {name} {{ {request}; duration 2h; run x }}\n" for name, request in requests.items())


def luminance(colour):
    channels = [value / 255 for value in (bytes.fromhex(colour[1:]) if isinstance(colour, str) else colour[:3])]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear))


def contrast(*colours):
    """As WCAG defines it; 4.5 is its least for text."""
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def background(page):
    return [int(value) for value in re.findall(r"\d+", page.find("section").value_of_css_property("background-color"))]


# ---- Tooltips ----

def test_pointing_at_a_job_describes_it(show):
    page = show(SITE)
    assert page.tooltip() == {}
    facts = page.gantt.point(*page.gantt.find("solve").at)
    assert [facts[term] for term in ("", "Start", "End", "Hosts")] == [
        "solve", "2027-01-04 10:00", "2027-01-04 11:00", "n2"]
    assert page.gantt.point(500, -30) == {}


def test_the_unused_part_of_a_host_says_what_is_free(show):
    gantt = show(SITE).gantt
    low_in_n1 = gantt.find("n1").y + 10
    assert gantt.point(gantt.x_of("09:00"), low_in_n1)["Free"] == "6 of 8 cores, 2 of 2 GPUs, 48 GiB of 64 GiB memory"
    assert gantt.point(gantt.x_of("11:00"), low_in_n1)["Free"] == "8 of 8 cores, 2 of 2 GPUs, 64 GiB of 64 GiB memory"
    reserved = gantt.point(gantt.x_of("12:30"), gantt.find("n10").y + 18)
    assert (reserved[""], reserved["Unused"]) == ("dat2", "2 of 8 cores, 2 of 2 GPUs, 64 GiB of 64 GiB memory on n10")


def test_every_waiting_job_says_why_in_its_row_and_its_tooltip(show):
    page = show("""
        cluster c { hosts "n[1-6]"; node 6 { core 8 } }
        reservation dat { start "2027-01-04T11:00Z"; duration 2h; node 1; require "host:n6" }
        job first { node 1; require "host:n1"; duration 1h; run x }
        job second { node 1; require "host:n1"; duration 1h; run x }
        job next { after first; node 1; duration 1h; run x }
        job sim for i in 1..2 { limit 1; node 1; duration 1h; run x }
        job late { not-before "2027-01-04T10:00Z"; node 1; duration 1h; run x }
        job hero { within dat; node 1; duration 1h; run x }""")
    rows = page.rows()
    reasons = {"second": "what first holds", "next": "waits for first", "sim.2": "limit", "late": "not-before",
               "hero": "dat.* to open"}
    for name, reason in reasons.items():
        why = page.gantt.point(*page.gantt.find(name).at)["Why"]
        assert re.search(reason, why) and why in rows[name]
    assert "Why" not in page.gantt.point(*page.gantt.find("first").at)


# ---- Jobs with no cores ----

@pytest.mark.parametrize("requests, used", [
    (dict(a="core 4", b="gpu 1", c="gpu 1", d="core 4"), {"Cores": "8 of 8", "GPUs": "2 of 2"}),
    (dict(a="core 8", b="memory 32GiB", c="memory 16GiB"), {"Memory": "48 GiB of 64 GiB"}),
    (dict(a="core 4; gpu 1", b="gpu 1", c="memory 64GiB"), {"GPUs": "2 of 2"}),
    (dict.fromkeys("ab", "node shared { gpu 2 shared; slot { core 4 } }"), {"GPUs": "2 of 2"}),
])
def test_no_job_covers_another_and_no_node_counts_twice(show, requests, used):
    page = show(ONE_HOST + jobs_of(**requests))
    names = [text for text in page.gantt.texts() if text.text in requests]
    assert {name.text for name in names} == set(requests)
    assert [page.gantt.point(*name.at)[""] for name in names] == [name.text for name in names]
    for title, amount in {"Nodes": "1 of 1", **used}.items():
        assert page.usage(title).point(page.gantt.x_of("09:00"), 40)[f"{title} used"] == amount


def test_a_job_with_only_gpus_lies_inside_its_reservation(show):
    gantt = show(ONE_HOST + jobs_of(outer="gpu 1") + """
        reservation dat { start "2027-01-04T09:00Z"; duration 2h; node 1 { core 2; gpu 1 } }
        job inner { within dat; gpu 1; duration 1h; run x }""").gantt
    y = gantt.find("inner").y
    assert [gantt.point(gantt.x_of(clock), y)[""] for clock in ("09:30", "10:15")] == ["inner", "dat"]


def test_a_job_that_holds_no_host_has_a_row(show):
    cluster = "type scratch { pool bytes }\ncluster c { scratch 4TiB; node 2 { core 8 } }\n"
    gantt = show(cluster + jobs_of(a="scratch 1TiB", b="scratch 2TiB")).gantt
    assert gantt.find("a").y < gantt.find("no host").y < gantt.find("b").y
    assert gantt.point(*gantt.find("b").at)[""] == "b"


# ---- Moving about ----

def test_a_drag_zooms_in_and_with_shift_moves(show):
    page = show(SITE)
    gantt = page.gantt

    def in_view():
        hosts = [text.text for text in gantt.texts() if re.fullmatch(r"n\d+", text.text)]
        return gantt.clocks()[0], gantt.clocks()[-1], hosts
    whole = in_view()
    gantt.drag((gantt.x_of("09:58"), gantt.find("n2").y), (gantt.x_of("11:06"), gantt.find("n4").y))
    assert in_view() == ("10:00", "11:00", ["n2", "n3", "n4"])
    assert page.usage("Nodes").clocks() == gantt.clocks()
    gantt.drag((gantt.x_of("10:40"), 200), (gantt.x_of("10:10"), 200), shift=True)
    assert in_view() == ("10:30", "11:30", ["n2", "n3", "n4"])
    page.find("#reset").click()
    assert in_view() == whole


# ---- The tables ----

def test_the_filter(show):
    page = show(SITE)
    found = {
        "n1": ["prep (Meshing)"],
        "N4": ["dat", "hero"],
        "n5": [],
        "n10 reservation": ["dat2"],
        "within dat": ["hero"],
        "within dat2": ["minor"],
        "bank art": ["prep (Meshing)"],
        "mesh allocated": ["prep (Meshing)"],
        "never": ["huge"],
    }
    assert {words: page.filter(words) for words in found} == found


def test_a_name_is_shown_and_stays_text(show):
    name = "</script><b>x</b>"
    page = show(ONE_HOST + jobs_of(a=f'name "{name}"; core 8'))
    assert list(page.rows()) == list(page.rows("#path")) == [f"a ({name})"]
    assert page.gantt.point(*page.gantt.find(f"a ({name})").at)[""] == f"a ({name})"


def test_the_summary_keeps_two_counts_apart(show):
    page = show('cluster c { hosts "n[1-3]"; down "n3"; node 3 { core 8 } }\njob a { core 1; run x }\n')
    summary = page.find("#summary").text
    assert "3 (1 down)" in summary and "1 (1 with no end)" in summary


def test_a_reservation_on_the_critical_path_is_outlined(show):
    page = show(ONE_HOST + jobs_of(a="node 1") + """
        reservation dat { start "2027-01-04T09:00Z"; duration 1h; node 1 }
        reservation other { start "2027-01-04T13:00Z"; duration 1h; node 1 }""")
    assert list(page.rows("#path")) == ["dat", "a"]
    gantt, orange = page.gantt, (0xe8, 0x59, 0x0c, 255)

    def is_outlined(clock):
        return any(gantt.pixel(gantt.x_of(clock) + step, gantt.find("n1").y) == orange for step in range(-2, 4))
    assert is_outlined("09:00") and not is_outlined("13:00")


def test_a_long_path_shows_both_its_ends(show):
    chain = "".join(f"job s{at} {{ after s{at - 1}; core 1; duration 1h; run x }}\n" for at in range(1, 40))
    page = show(ONE_HOST + jobs_of(s0="core 1") + chain)
    rows = page.rows("#path")
    assert list(rows)[0] == "s0" and list(rows.items())[-1] == ("s39", "waits for s38") and "s20" not in rows
    page.find("#path td[colspan] button").click()
    assert list(page.rows("#path")) == [f"s{at}" for at in range(40)]


def test_a_whole_host_list_can_be_copied(show):
    page = show(LONG_NAMES % (8, 8))
    page.find("#bookings .copy").click()
    assert page.filter(Keys.CONTROL + "v") == ["wide"]
    assert page.find("#filter").get_property("value") == ",".join(
        f"frontier-compute-rack07-blade{at:04}.hpc.example.org" for at in range(1, 7))


# ---- Legibility ----

@pytest.mark.parametrize("width", [1300, 390])
@pytest.mark.parametrize("count", [8, 2000])
def test_long_host_names_stay_legible_and_apart(show, count, width):
    page = show(LONG_NAMES % (count, count), width=width)
    names = [text for text in page.gantt.texts() if re.search(r"\d{4}$", text.text)]
    assert len({name.text for name in names}) == len(names) >= 8
    assert all(name.left >= 0 and not name.squeezed for name in names)
    assert all(below.y - above.y >= 12 for above, below in zip(names, names[1:]))
    assert re.fullmatch(r"frontier-compute-rack07-blade\d+\.hpc\.example\.org", page.gantt.point(*names[0].at)[""])


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_names_stand_out_in_each_colour_scheme(show, scheme):
    page = show(SITE, scheme=scheme)
    assert (luminance(background(page)) < 0.1) == (scheme == "dark")
    assert contrast(page.gantt.find("n1").ink, background(page)) >= 4.5
    for name in map(page.gantt.find, ["dat", "hero"]):  # hero fills dat
        assert contrast(name.ink, page.gantt.pixel(name.left - 2, name.y)) >= 4.5


def test_a_phone(show):
    page = show(SITE, width=390)
    assert page.script("return document.documentElement.scrollWidth") == 390
    clocks = [page.gantt.find(clock) for clock in page.gantt.clocks()]
    assert len(clocks) >= 3 and all(left.right < right.left for left, right in zip(clocks, clocks[1:]))
    assert page.gantt.tap(*page.gantt.find("hero").at)[""] == "hero"
    assert page.fits_across("#tooltip")
    assert page.usage("Cores").tap(page.gantt.x_of("09:00"), 40)["Cores used"] == "2 of 80"
    assert page.rows()["huge"].startswith("300 node") and page.fits_across("#bookings td:last-child .trouble")
