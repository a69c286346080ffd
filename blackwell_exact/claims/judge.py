"""From a claim to its outcome. Nothing that goes wrong in one claim reaches the others."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from time import perf_counter

from blackwell_exact.budget import Budget
from blackwell_exact.claims.outcome import Backing, Evidence, Finding, Outcome, Verdict
from blackwell_exact.claims.reader import Claim, ClaimFile
from blackwell_exact.claims.sentence import INSTANCE, decide
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.facts import require
from blackwell_exact.language.expressions import Scope
from blackwell_exact.language.run import RUN, Run

# The verdict, scope, remarks and backing of an outcome.
Judgement = tuple[Verdict, str, tuple[str, ...], Backing | Callable[[], Backing]]


def judge_all(file: ClaimFile, time_limit: float | None = None) -> Iterator[Outcome]:
    """`time_limit` is only advice to searches. Enforcing it is for the process that calls."""
    scopes = [Scope(None, {})]
    for definitions in file.sections:
        scopes.append(Scope(scopes[-1], {}, definitions))
    for claim in file.claims:
        start = perf_counter()
        with Budget(time_limit or inf).in_force():
            judgement = _judge(claim, scopes[claim.section], Run(file.access))
        yield outcome_of(claim, judgement, perf_counter() - start)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Objects here die with their claim or last the whole audit, so collecting finds few."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and 50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def outcome_of(claim: Claim, judgement: Judgement, seconds: float) -> Outcome:
    about = claim.id, claim.file, claim.line, claim.says, claim.expect, claim.cited
    return Outcome(*about, claim.quantifier, *judgement, seconds)


def unproved(verdict: Verdict, message: str, scope: str = "") -> Judgement:
    return verdict, scope, (), (Evidence(message.split("\n")), None)


def _judge(claim: Claim, scope: Scope, run: Run) -> Judgement:
    if claim.error:
        return unproved("error", claim.error)
    if claim.cited:
        return unproved("cited", f"Cited from: {claim.cited}", "not checked")
    token = RUN.set(run)
    try:
        return _verdict(decide(claim, scope), run)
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
    finally:
        RUN.reset(token)


def _verdict(finding: Finding, run: Run) -> Judgement:
    truth, scope, fact, explain, met = finding
    if not met:
        lines = ["nothing meets the assumption, so the claim says nothing", *explain().lines]
        return unproved("error", "\n".join(lines))
    remarks: tuple[str, ...] = ()
    if run.notes:
        remarks = tuple(text for text, sort in run.notes.items() if sort == "remark")
        kept = [] if scope == INSTANCE and "scope" in run.notes.values() else [scope]
        scope = ", ".join([*kept, *[text for text in run.notes if text not in remarks]])
    if truth is None:
        return "open", scope, remarks, (explain, None)
    if "trust" in run.notes.values():
        fact = None
    elif fact is None:
        scope += ", no certificate"
    else:
        require(fact.established() is truth, "the checker does not confirm the verdict")
    return "proved" if truth else "refuted", scope, remarks, (explain, fact)
