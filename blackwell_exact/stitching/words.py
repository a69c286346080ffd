"""Networks, classes of maps, and stitching penalties."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from blackwell_exact import stitching
from blackwell_exact.kernel.rules.stitching import Part
from blackwell_exact.language.run import Deferred, word
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number
from blackwell_exact.stitching.heads import Expression, Layout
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
    bottom: Any, head: Deferred, label: Any, loss: Rows = None, actions: Any = None
) -> Network:
    """In the head, z is its input even if the claim has a z of its own."""
    variable = representation(bottom)
    z = _Input("z", positions=Layout.of(variable, "the bottom").positions)
    return stitching.network(variable, head.evaluate(z=z), label, loss, actions)


def _of_network(part: Part) -> Callable[..., PenaltyPart]:
    def measure(network: Network) -> PenaltyPart:
        return stitching.self_penalty(network, stitching.identity).part(part)

    return measure


def _of_stitch(part: Part) -> Callable[..., PenaltyPart]:
    def measure(inputs: Any, network: Network, maps: Any, budget: Number = BUDGET) -> PenaltyPart:
        return stitching.penalty(inputs, network, maps, budget=budget).part(part)

    return measure


def information_gap(inputs: Any, network: Network) -> PenaltyPart:
    return stitching.penalty(inputs, network, stitching.functions).part("information gap")


def best_stitch(inputs: Any, network: Network, maps: Any, budget: Number = BUDGET) -> Any:
    """The variable s(inputs), for the map s that `penalty` reports."""
    return stitching.penalty(inputs, network, maps, budget=budget).map(representation(inputs))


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
ATTRIBUTES = {"Network": "bottom label head"}
