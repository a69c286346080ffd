"""Classes of stitching maps as users name them, and one map to read and to apply."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from operator import mul

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.networks import Kernel, MapFamily, Maps
from blackwell_exact.model.display import Table
from blackwell_exact.model.numbers import Number, whole
from blackwell_exact.model.variables import RandomVariable, Value, apply, as_variable, show_value
from blackwell_exact.stitching.heads import (
    Expression,
    Layout,
    as_expression,
    constant,
    flattened,
    leaves,
)

Member = Expression | Callable[[Value], Value]

_LONGEST_FORMULA = 100


@dataclass(frozen=True, repr=False)
class MapClass:
    """It prints in the syntax of claim files."""

    name: str
    family: MapFamily
    bias: bool = True
    kernel: Kernel | None = None
    members: tuple[Member, ...] = ()

    def on(self, inputs: Matrix, source: Layout, bottom: Matrix, target: Layout) -> Maps:
        """The class on these points, once it is known to fit both layouts."""
        shared = self.family in ("convolution", "position permutations", "channel permutations")
        channels = source.channels if shared else 1
        if self.kernel:
            count = self.kernel.left + source.positions + self.kernel.right - self.kernel.width + 1
            if count * target.channels != target.size:
                raise InputError(
                    f"{self} turns the {source.positions} position(s) of {source.name} into "
                    f"{max(count, 0)}, but {target.name} has {target.positions}; "
                    "a tuple lists positions, and a tuple inside it that position's channels"
                )
        elif self.family not in ("affine", "list", "functions") and source.size != target.size:
            raise InputError(
                f"the class {self} keeps the {source.size} number(s) of {source.name}, but "
                f"{target.name} has {target.size}, so none of its maps fits"
            )
        members = tuple([member_values(m, inputs, source, target) for m in self.members])
        return Maps(inputs, bottom, self.family, channels, self.bias, self.kernel, members)

    def __repr__(self) -> str:
        return self.name


MapChoice = MapClass | list[Member]  # a class, or the maps of a finite one
Padding = str | tuple[int, int] | None


class _Permutations(MapClass):
    def __call__(self, of: str) -> MapClass:
        """Only those that move whole "positions", or the "channels" of all positions alike."""
        families: dict[str, MapFamily] = {
            "positions": "position permutations",
            "channels": "channel permutations",
        }
        if of not in families:
            raise InputError('permutations are of "positions" or of "channels"')
        return MapClass(f'permutations("{of}")', families[of])


identity = MapClass("identity", "identity")
permutations = _Permutations("permutations", "permutations")
affine = MapClass("affine", "affine")
linear = MapClass("linear", "affine", bias=False)
functions = MapClass("functions", "functions")


def conv(width: Number, padding: Padding = None, bias: bool = True) -> MapClass:
    """The class of convolutions along the positions, from any channels to any channels.

    The stride is 1, and output position p reads the padded positions from p to p + width - 1. So
    `conv(1)` is one affine map of the channels, shared by all positions.

    Parameters
    ----------
    padding
        `"left"` or `"right"` adds width - 1 zeros there. `"both"`, the default for an odd width,
        adds half on each side. It may also be `"none"`, `"circular"`, or a pair `(left, right)`.
    bias
        Whether each output channel may add a constant.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> Y, coin = bx.uniform(-1, 1), bx.uniform(-1, 1)
    >>> bool(bx.reproduces((coin, Y), (Y, coin), bx.conv(1)))
    False
    >>> bool(bx.reproduces((coin, Y), (Y, coin), bx.conv(3)))
    True
    """
    size = whole(width, "the width of a convolution", 1)
    if not isinstance(bias, bool):
        raise InputError("bias is True or False")
    details = f", padding={padding!r}" * (padding is not None) + ", bias=False" * (not bias)
    kernel = Kernel(size, *_padding(size - 1, padding), circular=padding == "circular")
    return MapClass(f"conv({size}{details})", "convolution", bias, kernel)


def _padding(extra: int, padding: Padding) -> tuple[int, int]:
    if isinstance(padding, tuple | list) and len(padding) == 2:
        return whole(padding[0], "the left padding"), whole(padding[1], "the right padding")
    if padding in (None, "both") and extra % 2:
        raise InputError('a kernel of even width needs padding="left", "right" or "none"')
    even = (extra // 2, extra - extra // 2)
    named = {
        "left": (extra, 0),
        "right": (0, extra),
        "none": (0, 0),
        "both": even,
        "circular": even,
    }
    if padding is not None and not (isinstance(padding, str) and padding in named):
        raise InputError(
            f"the padding must be one of {', '.join(named)} or a pair (left, right)"
            + suggestion(str(padding), named)
        )
    return named[padding or "both"]


def as_class(maps: MapChoice) -> MapClass:
    """A class from a class, or from a list of expressions in z and Python functions."""
    if isinstance(maps, MapClass):
        return maps
    if not isinstance(maps, list) or not maps:
        raise InputError(
            "expected a class of maps: identity, permutations, affine, linear, conv(1), "
            "functions, or a list such as [z, -z]"
        )
    if any(isinstance(each, MapClass) for each in maps):
        raise InputError("a list holds single maps, such as [z, -z], and not classes")
    members = tuple([each if callable(each) else as_expression(each) for each in maps])
    return MapClass(f"[{', '.join(map(member_name, members))}]", "list", members=members)


def member_name(member: Member) -> str:
    return getattr(member, "__name__", str(member))


def member_values(member: Member, inputs: Matrix, source: Layout, target: Layout) -> Matrix:
    """A listed map's value at each point."""
    images: Sequence[Value]
    if isinstance(member, Expression):
        rows = list(member.matrix(source))
        images = [tuple([sum(map(mul, row, (*x, 1))) for row in rows]) for x in inputs]
    else:
        images = [constant(member(source.nested(x))) for x in inputs]
    for image in map(leaves, images):
        if len(image) != target.size or any(isinstance(entry, str) for entry in image):
            raise InputError(
                f"the map {member_name(member)} must give {target.size} number(s), "
                f"as {target.name} has"
            )
    return flattened(images)


