"""Words for activation files. Each is exact about the binned evaluation samples, and no more."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.rules.neural import HashedFile
from blackwell_exact.language.run import data_path, narrow_scope, read_data, remark
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import whole
from blackwell_exact.order.deficiency import deficiency
from blackwell_exact.order.dominance import compare, dominates
from blackwell_exact.results import Result

if TYPE_CHECKING:
    from blackwell_exact.neural.binning import Binning


def readout_names(first: str, second: str) -> tuple[str, str]:
    return f"the readout of {first}", f"the readout of {second}"


def _on_binned(question: Callable[..., Result[Any]]) -> Callable[..., Result[Any]]:
    def ask(
        A: str, B: str, labels: str, cells: str = "auto", size: int | None = None, seed: int = 0
    ) -> Result[Any]:
        if not isinstance(cells, str):
            raise InputError('cells are named in quotes, such as cells="kmeans"')
        size = None if size is None else whole(size, "the size", least=1)
        given, options = (A, B, labels), (cells, size, whole(seed, "the seed"))

        def digest() -> tuple[str, ...]:
            from blackwell_exact.files.arrays import sha256

            return tuple(sha256(_source(name)) for name in given)

        def count() -> Sequence[Experiment]:
            files = tuple(map(HashedFile, given, digest()))
            binning = _binning(tuple(map(_source, given)), files, *options)
            for note in (f"Binned by {binning.description()}.", *binning.notes()):
                remark(note)
            return binning.evaluation.experiments()

        narrow_scope("these binned samples")
        experiments = read_data(f"binned{(*given, *options)}", count, digest)
        if len(experiments) != 2:  # a certificate may hold others, and a third would be a prior
            raise InputError("binned samples are two tables, one for each layer")
        return question(*experiments, names=readout_names(A, B))

    return ask


def _source(name: object) -> str:
    from blackwell_exact.files.arrays import split_source

    file, member = split_source(name) if isinstance(name, str) else (None, None)
    return str(data_path(name)) if member is None else f"{data_path(str(file))}:{member}"


@lru_cache(maxsize=8)
def _binning(
    sources: tuple[str, ...], files: tuple[HashedFile, ...], cells: str, size: int | None, seed: int
) -> "Binning":
    """Claims on the same files share one binning. The hashes in the key keep it current."""
    from blackwell_exact.files.arrays import read_array
    from blackwell_exact.files.labels import read_labels
    from blackwell_exact.neural.binning import Binning
    from blackwell_exact.neural.layers import Layer

    A, B = (Layer.of(read_array(source), file.name) for source, file in zip(sources, files[:2]))
    return Binning.fit(A, B, read_labels(sources[2]), cells, size, seed)


WORDS = {
    "binned_dominates": _on_binned(dominates),
    "binned_relation": _on_binned(compare),
    "binned_deficiency": _on_binned(deficiency),
}
_ON_FILES = """

A, B and `labels` name files with a row for each sample. Each layer is sent to `cells` that are
fitted on some of the samples, and the answer is exact for the counts of the held-out ones. It is
no verdict on the layers: for that, use `blackwell bridge`. `size` sets the number of cells, and
`seed` chooses the split."""
MEANINGS = {
    "binned_dominates": "Do the binned samples of layer A dominate those of layer B?" + _ON_FILES,
    "binned_relation": "How the binned samples of two layers are ordered." + _ON_FILES,
    "binned_deficiency": "How far A's binned samples are from simulating B's." + _ON_FILES,
}
