"""Which BigQuery statements `verify` takes for writes, and to where."""

import pytest

from dbt_idem.analyser.script import split_script
from dbt_idem.verify.writes import written_name

CANNOT_TELL = ()


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("/* insert */ select * from d.t", None),
        ("assert (select 1 from d.t) = 1 as 'delete from d.t'", None),
        ("insert into `p`.`d`.`t`(a) select a from other.t", ("p", "d", "t")),
        ("insert my-project-1.d.t values (1)", ("my-project-1", "d", "t")),
        ("begin update `p.d.t` x set a = 1 where true", ("p", "d", "t")),
        ("if true then delete d . t where true", ("d", "t")),
        ("merge into d.t using s on false when not matched then insert row", ("d", "t")),
        ("create or replace temp table t as select * from d.t", ("t",)),
        ("create table if not exists d.t clone e.t", ("d", "t")),
        ("drop schema if exists d cascade", ("d", "")),
        ("truncate table d.t", ("d", "t")),
        ("call d.procedure()", CANNOT_TELL),
        ("execute immediate 'drop table d.t'", CANNOT_TELL),
        ("drop all row access policies on d.t", CANNOT_TELL),
        ("set @@dataset_id = 'd'", CANNOT_TELL),
    ],
)
def test_written_name(sql, name):
    assert written_name(split_script(sql, "bigquery")[-1]) == name
