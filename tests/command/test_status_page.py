"""The page of `idem status --html`, in a real browser. All the tests read the logs of one project."""

import re

import pytest

from support.arrivals import Arrivals, day, windowed
from support.browser import CHROMIUM, chromium, opened
from support.project import Project
from support.status_checks import RECOMPUTED

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("status page"),
    pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or its path in IDEM_CHROMIUM"),
]

MARKUP = "</script><img src=x onerror=alert(1)><b>é</b>"
TIME = r"\d+\.\d\d s \(full: \d+\.\d\d s\)"
DRAWN = "() => [...document.querySelectorAll('.chart')].map((chart) => chart.querySelector('svg')?.clientWidth > 200)"
BEYOND = ".mark-rect path[fill='#e8780c']"
MODELS = {
    "staging/sales": windowed(),
    "staging/scoped": windowed(select=f"*, '{MARKUP}' as tenant", scope={"tenant": MARKUP}),
    "staging/whole": "{{ config(materialized='replace') }} select 1 as id",
    "marts/totals": RECOMPUTED + "select day, sum(amount) as amount from {{ ref('passed_on') }} group by day",
    "marts/passed_on": "{{ config(materialized='view') }} select * from {{ ref('sales') }}",
    "marts/ranks": RECOMPUTED + "select *, rank() over (order by amount) as place from {{ ref('totals') }}",
    "marts/both": RECOMPUTED + "select id from {{ ref('sales') }} union all select id from {{ ref('scoped') }}",
    "marts/audited": "{{ config(materialized='merge_upsert', unique_key='id') }} from {{ source('raw', 'events') }}",
}
PROPERTIES = """models:
  - {name: scoped, config: {meta: {lookback_days: 3}}}
  - {name: audited, config: {meta: {audit: true}}, columns: [{name: day, data_tests: [unique]}]}
"""


