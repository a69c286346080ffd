"""Each kind of claim, small and large, through the library, a claim file and the commands."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import blackwell_exact as bx
from benchmarks import audit, theorems
from benchmarks.instances import pair
from benchmarks.timing import SEED, Row, best_time, command_time


def _on_tables() -> Iterator[tuple]:
    def by_information(P, Q):
        return bx.mutual_information(P) >= bx.mutual_information(Q)

    def by_capacity(P, Q):
        return bx.capacity(P) >= bx.capacity(Q)

    for word, call, check, large in (
        ("dominance", bx.dominates, "dominates(P, Q)", (10, 128, 128)),
        ("mutual information", by_information, "{0}(P) >= {0}(Q)", (10, 1000, 1000)),
        ("capacity", by_capacity, "{0}(P) >= {0}(Q)", (30, 100, 100)),
    ):
        for shape in (3, 4, 4), large:
            name = f"{word}, {' x '.join(map(str, shape))}"
            yield name, call, check.format(word.replace(" ", "_")), pair("garbled", *shape, SEED)


def _quantified() -> Iterator[tuple[str, dict]]:
    for steps in 4, 8:
        spaces = [f"P in experiments(2, 2, {steps})", f"K in garblings(P, 2, {steps})"]
        claim = {"for_all": spaces, "check": "dominates(P, garble(P, K))"}
        yield f"a finite space of {(steps + 1) ** 4:,}", claim
    for states in 3, 8:
        check = f"deficiency(truncated_geometric({states}, e), truncated_geometric({states}, 2/5))"
        claim = {"for_all": "0 <= e <= 1/2", "check": f"{check} <= 1/5"}
        yield f"a deficiency over a parameter, {states} states", claim
    for size in 4, 10:
        _, variables, assume, check = theorems.chain(size)
        claim = {"for_all": [f"{x} in all_variables()" for x in variables], "assume": assume}
        claim["check"] = check.replace("I(", "mutual_information(")
        yield f"a theorem, data processing with {size} variables", claim


def _interfaces(name: str, library, claims: Path) -> Iterator[Row]:
    def audited():
        found = bx.audit(claims, jobs=1)
        assert found, found

    def called():
        assert library()

    saved = claims.parent / "certificates"
    yield Row(f"{name}: library", best_time(called, 3, 1))
    yield Row(f"{name}: claim file", best_time(audited, 3, 1))
    yield Row(
        f"{name}: `audit --certificates`", command_time("audit", claims, "--certificates", saved)
    )
    yield Row(f"{name}: `check --claims`", command_time("check", saved, "--claims", claims))


def _written(folder: Path, claim: dict) -> Path:
    (folder / "claims.json").write_text(json.dumps({"claims": [{"id": "timed", **claim}]}))
    return folder / "claims.json"


def rows() -> Iterator[Row]:
    for name, call, check, counts in _on_tables():
        with TemporaryDirectory() as folder:
            for table, each in zip("PQ", counts):
                np.savetxt(Path(folder, f"{table}.csv"), each, "%d", ",")
            let = {x: f'table("{x}.csv", counts=True, header=False)' for x in "PQ"}

            def library(call=call, counts=counts):
                return call(*map(bx.Experiment.from_counts, counts))

            claims = _written(Path(folder), {"let": let, "check": check})
            yield from _interfaces(name, library, claims)
    for name, claim in _quantified():
        with TemporaryDirectory() as folder:
            claims = _written(Path(folder), claim)
            yield from _interfaces(name, partial(bx.prove, claim.pop("check"), **claim), claims)
    suite = audit.cases(2_000)
    with TemporaryDirectory() as folder:
        claims = audit.write(Path(folder, "claims"), suite, audit.PER_FILE)
        yield from _interfaces("2,000 small claims", partial(audit.loop, suite), claims)
