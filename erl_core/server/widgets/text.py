"""Text for Streamlit's labels, captions, alerts and metrics, all of which read Markdown."""

import re
from datetime import datetime

from erl_core.domain.wording import count


def plain(text: object) -> str:
    """Users' text on one line, shown as it is."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(str(text).split()))
    # Addresses, emoji codes and arrows are found after escapes are undone. An invisible word joiner hides them.
    return re.sub(r"\\[:@](?=\S)|(?<=www)(?=\\\.)|\\[-<>](?=\\[-=>])", "\\g<0>\u2060", escaped, flags=re.IGNORECASE)


def duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    return count(round(seconds / 60), "minute") if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def memory(megabytes: float) -> str:
    return f"{max(100, round(megabytes, -2)):.0f} MB" if megabytes < 950 else f"{megabytes / 1000:.1f} GB"


def moment(time: datetime) -> str:
    """A stored time, in the server's time zone. pandas's timestamps have no `astimezone()` without an argument."""
    return f"{datetime.fromtimestamp(time.timestamp()):%Y-%m-%d %H:%M}"
