"""What to tell the user, and what to log, when something other than their input goes wrong."""

import errno
import traceback

from erl_core.domain.errors import ErlinkError

DISK_FULL = "The disk is full, so this was not saved. Earlier work is safe. Free some space and try again."
OUT_OF_MEMORY = (
    "There was not enough memory. Earlier work is safe. "
    "Close other programs, or ask for fewer candidates for each record, and try again."
)


def is_disk_full(error: BaseException) -> bool:
    # DuckDB and Arrow pass on the system's words but not its number.
    words = ("No space left on device", "Disk quota exceeded", "File too large", "not enough space on the disk")
    return getattr(error, "errno", None) == errno.ENOSPC or any(phrase in str(error) for phrase in words)


def message_for(error: BaseException) -> str:
    if isinstance(error, ErlinkError):
        return str(error)
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":
        return OUT_OF_MEMORY
    if is_disk_full(error):
        return DISK_FULL
    return (
        f"Something went wrong in erlink ({type(error).__name__}). Earlier work is safe. The server's log says where."
    )


def trace_for_log(error: BaseException) -> str:
    """The error's type and place. Its text is left out, since libraries quote the values that they choke on."""
    return f"{type(error).__qualname__} at\n{''.join(traceback.format_tb(error.__traceback__))}"
