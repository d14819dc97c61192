"""A comparison as one page that needs no script and no other file."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from tokenmill.printable import printable
from tokenmill.seeing import figures
from tokenmill.seeing.comparison import Comparison
from tokenmill.seeing.pieces import pieces_of

# The largest files and scripts get charts and samples. The tables have them all.
MOST_CHARTS = 12


def render_page(comparison: Comparison) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Escaping keeps markup out; this shows the characters that reorder or hide text.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    page = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return page.render(comparison=comparison, figures=figures, pieces_of=pieces_of, most_charts=MOST_CHARTS)
