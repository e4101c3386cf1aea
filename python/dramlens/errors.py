class Error(RuntimeError):
    """Its message names the cause and the remedy."""


class CountersUnavailable(Error):
    """This machine, user or process cannot read a GPU's counters now."""


class NotCounted(Error):
    """The call ran, but there is no figure for all of its bytes."""
