"""No load drops a table's row policies, policy tags or key, and idem's own tables are protected like it."""

import base64
import json
import re

import pytest
import yaml
from google.cloud.bigquery import EncryptionConfiguration, PolicyTagList, SchemaField

from support.emulator.planting import failing, sent_through
from support.project import Project
from support.sqlcheck import Checker

pytestmark = [pytest.mark.engines("bigquery"), pytest.mark.slow]

KEY = "projects/p/locations/us/keyRings/r/cryptoKeys/k"
TAG = "projects/p/locations/us/taxonomies/1/policyTags/2"
FEED = {"unique_key": "email", "meta": {"version_by": "seq", "watermark": "seq", "delete_when": "gone"}}
PEOPLE = "select 1 as id, 'a@b' as email, 0 as v"
EDITED = PEOPLE.replace("0 as v", "1 as v")


def events(*rows):
    return " union all ".join(f"select '{email}' as email, {seq} as seq, {gone} as gone" for email, seq, gone in rows)


class Warehouse:
    def __init__(self, project):
        self.project, self.engine, self.client = project, project.engine, project.engine.client
        self.checker = Checker(lambda *name: self.client.get_table(".".join(name)))

    def model(self, name, pattern, sql, declares_tag=False, **config):
        if declares_tag:
            config["persist_docs"] = {"columns": True}
            described = {"name": name, "columns": [{"name": "email", "policy_tags": [TAG]}]}
            self.project.write({f"models/{name}.yml": yaml.safe_dump({"models": [described]})})
        self.project.write({f"models/{name}.sql": f"{{{{ config({dict(config, materialized=pattern)!r}) }}}}{sql}"})

    def run(self, *arguments):
        """Returns the refusals by model. ZetaSQL checks what the other models sent."""
        self.last = self.project.attempt("run", *arguments)
        assert self.last.results, self.last.output()
        refused = {name: each.message for name, each in self.last.results.items() if each.status != "success"}
        sent = [sql for name, sql in self.last.statements if name in self.last.results and name not in refused]
        assert [finding for sql in sent for finding in self.checker.check(sql)] == []
        return refused

    def dataset(self, name):
        return self.engine.schema + "__idem" * ("__" in name)

    def table(self, name):
        return self.client.get_table(f"{self.dataset(name)}.{name}")

    def restrict(self, name):
        on = f"on {self.engine.relation(name)} grant to"
        self.engine.query(f"create row access policy all_rows {on} ('allUsers') filter using (true)")

    def policies(self, name):
        view = f"`{self.engine.database}`.`{self.dataset(name)}`.INFORMATION_SCHEMA.ROW_ACCESS_POLICIES"
        found = self.engine.query(f"select row_access_policy_name from {view} where table_name = '{name}'")
        return [policy for (policy,) in found]

    def tag(self, name, column="email"):
        table = self.table(name)
        table.schema = [
            SchemaField(column, field.field_type, policy_tags=PolicyTagList([TAG])) if field.name == column else field
            for field in table.schema
        ]
        self.client.update_table(table, ["schema"])

    def tagged(self, name):
        return [field.name for field in self.table(name).schema if field.policy_tags and field.policy_tags.names]

    def key(self, name):
        encryption = self.table(name).encryption_configuration
        return encryption and encryption.kms_key_name.removesuffix("/cryptoKeyVersions/1")

    def staging(self, name):
        """The text of the last run from each staging table's creation on."""
        return re.split(r"create table (?=\S+__idem_stage_)", "\n".join(self.last.sql(name)))[1:]


@pytest.fixture
def warehouse(project):
    return Warehouse(project)


