"""A table of text as Markdown or LaTeX."""

from collections.abc import Sequence
from typing import NamedTuple

_TO_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"$\sim$", "−": "$-$"}
)


class Table(NamedTuple):
    """A titled table of text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """Return the table as Markdown, without its title."""
        return markdown_table(self.header, self.rows)

    def latex(self) -> str:
        """Return the table as LaTeX, which needs the booktabs and adjustbox packages."""

        def line(cells: Sequence[str]) -> str:
            # The braces keep a leading bracket from reading as an argument of the last line's end.
            return "{}" + " & ".join(cell.translate(_TO_LATEX) for cell in cells) + r" \\"

        lines = [
            rf"\begin{{table}}\centering\caption{{{self.title.translate(_TO_LATEX)}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}\toprule",
            line(self.header) + r" \midrule",
            *map(line, self.rows),
            r"\bottomrule\end{tabular}\end{adjustbox}\end{table}",
        ]
        return "\n".join(lines) + "\n"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a Markdown table whose first column is flush left, and the others flush right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(map(line, [header, rule, *rows]))
