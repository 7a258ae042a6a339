"""Keyword arguments as the config's keys."""

import json
import os
from collections.abc import Mapping
from typing import Any


def _plain(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()


def overrides(settings: Mapping[str, Any], prefix: str = "") -> list[str]:
    """One "key.sub=value" for each leaf, so that the rest of a config's section stays."""
    lines = []
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            lines += overrides(value, f"{prefix}{key}.")
        elif value is not None:
            lines.append(f"{prefix}{key}={json.dumps(value, default=_plain, ensure_ascii=False)}")
    return lines
