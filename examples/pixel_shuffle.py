"""Does a fixed shuffle of a layer's positions change its stitching penalty?

    python examples/pixel_shuffle.py results/            # Fashion-MNIST
    python examples/pixel_shuffle.py results/ --digits   # a quick version, on 8 x 8 digits

A shuffle is invertible, so the layer and its shuffle are equivalent in Blackwell's order. This
stitches both into two independently trained networks, and writes pixel-shuffle.json and .png.
"""

import argparse
import gzip
import json
import time
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from blackwell_exact import decoding, neural
from blackwell_exact.disk import write_atomically
from blackwell_exact.errors import InputError, import_extra

torch = import_extra("torch", "torch")
nn = torch.nn

WIDTHS = (1, 8, 16, 32, 32)
KEPT = ("penalty", "misfit", "steps", "converged", "start")  # of each run
BOTTOM, TOPS = 0, (1, 2)  # the seeds of the three networks


class Study(NamedTuple):
    name: str
    folder: str | None
    strides: tuple[int, ...]
    network_steps: int
    depths: tuple[int, ...]
    seeds: int
    first_steps: int
    most_rounds: int


FASHION = Study(
    "Fashion-MNIST", "/usr/share/datasets/fashion-mnist", (2, 2, 2, 2), 2000, (2, 3), 3, 200, 6
)
DIGITS = Study("digits", None, (2, 1, 2, 2), 60, (1,), 2, 30, 2)


def load(study):
    """The training and test sets, each as (images, labels)."""
    if study.folder is None:
        from sklearn.datasets import load_digits

        digits = load_digits()
        images = torch.tensor(digits.images[:, None] / 16, dtype=torch.float32)
        labels = torch.tensor(digits.target)
        return (images[::2], labels[::2]), (images[1::2], labels[1::2])

    def read(name, header):
        file = Path(study.folder) / f"{name}-ubyte.gz"
        if not file.is_file():
            raise InputError(f"{file} is missing; install dataset-fashion-mnist, or give --data")
        return torch.tensor(np.frombuffer(gzip.decompress(file.read_bytes())[header:], np.uint8))

    return [
        (
            read(f"{part}-images-idx3", 16).view(-1, 1, 28, 28) / 255,
            read(f"{part}-labels-idx1", 8).long(),
        )
        for part in ("train", "t10k")
    ]


def train_network(study, seed):
    """Four blocks of convolution, BatchNorm and ReLU under a linear head."""
    (images, labels), _ = load(study)
    torch.manual_seed(seed)
    layers = OrderedDict()
    for depth, stride in enumerate(study.strides, 1):
        convolution = nn.Conv2d(WIDTHS[depth - 1], WIDTHS[depth], 3, stride, 1, bias=False)
        layers[f"block{depth}"] = nn.Sequential(
            convolution, nn.BatchNorm2d(WIDTHS[depth]), nn.ReLU()
        )
    layers["flatten"] = nn.Flatten()
    layers["head"] = nn.Linear(nn.Sequential(layers)(images[:128]).shape[1], 10)
    network = nn.Sequential(layers).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01)
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, study.network_steps)
    for batch in torch.randint(len(labels), (study.network_steps, 128)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
        optimiser.step()
        decay.step()
    return network.eval()


def bottoms(network, depth):
    return network[:depth], nn.Sequential(network[:depth], neural.ShufflePositions(seed=depth))


def stitch_into(study, depth, seed, bottom, network):
    """The penalties of the bottom's layer, plain and shuffled, in one top network."""
    schedule = neural.Schedule(
        batch_size=64, first_steps=study.first_steps, most_rounds=study.most_rounds
    )
    top = neural.Top(network, f"block{depth}", *load(study), seeds=study.seeds, schedule=schedule)
    plain, shuffled = bottoms(bottom, depth)
    stitches = {
        "self": top.self_stitch(),
        "plain": top.stitch(plain),
        "shuffled": top.stitch(shuffled),
        "plain, least squares": top.stitch(plain, method="least-squares"),
        "shuffled, least squares": top.stitch(shuffled, method="least-squares"),
    }
    runs = {
        name: [{key: getattr(run, key) for key in KEPT} for run in stitch.runs]
        for name, stitch in stitches.items()
    }
    intervals = {name: stitch.interval for name, stitch in stitches.items()}
    found = {"depth": depth, "top": seed, "own_error": top.own_error}
    return found | {"runs": runs, "intervals": intervals}


def compare_layers(study, depth, bottom):
    """The layer against its shuffle on the test set, which no network was trained on."""
    _, test = load(study)
    plain, shuffled = (neural.record(each, "", test).layers[""] for each in bottoms(bottom, depth))
    bridge = neural.compare(plain, shuffled, test[1], names=("plain", "shuffled"))
    flat = [layer.reshape(len(layer), -1) for layer in (plain, shuffled)]
    return {
        "depth": depth,
        "shape": plain.shape[1:],
        "relation": bridge.relation,
        "verdicts": [way.verdict for way in bridge.directions],
        "reproduced": all(way.reproduction.exact for way in bridge.directions),
        "bounds": [[way.lower, way.estimate, way.upper] for way in bridge.directions],
        "cka": float(decoding.similarity(*flat).cka),
    }


def timed(job, *arguments):
    torch.set_num_threads(1)  # the same sums in the same order, however many cores there are
    start = time.process_time()
    return job(*arguments), time.process_time() - start


def measure(study, workers=1):
    seconds = []

    def run(job, calls):
        pool = Parallel(workers, return_as="generator")
        jobs = pool(delayed(timed)(job, study, *each) for each in calls)
        for done, (result, spent) in enumerate(jobs, 1):
            print(f"{job.__name__}: {done} of {len(calls)}, {spent:.0f} s", flush=True)
            seconds.append(spent)
            yield result

    networks = list(run(train_network, [(seed,) for seed in (BOTTOM, *TOPS)]))
    pairs = [(d, seed, networks[BOTTOM], networks[seed]) for d in study.depths for seed in TOPS]
    stitches = list(run(stitch_into, pairs))
    layers = list(run(compare_layers, [(d, networks[BOTTOM]) for d in study.depths]))
    return {"data": study.name, "stitches": stitches, "layers": layers, "cpu_seconds": sum(seconds)}


def main():
    from pixel_shuffle_report import figure, table

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path, help="the folder for the results")
    parser.add_argument("--data", default=FASHION.folder, help="the folder of Fashion-MNIST")
    parser.add_argument("--digits", action="store_true", help="run the quick version")
    parser.add_argument("--workers", type=int, default=2, help="processes, of one thread each")
    options = parser.parse_args()
    study = DIGITS if options.digits else FASHION._replace(folder=options.data)
    try:
        results = measure(study, options.workers)
    except InputError as error:
        parser.error(str(error))
    write_atomically(options.output / "pixel-shuffle.json", json.dumps(results, indent=1) + "\n")
    figure(results).save(options.output / "pixel-shuffle.png")
    print(table(results))


if __name__ == "__main__":
    main()
