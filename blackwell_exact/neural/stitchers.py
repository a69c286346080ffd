"""The maps that join one network's layer to another's top half, and how they are fitted.

Every map here acts on the channels alone, and is shared by all positions or tokens.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING

from blackwell_exact.budget import Progress
from blackwell_exact.errors import InputError

if TYPE_CHECKING:
    import torch
else:
    from blackwell_exact.neural.activations import torch


BLOCK = 512  # samples handled at once outside training
_MONITORED = 4096  # training samples on which improvement is judged

# The task loss of a stitcher on the training samples with these indices.
Objective = Callable[[torch.nn.Module, torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    """Adam in rounds. Each round decays its rate along a cosine, and is twice as long as the last.

    Training stops when a round lowers the training loss by less than `tolerance`.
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


class Stitcher(torch.nn.Module):
    """Applies `inner` to the vector of channels at each position."""

    def __init__(self, inner: torch.nn.Module, channel_axis: int) -> None:
        super().__init__()
        self.inner, self.channel_axis = inner, channel_axis

    def forward(self, layer: torch.Tensor) -> torch.Tensor:
        last = layer.movedim(self.channel_axis, -1)
        mapped: torch.Tensor = self.inner(last.flatten(0, -2))
        return mapped.reshape(*last.shape[:-1], -1).movedim(-1, self.channel_axis)


class ShufflePositions(torch.nn.Module):
    """One fixed permutation of the positions of (samples, channels, ...), for every channel."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.seed = seed

    def forward(self, layer: torch.Tensor) -> torch.Tensor:
        flat = layer.flatten(2)
        order = torch.randperm(flat.shape[2], generator=torch.Generator().manual_seed(self.seed))
        return flat[:, :, order].reshape(layer.shape)


def untrained(inputs: int, outputs: int, channel_axis: int, seed: int) -> Stitcher:
    """BatchNorm, 1x1 convolution, BatchNorm if channels come first; otherwise a linear map."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        linear = torch.nn.Linear(inputs, outputs)
    if channel_axis == -1:
        return Stitcher(linear, channel_axis)
    norm = torch.nn.BatchNorm1d
    return Stitcher(torch.nn.Sequential(norm(inputs), linear, norm(outputs)), channel_axis)


def least_squares(source: torch.Tensor, target: torch.Tensor, channel_axis: int) -> Stitcher:
    """The affine map of channels that comes closest to the target. It never sees a label."""
    width = source.shape[channel_axis]

    def channels(part: slice) -> torch.Tensor:
        layers = [layer[part].movedim(channel_axis, -1) for layer in (source, target)]
        return torch.cat([layer.flatten(0, -2).double() for layer in layers], dim=1)

    parts = [slice(start, start + BLOCK) for start in range(0, len(source), BLOCK)]
    total = torch.stack([channels(part).sum(0) for part in parts]).sum(0)
    mean = total * width / source.numel()
    scatter = torch.zeros(width, len(mean), dtype=torch.float64)
    for part in parts:
        centred = channels(part) - mean
        scatter += centred[:, :width].T @ centred
    weight = torch.linalg.pinv(scatter[:, :width], hermitian=True) @ scatter[:, width:]
    stitcher = untrained(width, len(mean) - width, -1, seed=0).to(source.dtype)
    stitcher.inner.load_state_dict(
        {"weight": weight.T, "bias": mean[width:] - mean[:width] @ weight}
    )
    return Stitcher(stitcher.inner, channel_axis)


def train(
    stitcher: Stitcher,
    objective: Objective,
    samples: int,
    schedule: Schedule,
    seed: int,
    progress: Progress,
) -> tuple[int, bool]:
    """Leave the stitcher at its best round. Returns the steps taken, and whether it settled."""
    generator = torch.Generator().manual_seed(seed)
    fixed = torch.randperm(samples, generator=torch.Generator().manual_seed(0))[:_MONITORED]
    best, best_state, taken, settled = float("inf"), deepcopy(stitcher.state_dict()), 0, False
    for index in range(schedule.most_rounds):
        steps = schedule.first_steps << index
        draws = torch.randint(samples, (steps, schedule.batch_size), generator=generator)
        _round(stitcher, objective, draws, schedule.learning_rate, progress)
        taken += steps
        with torch.no_grad():
            parts = [float(objective(stitcher, part)) * len(part) for part in fixed.split(BLOCK)]
        loss = sum(parts) / len(fixed)
        if not loss < float("inf"):
            raise InputError("the stitcher's loss is not finite; lower the learning rate")
        settled = loss > best - schedule.tolerance
        if loss < best:
            best, best_state = loss, deepcopy(stitcher.state_dict())
        if settled:
            break
    stitcher.load_state_dict(best_state)
    return taken, settled


def _round(
    stitcher: Stitcher, objective: Objective, draws: torch.Tensor, rate: float, progress: Progress
) -> None:
    parameters = list(stitcher.parameters())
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
