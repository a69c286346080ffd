"""One Lean file for some claims, certificates and laws."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from textwrap import indent, wrap
from typing import Any, Literal, NamedTuple

from blackwell_exact.budget import stopped_after
from blackwell_exact.claims.audit import audit, claim_files
from blackwell_exact.claims.outcome import Outcome
from blackwell_exact.errors import InputError, InvalidCertificate, Undecided, clipped
from blackwell_exact.kernel.__main__ import confirm
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.reading import FORMAT, decode, load, read_text
from blackwell_exact.kernel.rules.laws import LAWS
from blackwell_exact.language.certificate import StatedClaim
from blackwell_exact.lean.data import comment
from blackwell_exact.lean.general import law_proof, law_proofs, law_statement
from blackwell_exact.lean.library import needed_by, text_of
from blackwell_exact.lean.theorems import Theorem, theorem_of

Standing = Literal["exported", "not exported", "cited", "invalid", "error"]

_OPENING = """\
/-
Written by blackwell_exact. To check it, run `lean` on this file: it imports nothing.

Read parts 1 and 2, which say what is proved. Part 3 is machinery, which Lean checks so that you
need not. Part 4 proves each statement of part 2, and has Lean print the axioms that it rests on.
-/
set_option autoImplicit false
set_option linter.unusedVariables false
set_option linter.unusedSectionVars false
set_option linter.unusedSimpArgs false
set_option maxRecDepth 100000
set_option maxHeartbeats 0
noncomputable section
open Classical"""
_MACHINERY = """\
namespace Machinery
open Lean.Grind hiding not_true of_decide_eq_true
variable {k n m a : Nat} {Ω : Space}"""


class Entry(NamedTuple):
    """A claim or a certificate. `detail` is its verdict, or why there is no theorem."""

    place: str
    id: str
    standing: Standing
    detail: str
    words: Sequence[str] = ()
    theorem: Theorem | None = None
    unexpected: bool = False


def entries(paths: Sequence[Path], allow_data: Sequence[Path], seconds: float) -> Iterator[Entry]:
    """Certificates are checked, and claims judged, before they are exported."""
    claims, certificates = [], []
    for path in paths:
        saved = [path] if path.is_file() and _is_certificate(path) else []
        has_claims = not saved
        if path.is_dir():
            others: list[str] = []
            has_claims = any(x.claims for x in list(claim_files([path], allow_data, others)))
            saved = [file for file in map(Path, others) if _is_certificate(file)]
        claims += [path] * (has_claims or not saved)
        certificates += saved
    for file in {file.resolve(): file for file in certificates}.values():
        yield _entry(str(file), file.stem, partial(load, file), seconds)
    if claims:
        outcomes = audit(claims, allow_data=allow_data, time_limit=seconds)
        if outcomes.interrupted:  # a file with only some of the claims would look complete
            raise KeyboardInterrupt
        yield from (_judged(outcome, seconds) for outcome in outcomes)


def _is_certificate(file: Path) -> bool:
    if file.suffix.lower() != ".json":
        return False
    try:
        data = load(file)
    except InvalidCertificate:
        return FORMAT in read_text(file)
    except InputError:  # which the reader of claim files will say
        return False
    return isinstance(data, dict) and data.get("format") == FORMAT


def _judged(outcome: Outcome, seconds: float) -> Entry:
    place = f"{outcome.file}:{outcome.line}"
    if outcome.certificate:
        return _entry(place, outcome.id, lambda: outcome.certificate, seconds)
    if outcome.verdict in ("cited", "error"):
        return Entry(place, outcome.id, outcome.verdict, outcome.explanation[0])
    reason = (
        "it is open" if outcome.verdict == "open" else f"it has no certificate ({outcome.extent})"
    )
    return Entry(place, outcome.id, "not exported", reason, unexpected=outcome.unexpected)


def _entry(place: str, name: str, certificate: Callable[[], Any], seconds: float) -> Entry:
    unexpected = False
    try:
        with stopped_after(seconds):
            fact: Any = decode(certificate())
            confirm(fact)
            name = getattr(fact, "id", name)
            verdict = getattr(fact, "verdict", "proved")
            unexpected = verdict != getattr(fact, "expect", verdict)
            theorem = theorem_of(fact)
    except InvalidCertificate as error:
        return Entry(place, name, "invalid", str(error))
    except (Undecided, InputError) as reason:
        return Entry(place, name, "not exported", str(reason), unexpected=unexpected)
    except Exception as error:  # a fault of ours, which must cost only this claim
        return Entry(place, name, "error", f"internal error, please report it: {error!r}")
    return Entry(place, name, "exported", verdict, _words(fact), theorem, unexpected)


def _words(fact: Fact[Any]) -> list[str]:
    if not isinstance(fact, StatedClaim):
        return [f"A certificate of kind {fact.kind}:", *wrap(clipped(fact.statement(), 400), 96)]
    said = wrap(fact.says, 96)
    denied = ["It is refuted, so this is its negation."] * (fact.verdict == "refuted")
    return [*said, *[f"  {line}" for line in fact.wording.lines()], *denied]


def _names(ids: Iterable[str]) -> Iterator[str]:
    """Each is safe between Lean's quotes, and differs from the others."""
    taken = set()
    for each in ids:
        name = re.sub(r"[^\w.+=-]", "_", each)[:100] or "_"
        while name in taken:
            name += "'"
        taken.add(name)
        yield f"«{name}»"


