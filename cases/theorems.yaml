# Sentences about every finite size, or about all real entries at given sizes. See docs/theorems.md.
claims:
  - id: garbling-loses
    for_all: [P in all_experiments(), K in all_garblings(P)]
    check: dominates(P, P @ K)

  - id: dominance-orders-every-risk
    for_all: [P in all_experiments(), Q in all_experiments(), D in all_problems()]
    assume: dominates(P, Q)
    check: risk(P, D) <= risk(Q, D)

  - id: one-problem-gives-dominance
    for_all: [P in all_experiments(), Q in all_experiments()]
    assume: risk(P) < risk(Q)
    check: dominates(P, Q)
    expect: refuted

  - id: failure-has-a-problem
    for_all: [P in all_experiments(), Q in all_experiments()]
    assume: not dominates(P, Q)
    check: any(risk(Q, D) < risk(P, D) for D in all_problems())

  - id: deficiency-bounds-the-gap
    for_all:
      - P in all_experiments()
      - Q in all_experiments()
      - D in all_problems(unit_losses=True)
    check: risk(P, D) - risk(Q, D) <= deficiency(P, Q)

  - id: deficiency-bounds-the-gap-for-any-losses
    for_all: [P in all_experiments(), Q in all_experiments(), D in all_problems()]
    check: risk(P, D) - risk(Q, D) <= deficiency(P, Q)
    expect: refuted

  - id: triangle
    for_all: [P in all_experiments(), Q in all_experiments(), R in all_experiments()]
    check: deficiency(P, R) <= deficiency(P, Q) + deficiency(Q, R)

  - id: independent-side-information
    for_all: [P in all_experiments(), Q in all_experiments(), R in all_experiments()]
    assume: dominates(P, Q)
    check:
      - dominates(product(P, R), product(Q, R))
      - dominates(copies(P, 7), copies(Q, 7))

  - id: any-side-information
    for_all: [Y in all_variables(), r in all_variables(), s in all_variables(), N in all_variables()]
    assume: dominates(about(Y, r), about(Y, s))
    check: dominates(about(Y, (r, N)), about(Y, (s, N)))
    expect: refuted

  - id: relation-2-restricted-rules-give-upper-bounds
    for_all: [A in all_networks(), r in all_representations(A)]
    check: stitch_slack(r, A, affine) >= 0 and head_slack(A) >= 0

  - id: relation-3-equivalent-representations-stitch-alike
    for_all: [A in all_networks(), r in all_representations(A)]
    assume: equivalent(about(A.label, r), about(A.label, A.bottom))
    check: penalty(r, A, affine) == self_penalty(A, affine)
    expect: refuted

  - id: relation-4-as-written
    for_all: [A in all_networks(), r in all_representations(A)]
    assume: reproduces(r, A, affine)
    check: penalty(r, A, affine) == 0
    expect: refuted

  - id: relation-4-repaired
    for_all: [A in all_networks(), r in all_representations(A)]
    assume: reproduces(r, A, affine)
    check:
      - penalty(r, A, affine) <= 0
      - dominates(about(A.label, r), about(A.label, A.bottom))

  - id: data-processing
    for_all: [Y in all_variables(), X in all_variables(), Z in all_variables()]
    assume: markov(Y, X, Z)
    check:
      - mutual_information(Y, Z) <= mutual_information(Y, X)
      - dominates(about(Y, X), about(Y, Z))

  - id: what-coarse-graining-loses
    for_all: [X in all_variables(), Y in all_variables(), F in all_variables(), G in all_variables()]
    assume:
      - function_of(F, X)
      - function_of(G, Y)
    check: >-
      mutual_information(X, Y) - mutual_information(F, G)
      == mutual_information(X, Y, given=G) + mutual_information(X, G, given=F)

  - id: conditioning-lowers-information
    for_all: [X in all_variables(), Y in all_variables(), Z in all_variables()]
    check: mutual_information(X, Y, given=Z) <= mutual_information(X, Y)
    expect: refuted

  - id: ingleton
    says: Ingleton's inequality holds for ranks of subspaces, but not for entropies.
    for_all: [X in all_variables(), Y in all_variables(), U in all_variables(), V in all_variables()]
    check: >-
      mutual_information(U, V) <= mutual_information(U, V, given=X)
      + mutual_information(U, V, given=Y) + mutual_information(X, Y)
    expect: refuted

  - id: two-point-risk
    for_all:
      - P in all_experiments(states=2, signals=3)
    check: 1 - risk(P) == (1 + hockey_stick(P, 1)) / 2

  - id: no-private-count-beats-the-geometric-mechanism
    for_all:
      - M in all_experiments(states=4, signals=4)
    assume: all(M[s, x] <= 2*M[s + 1, x] and M[s + 1, x] <= 2*M[s, x] for s in range(3) for x in range(4))
    check: risk(M) >= risk(truncated_geometric(4, 1/2))

  - id: the-prosecutor-convicts-three-in-five
    for_all:
      - S in all_experiments(states=2, signals=2)
    assume: 3/10 * S[1, 1] >= 7/10 * S[0, 1]
    check: 7/10 * S[0, 1] + 3/10 * S[1, 1] <= 3/5

  - id: three-parameters
    for_all: [0 <= p <= 1/2, p <= q <= 1/2, 0 <= r <= 1/2]
    check:
      - dominates(product(bsc(p), bsc(r)), product(bsc(q), bsc(r)))
      - dominates(copies(bsc(p), 4), copies(bsc(q), 4))

  - id: one-more-draw
    for_all: 0 <= p <= 1
    check: dominates(copies(bsc(p), 301), copies(bsc(p), 300))
