"""Classes of stitching maps, as users name them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import mul
from typing import Any

from blackwell_exact.certificates.facts.stitching.maps import Family, Kernel, Maps
from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import Number, whole
from blackwell_exact.model.variables import Value
from blackwell_exact.stitching.expressions import Expression, as_expression
from blackwell_exact.stitching.heads import constant
from blackwell_exact.stitching.layouts import Layout, flattened, leaves

Member = Expression | Callable[[Value], Value]


@dataclass(frozen=True, repr=False)
class MapClass:
    """It prints in the syntax of claim files."""

    name: str
    family: Family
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
                f"{target.name} has {target.size}; try affine"
            )
        members = tuple([member_values(m, inputs, source, target) for m in self.members])
        return Maps(inputs, bottom, self.family, channels, self.bias, self.kernel, members)

    def __repr__(self) -> str:
        return self.name


class _Permutations(MapClass):
    def __call__(self, of: str) -> MapClass:
        """Only those that move whole "positions", or the "channels" of all positions alike."""
        families: dict[str, Family] = {
            "positions": "position permutations",
            "channels": "channel permutations",
        }
        if of not in families:
            raise InputError(f'permutations are of "positions" or of "channels", not {of!r}')
        return MapClass(f'permutations("{of}")', families[of])


identity = MapClass("identity", "identity")
permutations = _Permutations("permutations", "permutations")
affine = MapClass("affine", "affine")
linear = MapClass("linear", "affine", bias=False)
functions = MapClass("functions", "functions")


def conv(width: Number, padding: Any = None, bias: bool = True) -> MapClass:
    """Convolutions along the positions, with stride 1, from any channels to any channels.

    `padding` puts width - 1 zeros on the "left", on the "right", or half on "both" sides (the
    default for an odd width). It may also be "none", "circular", or a pair (left, right).
    """
    size = whole(width, "the width of a convolution", 1)
    if not isinstance(bias, bool):
        raise InputError(f"bias is True or False, not {bias!r}")
    details = f", padding={padding!r}" * (padding is not None) + ", bias=False" * (not bias)
    kernel = Kernel(size, *_padding(size - 1, padding), circular=padding == "circular")
    return MapClass(f"conv({size}{details})", "convolution", bias, kernel)


def _padding(extra: int, padding: Any) -> tuple[int, int]:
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
            f"the padding {padding!r} is not one of {', '.join(named)} or a pair (left, right)"
            + suggestion(str(padding), named)
        )
    return named[padding or "both"]


def as_class(maps: Any) -> MapClass:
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
