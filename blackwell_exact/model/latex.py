"""Any text, and any number, as LaTeX that plain pdflatex sets with amsmath alone.

Nothing of the text reaches TeX as a command. pylatexenc is not used, since many of its
replacements need further packages or font encodings, and would stop a paper from compiling.
"""

# ruff: noqa: RUF001  (the tables hold letters that look like others)

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import Any

from blackwell_exact.kernel.numbers import printable, show
from blackwell_exact.model.numbers import is_rounded


def _pairs(text: str) -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in text.split()}


GREEK = _pairs(
    r"""α\alpha β\beta γ\gamma δ\delta ϵ\epsilon ε\varepsilon ζ\zeta η\eta θ\theta ϑ\vartheta
    ι\iota κ\kappa λ\lambda μ\mu µ\mu ν\nu ξ\xi π\pi ρ\rho ϱ\varrho σ\sigma ς\varsigma τ\tau
    υ\upsilon ϕ\phi φ\varphi χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi
    Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega οo ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX"""
)
_MATHEMATICS = GREEK | _pairs(
    r"""≤\le ≥\ge ≠\ne ≈\approx ≡\equiv ∼\sim ±\pm ×\times ÷\div ·\cdot ⋅\cdot −- ∞\infty ∈\in
    ∉\notin ⊂\subset ⊆\subseteq ∪\cup ∩\cap ∅\emptyset ∀\forall ∃\exists ¬\neg ∧\wedge ∨\vee
    →\to ←\leftarrow ↔\leftrightarrow ⇒\Rightarrow ⇔\Leftrightarrow ↦\mapsto ≻\succ ≺\prec
    ⪰\succeq ⪯\preceq ⊗\otimes ⊕\oplus ⊥\perp ⊤\top ∘\circ °{}^\circ √\surd ∑\sum ∏\prod ∂\partial
    ∇\nabla ℓ\ell ‖\| ′{}' ⟨\langle ⟩\rangle •\bullet ℝ\mathbf{R} ℕ\mathbf{N} ℤ\mathbf{Z}"""
)
_SPELT = (
    {char: "\\" + char for char in "#$%&_{}"}
    | _pairs(
        r"""\\textbackslash{} ^\textasciicircum{} ~\textasciitilde{} <\textless{} >\textgreater{}
        |\textbar{} `\textasciigrave{} "{''} “{``} ”{''} „{,,} ‘{`} ’{'} –\textendash{}
        —\textemdash{} …\dots{} ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{}
        ı\i{} §\S{} £\pounds{} €\texteuro{} ¡\textexclamdown{} ¿\textquestiondown{}"""
    )
    | {char: rf"\ensuremath{{{command}}}" for char, command in _MATHEMATICS.items()}
)
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvdc"))
_SIGNS = {
    r"~(?=-?[0-9])": "≈",
    r'(?<![^\s(])"(?=\S)': "“",
    r"(?<![^\s(≈])-(?=[0-9])": "−",
}
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}


@lru_cache(maxsize=4096)  # a report repeats its words
def latex_text(text: str, longest: int = 30) -> str:
    """Text for a paragraph, on one line. A long word may break, `longest` characters apart."""
    plain = printable(re.sub(r"[\n\xa0\u2009\u202f]", " ", unicodedata.normalize("NFC", text)))
    for pattern, sign in _SIGNS.items():
        plain = re.sub(pattern, sign, plain)
    piece = re.compile(f"[^_]{{1,{longest}}}_?|_")
    words = [piece.findall(x) if len(x) > longest // 2 else [x] for x in plain.split(" ")]
    return " ".join(r"\allowbreak{}".join(map(_escaped, pieces)) for pieces in words)


def _escaped(word: str) -> str:
    """A script that pdflatex lacks is kept for engines that read Unicode, and else numbered."""
    parts = []
    for is_known, run in groupby(word, lambda char: _spelling(char) is not None):
        chars = "".join(run)
        if is_known:
            spelt = "".join(_spelling(char) or "" for char in chars)
            parts.append(re.sub("-(?=-)", "-{}", spelt))  # two would join into a dash
        else:
            numbers = r"\allowbreak".join(f"{{[U+{ord(char):04X}]}}" for char in chars)
            parts.append(rf"\ifdefined\Umathchar{{}}{chars}\else{numbers}\fi{{}}")
    return "".join(parts)


def _spelling(char: str) -> str | None:
    if char in _SPELT or char.isascii():
        return _SPELT.get(char, char)
    base, *marks = list(unicodedata.normalize("NFD", char))
    if marks and base.isascii() and base.isalpha() and set(marks) <= _ACCENTS.keys():
        return "".join(f"\\{_ACCENTS[mark]}{{" for mark in marks[::-1]) + base + "}" * len(marks)
    simpler = unicodedata.normalize("NFKC", char)
    if fraction := re.fullmatch("([0-9]+)\N{FRACTION SLASH}([0-9]+)", simpler):
        return rf"\ensuremath{{\frac{{{fraction[1]}}}{{{fraction[2]}}}}}"
    if simpler == char or None in (parts := list(map(_spelling, simpler))):
        return None
    spelt = "".join(filter(None, parts))
    script = _SCRIPTS.get(unicodedata.decomposition(char).partition(" ")[0])
    return f"\\{script}{{{spelt}}}" if script else spelt


def latex_number(value: Any) -> str:
    """For math mode. What is not a rational number is set as text."""
    shown = show(value)
    if is_rounded(value):
        mantissa, _, exponent = shown[1:].partition("e")
        return rf"\approx {mantissa}" + (rf"\times 10^{{{int(exponent)}}}" if exponent else "")
    if isinstance(value, Fraction) and value.denominator != 1:
        return "-" * (value < 0) + rf"\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
    return shown if isinstance(value, Fraction | int) else rf"\text{{{latex_text(shown)}}}"
