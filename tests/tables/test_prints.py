"""Tables as programs print them and papers set them."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables import read_table

LAW = [["3/20", "17/20"], ["19/20", "1/20"]]
STATES, SIGNALS = ("sick", "well"), ("neg", "pos")
TRUTH = pd.Series(["sick"] * 100 + ["well"] * 200, name="truth")
GUESS = pd.Series(["pos"] * 85 + ["neg"] * 15 + ["pos"] * 10 + ["neg"] * 190, name="guess")
CROSSED = pd.crosstab(TRUTH, GUESS)
TWO_LEVELS = pd.concat({"Actual": pd.concat({"Predicted": CROSSED}, axis=1)}).rename_axis(
    index=[None, None], columns=[None, None]
)

NAMED = {
    "R table": "      guess\ntruth  neg pos\n  sick  15  85\n  well 190  10\n",
    "R untitled": "      \n       neg pos\n  sick  15  85\n  well 190  10\n",
    "R margins": "      b\na      neg pos Sum\n  sick  15  85 100\n  well 190  10 200\n"
    "  Sum  205  95 300\n",
    "R ftable": "      guess neg pos\ntruth\nsick         15  85\nwell        190  10",
    "R frame": "  truth guess Freq\n1  sick   neg   15\n2  well   neg  190\n3  sick   pos   85\n"
    "4  well   pos   10\n",
    "tibble": "# A tibble: 2 x 3\n  truth   neg   pos\n  <chr> <int> <int>\n1 sick     15    85\n"
    "2 well    190    10\n",
    "caret": "Confusion Matrix and Statistics\n\n          Reference\nPrediction sick well\n"
    "       neg   15  190\n       pos   85   10\n       \n               Accuracy : 0.9167\n"
    "                 95% CI : (0.8794, 0.9453)\n\n       'Positive' Class : sick\n",
    "pandas": str(CROSSED),
    "pandas turned": str(CROSSED.T),
    "pandas margins": str(pd.crosstab(TRUTH, GUESS, margins=True)),
    "pandas shares": pd.crosstab(TRUTH, GUESS, margins=True, normalize="index").to_csv(),
    "pandas unnamed": str(pd.crosstab(TRUTH.values, GUESS.values)),
    "pandas counts": str(pd.concat([TRUTH, GUESS], axis=1).value_counts().reset_index()),
    "pandas sizes": pd.concat([TRUTH, GUESS], axis=1).groupby(["guess", "truth"]).size().to_csv(),
    "pandas LaTeX": CROSSED.T.to_latex(),
    "two levels": TWO_LEVELS.to_csv(),
    "two levels turned": TWO_LEVELS.T.to_csv(),
    "two levels in LaTeX": TWO_LEVELS.T.to_latex(),
    "pivot": "Count of id,Column Labels,,\nRow Labels,neg,pos,Grand Total\nsick,15,85,100\n"
    "well,190,10,200\nGrand Total,205,95,300\n",
    "pivot turned": "Count of id,truth,\nguess,sick,well\nneg,15,190\npos,85,10\n",
    "numbered": "id,state,neg,pos\n7,sick,15,85\n9,well,190,10\n",
    "numbered again": ",Unnamed: 0,truth,neg,pos\n0,0,sick,15,85\n1,1,well,190,10\n",
    "both titles": "Predicted,Actual,\n,sick,well\nneg,15,190\npos,85,10\n",
    "bordermatrix": r"\bordermatrix{ & neg & pos \cr sick & 15 & 85 \cr well & 190 & 10}",
    "names last": "neg,pos,truth\n15,85,sick\n190,10,well\n",
    "split corner": "Predicted \\ Actual,sick,well\nneg,15,190\npos,85,10\n",
    "Markdown": "P(y|x), for 300:\n\n| | neg | pos |\n|:-|-:|-:|\n| **sick** | 15 | **85** |\n"
    "| `well` | $\\frac{380}{2}$ | 10 |\n\nSee [[1]](#notes) for 2 more.\n",
    "Markdown, no edges": "state | neg | pos\n- | - | -\nsick | 15 | 85\nwell | 190 | 10\n",
    "grid": "+---+---+---+\n| | neg | pos |\n+===+===+===+\n| sick | 15 | 85 |\n+---+---+---+\n"
    "| well | 190 | 10 |\n+---+---+---+\n",
    "polars": "shape: (2, 3)\n┌───────┬─────┬─────┐\n│ truth ┆ neg ┆ pos │\n│ ---   ┆ --- ┆ --- │\n"
    "│ str   ┆ i64 ┆ i64 │\n╞═══════╪═════╪═════╡\n│ sick  ┆ 15  ┆ 85  │\n│ well  ┆ 190 ┆ 10  │\n",
    "booktabs": r"""% 2 by 2
        \begin{table}[t]\caption{Results on 300 cases}\label{tab:1}
        \begin{tabular}{@{}l*{3}{p{2cm}}@{}}\toprule
          & \multicolumn{2}{c}{\textbf{Predicted}} & \\ \cmidrule(lr){2-3}
          Actual & \emph{neg} & \makecell{pos} & Total \\[2pt] \midrule
          \textsc{sick} & $15\%$ & \cellcolor{gray!20}$\mathbf{85}$\% & 1 \\ % 3 & 4
          well & $\tfrac{19}{20}$ & $5 \times 10^{-2}$ & 1 \\ \bottomrule
        \end{tabular}\end{table}""",
    "multirow": r"""\begin{tabularx}{\textwidth}{|c|c|X|X|}\hline
        \multicolumn{2}{c|}{} & \multicolumn{2}{c|}{True class} \\ \cline{3-4}
        \multicolumn{2}{c|}{} & sick & well \\ \hline
        \multirow{2}{*}{\rotatebox[origin=c]{90}{Predicted}} & neg & 15 & 1\,900 \\
        & pos & 85 & 100 \\ \hline \end{tabularx}""",
    "diagbox": r"\begin{array}{c|cc} \diagbox{guess}{truth} & \text{sick} & \text{well} \\ \hline"
    r" neg & 15 & 190 \\ pos & 85 & 10 \end{array}",
    "rows of LaTeX": "& neg & pos \\\\\nsick & 0{,}15 & 0{,}85 \\\\\nwell & 190 & 10 \\\\\n",
    "quoted lists": "[['', 'neg', 'pos'], ['sick', 15, 85], ['well', 190, 10]]",
}
BARE = {
    "numpy": str(CROSSED.to_numpy()),
    "numpy repr": repr(CROSSED.to_numpy("float32")),
    "sklearn": "Confusion matrix:\n [[ 15  85]\n [190  10]]\n\nAccuracy on held-out data: 0.925",
    "notebook": "Out[3]: array([[ 15,  85],\n       [190,  10]])",
    "torch": "tensor([[1.50e-01, 8.50e-01],\n        [9.5000e-01, 5.0000e-02]], device='cuda:0')",
    "Python": "P1 = np.array([\n    [15, 85],  # sick [0]\n    [190, 10],\n])\n",
    "fractions": "[[Fraction(3, 20), Fraction(17, 20)], [np.float64(0.95), 1 / 20]]",
    "sympy": "Matrix([[3/20, 17/20], [19/10, 1/10]])",
    "sympy pretty": "⎡15   85⎤\n⎢       ⎥\n⎣190  10⎦",
    "sympy LaTeX": r"\left[\begin{matrix}\frac{3}{20} & \frac{17}{20}\\19 & 1\end{matrix}\right]",
    "pmatrix": "\\[ P_1 = \\begin{pmatrix}\n\\frac{3}{20} & 17/20 \\\\\n\\frac{19}2 & \\frac12\n"
    "\\end{pmatrix}. \\]",
    "tuples": "P = ((15, 85), (190, 10))",
    "typeset": "\u00be,4.25\n9.5,\u00bd\n",
    "Sage": "[ 3/20 17/20]\n[19/20  1/20]\n",
    "MATLAB": "P = [0.15 0.85; 0.95 0.05];",
    "MATLAB script": "% a test\nP = [15, ...\n 85 % sick\n 190, 10];\ndisp(P)\n",
    "MATLAB display": ">> P\n\nP =\n\n    0.1500    0.8500\n    0.9500    0.0500\n",
    "MATLAB wrapped": "P =\n\n  Column 1\n\n    15\n   190\n\n  Column 2\n\n    85\n    10\n",
    "Julia": "P = [3//20 17//20; 19//20 1//20]",
    "Julia display": "2\u00d72 Matrix{Int64}:\n  15  85\n 190  10\n",
    "Mathematica": "Out[1]= {{3/20, 17/20},\n {0.95`, 5.*^-2}} // MatrixForm",
    "R matrix": "     [,1] [,2]\n[1,]   15   85\n[2,]  190   10\n",
    "R wrapped": "     [,1]\n[1,]   15\n[2,]  190\n     [,2]\n[1,]   85\n[2,]   10\n",
    "R columns": "     neg pos\n[1,]  15  85\n[2,] 190  10\n",
    "footnote": "15 85\n190 10\n\nAccuracy: 0.925\n",
}


@pytest.mark.parametrize("name", NAMED)
def test_prints_with_names(read, name):
    experiment = read(NAMED[name], counts=True).experiment
    assert (experiment, experiment.states, experiment.signals) == (LAW, STATES, SIGNALS)


@pytest.mark.parametrize("name", BARE)
def test_prints_without_states(read, name):
    experiment = read(BARE[name], counts=True).experiment
    assert (experiment, experiment.states) == (LAW, None)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("pred    0   1\ny            \n0      15  85\n1     190  10", ("0", "1")),
        ("   pred\ny     0   1\n  0  15  85\n  1 190  10", ("0", "1")),
        (str(pd.DataFrame(CROSSED.to_numpy())), ("0", "1")),
        ('"V1" "V2"\n"1" 15 85\n"2" 190 10\n', ("1", "2")),
        ("y,0,1,All\n0,15,85,100\n1,190,10,200\nAll,205,95,300\n", ("0", "1")),
        (
            "          Says no  Says yes\nvery ill       15        85\nfine   190  10",
            ("very ill", "fine"),
        ),
        (",Disease,No disease\nTest -,15,190\nTest +,85,10\n", ("Disease", "No disease")),
        (",true_a,true_b,Total\npred_a,15,190,205\npred_b,85,10,95\n", ("true_a", "true_b")),
        (",y,neg,pos\n0,0,15,85\n1,1,190,10\n", ("0", "1")),
        (",truth,0,1\n0,3,15,85\n1,4,190,10\n", ("3", "4")),
        ("No,state,neg,pos\n1,a,15,85\n2,b,190,10\n", ("a", "b")),
        ("Signal,15,85\nNoise,190,10\n", ("Signal", "Noise")),
        ("True,15,85\nFalse,190,10\n", ("True", "False")),
        ('"[0,1]",15,85\n"[1;2]",190,10\n', ("[0,1]", "[1;2]")),
        ("[0-9],15,85\n[10-19],190,10\n", ("[0-9]", "[10-19]")),
        ("R&D,15,85\nA\\B,190,10\n", ("R&D", "A\\B")),
        (r"\begin{tabular}{ccc} $\theta_1$ & 15 & 85 \\ a\_b & 190 & 10", ("theta_1", "a_b")),
    ],
)
def test_the_states_of_prints(read, text, states):
    experiment = read(text, counts=True).experiment
    assert (experiment, experiment.states) == (LAW, states)


@pytest.mark.parametrize("show", [str, repr])
def test_a_wrapped_numpy_print_keeps_its_rows(read, show):
    counts = np.random.default_rng(0).integers(100, 1000, (3, 36))
    expected = [[Fraction(count, sum(row)) for count in row] for row in counts.tolist()]
    assert show(counts).count("\n") > 2
    assert read(show(counts), counts=True).experiment == expected


def test_a_first_row_in_brackets_is_never_a_header(read):
    assert read("[[0, 1], [1, 0], [0.5, 0.5]]").experiment.shape == (3, 2)


def test_merged_cells_of_a_workbook(tmp_path):
    TWO_LEVELS.T.to_excel(tmp_path / "t.xlsx")
    experiment = read_table(tmp_path / "t.xlsx", counts=True).experiment
    assert (experiment, experiment.states, experiment.signals) == (LAW, STATES, SIGNALS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (str(np.ones((3, 1000), int)), "leaves entries out"),
        (str(pd.DataFrame(np.ones((2, 90), int))), "leaves entries out"),
        (str(pd.DataFrame(np.ones((90, 2), int))), "leaves entries out"),
        ("  a b\n1 2 3\n2 4 4\n# i 5 more rows\n", "leaves entries out"),
        (r"\begin{pmatrix} 1 & \cdots & 2 \\ 3 & \cdots & 4 \end{pmatrix}", "leaves entries out"),
        (pd.DataFrame(np.full((2, 12), 100)).to_string(line_width=30), "wrap"),
        ("   a b\nx  1 2\ny  3 4\n   c d\nx  5 6\ny  7 9\n", "wrap"),
        ("P =\n\n   1.0e+04 *\n\n    0.1507    0.8542\n    1.9095    0.1005\n", "scale factor"),
        ("P = [1 2; 3 4]';", "formula"),
        ("P = [1 2; 3 4] / 10", "formula"),
        ("P = 1 - [0.1 0.9; 0.3 0.7]", "formula"),
        ("P = [1 2; 3 4];\nP = P';", "formula"),
        ("np.array([[1, 2], [3, 4]]).T", "formula"),
        ("Transpose[{{1, 2}, {3, 4}}]", "formula"),
        ("transpose([1 2; 3 4])", "formula"),
        (r"\frac{1}{10} \begin{pmatrix} 1 & 9 \\ 3 & 7 \end{pmatrix}", "formula"),
        (r"\begin{bmatrix} 1 & 9 \\ 3 & 7 \end{bmatrix}^\top", "formula"),
        ("[[1 2]\n [3 4]]\n[[5 6]\n [7 8]]", "more than one table"),
        ("     [,1]\n[1,] 1\n[2,] 2\n     [,1]\n[1,] 3\n[2,] 4\n", "more than one table"),
        (r"\begin{matrix} 1 & 2 \end{matrix} \begin{matrix} 3 & 4 \end{matrix}", "more than one"),
        (r"\begin{pmatrix} 1-p & p \\ 1 & 2 \\ 2 & 1 \end{pmatrix}", "'1-p' is not a number"),
        (r"\begin{array}{cc} 1-p & p \\ 1 & 2 \\ 2 & 1 \end{array}", "'1-p' is not a number"),
        ("3,2\n1\u00bd,2\n2,1", "is not a number"),
        ("85 15\n10 190\n\n60 40\n40 60\n", "another table"),
        (r"\begin{matrix} 1/2 \times 10^{3} & 1 \\ 1 & 2 \end{matrix}", "is not a number"),
        ("[[1-p, p], [1, 2], [2, 1]]", "'1-p' is not a number"),
        (r"\begin{pmatrix} 1\frac{1}{2} & 1 \\ 1 & 2 \end{pmatrix}", "is not a number"),
        (r"\begin{pmatrix} 2^{3} & \sqrt{2} \\ 1 & 2 \end{pmatrix}", "is not a number"),
        (r"\begin{array}{cc} 1 & 2 \\ \multicolumn{2}{c}{3} \\ 4 & 5 \end{array}", "has 1 cells"),
        ("matrix(c(1, 2, 3, 4), 2)", "R code"),
        (CROSSED.to_html(), "HTML"),
        (CROSSED.T.to_csv(), "the states could be the columns"),
        (",precision,recall,f1-score,support\na,.9,.8,.85,10\nb,.7,.9,.79,20\n", "scores"),
    ],
)
def test_prints_that_cannot_be_read_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, counts=True)
