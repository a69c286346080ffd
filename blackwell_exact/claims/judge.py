"""From a claim to its outcome. Nothing that goes wrong in one claim reaches the others."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from math import inf
from pathlib import PurePath
from time import perf_counter
from typing import TYPE_CHECKING, Literal, NamedTuple

from blackwell_exact.budget import Budget
from blackwell_exact.claims.explanation import explain
from blackwell_exact.claims.outcome import INSTANCE, Backing, Evidence, Finding, Outcome, Verdict
from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.meter import metered
from blackwell_exact.language.run import (
    Access,
    Answer,
    Reading,
    Run,
    distinct,
    judging,
    noted,
    readings_of,
)
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Claim, Sentence

if TYPE_CHECKING:  # most audits save no certificate, and so need not load these
    from blackwell_exact.language.arguments import Argument
    from blackwell_exact.language.certificate import StatedClaim


class Judgement(NamedTuple):
    """The fields of an outcome that judging the claim gives."""

    verdict: Verdict
    scope: str
    extent: str
    backing: Backing
    remarks: tuple[str, ...] = ()
    grid: str = ""


def judge_all(file: ClaimFile, time_limit: float | None = None) -> Iterator[Outcome]:
    """`time_limit` is only advice to searches. Enforcing it is for the process that calls."""
    scopes = scopes_of(file)
    for claim in file.claims:
        start = perf_counter()
        with Budget(time_limit or inf).in_force():
            judgement = _judge(claim, scopes[claim.section], file.access)
        yield outcome_of(claim, judgement, perf_counter() - start)


def scopes_of(file: ClaimFile) -> list[Scope]:
    """The names that a claim sees, by its section."""
    scopes = [Scope(None, {})]
    for definitions in file.sections:
        scopes.append(Scope(scopes[-1], {}, definitions))
    return scopes


@contextmanager
def rare_collections() -> Iterator[None]:
    """Objects here die with their claim or last the whole audit, so collecting finds few."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and 50_000, 100)
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # count the survivors as old, without searching them again
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*usual)


def outcome_of(claim: Claim, judgement: Judgement, seconds: float) -> Outcome:
    about = claim.id, claim.file, claim.line, claim.says, claim.expect, claim.cited
    verdict, scope, extent, backing, remarks, grid = judgement
    return Outcome(
        *about, claim.quantifier, verdict, scope, remarks, backing, seconds, grid, extent
    )


def unproved(verdict: Verdict, message: str, scope: str = "") -> Judgement:
    return Judgement(verdict, scope, scope, (Evidence(message.split("\n")), None))


def _judge(claim: Claim, scope: Scope, access: Access) -> Judgement:
    if claim.error:
        return unproved("error", claim.error)
    if claim.cited:
        return unproved("cited", f"Cited from: {claim.cited}", "not checked")
    try:
        with judging(access) as run, metered():
            sentence = Sentence(claim, scope)
            return _verdict(sentence, _decide(sentence), run)
    except Undecided as reason:
        return unproved("open", f"Not settled: {reason}", "not settled")
    except InputError as error:
        return unproved("error", str(error))
    except RecursionError:
        return unproved("error", "the expressions and their definitions are nested too deeply")
    except MemoryError:
        return unproved("error", "there is not enough memory for this claim")
    except Exception as error:  # a fault of ours, which must cost only this claim
        return unproved("error", f"internal error, please report it: {error!r}")


def _decide(sentence: Sentence) -> Finding:
    if sentence.variables:
        from blackwell_exact.language.arguments import general_spaces

        finite = "search" if sentence.members else "parametric"
        method = "theorems" if general_spaces(sentence) else finite
        found: Finding = import_module(f"{__package__}.{method}").decide(sentence)
        return found
    instance = sentence.evaluate({})
    return Finding(instance.verdict, INSTANCE, partial(explain, instance), None, instance.answers)


def _verdict(sentence: Sentence, found: Finding, run: Run) -> Judgement:
    if found.verdict == "outside":
        lines = ["nothing meets the assumption, so the claim says nothing", *found.explain().lines]
        return unproved("error", "\n".join(lines))
    scope, provisos, certified, grid = found.scope, found.provisos, found.certified, ""
    remarks: tuple[str, ...] = ()
    readings: tuple[Reading, ...] = ()
    if run.notes:
        narrowed, trusted = noted(run, "scope"), noted(run, "trust")
        kept = [] if scope == INSTANCE and narrowed else [scope]
        scope, certified = ", ".join([*kept, *narrowed, *trusted]), certified and not trusted
        provisos = None if provisos is None else ", ".join([provisos, *narrowed, *trusted])
        remarks, grid = noted(run, "remark"), "; ".join(noted(run, "grid"))
        readings = readings_of(run)
    if found.verdict == "unsettled":
        return Judgement("open", scope, scope, (found.explain, None), remarks)
    truth, answers = found.verdict == "holds", tuple((run.answers | found.answers).values())
    stated = partial(_stated, sentence, truth, found.argument, answers, readings)
    backing = found.explain, stated if certified else None
    extent = scope
    if grid:
        covered = f"{'holds on' if truth else 'none among these'} {grid}"
        extent = f"{scope}; {covered}" if provisos is None else covered + provisos
    return Judgement("proved" if truth else "refuted", scope, extent, backing, remarks, grid)


def _stated(
    sentence: Sentence,
    truth: bool,
    argument: "Argument | None",
    answers: tuple[Answer, ...],
    readings: tuple[Reading, ...],
) -> "StatedClaim":
    from blackwell_exact.language.certificate import StatedClaim, Wording

    claim = sentence.claim
    labels = claim.id, PurePath(claim.file).name, claim.says, claim.expect
    verdict: Literal["proved", "refuted"] = "proved" if truth else "refuted"
    return StatedClaim(
        *labels, Wording.of(sentence), verdict, argument, distinct(answers), readings
    )
