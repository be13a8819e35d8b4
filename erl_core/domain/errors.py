"""Errors whose message is written for the user: it names the file, the place and the cure."""


class ErlinkError(Exception):
    """The base of every error that erlink raises on purpose."""


class InputError(ErlinkError, ValueError):
    """A file, a setting or a label cannot be used as it is."""


class ModelUnavailable(ErlinkError):
    """A pretrained model could be neither found nor downloaded."""


class Forbidden(ErlinkError):
    """The acting user may not do this."""


class WorkspaceError(ErlinkError):
    """The workspace cannot be opened or written."""
