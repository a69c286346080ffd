import random
from fractions import Fraction
from itertools import pairwise

import matplotlib
import numpy as np
import pytest

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.claims.prove import truth_set
from blackwell_exact.information.ladder import partial_order
from blackwell_exact.lp.simplex import minimise
from blackwell_exact.reports import pictures
from blackwell_exact.reports.pictures.claims import save_audit_plots
from blackwell_exact.reports.pictures.hasse import layout
from blackwell_exact.reports.pictures.pairs import largest_gap

P, Q = bx.Experiment("1 0; 1/2 1/2"), bx.Experiment("2/3 1/3; 0 1")


def legend(picture):
    return [text.get_text() for text in picture.axes[0].get_legend().get_texts()]


def best_power(experiment, size):
    """Neyman and Pearson's problem as a linear program."""
    null, alternative = experiment
    units = [([int(x == y) for y in range(len(null))], 1) for x in range(len(null))]
    test = minimise([-mass for mass in alternative], [], [(null, size), *units]).point
    return sum(mass * share for mass, share in zip(alternative, test))


@pytest.mark.parametrize("seed", range(15))
def test_the_marked_gap_is_the_largest(seed):
    chance = random.Random(seed)
    lower, upper = (
        bx.Experiment.from_counts(
            [np.bincount(chance.choices(range(4), k=6), minlength=4) for _ in "ab"]
        )
        for _ in "PQ"
    )
    sizes = [Fraction(n, 6) for n in range(7)]  # every corner is at one of these
    gap = largest_gap(lower, upper)
    assert gap.height == max(best_power(upper, a) - best_power(lower, a) for a in sizes)
    assert gap.power == best_power(lower, gap.size)
    assert (gap.height == 0) == bool(bx.dominates(lower, upper))