@dataclass(frozen=True, repr=False)
class StitchingMap:
    """Call it on a value of the representation, or on the random variable itself.

    `matrix` is the map as the certificate has it: for affine maps and convolutions, a row of
    weights for each output channel with the bias last.
    """

    matrix: Matrix
    within: MapClass
    maps: Maps
    source: Layout
    target: Layout

    def __call__(self, value: Value) -> Value:
        variable = as_variable(value)
        if Layout.of(variable, "the argument").size != self.source.size:
            raise InputError(f"this map takes {self.source.size} number(s)")
        image: RandomVariable = apply(self._image, variable)
        return image if variable.sources else image.values[0]

    def _image(self, value: Value) -> Value:
        inputs, family = flattened([value]), self.maps.family
        if family == "identity":
            image = inputs[0]
        elif family == "list":
            member = self.within.members[self.maps.members.index(self.matrix)]
            image = member_values(member, inputs, self.source, self.target)[0]
        elif family == "functions":
            # Any value serves at an input that never occurs.
            image = dict(zip(self.maps.inputs, self.matrix)).get(inputs[0], self.matrix[0])
        else:
            one_point = replace(self.maps, inputs=inputs, bottom=Matrix([self.maps.bottom[0]]))
            image = one_point.values(self.matrix)[0]
        return self.target.nested(image)

    @property
    def is_brief(self) -> bool:
        return len(self._formula()) <= _LONGEST_FORMULA

    def __repr__(self) -> str:
        return self._formula() if self.is_brief else "the map in the table"

    def _formula(self) -> str:
        maps, names = self.maps, self.source.entry_names()
        if maps.family == "identity":
            return "z -> z"
        if maps.family == "list":
            member = self.within.members[maps.members.index(self.matrix)]
            return "z -> " * (not callable(member)) + member_name(member)
        if maps.family == "functions":
            return ", ".join(f"{given} -> {image}" for given, image in self._pairs())
        if maps.kernel and maps.kernel.width > 1 and self.matrix.shape == (1, self._width(1)):
            taps, bias = self.matrix[0][: maps.kernel.width], self.matrix[0][maps.kernel.width :]
            return f"the kernel {show_value(taps)}" + "".join(f" with bias {b}" for b in bias if b)
        if maps.is_linear:
            names = self._weight_names()
            parts = [_affine_text(row, names) for row in self.matrix]
        else:
            places = replace(maps, inputs=Matrix([list(range(len(names)))] * len(maps.inputs)))
            parts = [names[int(place)] for place in places.values(self.matrix)[0]]
        if parts == names:
            return "z -> z"
        if maps.kernel:
            image = parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
            return f"z -> {image}" + " at each position" * (self.source.positions > 1)
        return f"z -> {show_value(self.target.nested(parts))}"

    def _width(self, channels: int) -> int:
        return (self.maps.kernel.width if self.maps.kernel else 1) * channels + self.maps.bias

    def _weight_names(self) -> list[str]:
        """The input that each weight multiplies. For a wide kernel, p is the output's position."""
        kernel, channels = self.maps.kernel, self.maps.channels
        if kernel is None:
            return self.source.entry_names()
        offsets = range(-kernel.left, kernel.width - kernel.left)
        places = [f"z[p{offset:+}]".replace("+0", "") for offset in offsets]
        suffixes = [f"[{channel}]" for channel in range(channels)] if channels > 1 else [""]
        return [place + suffix for place in (places if places[1:] else "z") for suffix in suffixes]

    def _pairs(self) -> list[tuple[str, str]]:
        images = dict(zip(self.maps.inputs, self.maps.values(self.matrix)))
        return [
            (show_value(self.source.nested(given)), show_value(self.target.nested(images[given])))
            for given in sorted(images)
        ]

    def table(self) -> Table:
        if not self.maps.is_linear:
            return Table(self._pairs(), top=("input", "output"))
        channels = tuple(f"channel {channel}" for channel in range(len(self.matrix)))
        side = channels if self.maps.kernel else tuple(self.target.entry_names())
        return Table(self.matrix, side, (*self._weight_names(), *["bias"] * self.maps.bias))


def _affine_text(row: Sequence[Fraction], names: Sequence[str]) -> str:
    """Such as 2z[0] - z[1]/3 + 1. An entry beyond the names is the constant."""
    terms = []
    for weight, name in zip(row, [*names, ""]):
        text = show(weight)
        top, slash, bottom = text.partition("/")
        if weight:
            factor = {"1": "", "-1": "-"}.get(top, top)
            terms.append(f"{factor}{name}{slash}{bottom}" if name else text)
    return " + ".join(terms).replace("+ -", "- ") or "0"
