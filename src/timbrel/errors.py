"""Errors whose message is meant for the user: one or two lines with the cause and the remedy."""


class TimbrelError(Exception):
    """The job could not be done."""


class InputError(TimbrelError, ValueError):
    """An argument, an array or a table is not usable as given."""


class AudioError(InputError):
    """A file holds no usable audio, or too little of it. In a batch this costs only that file."""


class FilterError(InputError):
    """A `where` condition cannot be read."""


class TooFewLabelsError(TimbrelError):
    """A field does not have enough labels to be learned."""
