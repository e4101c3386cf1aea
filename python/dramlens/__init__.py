"""Where did this call's DRAM bytes come from? `measure` one call, `profile` a block, or `load` a run's folder."""

from .errors import CountersUnavailable, Error, NotCounted
from .measurement import Measurement, measure
from .profiling import Run, profile
from .report import Report, load

__all__ = ["CountersUnavailable", "Error", "Measurement", "NotCounted", "Report", "Run", "load", "measure", "profile"]
