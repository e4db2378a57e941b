"""DataFrames as CSV files that a spreadsheet opens safely."""

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from popout.tables import MISSING, format_rows

_ROWS_AT_ONCE = 50_000


def csv_text(table: pd.DataFrame) -> str:
    """Follow ``format_rows``, and write IDs as ``sub-007`` so that they keep their zeros.

    >>> print(csv_text(pd.DataFrame({"participant": "007", "a": ["=1", None], "b": [-1.5, None]})))
    participant,a,b
    sub-007,'=1,-1.5
    sub-007,n/a,n/a
    <BLANKLINE>
    """
    parts = [format_rows([list(table.columns)])]
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = table.iloc[start : start + _ROWS_AT_ONCE]
        cells = [_cells(name, column).fill_null(MISSING) for name, column in rows.items()]
        parts.append("\n".join([*compute.binary_join_element_wise(*cells, ",").to_pylist(), ""]))
    return "".join(parts)


def _cells(name: str, column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True).cast(pa.string())
    codes, values = column.factorize()
    values = [f"sub-{value}" for value in values] if name == "participant" else values.tolist()
    texts = pa.array([format_rows([[value]]).removesuffix("\n") for value in values], pa.string())
    return texts.take(pa.array(codes, mask=codes < 0))
