"""Decide Blackwell's order on finite experiments exactly, with certificates anyone can recheck."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    pass

_HOMES = {
    "errors": "InputError InvalidCertificate Undecided",
    "model.experiment": "Experiment",
    "model.problem": "DecisionProblem",
    "model.families": "bec blank bsc erasure perfect randomised_response "
    "truncated_geometric z_channel",
    "model.operations": "copies garble minimal mixture posteriors product restrict",
    "model.variables": "about bernoulli distribution points uniform",
    "certificates.storage": "check",
    "risk.bayes": "bayes_risk optimal_rule",
    "order.dominance": "compare dominates",
    "order.deficiency": "deficiency deficiency_bounds distance",
    "claims.audit": "audit audit_text",
    "claims.regions_library": "truth_set prove",
    "risk.enumerator": "enumerate_risks dominates_on",
    "risk.families": "grid_problems classification_problems",
    "risk.minimax": "minimax_risk",
    "risk.value": "value_of_information",
    "order.few_actions": "dominates_with_actions",
    "order.refinement": "max_case_dominates privacy_dominates",
    "order.hypothesis_tests": "testing_curve best_power hockey_stick",
    "order.lattice": "meet join",
    "order.noise": "less_noisy",
    "order.information": "mutual_information entropy",
    "order.restricted": "dominates_within deficiency_within",
    "files.tables": "read_experiment",
    "order.partial_order": "partial_order",
    "reports.pictures": "plot_comparison plot_testing_curves plot_posteriors plot_garbling "
    "plot_risk plot_truth plot_hasse",
    "stitching": "z argmax threshold scores lookup network Network penalty self_penalty reproduces "
    "identity permutations affine linear conv functions mismatch r_squared",
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
            return globals()[name]
    if name in ("decoding", "neural", "search", "stitching", "strategies"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