def test_testing_curves_mark_both_gaps_and_names_stay_text():
    picture = pictures.plot_testing_curves(P, Q, names=[r"$\oops$", "_Q"])
    assert picture.axes[0].lines[1].get_xydata().tolist() == [[0, 0], [0, 0.5], [1, 1]]
    assert legend(picture)[1:] == [
        "_Q",
        "\\$\\oops\\$ leads by 1/2\nat size 0",
        "_Q leads by 1/3\nat size 1/3",
    ]
    assert picture._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "draw",
    [
        lambda: pictures.plot_comparison(bx.compare(bx.perfect(2), Q, names=(r"\oops_%", "$5"))),
        lambda: pictures.plot_hasse({"a_b": P, "$": Q}),
    ],
)
def test_no_setting_hands_a_label_to_latex(draw, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.texmanager.TexManager.make_dvi", None)
    with matplotlib.rc_context({"text.usetex": True, "text.parse_math": False}):
        picture = draw()
        picture.save(tmp_path / "a.png")
        picture.savefig(tmp_path / "a.svg", bbox_inches="tight")
        assert matplotlib.rcParams["text.usetex"]
    texts = picture.findobj(matplotlib.text.Text)
    assert all(text.get_parse_math() and not text.get_usetex() for text in texts)


def test_posteriors_stand_where_bayes_rule_puts_them():
    picture = pictures.plot_posteriors(bx.erasure(3, "1/2"), prior=["1/2", "1/2", 0])
    dots = picture.axes[0].collections[0]
    assert dots.get_offsets().tolist() == [[0, 0], [1, 0], [0.5, 0]]
    assert dots.get_sizes()[0] == dots.get_sizes()[1] < dots.get_sizes()[2]


def test_risk_follows_the_exact_bayes_risk():
    E, loss = bx.randomised_response(3, "1/2"), [[0, 3], [1, 0], [2, 1]]
    picture = pictures.plot_risk(E, loss=loss, prior=["1/2", "1/8", "3/8"])
    shares, risks = picture.axes[0].lines[0].get_data()
    for share in (Fraction(0), Fraction(1, 5), Fraction(2, 3)):
        exact = bx.bayes_risk(E, loss=loss, prior=[share, (1 - share) / 4, (1 - share) * 3 / 4])
        assert np.interp(float(share), shares, risks) == pytest.approx(float(exact))


def test_losses_beyond_floats_are_drawn_in_their_own_unit():
    axes = pictures.plot_risk(P, loss=[[0, "1e400"], ["1e400", 0]]).axes[0]
    assert "e+400" in axes.get_ylabel()
    assert max(axes.lines[0].get_ydata()) == pytest.approx(1 / 3)


def test_a_garbling_shows_its_exact_entries():
    axes = pictures.plot_garbling(bx.dominates(bx.perfect(2), Q)).axes[0]
    assert [text.get_text() for text in axes.texts] == ["2/3", "1/3", "0", "1"]


def test_hasse_edges_run_down_and_never_through_a_box():
    members = {
        "top": bx.perfect(2),
        "a": bx.bsc(0.2),
        "b": bx.bsc(0.3),
        "z": P,
        "none": bx.blank(2),
    }
    order = partial_order(members)
    places, paths = layout(dict.fromkeys(members, 1.0), order.edges)
    assert [(path[0], path[-1]) for path in paths] == list(order.edges)
    assert all(places[a][1] == places[b][1] + 1 for path in paths for a, b in pairwise(path))
    assert len(set(places.values())) == len(places) > len(members)
    assert {text.get_text() for text in pictures.plot_hasse(order).axes[0].texts} == set(members)


def test_a_truth_set_from_the_library_is_drawn_over_its_range():
    axes = pictures.plot_truth(truth_set("dominates(bec(e), bsc(1/4))", "0 <= e <= 1")).axes[0]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["0", "1/2", "1"]
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["holds", "fails"]


def test_audit_plots_and_the_ends_of_a_truth_set(tmp_path):
    audit = audit_text("""claims:
      - {id: root, for_all: 0 <= e, check: e * e > 2, expect: refuted}
      - {id: pair, check: "incomparable(bec(1/2), bsc(1/5))"}
      - {id: plain, check: 1 < 2}
    """)
    axes = pictures.plot_truth(audit["root"]).axes[0]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["0", "sqrt(2)"]
    ends = [
        (line.get_ydata()[0], line.get_marker(), line.get_mfc() == "white") for line in axes.lines
    ]
    assert [end for end in ends if end[1] != "None"] == [
        *[(0, "o", False), (0, "o", False), (1, "o", True), (1, ">", False)]
    ]
    assert [path.name for path in save_audit_plots(audit, tmp_path)] == ["root.png", "pair.png"]


@pytest.mark.parametrize(
    ("pair", "titles"),
    [
        ((P, Q), ["Testing curves", "A problem that Q wins", "A problem that P wins"]),
        ((bx.perfect(3), bx.blank(3)), ["Posteriors", "The garbling", "A problem that P wins"]),
        (([[1]], [[1]]), ["The garbling", "The garbling"]),
    ],
)
def test_a_comparison_gets_the_pictures_that_suit_it(pair, titles):
    axes = pictures.plot_comparison(bx.compare(*pair)).axes
    assert [each.get_title().partition(" (")[0] for each in axes if each.get_title()] == titles


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: pictures.plot_posteriors(P), "need 3 states"),
        (lambda: pictures.plot_testing_curves(bx.perfect(3)), "need 2 states"),
        (lambda: pictures.plot_garbling(bx.dominates(P, Q)), "no garbling"),
        (lambda: pictures.plot_comparison(bx.compare(P, Q), "garbling"), "neither dominates"),
        (lambda: pictures.plot_risk(P).save("picture.doc"), r"\.png, \.svg or \.pdf"),
    ],
)
def test_what_cannot_be_drawn_says_why(draw, message):
    with pytest.raises(bx.InputError, match=message):
        draw()
