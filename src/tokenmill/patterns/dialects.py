"""The two dialects, by the name of the library that reads each."""

from typing import Literal

from tokenmill.patterns.budget import Budget
from tokenmill.patterns.fancy import FancyParser
from tokenmill.patterns.oniguruma import OnigurumaParser
from tokenmill.patterns.parser import Parser
from tokenmill.patterns.tree import Node

Dialect = Literal["tokenizers", "tiktoken"]
PARSERS: dict[Dialect, type[Parser]] = {"tokenizers": OnigurumaParser, "tiktoken": FancyParser}


def parse(regex: str, dialect: Dialect, budget: Budget) -> Node:
    return PARSERS[dialect](regex, budget).parse()
