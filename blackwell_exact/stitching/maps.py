"""One stitching map, to read and to apply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from blackwell_exact.certificates.facts.stitching.maps import Maps
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import Table, show
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.variables import RandomVariable, Value, apply, as_variable, show_value
from blackwell_exact.stitching.classes import MapClass, member_name, member_values
from blackwell_exact.stitching.layouts import Layout, flattened

_LONGEST_FORMULA = 100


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
