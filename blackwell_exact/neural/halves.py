"""The half of a network above one layer, run with another tensor in that layer's place."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.neural.batches import call, placed, torch
from blackwell_exact.neural.hooks import main_tensor, tapped

Module = torch.nn.Module


class UpperHalf:
    """Call it in evaluation mode. It takes the inputs too, since a mask or a skip may need them."""

    def __init__(self, network: Module, layer: str) -> None:
        self.network, self.layer = network, layer
        self._blanks: dict[int, dict[Module, Any]] = {}  # by batch size

    def scores(self, layer: torch.Tensor, inputs: Any, blanks: Any = ()) -> torch.Tensor:
        """One score for each class. The modules in `blanks` give those outputs without running."""
        with ExitStack() as changes:
            for module, blank in dict(blanks).items():
                changes.enter_context(_skipped(module, blank))
            changes.enter_context(tapped(self.network, self.layer, partial(_in_place_of, layer)))
            output = call(self.network, placed(inputs, self.network))
        scores = main_tensor(output, "the network").float()
        if scores.ndim > 2:
            raise InputError(
                f"the network gives samples of shape {tuple(scores.shape[1:])}; "
                "stitching needs one score for each class"
            )
        scores = scores.reshape(len(scores), -1)
        return scores if scores.shape[1] > 1 else torch.nn.functional.pad(scores, (1, 0))

    def quick_scores(self, layer: torch.Tensor, inputs: Any) -> torch.Tensor:
        """The same, without the modules whose work the new layer discards."""
        if len(layer) not in self._blanks:
            self._blanks[len(layer)] = self._discarded(layer.detach(), inputs)
        return self.scores(layer, inputs, self._blanks[len(layer)])

    @torch.no_grad()
    def _discarded(self, layer: torch.Tensor, inputs: Any) -> dict[Module, Any]:
        """A module's work is discarded if NaN in its place leaves the scores as they were."""
        expected = self.scores(layer, inputs)

        def harmless(blanks: dict[Module, Any]) -> bool:
            with suppress(RuntimeError, ValueError, IndexError, AssertionError):
                return torch.equal(self.scores(layer, inputs, blanks), expected)
            return False

        early, found = self._early(inputs), dict[Module, Any]()
        if harmless(early):
            return early
        for module, blank in early.items():
            found |= {module: blank} if harmless(found | {module: blank}) else {}
        return found

    def _early(self, inputs: Any) -> dict[Module, Any]:
        """The outermost modules that run just once, up to the layer, with blanks for outputs."""
        blanks: dict[Module, Any] = {}
        calls: list[Module] = []
        reached: list[int] = []

        def note(module: Module, given: Any, output: Any) -> None:
            calls.append(module)
            leaves, structure = torch.utils._pytree.tree_flatten(output)
            if not reached and all(x is None or _is_float(x) for x in leaves):
                for inner in module.modules():
                    blanks.pop(inner, None)
                nans = [x if x is None else torch.full_like(x, torch.nan) for x in leaves]
                blanks[module] = torch.utils._pytree.tree_unflatten(nans, structure)

        with ExitStack() as hooks:
            for module in self.network.modules():
                hooks.enter_context(module.register_forward_hook(note))
            hooks.enter_context(tapped(self.network, self.layer, lambda _: reached.append(1)))
            call(self.network, placed(inputs, self.network))
        return {module: blank for module, blank in blanks.items() if calls.count(module) == 1}


def _is_float(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _in_place_of(layer: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
    return layer.to(own, copy=True).view_as(own)  # what follows may work in place


@contextmanager
def _skipped(module: Module, blank: Any) -> Iterator[None]:
    own = vars(module).get("forward")
    vars(module)["forward"] = lambda *_, **__: blank
    try:
        yield
    finally:
        del vars(module)["forward"]
        vars(module).update({"forward": own} if own else {})
