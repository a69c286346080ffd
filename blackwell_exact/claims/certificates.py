"""A folder of claims' certificates: keeping it current, and holding it against the claim files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple

from blackwell_exact.budget import stopped_after
from blackwell_exact.claims.judge import judge_all, scopes_of
from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.reading import FORMAT, load
from blackwell_exact.language.certificate import StatedClaim, Wording
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Claim, Sentence
from blackwell_exact.results import save

Standing = Literal["confirmed", "stale", "missing", "uncertified"]


def save_all(result: Audit, folder: Path) -> None:
    """Save each certificate, and remove the earlier one of a claim that now has none."""
    files = [folder / f"{name}.json" for name in result.certificate_names()]
    earlier = {file: _saved_claim(file) for file in files if os.path.lexists(file)}
    for outcome, file in zip(result.outcomes, files):
        if earlier.get(file, True) is None and outcome.certificate:
            raise InputError(f"{file} is no claim's certificate; move it, or name another folder")
    for outcome, file in zip(result.outcomes, files):
        name, old = PurePath(outcome.file).name, earlier.get(file)
        if outcome.certificate:
            save(outcome.certificate, file)
        elif old and old.get("id") == outcome.id and old.get("file", name) == name:
            try:
                file.unlink()
            except OSError as error:
                raise InputError(f"cannot remove {file}: {error.strerror}") from None


def _saved_claim(file: Path) -> dict[str, Any] | None:
    try:
        data = load(file)
    except (InputError, InvalidCertificate):
        return None
    is_ours = isinstance(data, dict) and data.get("format") == FORMAT
    return data if is_ours and data.get("kind") in ("claim", StatedClaim.kind) else None


class Comparison(NamedTuple):
    claim: Claim
    standing: Standing
    reason: str


def held_against(
    files: Iterable[ClaimFile], valid: Iterable[StatedClaim], seconds: float | None
) -> Iterator[Comparison]:
    """Does each claim, as it reads now, have one of these certificates?"""
    by_id = defaultdict(list)
    for fact in valid:
        by_id[fact.id].append(fact)
    for file in files:
        scopes = scopes_of(file)
        for claim in file.claims:
            if claim.cited:
                continue
            try:
                with stopped_after(seconds):
                    found = _standing(claim, file, scopes[claim.section], by_id[claim.id], seconds)
            except Undecided as reason:
                found = "uncertified", str(reason)
            except InputError as error:
                found = "stale" if by_id[claim.id] else "missing", str(error)
            yield Comparison(claim, *found)


def _standing(
    claim: Claim, file: ClaimFile, scope: Scope, facts: list[StatedClaim], seconds: float | None
) -> tuple[Standing, str]:
    if claim.error:
        raise InputError(claim.error)
    with metered():
        sentence = Sentence(claim, scope)
        sentence.require_names()
        wording = Wording.of(sentence)
    fault = "its certificate is of another wording"
    for fact in facts:
        if (fact.wording, fact.says, fact.expect) == (wording, claim.says, claim.expect):
            try:
                if fact.readings:
                    fact.confirm(file.access)
            except InvalidCertificate as error:
                fault = str(error)
            else:
                if fact.takes_a_pair_as_a_list():
                    _judged(claim, file, seconds)
                against = ", against its expect" * (fact.verdict != claim.expect)
                return "confirmed", fact.verdict + against
    if any(fact.file == PurePath(claim.file).name for fact in facts):
        return "stale", fault
    # Only judging it tells a lost certificate from a claim that can have none.
    outcome = _judged(claim, file, seconds)
    if outcome.certificate:
        return "missing", "no valid certificate holds it; audit it again with --certificates"
    return "uncertified", f"{outcome.verdict} ({outcome.extent})"


def _judged(claim: Claim, file: ClaimFile, seconds: float | None) -> Outcome:
    (outcome,) = judge_all(file._replace(claims=[claim]), seconds)
    if outcome.verdict == "error":
        raise InputError(outcome.explanation[0])
    return outcome
