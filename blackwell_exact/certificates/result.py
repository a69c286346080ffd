"""The base of every answer that the library gives. None can be made without the checker."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from os import PathLike
from textwrap import indent
from typing import Any, Generic, Protocol

from blackwell_exact.certificates.checker import Fact, V
from blackwell_exact.model.display import Table, latex_text, printable
from blackwell_exact.model.numbers import as_text


class Tabular(Protocol):
    def table(self) -> Table: ...


class Result(ABC, Generic[V]):
    """`.value` is what the checker established, and `.certificate` lets anyone recheck it."""

    def __init__(self, fact: Fact[V]) -> None:
        self.fact = fact
        self.value = fact.established()

    @abstractmethod
    def summary(self) -> str:
        """The answer in a sentence or a few lines."""

    def witnesses(self) -> Mapping[str, Tabular | Table]:
        """The matrices, decision problems and other tables behind the answer, by caption."""
        return {}

    @cached_property
    def presented(self) -> Fact[V]:
        """The fact to show and to save: the same statement, perhaps with a tidier witness."""
        return self.fact

    @cached_property
    def certificate(self) -> dict[str, Any]:
        """The certificate, as data ready for `json.dump`."""
        from blackwell_exact.certificates.format import encode

        return encode(self.presented)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the certificate, for `blackwell check`."""
        from blackwell_exact.certificates.storage import save

        save(self.certificate, path)

    def tables(self) -> dict[str, Table]:
        found = self.witnesses().items()
        return {title: each if isinstance(each, Table) else each.table() for title, each in found}

    def to_latex(self) -> str:
        parts = [f"{latex_text(title)}:\n\\[{t.latex()}\\]" for title, t in self.tables().items()]
        return "\n\n".join([*map(latex_text, self.summary().splitlines()), *parts])

    def __bool__(self) -> bool:
        if not isinstance(self.value, bool):
            raise TypeError(f"a {type(self).__name__} is neither true nor false; use its .value")
        return self.value

    def __repr__(self) -> str:
        parts = [f"{title}:\n{indent(t.text(), '  ')}" for title, t in self.tables().items()]
        return "\n".join([self.summary(), *parts])

    def _repr_html_(self) -> str:
        from html import escape

        parts = [f"<p>{escape(title)}:</p>{t.html()}" for title, t in self.tables().items()]
        in_full = as_text(self.value) if isinstance(self.value, Fraction) else ""
        lines = "<br>".join(escape(printable(line)) for line in self.summary().split("\n"))
        return f'<p style="white-space: pre-wrap" title="{in_full}">{lines}</p>{"".join(parts)}'
