"""A whole model's profile beside one logistic probe for each layer, in CPU time.

The real layers are BERT's, on definitions of nouns from Debian's wordnet-base. Recording them takes
some minutes, so they are kept in the temporary folder.
"""

import random
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.bridge import labelled
from benchmarks.timing import Row, best_time, command_time, processor_time
from blackwell_exact import neural

NOUNS = Path("/usr/share/wordnet/data.noun")
KINDS = {4: "act", 5: "animal", 6: "artifact", 7: "attribute", 8: "body"}
KINDS |= {10: "communication", 13: "food", 15: "location", 18: "person", 20: "plant"}


def cpu_time(call: Callable[[], object]) -> float:
    return best_time(call, 1, clock=processor_time)


def definitions() -> tuple[list[str], list[str]]:
    """The first ten words of 1,000 definitions of each kind, and their kinds."""
    found: dict[str, set[str]] = {kind: set() for kind in KINDS.values()}
    for line in NOUNS.read_text().splitlines():
        if line[0] != " " and (kind := KINDS.get(int(line.split()[1]))):
            found[kind].add(" ".join(line.split("| ", 1)[1].split(";")[0].split()[:10]))
    draw = random.Random(0)
    texts = [text for own in found.values() for text in draw.sample(sorted(own), 1000)]
    return texts, [kind for kind in found for _ in range(1000)]


def bert() -> Path:
    file = Path(tempfile.gettempdir()) / "blackwell-bert-layers.npz"
    if not file.exists():
        names, model = ["embeddings", "encoder.layer.*"], "google-bert/bert-base-uncased"
        layers, labels = neural.record(model, names, definitions(), pool="mean")
        np.savez(file, **layers, labels=labels)
    return file


def against_probes(work: str, layers: dict[str, np.ndarray], labels: np.ndarray) -> Row:
    def probes() -> None:
        with warnings.catch_warnings(action="ignore"):  # it stops at its default of 100 iterations
            for rows in layers.values():
                LogisticRegression().fit(rows, labels)

    calls = lambda: neural.profile(layers, labels).to_pandas(), probes
    neural.profile({name: layers[name][::5] for name in list(layers)[:2]}, labels[::5])  # compiles
    ours, theirs = map(min, zip(*([cpu_time(call) for call in calls] for _ in range(2))))
    return Row(
        f"profile, 13 layers of 10,000 x 768, {work}",
        ours,
        "scikit-learn logistic probes",
        theirs,
    )


def rows() -> Iterator[Row]:
    X, labels = labelled(10_000, 768)
    noise = np.random.default_rng(1).standard_normal(X.shape, np.float32)
    layers = {str(at): X + np.roll(noise, at, axis=0) * (13 - at) / 13 for at in range(13)}
    yield against_probes("generated", layers, labels)
    if NOUNS.exists():
        layers = dict(np.load(bert()))
        labels = layers.pop("labels")
        yield against_probes("BERT", layers, labels)
        seconds = cpu_time(
            lambda: command_time("bridge", bert(), "--labels", f"{bert()}:labels", repeats=1)
        )
        yield Row("blackwell bridge on the same file", seconds)
    labels, draw = np.arange(50_000) % 1000, np.random.default_rng(0).standard_normal
    A = draw((50_000, 256), np.float32) + 0.3 * draw((1000, 256), np.float32)[labels]
    B = A[:, :200] + 0.3 * draw((50_000, 200), np.float32)
    seconds = cpu_time(lambda: neural.compare(A, B, labels).to_pandas())
    yield Row("neural.compare, 50,000 x 256 against x 200, 1,000 labels", seconds)
