"""The models that the manual prints."""

import re

from support import ROOT


def recipes_in(page):
    """By the name in each one's first line."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return {name: sql for sql, name in re.findall(r"(?s)```sql\n(-- models/(\w+).*?)```", text)}