@pytest.fixture(scope="module")
def shop(new_engine, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"), new_engine("duckdb"))
    project.write({f"models/{name}.sql": sql for name, sql in MODELS.items()})
    project.write({"models/sales.yml": PROPERTIES})
    source = Arrivals(project, days=12, delays=(0, 6))
    source.run(8, "--exclude", "audited")
    for _ in range(2):
        source.run(9, "--select", "sales", "totals", "ranks")
    source.deliver(10)
    project.refusal("run", "--exclude", "both", "whole", vars={"lookback_days": 9})
    project.engine.query(f"update main__idem.sales__log set load_window = '{MARKUP}' where version = 4")
    billed = """'{"costs": {"part": {"bytes": 20000000}, "everything": {"bytes": 3000000000}}}'"""
    project.engine.query(f"update main__idem.totals__log set state = json_merge_patch(state, {billed})")
    return project


@pytest.fixture(scope="module")
def file(idem, shop):
    assert idem("status", *shop.location(), "--html", shop.folder / "status.html").code == 1
    return shop.folder / "status.html"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, file):
    with opened(browser, file, permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


def card(page, name):
    found = page.locator("article", has=page.locator(f"h3:text-is('{name}')"))
    found.scroll_into_view_if_needed()
    return found


def tab_to(page, element):
    for _ in range(60):
        page.keyboard.press("Tab")
        if element.evaluate("(element) => element === document.activeElement"):
            return
    pytest.fail("Tab does not reach it")


def test_each_finding_comes_once_with_its_cause(page):
    titles = page.locator("#attention a").all_inner_texts()
    findings = dict(zip(titles, page.locator("#attention li div").all_inner_texts(), strict=True))
    assert titles == ["audited", "sales", f"scoped (tenant = {MARKUP})", "both"]
    assert re.search("was refused at .*: the test unique_audited_day got 5 results", findings["audited"])
    assert "behind sales and scoped" in findings["both"]
    assert "in models/staging/sales.sql" in findings["sales"]
    assert "in models/sales.yml" in findings[titles[2]]
    assert page.locator("img, b").count() == 0


def test_each_recompute_has_its_extent_and_reason(page):
    totals = card(page, "totals")
    assert totals.locator(".extent").all_inner_texts() == ["part", "part", "everything"]
    assert "only the rows that follow changes in sales" in totals.inner_text()
    assert "a change in totals can reach any row" in card(page, "ranks").inner_text()
    assert card(page, "ranks").locator("samp").inner_text().startswith("RANK() OVER")
    totals.locator("summary").click()
    totals.locator("table").wait_for()
    assert {"Recomputed", "Why"} <= set(totals.locator("th").all_inner_texts())
    assert "Days changed" not in totals.inner_text()


def test_the_graph_shows_where_a_change_went(page):
    boxes = {box.get_attribute("data-name"): box for box in page.locator("#graph .box").all()}
    outcomes = {name: box.get_attribute("class").removeprefix("box ") for name, box in boxes.items()}
    assert outcomes == dict.fromkeys(["sales", "scoped", "totals"], "part") | {
        "ranks": "everything",
        "audited": "refused",
        "whole": "idle",
        "both": "idle",
    }
    links = page.locator("#graph .link").evaluate_all("(all) => all.map(({dataset}) => [dataset.from, dataset.to])")
    assert sorted(links) == [["sales", "both"], ["sales", "totals"], ["scoped", "both"], ["totals", "ranks"]]
    for parent, child in links:
        assert boxes[parent].bounding_box()["x"] < boxes[child].bounding_box()["x"]
    assert re.search(TIME, boxes["sales"].text_content())
    assert "20.0 MB (full: 3.0 GB)" in boxes["totals"].text_content()
    boxes["ranks"].click()
    assert page.locator("article:target h3").inner_text() == "ranks"


def test_the_charts_say_how_late_and_what_they_leave_out(page):
    sales = card(page, "sales")
    days, rows = sales.locator("[data-chart=days]"), sales.locator("[data-chart=rows]")
    days.locator(BEYOND).hover()
    tooltip = page.locator("#vg-tooltip-element").inner_text()
    assert re.search(r"Days late\W+5 to 6", tooltip), tooltip
    assert MARKUP in tooltip
    assert f"{day(3)}..{day(4)}, {day(10)}" in tooltip
    assert days.locator(".late_marks text").all_text_contents() == ["5 to 6 days late"]
    bar, label = (days.locator(each).bounding_box() for each in (BEYOND, ".late_marks text"))
    assert label["x"] > bar["x"] + bar["width"]
    assert set(days.locator(".role-axis-title text").all_text_contents()) == {
        "Day of the rows",
        "Loads, by their time (UTC)",
    }
    assert "beyond the edge" in sales.locator(".legend").first.inner_text()
    assert "Mark is how far a table has got" in page.inner_text("#terms")
    rows.locator("svg").wait_for()
    assert [rows.locator(f".{name}_marks path:visible").count() for name in ("cut_off", "no_rows")] == [1, 1]
    assert rows.locator(".cut_off_count_marks text").all_text_contents() == ["12"]


def test_the_keyboard_copies_each_command_and_opens_the_figures(page):
    commands = page.locator(".command").all()
    assert len(commands) == page.locator("code").count() > 1
    for command in commands:
        tab_to(page, command.locator("button"))
        page.keyboard.press("Enter")
        command.get_by_text("Copied").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == command.locator("code").inner_text()
    tab_to(page, card(page, "sales").locator("summary"))
    page.keyboard.press("Enter")
    assert re.search(TIME, card(page, "sales").locator("tbody tr").first.inner_text())


def test_a_phone(browser, file):
    with opened(browser, file, width=390, height=800, has_touch=True, is_mobile=True) as page:
        sales = card(page, "sales")
        sales.locator("summary").tap()
        newest = sales.locator("tbody tr").first
        assert newest.locator("[data-name='Days late']").inner_text() == "5 to 6"
        for element in (*newest.locator("td:visible").all(), *page.locator("button, .legend").all()):
            box = element.bounding_box()
            assert 0 <= box["x"] < box["x"] + box["width"] <= 390
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_hidden_charts_come_back_after_a_resize(page):
    chart = card(page, "sales").locator("[data-chart=days]")
    chart.locator("svg").wait_for()
    page.fill("#filter", "whole")
    page.set_viewport_size({"width": 1000, "height": 900})
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.fill("#filter", "")
    card(page, "sales")
    fits = "(chart) => chart.querySelector('svg')?.getAttribute('width') == chart.clientWidth"
    page.wait_for_function(fits, arg=chart.element_handle())
    assert chart.locator(".mark-rect path:visible").count() > 3


def test_printing_draws_every_chart(browser, file):
    with opened(browser, file, height=300) as page:
        assert not any(page.evaluate(DRAWN))
        on_print = f"({{matches}}) => matches && (window.printed = ({DRAWN})())"
        page.evaluate(f"matchMedia('print').addEventListener('change', {on_print})")
        page.pdf()
        assert page.evaluate("window.printed") == [True] * page.locator(".chart").count()


def test_the_filter(page):
    for words, expected in {
        "WHOLE": ["whole"],
        "refused": ["audited"],
        "marts merge_upsert": ["audited"],
        "recompute_changed part": ["totals"],
        "<b>nowhere": [],
    }.items():
        page.fill("#filter", words)
        assert page.locator("article:visible h3").all_inner_texts() == expected
    assert page.get_by_role("status").inner_text() == "No model matches “<b>nowhere”."
    page.click("#attention a:text-is('both')")
    assert page.locator("article:target:visible h3").inner_text() == "both"


def test_a_card_with_no_days_gives_its_room_to_the_rows(page):
    whole = card(page, "whole")
    assert whole.locator("figure").bounding_box()["width"] > whole.bounding_box()["width"] * 0.7


@pytest.mark.parametrize(
    ("selection", "layers"), [(["marts"], ["marts"]), (["audited", "whole"], ["staging", "marts"])]
)
def test_a_selection_keeps_the_layers_names_and_order(idem, shop, browser, tmp_path, selection, layers):
    idem("status", *shop.location(), "--html", tmp_path / "some.html", "--select", *selection)
    with opened(browser, tmp_path / "some.html") as page:
        assert page.locator(".layer h2").all_inner_texts() == layers
        assert page.locator("#graph .heading").all_text_contents() == layers
