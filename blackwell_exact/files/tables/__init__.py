"""Experiments from tables as people have them: delimited, printed, typeset or in a workbook.

`text`, `printed` and `workbook` each give a `grid` of cells. `layout` finds its titles and names,
with the words in `headings`, or `long` tallies its lines. `cells` reads the numbers, `totals`
removes the margins, and `matrices` checks what is left. `reading` runs these steps.
"""

from blackwell_exact.files.tables.reading import (
    match_states,
    read_experiment,
    read_matrix,
    read_table,
)

__all__ = ["match_states", "read_experiment", "read_matrix", "read_table"]
