"""Picks a model's settings at random, among those that go together."""

from histories.occasions import LIST_VARS, TENANT_VARS
from histories.setups import CDC, DELETE, HISTORY, LOOKBACK, RELOADS, SOFT_SYNC, UPSERT, WATERMARK, Setup

# A batch goes through these in turn, so that even a small one meets most.
KINDS = [
    (LOOKBACK, "state"), (CDC, "log"), (WATERMARK, "state"), (HISTORY, "log"), (UPSERT, "latest"), (HISTORY, "state"),
    (UPSERT, "state"), (CDC, "queue"), (SOFT_SYNC, "state"), (LOOKBACK, "latest"), (UPSERT, "log"), ("reload", "state"),
    (LOOKBACK, "state"), (HISTORY, "queue"), (WATERMARK, "state"), (CDC, "log"), ("hard_delete_sync", "state"),
    (LOOKBACK, "log"), (UPSERT, "queue"), (LOOKBACK, "state"),
]  # fmt: skip


def random_setup(rng, pattern, source):
    pattern = rng.choice(RELOADS) if pattern == "reload" else pattern
    settings = window_settings(rng, pattern, source) | part_settings(rng, pattern)
    settings |= key_settings(rng, pattern, source, settings)
    if source in ("log", "queue") and pattern != LOOKBACK and not settings["replace_groups"]:
        settings |= feed_settings(rng, pattern, settings)
    if (pattern, source) == (HISTORY, "state"):
        settings["ignored"] = rng.choice([(), ("v", "n"), ("v", "n", "b", "w", "d")])
    layout = rng.choice([None, None, "day", "month"])
    return Setup(pattern, source, has_idle_vars=rng.random() < 0.15, layout=layout, **settings)


def window_settings(rng, pattern, source):
    may_have_one = source != "queue" and (pattern in (UPSERT, CDC) or (pattern, source) == (HISTORY, "log"))
    if pattern not in (LOOKBACK, WATERMARK) and not (may_have_one and rng.random() < 0.9):
        return {}
    how = rng.choice(["window"] * 5 + ["own", "none"])
    if pattern == LOOKBACK:
        w, days = ("date", 0) if how == "own" else (rng.choice(["date", "datetime"]), rng.choice([None, 0, 1, 3]))
        return {"has_window": True, "filter": how, "w": w, "lookback_days": days}
    w = rng.choice(["date", "datetime"] * 3 + ["int", "int", "padded", "nan"] + ["digits"] * (how != "own"))
    # A model that itself ranks by digits in text is wrong, and so would its rebuild be.
    w = "padded" if (w, source) == ("digits", "latest") else w
    if how == "own":
        return {"has_window": pattern == WATERMARK or rng.random() < 0.7, "filter": how, "w": w}
    days = rng.choice([None, None, 0, 1, 3] if w in ("date", "datetime") else [None, None, 0])
    return {"has_window": True, "filter": how, "w": w, "lookback_days": days}


def part_settings(rng, pattern):
    if rng.random() < 0.45:
        return {}
    forgot = pattern not in RELOADS and rng.random() < 0.25
    return {"part_var": rng.choice(TENANT_VARS + LIST_VARS), "has_scope": not forgot, "forgot_scope": forgot}


def key_settings(rng, pattern, source, settings):
    if source == "state" and pattern in (*RELOADS, LOOKBACK, WATERMARK) and rng.random() < 0.5:
        return {}
    key = rng.choice([("id",), ("tenant", "id")])
    # Ids that tenants share are a mistake with a key of `id` alone, which only a scope of one value can bring to light.
    can_share = len(key) == 2 or (settings.get("has_scope") and settings["part_var"] in TENANT_VARS)
    has_version = source in ("log", "queue") or (source == "state" and pattern != HISTORY and rng.random() < 0.4)
    version_by = rng.choice([("v",), ("v",) if pattern == HISTORY else ("v", "n")]) if has_version else ()
    return {
        "key": key,
        "shares_ids": bool(can_share) and rng.random() < 0.7,
        "version_by": version_by,
        "v": rng.choice(["int", "int", "day", "day", "padded", "digits"]) if has_version else "int",
        "replace_groups": pattern == UPSERT and source != "latest" and rng.random() < 0.3,
    }


def feed_settings(rng, pattern, settings):
    choices = {UPSERT: ["u"], HISTORY: ["u", "uud", "uud", "ud"], CDC: ["uuud", "uud", "uuuuuuuuddt", "uuuuddt"]}
    chosen = {"operations": rng.choice(choices[pattern])}
    if DELETE in chosen["operations"]:
        chosen["on_tie"] = rng.choice(["delete", "keep", None])
    if pattern != HISTORY:
        chosen["keep_if_null"] = rng.choice([(), (), (), ("a",), ("a", "b"), settings.get("w") != "nan" or ()])
        chosen["soft_delete"] = pattern == CDC and rng.random() < 0.4
    return chosen
