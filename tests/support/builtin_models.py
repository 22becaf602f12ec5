"""Small models on dbt's own materializations, for `idem verify` to judge."""

import shutil

APPENDS = "{{ config(materialized='incremental') }} select 1 as id"


def uninstall_idem(project):
    """These models need none of idem's macros, and dbt is much quicker without them."""
    (project.folder / "packages.yml").unlink()
    shutil.rmtree(project.folder / "dbt_packages")
    return project


def table(select, settings=""):
    return f"{{{{ config(materialized='table', {settings}) }}}} {select}"


def changes_on_rerun(first, then):
    """A model whose one row holds `first` when it is built from nothing, and `then` after any other run."""
    return (
        "{{ config(materialized='incremental', unique_key='id') }} "
        f"select 1 as id, {{% if is_incremental() %}} {then} {{% else %}} {first} {{% endif %}} as surplus"
    )
