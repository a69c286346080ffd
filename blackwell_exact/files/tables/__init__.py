"""Experiments from tables as people have them: CSV, TSV, text, JSON, .npy and .xlsx.

`text`, `json`, `array` and `workbook` each give a `grid` of cells. `layout` finds its titles and
names, `block` or `long` reads its numbers, and `matrices` checks them. `reading` runs these steps.
"""

from blackwell_exact.files.tables.reading import (
    match_states,
    read_experiment,
    read_matrix,
    read_table,
)

__all__ = ["match_states", "read_experiment", "read_matrix", "read_table"]
