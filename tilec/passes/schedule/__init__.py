"""Orders each loop's work round its asynchronous products."""

from tilec.passes.schedule.driver import schedule_loops

__all__ = ["schedule_loops"]
