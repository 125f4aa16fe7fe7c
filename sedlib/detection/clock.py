"""The start time that a field recorder writes into a file's name."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePath

# 20240512_053000, 20240512T053000+1000, 2024-05-12 05.30.00, 20240512$053000Z
_DATE_AND_TIME = re.compile(
    r"(?<!\d)(?=((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ T$]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)"
    r"(Z(?![a-zA-Z])|\(?[+-](?:0\d|1[0-4])(?:00|30|45)(?!\d))?)"
)
_SERIAL_AND_TIME = re.compile(r"\d+\.(\d{12})")  # 5678.240512053000
_UNIX_TIME = re.compile(r"(?=.*[A-F])[5-7][0-9A-F]{7}")  # 5E92B380


def start_time(name: str) -> datetime | None:
    """With a time zone only where the name states or implies one."""
    stem = PurePath(name).stem
    if match := _SERIAL_AND_TIME.fullmatch(stem):
        stem = f"20{match[1]}"
    if _UNIX_TIME.fullmatch(stem):
        return datetime.fromtimestamp(int(stem, 16), UTC)
    for *digits, zone in _DATE_AND_TIME.findall(stem):
        with suppress(ValueError):  # a serial number that looks like a date
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*digits) + zone.lstrip("("))
    return None