def _part(number: int, title: str) -> str:
    return f"\n/-! ## {number}. {title} -/"


def _law(name: str) -> str:
    source = comment(f"{name} ({LAWS[name].source})\n".strip())
    lines = [source, comment(f"  {LAWS[name].statement}")]
    statement = indent(law_statement(name)[0], "  ")
    return "\n".join([*lines, f"def Law.«{name}».statement : Prop :=\n{statement}"])


def document(found: Sequence[Entry], with_laws: bool = False) -> str:
    """With the laws, each that Lean can prove is stated and the others are listed."""
    exported = [(each, each.theorem) for each in found if each.theorem]
    names = list(_names(each.id for each, _ in exported))
    stated = [name for name in LAWS if name in law_proofs()] if with_laws else []
    used = [name for _, theorem in exported for name in theorem.laws]
    statements, proofs = list(map(_law, stated)), []
    for law in dict.fromkeys([*stated, *used]):
        statement = indent(law_statement(law)[0], "    ")
        proofs.append(f"theorem Law.«{law}» :\n{statement} :=\n  {law_proof(law)}")
    for name, (entry, theorem) in zip(names, exported):
        notes = [line for note in theorem.notes for line in wrap(note, 96, subsequent_indent="  ")]
        start, end = f"namespace Claim.{name}", f"end Claim.{name}"
        statement = f"def statement : Prop :=\n{indent(theorem.statement, '  ')}"
        words = map(comment, [*entry.words, *notes])
        statements.append("\n".join([start, *words, *theorem.definitions, statement, end]))
        proof = f"theorem proof : statement :=\n  {theorem.proof}"
        proofs.append("\n".join([start, *theorem.steps, proof, end]))
    left_out = [f"{x.id} ({Path(x.place).name}): {x.detail}" for x in found if not x.theorem]
    left_out += [
        f"the law that {x} ({LAWS[x].source})" for x in LAWS if with_laws and x not in stated
    ]
    if left_out:
        statements.append("\n".join(map(comment, ["Not exported:", *[f"  {x}" for x in left_out]])))
    proved = [(f"«{law}»", f"Law.«{law}».statement", f"Law.«{law}»") for law in stated]
    proved += [(name, f"Claim.{name}.statement", f"Claim.{name}.proof") for name in names]
    theorems = [
        f"theorem Proved.{name} : {statement} := {proof}\n#print axioms Proved.{name}"
        for name, statement, proof in proved
    ]
    vocabulary, machinery = needed_by("\n".join([*statements, *proofs]))
    parts = [
        _OPENING,
        _part(1, "Definitions"),
        text_of("definitions"),
        *vocabulary,
        "end Definitions",
    ]
    parts += [_part(2, "Statements"), *statements, _part(3, "Machinery")]
    parts += [_MACHINERY, *machinery, "end Machinery\nopen Machinery", *proofs]
    parts += [_part(4, "Theorems"), "set_option pp.fullNames true", *theorems]
    return "\n\n".join(parts) + "\n"
