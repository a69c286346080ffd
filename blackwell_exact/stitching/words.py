"""Networks, classes of maps, and stitching penalties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from blackwell_exact import stitching
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.stitching import Part
from blackwell_exact.language.run import Deferred, note_witness, word
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number
from blackwell_exact.model.variables import Value, Variable
from blackwell_exact.stitching.heads import Expression, Layout
from blackwell_exact.stitching.maps import MapChoice
from blackwell_exact.stitching.networks import Network, representation
from blackwell_exact.stitching.penalties import BUDGET, PenaltyPart


@dataclass(frozen=True, repr=False)
class _Input(Expression):
    """z, knowing its positions, so that a head may say sum(z) or loop over them."""

    positions: int = 1

    def __len__(self) -> int:
        return self.positions


@word(lazy={"head": ("z",)})
def network(
    bottom: Variable,
    head: Deferred,
    label: Variable,
    loss: Rows = None,
    actions: Sequence[Value] | None = None,
) -> Network:
    # In the head, z is its input even if the claim has a z of its own.
    variable = representation(bottom)
    z = _Input("z", positions=Layout.of(variable, "the bottom").positions)
    return stitching.network(variable, head.evaluate(z=z), label, loss, actions)


def _of_network(part: Part) -> Callable[..., PenaltyPart]:
    def measure(network: Network) -> PenaltyPart:
        return stitching.self_penalty(network, stitching.identity).part(part)

    return measure


def _of_stitch(part: Part) -> Callable[..., PenaltyPart]:
    def measure(
        inputs: Variable, network: Network, maps: MapChoice, budget: Number = BUDGET
    ) -> PenaltyPart:
        return stitching.penalty(inputs, network, maps, budget=budget).part(part)

    return measure


def information_gap(inputs: Variable, network: Network) -> PenaltyPart:
    """The Bayes risk of the inputs, less that of the network's bottom, in its own problem."""
    return stitching.penalty(inputs, network, stitching.functions).part("information gap")


def best_stitch(
    inputs: Variable, network: Network, maps: MapChoice, budget: Number = BUDGET
) -> Any:
    """The random variable s(inputs), for a map s of the class that attains the penalty.

    Others may attain it too. If the budget runs out before one is proved best, it is not settled.
    """
    found = stitching.penalty(inputs, network, maps, budget=budget)
    if not found.exact:
        raise Undecided("no map was proved best within the budget")
    note_witness()
    return found.map(representation(inputs))


WORDS: dict[str, Any] = {
    **{name: getattr(stitching, name) for name in stitching.__all__ if name.islower()},
    "network": network,
    "own_loss": _of_network("own loss"),
    "head_slack": _of_network("head slack"),
    "stitched_loss": _of_stitch("stitched loss"),
    "stitch_slack": _of_stitch("stitch slack"),
    "information_gap": information_gap,
    "best_stitch": best_stitch,
}
MEANINGS = {
    "z": """The input of a head, or of a single map in a list such as `[z, -z]`.

    `z[0]` is its first position, and `z[0][1]` that position's second channel. Expressions in z
    must be affine. Comparing two of them gives a head.""",
    "identity": "The class whose one map changes nothing.",
    "permutations": """The class of maps that reorder the entries.

    `permutations("positions")` moves only whole positions, and `permutations("channels")` moves
    the channels of all positions alike.""",
    "linear": "The class of all maps z -> W z of the flattened inputs, with real W.",
    "affine": "The class of all maps z -> W z + b of the flattened inputs, with real W and b.",
    "functions": "The class of all functions of the inputs.",
    "own_loss": "The expected loss of a network's head on its own bottom.",
    "head_slack": "A network's own loss, less the Bayes risk of its bottom.",
    "stitched_loss": "The least loss of a network's head after a map of the inputs from the class.",
    "stitch_slack": """The stitched loss, less the Bayes risk of the inputs.

    It is one of the three parts of a penalty:

        penalty = information_gap + stitch_slack - head_slack""",
}
ATTRIBUTES = {"Network": "bottom label head"}
