"""Tables that people open and save in spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from popout.errors import InputError
from popout.files import read_text
from popout.settings.fields import Location, Model, validate

MAX_MB = 50
MISSING = "n/a"
_HEADER_WITHIN_ROWS = 50
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_table(path: Path, model: type[Model]) -> list[Model]:
    """Read a row into ``model`` for each row under the header; other columns are ignored.

    Commas, semicolons or tabs separate the cells. Letter case in the header, rows above it,
    empty rows and decimal commas make no difference. An empty cell takes the field's default.
    """
    text = read_text(path, MAX_MB)
    try:
        delimiter, header_row, header = _find_header(path, text, model)
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))[header_row:]
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}.") from None
    decimal_comma = delimiter != "," and any(
        re.fullmatch(r"\s*-?\d+,\d+\s*", cell) for row in rows for cell in row
    )
    found = []
    for number, row in enumerate(rows, start=header_row + 1):
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue

        def place(_: Location, number: int = number) -> str:
            return f"{path}, row {number}"

        if any(cells[len(header) :]):
            raise InputError(
                f"{place(())}: there are more cells than column names. "
                "If numbers have decimal commas, separate the cells with semicolons."
            )
        values = {
            name: cell[1:] if cell[0] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell
            for name, cell in zip(header, cells, strict=False)
            if name in model.model_fields and cell.lower() not in ("", MISSING)
        }
        found.append(validate(model, values, place, decimal_comma=decimal_comma))
    return found


def _find_header(path: Path, text: str, model: type[Model]) -> tuple[str, int, list[str]]:
    required = {name for name, field in model.model_fields.items() if field.is_required()}
    lacking = required
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter)
        for number, row in zip(range(1, _HEADER_WITHIN_ROWS + 1), rows, strict=False):
            header = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in row]
            lacking = min(lacking, required - set(header), key=len)
            if not lacking:
                while not header[-1]:
                    header.pop()
                if twice := [name for name in model.model_fields if header.count(name) > 1]:
                    raise InputError(f"{path}, row {number}: column {twice[0]} is there twice.")
                return delimiter, number, header
    raise InputError(f"{path} has no column named {', '.join(sorted(lacking))}. Add it.")


def as_text(value: str) -> str:
    """Keep a spreadsheet from running text as a formula.

    >>> as_text("=1+1"), as_text("tired")
    ("'=1+1", 'tired')
    """
    return f"'{value}" if value.startswith(_FORMULA_STARTS) else value


def format_rows(rows: Iterable[Sequence[Any]], delimiter: str = ",") -> str:
    """Return table lines, with None as ``n/a``, truth in lower case, and text kept as text."""
    lines = io.StringIO()
    csv.writer(lines, delimiter=delimiter, lineterminator="\n").writerows(
        [_cell(value) for value in row] for row in rows
    )
    return lines.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return as_text(value)
    return MISSING if value is None else value
