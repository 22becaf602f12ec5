"""Places where the emulator differs from BigQuery's documented behaviour, and what mends each."""

from . import (
    alter_several_columns,
    clone_layout,
    clone_options,
    copy_partition,
    ctas_destination,
    ctas_types,
    merge_in_transaction,
    modified_times,
    nested_fields,
    nested_handlers,
    partition_metadata,
    protecting_options,
    refused_alters,
    required_filter,
    row_count,
    row_policies,
    session_zone,
    set_from_struct,
    widen_numeric,
)

PATCHES = [
    alter_several_columns,
    clone_layout,
    clone_options,
    copy_partition,
    ctas_destination,
    ctas_types,
    merge_in_transaction,
    modified_times,
    nested_fields,
    nested_handlers,
    partition_metadata,
    protecting_options,
    required_filter,
    row_count,
    row_policies,
    session_zone,
    set_from_struct,
    widen_numeric,
    refused_alters,  # after widen_numeric, so that it is asked first
]


def apply():
    for patch in PATCHES:
        patch.apply()
