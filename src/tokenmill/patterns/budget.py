"""A count of the work that building tables takes, so that a hopeless pattern is refused promptly."""

from tokenmill import limits
from tokenmill.errors import LimitError

# NumPy handles about this many cells in the time that Python takes for one step.
CELLS_IN_A_STEP = 64


class Budget:
    """Counts steps and not seconds, so every machine accepts the same patterns."""

    def __init__(self, subject: str, steps: int = limits.PATTERN_STEPS) -> None:
        self.subject = subject
        self.steps = steps

    def spend(self, steps: int = 0, *, cells: int = 0) -> None:
        self.steps -= steps + cells // CELLS_IN_A_STEP
        self.require(self.steps >= 0, "has too many states")

    def require(self, condition: bool, fault: str) -> None:
        if not condition:
            raise LimitError(f"{self.subject} {fault}; shorten its repeats or use fewer alternatives")
