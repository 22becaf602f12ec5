"""The manual's examples run, and leave the rows that it shows."""

import re
import shlex

import pytest

from support import ROOT

PAGES = ["runbook", "operations"]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def blocks(text):
    return re.findall(r"(?s)```(sql|sh)\n(.*?)```", text)


def model_file(sql):
    return {re.match(r"-- (\S+)", sql)[1]: sql}


def literal(cell):
    return cell if cell.isdigit() else f"date '{cell}'" if re.fullmatch(r"[\d-]{10}", cell) else f"'{cell}'"


class Example:
    """A pattern's model, and the three columns of its before-and-after table."""

    def __init__(self, section):
        self.name, self.columns, self.source = re.search(
            r"(?s)models/(\w+).*?select (.*?) from {{ ref\('(\w+)", section
        ).groups()
        table = re.search(r"(?s)\| Stored .*?---\|\n(.*?)(\n\n|\Z)", section)[1]
        cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
        self.stored, self.delivered, self.after = (list(filter(None, column)) for column in zip(*cells, strict=True))

    def source_file(self, rows):
        values = ", ".join(f"({', '.join(map(literal, row.split(', ')))})" for row in rows)
        return {f"models/{self.source}.sql": f"select * from (values {values}) as given ({self.columns})"}

    def held_by(self, project):
        width = len(self.after[0].split(", "))
        return sorted(
            ", ".join(map(str, row[:width])).replace("True", "true").replace("False", "false")
            for row in project.rows(self.name)
        )


@pytest.mark.engines("lake")
def test_the_manuals_examples(project):
    patterns = page("patterns")
    examples = [Example(section) for section in patterns.split("\n## ") if "| Stored" in section]
    assert len(examples) == 8
    for _, sql in blocks(patterns):
        project.write(model_file(sql))
    for rows in ("stored", "delivered"):
        for example in examples:
            project.write(example.source_file(getattr(example, rows)))
        project.dbt("run")
    for example in examples:
        assert example.held_by(project) == sorted(example.after), example.name
    assert [amount for _, amount in project.rows("monthly_orders")] == [35, 70]
    assert sorted(total for _, total in project.rows("rolling_sales")) == [10, 35, 75]

    for name in PAGES:
        for language, text in blocks(page(name)):
            if language == "sql":
                project.write(model_file(text))
                project.dbt("run", "--select", *model_file(text))
            else:
                for command in text.splitlines():
                    project.dbt(*shlex.split(command)[1:])
    assert sorted(amount for _, amount in project.rows("first_sales")) == [10, 20, 30]


@pytest.mark.slow
@pytest.mark.engines("lake")
def test_the_readmes_model_on_the_lakes_profile(project, monkeypatch):
    (profile,) = re.findall(r"(?s)```yaml\n(.*?)```", page("lake"))
    (model,) = [text for language, text in blocks((ROOT / "README.md").read_text("utf-8")) if language == "sql"]
    project.write(
        {
            "dbt_project.yml": "{name: shop, profile: shop}",
            "profiles.yml": profile,
            "models/sources.yml": "sources: [{name: shop, schema: main, tables: [name: orders]}]",
            "models/totals.sql": model,
            "macros/send.sql": "{% macro send(sql) %}{% do run_query(sql) %}{% endmacro %}",
        }
    )
    monkeypatch.chdir(project.folder)

    def load_after(sql):
        project.dbt("run-operation", "send", "--args", f"sql: {sql}")
        return project.dbt("run").results["totals"].message

    load_after("create table lake.orders as from (values (1, 10), (2, 20)) as given (customer_id, amount)")
    assert load_after("insert into lake.orders values (3, 5)") == (
        "inserted 1, updated 0, deleted 0; recomputed only the rows that follow changes in orders by customer_id"
    )
    assert list((project.folder / "shop.ducklake.files/main/totals").glob("*.parquet"))


def test_the_pages_that_the_code_names_exist():
    files = [*(ROOT / "macros").rglob("*.sql"), *(ROOT / "src").rglob("*.py"), *(ROOT / "tests").rglob("*.py")]
    named = {name for path in files for name in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text(encoding="utf-8"))}
    assert named
    assert not [name for name in named if not (ROOT / name).exists()]


def test_links_lead_somewhere():
    for path in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
            linked = path.parent / target if target else path
            assert linked.exists(), f"{path.name} links to {target}"
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8")) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{path.name} links to {target}#{anchor}"