def test_a_rebuild_keeps_policies_and_tags_or_is_refused(warehouse):
    recomputed = {
        "same_columns": (EDITED, {}),
        "new_column": (f"{EDITED}, 2 as w", {}),
        "lost_column": ("select 1 as id, 'a@b' as email", {}),
        "new_layout": (EDITED, {"cluster_by": "id"}),
        "tagged_new_layout": (EDITED, {"cluster_by": "id"}),
        "tagged_new_type": ("select 1 as id, 5 as email, 1 as v", {}),
    }
    rebuilt = {"unique_key": "id", "meta": {"on_logic_change": "rebuild"}}
    for name in recomputed:
        warehouse.model(name, "recompute_changed", PEOPLE)
    warehouse.model("new_logic", "merge_upsert", PEOPLE, **rebuilt)
    warehouse.model("declared", "recompute_changed", PEOPLE, declares_tag=True)
    assert warehouse.run() == {}
    by_hand = [*recomputed, "new_logic"]
    for name in by_hand:
        warehouse.tag(name)
        if not name.startswith("tagged"):
            warehouse.restrict(name)

    for name, (sql, config) in recomputed.items():
        warehouse.model(name, "recompute_changed", sql, **config)
    warehouse.model("new_logic", "merge_upsert", EDITED.replace("1 as id", "2 as id"), **rebuilt)
    warehouse.model("declared", "recompute_changed", EDITED, declares_tag=True, cluster_by="id")
    refused = warehouse.run()
    causes = {
        "lost_column": "while it has row access policies",
        "new_layout": "cluster_by has changed. A new table would lose its row access policies",
        "tagged_new_layout": "would lose the policy tags.* of email.*policy_tags",
        "tagged_new_type": "a change of type would lose the policy tags",
    }
    assert refused.keys() == causes.keys(), refused
    for name, cause in causes.items():
        assert re.search(cause, refused[name], re.DOTALL), refused[name]
        assert warehouse.project.rows(name) == [(1, "a@b", 0)]
    for name in by_hand:
        assert warehouse.tagged(name) == ["email"], name
        assert warehouse.policies(name) == ["all_rows"] * (not name.startswith("tagged")), name
    assert warehouse.project.rows("same_columns") == warehouse.project.rows("declared") == [(1, "a@b", 1)]
    assert warehouse.project.rows("new_column") == [(1, "a@b", 1, 2)]
    assert warehouse.project.rows("new_logic") == [(2, "a@b", 1)]
    assert (warehouse.table("declared").clustering_fields, warehouse.tagged("declared")) == (["id"], ["email"])
    assert warehouse.policies("declared") == []


def test_an_account_that_may_not_list_policies_keeps_them_too(warehouse):
    def as_an_editor(_model, sql, execute):
        return execute(re.sub(r"select [^;]*ROW_ACCESS_POLICIES[^;]*", failing("", "Access Denied"), sql))

    for name in ("restricted", "open"):
        warehouse.model(name, "recompute_changed", PEOPLE)
    assert warehouse.run() == {}
    warehouse.restrict("restricted")
    with sent_through(as_an_editor):
        assert warehouse.run("--full-refresh") == {}
    assert warehouse.policies("restricted") == ["all_rows"]
    assert "row access policy" not in "".join(warehouse.last.sql("open"))


def test_a_restore_brings_no_column_back_without_its_tag(warehouse):
    for sql in (PEOPLE, "select 1 as id, 1 as v"):
        warehouse.model("people", "merge_upsert", sql, unique_key="id", on_schema_change="sync_all_columns")
        assert warehouse.run() == {}
        if sql == PEOPLE:
            warehouse.tag("people")
            warehouse.tag("people", "id")
    refusal = warehouse.project.operation("restore", model="people", version=1).output()
    assert "email would come back as STRING without its policy tag" in refusal

    warehouse.engine.query(f"alter table {warehouse.engine.relation('people')} add column email string")
    warehouse.tag("people")
    warehouse.restrict("people")
    restored = warehouse.project.operation("restore", model="people", version=1)
    assert restored.success, restored.output()
    assert warehouse.project.rows("people", "id, email, v") == [(1, "a@b", 0)]
    assert (warehouse.tagged("people"), warehouse.policies("people")) == (["id", "email"], ["all_rows"])


