"""The maps that join one network's layer to another's top half, and how they are fitted."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from math import inf

from blackwell_exact.budget import Progress
from blackwell_exact.errors import InputError
from blackwell_exact.neural.batches import torch

BLOCK = 512  # samples handled at once outside training
_JUDGES = 8192  # training samples, at most, that are set aside to judge the stitchers

# The loss of a stitcher on the training samples with these indices.
Objective = Callable[[torch.nn.Module, torch.Tensor], torch.Tensor]
# A module, or what makes one from the shapes of a sample of the bottom's layer and of the top's.
Custom = torch.nn.Module | Callable[[tuple[int, ...], tuple[int, ...]], torch.nn.Module]


@dataclass(frozen=True)
class Schedule:
    """How a stitcher is trained: by Adam, in rounds that each decay the rate along a cosine.

    After a round that lowers the held-out loss by `tolerance` comes one twice as long. One that
    raises it by as much is undone and tried at a fifth of the rate. Any other ends the training.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.neural.Schedule(first_steps=50).most_rounds
    6
    """

    learning_rate: float = 0.02
    batch_size: int = 128
    first_steps: int = 200
    most_rounds: int = 6
    tolerance: float = 0.01

    def __post_init__(self) -> None:
        least = {"batch_size": 2, "first_steps": 1, "most_rounds": 1, "learning_rate": 1e-12}
        for name, bound in least.items():
            if not getattr(self, name) >= bound:
                raise InputError(f"{name} must be at least {bound}, not {getattr(self, name)}")


class ShufflePositions(torch.nn.Module):
    """A module that applies one fixed permutation to the positions of every channel.

    It takes tensors of samples x channels x positions, with any number of axes for the positions.
    It is invertible, so it loses no information.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import torch
    >>> bx.neural.ShufflePositions(seed=1)(torch.tensor([[[1, 2], [3, 4]]])).tolist()
    [[[2, 1], [4, 3]]]
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.seed = seed

    def forward(self, layer: torch.Tensor) -> torch.Tensor:
        flat = layer.flatten(2)
        order = torch.randperm(flat.shape[2], generator=torch.Generator().manual_seed(self.seed))
        return flat[:, :, order].reshape(layer.shape)


class Units(torch.nn.Module):
    """The mean and standard deviation of each channel of a layer."""

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, layer: torch.Tensor, channel_axis: int) -> None:
        super().__init__()
        others = [axis for axis in range(layer.ndim) if axis != channel_axis % layer.ndim]
        deviation, mean = torch.std_mean(layer, others, correction=0, keepdim=True)
        usual = float(deviation.mean()) or 1.0  # a stitcher may wake a channel that was dead
        self.register_buffer("mean", mean)
        self.register_buffer("deviation", deviation.where(deviation > 1e-6 * usual, usual))

    def standard(self, layer: torch.Tensor) -> torch.Tensor:
        return (layer - self.mean) / self.deviation

    def forward(self, standard: torch.Tensor) -> torch.Tensor:
        return torch.addcmul(self.mean, standard, self.deviation)


class Stitcher(torch.nn.Module):
    """Standardises the bottom's layer, applies `inner`, and gives the result the top's units.

    So no offset or scale of either layer matters to training. Given a channel axis, `inner` acts
    on the channels at each position, and images are resized to fit. Otherwise it acts on the whole.
    """

    def __init__(
        self,
        inner: torch.nn.Module,
        units: tuple[Units, Units],
        shape: tuple[int, ...],
        channel_axis: int | None,
    ) -> None:
        super().__init__()
        self.inner, self.shape, self.channel_axis = inner, shape, channel_axis
        self.source, self.target = units

    def prepared(self, layer: torch.Tensor) -> torch.Tensor:
        standard, size = self.source.standard(layer), self.shape[1:]
        if self.channel_axis != 1 or layer.shape[2:] == size:
            return standard
        grows = any(new > old for new, old in zip(size, layer.shape[2:]))
        mode = ("linear", "bilinear", "trilinear")[len(size) - 1] if grows else "area"
        return torch.nn.functional.interpolate(standard, size, mode=mode)

    def forward(self, layer: torch.Tensor) -> torch.Tensor:
        axis = -1 if self.channel_axis is None else self.channel_axis
        mapped = self.inner(self.prepared(layer).movedim(axis, -1)).movedim(-1, axis)
        if mapped.shape[1:] != self.shape:
            raise InputError(
                f"the stitcher gives samples of shape {tuple(mapped.shape[1:])}, "
                f"but the layer that it replaces has {self.shape}"
            )
        return self.target.forward(mapped)


