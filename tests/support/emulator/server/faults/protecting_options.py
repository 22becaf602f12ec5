"""A table's encryption key and resource tags, and a dataset's default key, are accepted and forgotten."""

import json

from local_bigquery.catalog import options


def apply():
    options.TABLE_OPTIONS["kms_key_name"] = key_option("encryptionConfiguration", "/cryptoKeyVersions/1")
    options.TABLE_OPTIONS["tags"] = options.Option("resourceTags", parse=options.OPTIONS["labels"].parse)
    options.DATASET_OPTIONS["default_kms_key_name"] = key_option("defaultEncryptionConfiguration")


def key_option(field, version=""):
    return options.Option(
        field,
        parse=lambda node, evaluate: {"kmsKeyName": evaluate(node) + version},
        render=lambda value: json.dumps(value["kmsKeyName"]),
    )