def test_staging_the_log_and_side_tables_are_protected_like_their_table(warehouse, tmp_path):
    first, second = events(("a", 1, False), ("b", 2, True)), events(("c", 3, False), ("d", 4, True))
    options = {"kms_key_name": KEY, "resource_tags": {"p/env": "prod"}}
    warehouse.model("born", "cdc_apply", first, declares_tag=True, **FEED, **options)
    warehouse.model("later", "cdc_apply", first, **FEED)
    warehouse.model("unkeyed", "replace", PEOPLE)
    assert warehouse.run() == {}
    for name in ("born", "born__log", "born__tombstones"):
        assert (warehouse.key(name), warehouse.table(name).resource_tags) == (KEY, {"p/env": "prod"})
    assert (warehouse.tagged("born__tombstones"), warehouse.tagged("born__log")) == (["email"], [])
    assert warehouse.staging("born")
    for text in warehouse.staging("born"):
        assert re.match(rf"(?s)(\S+)[^;]*kms_key_name='{KEY}'[^;]*limit 0;[^;]*policy [^;]* on \1 grant to", text)

    # The table alone is given a key, a tag and a policy by hand.
    later = warehouse.engine.relation("later")
    warehouse.engine.query(f"create or replace table {later} options (kms_key_name = '{KEY}') as select * from {later}")
    warehouse.tag("later", "seq")
    warehouse.restrict("later")
    warehouse.model("later", "cdc_apply", second, **FEED)
    warehouse.model("unkeyed", "truncate_insert", PEOPLE, kms_key_name=KEY)
    refused = warehouse.run("--exclude", "born")
    assert list(refused) == ["unkeyed"], refused
    assert re.search("(?s)cannot add a key.*--full-refresh", refused["unkeyed"])
    assert warehouse.key("later__log") == warehouse.key("later__tombstones") == KEY
    assert warehouse.tagged("later__tombstones") == ["seq"]
    assert {"table_mark", "state"} <= set(warehouse.tagged("later__log"))
    assert (warehouse.policies("later__tombstones"), warehouse.policies("later__log")) == (["idem_loader"], [])
    tombstones = warehouse.engine.relation("later__tombstones", warehouse.dataset("later__tombstones"))
    assert warehouse.engine.query(f"select email from {tombstones} order by 1") == [("b",), ("d",)]

    # To another account the tombstones look empty, so an old event would bring a deleted row back.
    claims = base64.urlsafe_b64encode(json.dumps({"email": "other@example.com"}).encode()).decode()
    login, warehouse.engine.login = warehouse.engine.login, warehouse.engine.login | {"token": f"a.{claims}.c"}
    other = Warehouse(Project(tmp_path / "other", warehouse.engine))
    warehouse.engine.login = login
    other.model("later", "cdc_apply", events(("d", 3, False)), **FEED)
    assert "only the account that made later__tombstones" in other.run()["later"]
    assert warehouse.key("later__refusal") == KEY

    assert warehouse.run("--exclude", "born", "--full-refresh") == {}
    assert warehouse.key("unkeyed") == warehouse.key("later") == warehouse.key("later__tombstones") == KEY
    assert (warehouse.policies("later"), warehouse.policies("later__tombstones")) == (["all_rows"], ["idem_loader"])
    assert warehouse.tagged("later") == warehouse.tagged("later__tombstones") == ["seq"]


def test_a_datasets_default_key_serves_from_the_first_load(warehouse):
    dataset = warehouse.client.get_dataset(warehouse.engine.schema)
    dataset.default_encryption_configuration = EncryptionConfiguration(KEY)
    warehouse.client.update_dataset(dataset, ["default_encryption_configuration"])
    warehouse.model("people", "replace", PEOPLE)
    assert warehouse.run() == {}
    assert warehouse.key("people") == warehouse.key("people__log") == KEY
    assert {KEY in text.split(" as\n")[0] for text in warehouse.staging("people")} == {True}
