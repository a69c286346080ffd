"""The similarity measures, each a choice of regulariser in the readout kernel.

Rows are samples. Columns are centred first, and C = X^T X / M. Distances are not squared.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import asin, inf, sqrt
from statistics import NormalDist
from typing import Any, Literal

import numpy as np

from blackwell_exact.decoding import resampling
from blackwell_exact.decoding.arithmetic import (
    COVARIANCE,
    ENSD,
    IDENTITY,
    Features,
    PerSample,
    Real,
    Regulariser,
    in_one_order,
)
from blackwell_exact.decoding.kernels import (
    Kernel,
    KernelPair,
    ProcrustesBounds,
    Undefined,
    procrustes_bounds,
    require_variation,
)
from blackwell_exact.decoding.moments import (
    Floats,
    HeldMoments,
    Moments,
    arithmetic,
    require_samples,
)
from blackwell_exact.decoding.resampling import Chance, PairedMoments
from blackwell_exact.decoding.streaming import Batch, Plan, moments_of_arrays, moments_of_batches
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import Table
from blackwell_exact.model.numbers import whole
from blackwell_exact.samples import Samples, common_length

MEASURES = {
    "cka": "linear CKA; 1 is alike",
    "debiased_cka": "CKA from the unbiased HSIC; about 0 if independent",
    "cca": "sum of squared canonical correlations / sqrt(rank x rank)",
    "ensd": "effective number of shared dimensions",
    "gulp": "distance between ridge readouts, not squared",
    "procrustes": "distance up to rotation, not squared; also the Bures distance",
    "angular_procrustes": "the same as an angle, in radians, whatever the scale of each",
}
ON_REQUEST = {"rbf_cka": "CKA with Gaussian kernels as wide as the median distance"}
_DISTANCES = ("gulp", "procrustes", "angular_procrustes")


class Similarity:
    """The similarity measures of two representations, each computed when it is first read.

    Each is a float, or in exact mode a Fraction or a sympy number. Rows are the M samples, C is the
    covariance, and K = X G^+ X^T / M is the readout kernel of a regulariser G.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> found = bx.decoding.similarity([[1, 0], [0, 1], [2, 2]], [1, 0, 2], exact=True)
    >>> found.ranks, found.sum_squared_cca
    ((2, 1), Fraction(1, 1))
    """

    def __init__(self, moments: Moments, places: tuple[int, int], ridge: Any = 0) -> None:
        x, y = self._places = places
        self._moments, self._arithmetic = moments, moments.arithmetic
        self._publish, self._sqrt = self._arithmetic.publish, self._arithmetic.sqrt
        self._pairs: dict[Any, KernelPair] = {}
        self._ridged = Regulariser(1, self._arithmetic.scalar(ridge, "the ridge"))
        self.kernels(self._ridged)  # refuses a negative ridge now
        self.ridge, self.exact = self._publish(self._ridged.b), self._arithmetic.exact
        self.names, self.samples = (moments.names[x], moments.names[y]), moments.samples
        self.features = (moments.widths[x], moments.widths[y])

    def kernels(self, G: Regulariser | str) -> KernelPair:
        """The two readout kernels for this regulariser."""
        if G not in self._pairs:
            moments = self._moments
            own = (moments.kernels.setdefault((i, G), Kernel(moments, i, G)) for i in self._places)
            self._pairs[G] = KernelPair(*own)
        return self._pairs[G]

    @cached_property
    def cka(self) -> Real:
        """G = I: Tr(K_X K_Y) over both Frobenius norms."""
        return self._publish(self.kernels(IDENTITY).cosine("CKA"))

    @cached_property
    def cca(self) -> Real:
        """G = C: the sum of squared canonical correlations over sqrt(rank X rank Y)."""
        return self._publish(self.kernels(COVARIANCE).cosine("CCA"))

    @cached_property
    def sum_squared_cca(self) -> Real:
        """G = C: Tr(K_X K_Y). Over min(ranks), it is the mean squared canonical correlation."""
        return self._publish(self.kernels(COVARIANCE).alignment)

    @cached_property
    def gulp(self) -> Real:
        """G = C + ridge I: the Frobenius norm of K_X - K_Y. The data is not rescaled first."""
        return self._publish(self._sqrt(self.kernels(self._ridged).squared_distance))

    @cached_property
    def ensd(self) -> Real:
        """G = (Tr C^2 / Tr C) I: Tr(K_X K_Y)."""
        return self._publish(self.kernels(ENSD).alignment)

    @cached_property
    def procrustes(self) -> Real:
        """The least |X R - Y| / sqrt(M) over orthogonal R, with the narrower padded by zeros."""
        return self._publish(self._sqrt(self.kernels(IDENTITY).squared_procrustes))

    @property
    def bures(self) -> Real:
        """The Bures distance between X X^T / M and Y Y^T / M, which equals `procrustes`."""
        return self.procrustes

    @cached_property
    def angular_procrustes(self) -> float:
        """The least angle between X R and Y over orthogonal R. It is a float in exact mode too."""
        pair = self.kernels(IDENTITY)
        for place in self._places:
            require_variation(self._moments, place, "an angle")
        cosine = float(pair.fidelity) / sqrt(float(pair.x.trace)) / sqrt(float(pair.y.trace))
        return 2 * asin(sqrt(Floats().settle(1 - cosine, 4) / 2))

    @cached_property
    def rbf_cka(self) -> float:
        """`rbf_cka` of the two arrays, with the usual bandwidth. Its time grows as M^2."""
        return resampling.rbf_cka(*self._samples("RBF CKA"), bandwidth=1)

    @cached_property
    def debiased_cka(self) -> Real:
        """CKA from the unbiased estimate of HSIC (Song et al. 2012). It can be negative."""
        moments, (x, y) = self._moments, self._places
        if moments.weighted or not moments.centred or self.samples < 4:
            raise Undefined("debiased CKA needs at least 4 samples, centred and with no weights")
        own = [self._hsic(place, place) for place in (x, y)]
        for place, value in zip((x, y), own):
            if self._arithmetic.settle(value, 16 * moments.variance(place) ** 2) <= 0:
                raise Undefined(
                    f"the unbiased HSIC of {moments.names[place]} with itself is 0, "
                    "so debiased CKA is 0/0"
                )
        shared = self._hsic(x, y)
        size = self._sqrt(min((shared / own[0]) * (shared / own[1]), 1))
        return self._publish(size if shared >= 0 else -size)

    def _hsic(self, i: int, j: int) -> Real:
        """Up to a factor that depends on M alone."""
        moments, M = self._moments, self.samples
        traces = moments.variance(i) * moments.variance(j)
        return moments.overlap(i, j) + (traces / (M - 1) - moments.length_product(i, j)) / (M - 2)

    @property
    def ranks(self) -> tuple[int, int]:
        """The ranks of the two covariances."""
        return self.kernels(COVARIANCE).x.rank, self.kernels(COVARIANCE).y.rank

    @property
    def participation_ratios(self) -> tuple[Real, Real]:
        """(Tr C)^2 / Tr C^2 for each."""
        x, y = self.kernels(IDENTITY).x, self.kernels(IDENTITY).y
        for kernel in (x, y):
            require_variation(self._moments, kernel.place, "its participation ratio")
        first, second = (self._publish(each.trace**2 / each.squared_norm) for each in (x, y))
        return first, second

    def bounds(self, G: Regulariser | str = IDENTITY) -> ProcrustesBounds:
        """Both bounds of Proposition 3, with their slack."""
        return procrustes_bounds(self.kernels(G))

    def measure(self, name: str) -> Real | None:
        """One of MEASURES, or None where it is undefined."""
        try:
            return getattr(self, name)
        except Undefined:
            return None

    def bootstrap(
        self, measure: str = "cka", level: float = 0.95, resamples: int = 100, seed: int = 0
    ) -> tuple[float, float]:
        """An approximate interval for the measure's mean over data sets of this size.

        It shows the noise of sampling, not the bias that `permutation_test` shows. Each resample
        is nine tenths of the samples, with none repeated, since repeats would pass for similarity.
        """
        return self.intervals([measure], level, resamples, seed)[measure]

    def intervals(
        self, measures: Sequence[str], level: float, resamples: int, seed: int
    ) -> dict[str, tuple[float, float]]:
        """`bootstrap` for several measures, from the same resamples."""
        if isinstance(level, str) or not 0 < level < 1:
            raise InputError(f"the level must lie strictly between 0 and 1, not {level!r}")
        X, Y = self._samples("a bootstrap")
        random, kept = np.random.default_rng(whole(seed, "the seed", least=0)), 9 * len(X) // 10
        values, found = self._floats(measures), []
        for _ in range(whole(resamples, "the number of resamples", least=10)):
            rows = np.sort(random.permutation(len(X))[:kept])
            x, y = X.subset(rows), Y.subset(rows)
            part = similarity(x, y, float(self.ridge), centre=self._moments.centred)
            found.append(part._floats(measures))
        spreads = np.std(found, axis=0, ddof=1) * sqrt(kept / (len(X) - kept))
        radii = NormalDist().inv_cdf((1 + level) / 2) * spreads
        return {
            name: (max(value - radius, -(name == "debiased_cka")) + 0.0, min(value + radius, top))
            for name, value, radius in zip(measures, values, radii.tolist())
            for top in [1.0 if name.endswith(("cka", "cca")) else inf]
        }

    def permutation_test(
        self, measure: str = "cka", permutations: int = 199, seed: int = 0
    ) -> Chance:
        """Is the measure more than chance? The p-value is exact if the samples are exchangeable."""
        return self.chances([measure], permutations, seed)[measure]

    def chances(self, measures: Sequence[str], permutations: int, seed: int) -> dict[str, Chance]:
        """`permutation_test` for several measures, from the same permutations."""
        moments = PairedMoments(*self._samples("a permutation test"), self._moments.centred)
        random = np.random.default_rng(whole(seed, "the seed", least=0))
        found = [Similarity(moments, (0, 1), float(self.ridge))._floats(measures)]
        for _ in range(whole(permutations, "the number of permutations", least=1)):
            moments.pair(random.permutation(self.samples))
            found.append(Similarity(moments, (0, 1), float(self.ridge))._floats(measures))
        chances = {}
        for name, value, values in zip(measures, self._floats(measures), np.transpose(found)):
            likeness = -values if name in _DISTANCES else values
            as_alike = likeness >= likeness[0] - 1e-7 * abs(values).max()  # ties, up to rounding
            chances[name] = Chance(value, float(values[1:].mean()), float(as_alike.mean()))
        return chances

    def _floats(self, measures: Sequence[str]) -> list[float]:
        return [float(getattr(self, require_measure(name))) for name in measures]

    def _samples(self, what: str) -> tuple[Samples, Samples]:
        if self._moments.weighted or not self._moments.layers:
            raise InputError(f"{what} needs the arrays themselves, not a stream, and no weights")
        return self._moments.layers[self._places[0]], self._moments.layers[self._places[1]]

    def notes(self) -> list[str]:
        """What a reader of the figures should know."""
        full = self.samples - self._moments.centred
        notes = [
            f"{name} has rank {rank}, so it fits every task on these samples: CCA, and GULP at "
            "ridge 0, then reflect only the ranks"
            for name, rank in zip(self.names, self.ranks)
            if rank >= full
        ]
        if notes or self._moments.weighted or not self._moments.centred:
            return notes
        # Over all pairings, the mean of Tr(K_X K_Y) is Tr K_X Tr K_Y / (M - 1).
        for name, sizes in (("cka", self.participation_ratios), ("cca", self.ranks)):
            chance, value = sqrt(float(sizes[0] * sizes[1])) / full, self.measure(name)
            if value is not None and max(0.1, 0.8 * float(value)) < chance:
                notes.append(
                    f"samples paired at random would give {name.upper()} {chance:.2f} on average; "
                    "a permutation test tells whether this is more than chance"
                )
        return notes

    def table(self) -> Table:
        """The measures as a table."""
        from blackwell_exact.decoding.expressions import show_number

        values = map(self.measure, MEASURES)
        rows = [["undefined" if value is None else show_number(value)] for value in values]
        return Table(rows, tuple(MEASURES))

    def __repr__(self) -> str:
        return "\n".join([self.table().text(), *self.notes()])

    def _repr_html_(self) -> str:
        return self.table().html()


def similarity(
    X: Features,
    Y: Features,
    ridge: Real = 0,
    exact: bool = False,
    *,
    weights: PerSample = None,
    centre: bool = True,
    names: tuple[str, str] = ("X", "Y"),
) -> Similarity:
    """Measure how alike two representations are to a linear probe: CKA, CCA, GULP and more.

    Rows are the M samples, and columns are centred first. Each measure compares the two readout
    kernels K = X G^+ X^T / M, for its own regulariser G.

    Parameters
    ----------
    X, Y
        Arrays with a row for each sample. Further axes are flattened.
    ridge
        GULP's ridge, in units of variance.
    exact
        Whether to compute without rounding, for small rational arrays.
    weights
        Each counts its sample that many times. Probabilities give the population's measures.
    centre
        Whether to subtract each column's mean.

    Returns
    -------
    Similarity
        It has `.cka`, `.debiased_cka`, `.rbf_cka`, `.cca`, `.gulp`, `.ensd`, `.procrustes` and
        `.angular_procrustes`, and for each a `.bootstrap` and a `.permutation_test`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.decoding.similarity([-2, -1, 1, 2], [0, 0, 1, 2], exact=True).cka
    Fraction(10, 11)
    """
    named = dict(zip(names if names[0] != names[1] else ("X", "Y"), (X, Y)))
    if exact:
        return similarity_of(HeldMoments(arithmetic(exact), named, weights, centre), ridge)
    return similarity_of(moments_of_arrays(named, weights, Plan(centre=centre)), ridge)


def stream_similarity(
    batches: Iterable[Sequence[Any]], ridge: Real = 0, *, centre: bool = True
) -> Similarity:
    """Compute `similarity` in one pass over batches, without holding the samples.

    Parameters
    ----------
    batches
        Pairs (x, y) or triples (x, y, weights), of any sizes.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> batches = [([-2, -1], [0, 0]), ([1, 2], [1, 2])]
    >>> round(bx.decoding.stream_similarity(batches).cka, 4)
    0.9091
    """
    return similarity_of(moments_of_batches(map(_named, batches), Plan(centre=centre)), ridge)


def cka(X: Features, Y: Features, *, products: Literal["float64", "float32"] = "float64") -> float:
    """Linear centred kernel alignment, from 0 for uncorrelated representations to 1 for alike.

    With centred columns and Frobenius norms, it is

        |X^T Y|^2 / (|X^T X| |Y^T Y|)

    Parameters
    ----------
    products
        "float32" is twice as fast, and good to about 6 digits.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> round(bx.decoding.cka([-2, -1, 1, 2], [0, 0, 1, 2]), 4)
    0.9091
    """
    if products not in ("float64", "float32"):
        raise InputError(f"products must be 'float64' or 'float32', not {products!r}")
    return float(
        similarity_of(moments_of_arrays({"X": X, "Y": Y}, None, Plan(products=products)), 0).cka
    )


def rbf_cka(X: Features, Y: Features, bandwidth: float = 1.0) -> float:
    """CKA with the kernel exp(-|x - x'|^2 / (2 s^2)) on each side.

    s is `bandwidth` times the median distance between unequal samples, among up to 2,000 of them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> round(bx.decoding.rbf_cka([0, 1, 2, 5], [3, 1, -1, -7]), 6)
    1.0
    """
    layers = [Samples.of(values, name) for name, values in in_one_order({"X": X, "Y": Y}).items()]
    require_samples(common_length(layers), centre=True)
    return resampling.rbf_cka(layers[0], layers[1], bandwidth)


def _named(batch: Sequence[Any]) -> Batch:
    if not isinstance(batch, tuple | list) or len(batch) not in (2, 3):
        raise InputError("each batch must be a pair (x, y), or (x, y, weights)")
    return {"X": batch[0], "Y": batch[1]}, batch[2] if len(batch) == 3 else None


def similarity_of(moments: Moments, ridge: Any = 0) -> Similarity:
    for place in (0, 1):
        require_variation(moments, place, "CKA")
    return Similarity(moments, (0, 1), ridge)


def require_measure(name: str) -> str:
    if name not in (known := MEASURES | ON_REQUEST):
        raise InputError(f"there is no measure {name!r}; choose from {', '.join(known)}")
    return name
