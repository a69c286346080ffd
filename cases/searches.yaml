# General sentences over finite spaces. A find comes with a claim that can be pasted here.
claims:
  - id: accuracy-is-not-dominance
    says: The more accurate experiment need not dominate.
    exists:
      - S in experiments(states=2, signals=2, denominator=4)
      - T in experiments(states=2, signals=2, denominator=4)
    check: risk(S) < risk(T) and not dominates(S, T)

  - id: reproduction-always-gives-zero-penalty
    says: If an affine map reproduces the bottom, the stitching penalty is zero.
    for_all:
      - A in networks(points=range(2, 5))
      - r in representations(A)
    assume: reproduces(r, A, affine)
    check: penalty(r, A, affine) == 0
    expect: refuted

  - id: reproduction-gives-zero-penalty-for-sensible-networks
    says: It fails too where the head beats chance and the representation is not constant.
    for_all:
      - A in nondegenerate(networks(points=range(2, 5)))
      - r in nondegenerate(representations(A))
    assume: reproduces(r, A, affine)
    check: penalty(r, A, affine) == 0
    expect: refuted

  - id: reproduction-bounds-the-penalty-on-two-points
    says: What does hold is dominance, and a penalty of at most zero.
    for_all:
      - A in networks(points=2)
      - r in representations(A)
    assume: reproduces(r, A, affine)
    check:
      - dominates(about(A.label, r), about(A.label, A.bottom))
      - penalty(r, A, affine) <= 0

  - id: equivalent-yet-penalised
    says: A representation equivalent to the bottom can have a positive penalty.
    exists:
      - A in nondegenerate(networks(points=range(2, 5)))
      - r in representations(A)
    check:
      - penalty(r, A, affine) > 0
      - equivalent(about(A.label, r), about(A.label, A.bottom))

  - id: garbling-never-lowers-a-risk
    for_all:
      - P in experiments(states=2, signals=2, denominator=2)
      - K in garblings(P, signals=2, denominator=2)
      - D in nondegenerate(decision_problems(states=2, actions=2, denominator=3))
    check: risk(P, D) <= risk(garble(P, K), D)

  - id: the-order-is-total
    says: Of two experiments, one always dominates the other.
    for_all:
      - S in experiments(states=2, signals=2, denominator=range(1, 4))
      - T in experiments(states=2, signals=2, denominator=range(1, 4))
    check: dominates(S, T) or dominates(T, S)
    expect: refuted

  - id: enough-noisy-draws-beat-one-cleaner-draw
    says: The smallest such number of draws is three.
    exists: n in range(1, 10)
    check: dominates(copies(bsc(1/4), n), bsc(1/5))

  - id: each-further-draw-helps
    for_all:
      - P in [bsc(1/4), bec(1/2), z_channel(1/3)]
      - n in range(1, 5)
      - m in range(1, n)
    check: strictly_dominates(copies(P, n), copies(P, m))

  - id: erasure-beats-flips-over-one-or-two-draws
    for_all:
      - n in range(1, 3)
      - 0 <= e <= 1/2
    check: dominates(copies(bec(2*e), n), copies(bsc(e), n))
