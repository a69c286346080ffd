# The audit of THEORY-176, a research note on how the stitching penalty of Bansal, Nakkiran and
# Barak (2021) relates to Blackwell's order. docs/stitching.md tells the story.
# Relation 3's main example is in two-positions.yaml; relation 2's pairings, in stitching-signs.yaml.
let:
  P: [[1, 0], [1/2, 1/2]]

claims:
  # Relation 1. One problem is not all problems.
  - id: one-problem
    says: Equal risk on the task, yet incomparable.
    let:
      Q: [[1/2, 1/2], [0, 1]]
    check:
      - risk(P) == risk(Q) == 1/4
      - incomparable(P, Q)
      - deficiency(P, Q) == deficiency(Q, P) == 1/6

  - id: lower-risk-yet-incomparable
    says: Even a strictly lower risk on the task gives no dominance.
    let:
      R: [[2/3, 1/3], [0, 1]]
    check:
      - risk(R) == 1/6 < risk(P)
      - incomparable(P, R)
      - deficiency(P, R) == 2/9
      - deficiency(R, P) == 1/8

  - id: dominance-is-lower-risk-in-every-problem
    says: Dominance is exactly a risk that is no higher in every problem.
    for_all: [E in all_experiments(), F in all_experiments()]
    check: iff(dominates(E, F), all(risk(E, D) <= risk(F, D) for D in all_problems()))

  # Relation 2. Restricted rules give upper bounds, which order nothing.
  - id: stitched-error-bounds-the-bayes-risk
    says: A stitched network's error is an upper bound on the Bayes risk of what it was given.
    for_all: &any-stitch
      - S in [identity, permutations, linear, conv(1), affine, functions]
      - A in all_networks()
      - r in all_representations(A)
    check:
      - stitch_slack(r, A, S) >= 0
      - penalty(r, A, S) >= information_gap(r, A) - head_slack(A)

  - id: more-informative-with-a-positive-penalty
    let:
      Y: points(0, 0, 1, 1, 1)
      r: points(0, 1, 0, 0, 2)
      A: network(bottom=points(0, 1, 1, 1, 1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 1/5
      - strictly_dominates(about(Y, r), about(Y, A.bottom))

  - id: incomparable-with-a-negative-penalty
    let:
      Y: points(0, 0, 1, 1)
      r: points(0, 0, 0, 1)
      A: network(bottom=points(-1, 0, 0, 0), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == -1/4
      - incomparable(about(Y, r), about(Y, A.bottom))

  - id: equivalent-with-a-positive-penalty
    let:
      Y: points(0, 1, 0)
      r: points(-1, 0, 1)
      A: network(bottom=points(-1, 1, -1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 1/3
      - equivalent(about(Y, r), about(Y, A.bottom))

  # Relation 3. The penalty is not invariant under equivalence.
  - id: identity-stitch-of-a-linear-image
    says: With only the identity allowed, the penalty is 1, though r is a linear map of the bottom.
    let:
      Y: points(0, 1)
      A: network(bottom=points(-1, 1), head=z > 0, label=Y)
      r: -A.bottom
    check:
      - penalty(r, A, identity) == 1
      - reproduces(A, r, linear)
      - equivalent(about(Y, r), about(Y, A.bottom))

  - id: equivalent-representations-stitch-alike-by-all-functions
    says: Where every function is allowed, the penalty depends on the experiment alone.
    for_all: [A in all_networks(), r in all_representations(A), s in all_representations(A)]
    assume: equivalent(about(A.label, r), about(A.label, s))
    check: penalty(r, A, functions) == penalty(s, A, functions)

  # Relation 4. "If a map in the class reproduces A from r, then r dominates A and the penalty is
  # zero." The dominance is true. The zero is not: the reproducing map is one candidate of many.
  - id: reproduction-gives-zero-penalty
    says: If a map in the class reproduces the bottom, the penalty is zero.
    let: &blunt-head
      Y: points(0, 1)
      r: points(-1, 1)
      A: network(bottom=r, head=z > 1, label=Y)
    assume: reproduces(r, A, affine)
    check: penalty(r, A, affine) == 0
    expect: refuted

  - id: reproduction-gives-at-most-zero
    says: The repair. The penalty is at most zero, and r dominates the bottom.
    let: *blunt-head
    assume: reproduces(r, A, affine)
    check:
      - penalty(r, A, affine) <= 0
      - dominates(about(Y, r), about(Y, A.bottom))

  - id: doubling-mends-the-head
    says: The identity reproduces the bottom, whose error is 1/2, but z -> 2z has error 0.
    let: *blunt-head
    check:
      - reproduces(r, A, identity)
      - own_loss(A) == 1/2
      - stitched_loss(r, A, [2*z]) == 0
      - penalty(r, A, affine) == -1/2

  - id: reproduction-gives-at-most-zero-in-every-network
    says: The repair holds in every network, for each class.
    for_all: *any-stitch
    assume: reproduces(r, A, S)
    check:
      - penalty(r, A, S) <= 0
      - dominates(about(A.label, r), about(A.label, A.bottom))

  - id: an-optimal-head-gives-zero-penalty
    says: The penalty is zero at least when the head is Bayes-optimal for its bottom.
    let: &optimal-head
      Y: points(0, 0, 1, 1)
      A: network(bottom=points(-1, -1, -1, 1), head=z > 0, label=Y)
      r: (A.bottom, 2*Y - 1)
    assume:
      - reproduces(r, A, affine)
      - head_slack(A) == 0
    check: penalty(r, A, affine) == 0
    expect: refuted

  - id: extra-information-lowers-the-penalty
    says: There the penalty is -1/4, all of it from information that the bottom lacks.
    let: *optimal-head
    check: penalty(r, A, affine) == information_gap(r, A) == -1/4

  # The corollaries of relation 4.
  - id: negative-penalty-so-the-best-map-does-not-reproduce
    says: A negative penalty shows that the best map does not reproduce the bottom.
    for_all:
      - A in networks(points=2)
      - r in representations(A)
    assume: penalty(r, A, affine) < 0
    check: not reproduces(best_stitch(r, A, affine), A, identity)

  - id: negative-penalty-so-no-map-reproduces
    says: A negative penalty shows that no map in the class reproduces the bottom.
    let: *blunt-head
    assume: penalty(r, A, affine) < 0
    check: not reproduces(r, A, affine)
    expect: refuted

  - id: approximate-reproduction-gives-approximate-dominance
    says: A fit with R^2 above 0.9999 leaves a deficiency below 1/4.
    let: &faint-label
      Y: uniform(0, 1)
      r: uniform(-1, 1)
      bottom: r + (2*Y - 1)/100
    assume: r_squared(r, bottom) > 0.9999
    check: deficiency(about(Y, r), about(Y, bottom)) < 1/4
    expect: refuted

  - id: approximate-reproduction-certifies-nothing
    says: The identity fits with R^2 = 10000/10001, yet the deficiency is 1/2, as for no input at all.
    let: *faint-label
    check:
      - r_squared(r, bottom) == 10000/10001
      - deficiency(about(Y, r), about(Y, bottom)) == 1/2
      - deficiency(about(Y, r), about(Y, bottom)) <= mismatch(Y, r, bottom) == 1

  - id: mismatch-bounds-the-deficiency
    says: What holds is d(r, A) <= max over labels of P(s(r) != A | label).
    for_all: [A in all_networks(), r in all_representations(A), fit in all_representations(A)]
    assume: function_of(fit, r)
    check: deficiency(about(A.label, r), about(A.label, A.bottom)) <= mismatch(A.label, fit, A)

  - id: dominance-gives-a-pointwise-map
    says: If r dominates the bottom, some function of r reproduces the bottom.
    let: &one-experiment
      Y: points(0, 0, 1, 1)
      r: points(0, 1, 1, 1)
      bottom: points(1, 0, 1, 1)
    assume: dominates(about(Y, r), about(Y, bottom))
    check: reproduces(r, bottom, functions)
    expect: refuted

  - id: one-experiment-two-variables
    says: Those two variables are even the same experiment.
    let: *one-experiment
    check:
      - about(Y, r) == about(Y, bottom)
      - not reproduces(r, bottom, functions)

  - id: negative-penalty-means-better-through-that-head
    says: A representation with a negative penalty serves that head better than the bottom does.
    let: &baseline
      Y: points(0, 0, 1, 1)
      r: points(-1, -1, -1, 1)
      A: network(bottom=points(-1, -1, 1, 1), head=z > 1, label=Y)
    assume: penalty(r, A, affine) < 0
    check: penalty(r, A, affine) <= self_penalty(A, affine)
    expect: refuted

  - id: the-self-stitch-is-the-baseline
    says: The penalty of r is -1/4, that of the bottom itself is -1/2, and r is less informative.
    let: *baseline
    check:
      - penalty(r, A, affine) == -1/4
      - self_penalty(A, affine) == -1/2
      - strictly_dominates(about(Y, A.bottom), about(Y, r))

  # Measurements that the note leans on. They are listed, and not checked.
  - id: more-is-better
    says: A 25K-sample bottom lowers a 10K network's error by about 22 points.
    cited: Bansal, Nakkiran and Barak 2021, Fig. 2C

  - id: identity-stitches-fail
    says: An identity stitch has an error above 99%.
    cited: Lenc and Vedaldi 2014
