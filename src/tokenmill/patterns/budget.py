"""A count of the work that building tables takes, so that a hopeless pattern is refused promptly."""

from tokenmill import limits
from tokenmill.errors import LimitError

# NumPy handles about this many cells in the time that Python takes for one step.
CELLS_IN_A_STEP = 64
QUOTED_LENGTH = 60


class Budget:
    """Counts steps and not seconds, so every machine accepts the same patterns."""

    def __init__(self, steps: int = limits.PATTERN_STEPS) -> None:
        self.steps = steps
        # What the work is for, as messages name it.
        self.subject = "the pre-tokenizer"

    def spend(self, steps: int = 0, *, cells: int = 0) -> None:
        self.steps -= steps + cells // CELLS_IN_A_STEP
        if self.steps < 0:
            raise self.refusal("takes too many steps to compile")

    def refusal(self, fault: str) -> LimitError:
        return LimitError(f"{self.subject} {fault}; use shorter repeats, fewer alternatives or fewer splits")


def quoted(pattern: str) -> str:
    return repr(pattern if len(pattern) <= QUOTED_LENGTH else pattern[:QUOTED_LENGTH] + "…")