def untrained(
    source: torch.Tensor, target: torch.Tensor, axis: int, seed: int, custom: Custom | None = None
) -> Stitcher:
    shapes = tuple(source.shape[1:]), tuple(target.shape[1:])
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if custom is None:
            inner: torch.nn.Module = torch.nn.Linear(source.shape[axis], target.shape[axis])
        else:
            inner = deepcopy(custom) if isinstance(custom, torch.nn.Module) else custom(*shapes)
    if not isinstance(inner, torch.nn.Module) or not list(inner.parameters()):
        raise InputError(
            "a stitcher must be a module with parameters, or a function that makes one"
        )
    units = Units(source, axis), Units(target, axis)
    return Stitcher(inner, units, shapes[1], axis if custom is None else None).eval()


def least_squares(source: torch.Tensor, target: torch.Tensor, axis: int) -> Stitcher:
    """The affine map of channels that comes closest to the target. It never sees a label."""
    stitcher, width = untrained(source, target, axis, seed=0), source.shape[axis] + 1
    products = torch.zeros(width, width + target.shape[axis], dtype=torch.float64)
    for given, wanted in zip(source.split(BLOCK), target.split(BLOCK)):
        layers = stitcher.prepared(given), stitcher.target.standard(wanted)
        x, y = (layer.movedim(axis, -1).flatten(0, -2) for layer in layers)
        rows = torch.cat([x, torch.ones(len(x), 1), y], dim=1).double()
        products += rows[:, :width].T @ rows
    inverse = torch.linalg.pinv(products[:, :width], rtol=1e-10, hermitian=True)
    solution = inverse @ products[:, width:]
    stitcher.inner.load_state_dict({"weight": solution[:-1].T, "bias": solution[-1]})
    return stitcher


def set_aside(samples: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The training samples to learn from, and a fifth to judge by, since a stitcher can overfit."""
    order = torch.randperm(samples, generator=torch.Generator().manual_seed(0))
    count = min(samples // 5, _JUDGES)
    return order[count:], order[: count or None]


def train(
    stitcher: Stitcher,
    objective: Objective,
    samples: int,
    schedule: Schedule,
    seed: int,
    progress: Progress,
) -> tuple[int, bool]:
    """Leave the stitcher at its best. Returns the steps taken, and whether it settled."""
    generator = torch.Generator().manual_seed(seed)
    learned, fixed = set_aside(samples)

    @torch.no_grad()
    def held_out_loss() -> float:
        total = sum(float(objective(stitcher, part)) * len(part) for part in fixed.split(BLOCK))
        return total / len(fixed) if total < inf else inf

    best, best_state = held_out_loss(), deepcopy(stitcher.state_dict())
    steps, rate, taken = schedule.first_steps, schedule.learning_rate, 0
    for _ in range(schedule.most_rounds):
        shape = steps, schedule.batch_size
        draws = learned[torch.randint(len(learned), shape, generator=generator)]
        with torch.random.fork_rng(devices=[]):  # a stitcher may have dropout
            torch.default_generator.manual_seed(seed + taken)
            _round(stitcher, objective, draws, rate, progress)
        loss, taken = held_out_loss(), taken + steps
        gain = best - loss
        if gain > 0:
            best, best_state, steps = loss, deepcopy(stitcher.state_dict()), 2 * steps
        else:
            stitcher.load_state_dict(best_state)
            rate /= 5
        if abs(gain) < schedule.tolerance:
            return taken, True
    if best == inf:
        raise InputError("the stitched network's loss is not finite, at any rate that was tried")
    return taken, False


def _round(
    stitcher: Stitcher, objective: Objective, draws: torch.Tensor, rate: float, progress: Progress
) -> None:
    parameters = [each for each in stitcher.parameters() if each.requires_grad]
    optimiser = torch.optim.Adam(parameters, lr=rate)
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(draws))
    stitcher.train()
    for done, indices in enumerate(draws, 1):
        optimiser.zero_grad()
        with torch.enable_grad():
            # Naming the inputs keeps gradients out of the frozen network's parameters.
            objective(stitcher, indices).backward(inputs=parameters)
        optimiser.step()
        decay.step()
        progress("training a stitcher", done, len(draws))
    stitcher.eval()
