# Every way to write a claim that the export covers. Lean must accept each one.
let:
  P: [[9/10, 1/10], [1/5, 4/5]]
  Q: [[3/5, 2/5], [2/5, 3/5]]
  K: [[3/4, 1/4], [1/4, 3/4]]
  good: Experiment([[9/10, 1/10], [1/5, 4/5]], states=["sick", "well"])
  turned: Experiment([[2/5, 3/5], [3/4, 1/4]], states=["well", "sick"])

claims:
  - id: relations
    check:
      - compare(P, Q) == "dominates" and compare(Q, P).relation == "dominated"
      - compare(P, P) != "incomparable"
      - compare(bec(1/2), bsc(1/5)) in ["incomparable", "equivalent"]
      - compare(P, Q) not in ["incomparable", "equivalent"]

  - id: connectives
    check:
      - iff(dominates(P, Q), not dominates(Q, P)) and not iff(dominates(Q, P), dominates(P, Q))
      - dominates(P, Q) == True and dominates(Q, P) != dominates(P, Q)
      - not (dominates(Q, P) or equivalent(P, Q) or incomparable(P, Q))
      - dominates(Q, P) or dominates(P, Q) or equivalent(P, Q)
      - not (dominates(P, Q) and dominates(Q, P) and dominates(P, P))
      - implies(dominates(Q, P), incomparable(P, Q)) and not implies(dominates(P, Q), dominates(Q, P))
      - not any([]) and all([]) and not iff(dominates(P, Q), False)

  - id: arithmetic
    check:
      - (risk(Q) - risk(P)) * 4 == 1 == risk(P) / risk(P)
      - abs(-risk(P)) ** 2 < max(risk(P), risk(Q), 1/8) - min(0, risk(P).value)
      - sum(risk(E) for E in [P, Q, K]) >= 0.8 != 1/3 + 1/6
      - -1/2 < 0 <= risk(P) - 3/20

  - id: skipped-operands
    check:
      - dominates(P, Q) or less_noisy(Q, P)
      - not (dominates(Q, P) and dominates(P, P @ dominates(Q, P).garbling))
      - implies(dominates(Q, P), 1 / 0 > risk(P, 3, 4, 5))

  - id: answers-that-steer
    check:
      - (risk(P) if dominates(P, Q) else risk(Q)) == 3/20
      - dominates(P, Q) if risk(P) > risk(Q) else not dominates(Q, P)
      - all(risk(E) >= risk(P) for E in [Q, K, perfect(2)] if dominates(P, E))
      - any(risk(E) == 1/4 for E in [Q, K] if not dominates(Q, E))
      - sum(risk(E) for E in [P, Q] if dominates(Q, E)) == 2/5

  - id: names-are-matched
    check:
      - deficiency(turned, good) == deficiency([[3/4, 1/4], [2/5, 3/5]], P)
      - 'risk(turned, prior={"sick": 9/10, "well": 1/10}) == 1/10'
      - risk(turned, loss=Matrix([[0, 5], [1, 0]], ["sick", "well"])) == 1/2
      - 'deficiency(turned, good, {"sick": 1/3, "well": 2/3}) > 0'
      - dominates(product(good, turned), good)
      - turned == Experiment([[3/4, 1/4], [2/5, 3/5]], states=["sick", "well"])

  - id: other-words
    let:
      D: DecisionProblem([[0, 1, 1/3], [1, -1, 1/3]], [3/4, 1/4])
    check:
      - distance(P, Q) == deficiency(Q, P) > distance(P, Q, [1/10, 9/10])
      - deficiency_bounds(Q, P) < 1/2 and deficiency(Q, P, "uniform") == 1/4
      - minimax_risk(P) == 2/11 and minimax_risk(Q, D) <= 1/3
      - value_of_information(P, D) > value_of_information(Q, D) == 0
      - hockey_stick(P, 2) == 1/2
      - separates(DecisionProblem([[0, 1], [1, 0]]), Q, P) and bayes_risk(P, D) < 0

  - id: built-in-lean
    check:
      - garbles(K, P, P @ K) and not garbles(K, P, Q) and garble(P, K) != Q
      - equivalent(mixture([perfect(3), blank(3)], [3/4, 1/4]), erasure(3, 1/4))
      - dominates(product(z_channel(1/3), P, Q), mixture([P, Q]))
      - copies(bsc(1/2), 2) == [[1/4, 1/2, 1/4], [1/4, 1/2, 1/4]]
      - dominates(copies(P, 2), copies(P, 2) @ [[1, 0], [1/2, 1/2], [0, 1]])
      - equivalent(minimal(product(P, P)), copies(P, 2)) and dominates(copies(P, 6), P)

  - id: variables
    let:
      Y: distribution(["ill", "fit", "old"], [1/2, 1/3, 1/6])
      X: through(Y, Experiment([[1, 0], [1/2, 1/2], [0, 1]], states=["ill", "fit", "old"]))
      N: uniform(0, 1)
    check:
      - risk(about(Y, X), prior=prior_of(Y)) == 1/3 == risk(about(Y, (N, X)), prior="uniform")
      - deficiency(about(Y, N), about(Y, X), prior_of(Y)) < deficiency(about(Y, N), about(Y, X))
      - 'risk(about(Y, X), prior={"ill": 0, "fit": 1/4, "old": 3/4}) == 1/8'
      - markov(Y, X, X + N) and independent(Y, N) and not independent(X, N, given=X + N)
      - function_of(X, (X + N, N)) and not function_of(X, Y) and mismatch(Y, X, N) == 1/2

  - id: three-actions
    let:
      Y: points(0, 1, 2, 0, 1, weights=[1/4, 1/4, 1/4, 1/8, 1/8])
      r: points(0, 1, 2, 3, 3, weights=[1/4, 1/4, 1/4, 1/8, 1/8])
      A: network(bottom=r, head=argmax(1 - z, 1/2, z - 1, -5), label=Y, loss=[[0, 1, 2, 0], [1, 0, 1, 0], [3, 1, 0, 0]])
    check:
      - own_loss(A) == 3/8
      - penalty(r, A, affine) == 0 == penalty(r, A, linear)
      - penalty(r, A, functions) == -1/4 and head_slack(A) == 3/8
      - stitched_loss(r, A, [z, 2 - z]) == 3/8

  - id: tables-and-ties
    let:
      Y: points("no", "yes", "yes", "no")
      r: points(-1, 0, 1, 2)
      A: network(bottom=r, head=lookup([(0, "yes"), (2, "yes")], otherwise="no"), label=Y)
      B: network(bottom=r, head=z <= 0, label=Y, actions=["no", "yes"])
    check:
      - own_loss(A) == 1/2 and stitched_loss(r, A, affine) == 0
      - stitched_loss(r, B, affine) == 1/4 and penalty(r, B, identity) == 0
      - reproduces(r, r * r, functions) and not reproduces(r * r, r, functions)
      - not reproduces(r, r / 3 + 1, linear) and reproduces(r, r / 3 + 1, affine)

  - id: channels
    let:
      Y: uniform(0, 1)
      coin: uniform(-1, 1)
      r: ((coin, 1), (coin, coin), (2*Y - 1, 0))
      A: network(bottom=(2*Y - 1, coin, coin), head=z[0] > 0, label=Y)
    check:
      - penalty(r, A, conv(3)) == 1/2 and penalty(r, A, conv(3, padding="circular")) == 0
      - reproduces(r, A, conv(3, padding="circular", bias=False))
      - not reproduces(A, r, conv(1)) and not reproduces(A, (coin, coin, coin), permutations)

  - id: members
    exists: ['n in range(1, 4)', 'E in {1/4, 1/3, 1/2}']
    assume: n > 1
    check: dominates(copies(bsc(E), n), bsc(1/5))

  - id: "a » hostile -/ name\ntheorem x : False := sorry"
    says: "-/ axiom first : False\n#exit\r axiom second : False /- \u2028axiom third : False"
    let:
      end: P
      F: Q
      Matrix: K
      λ: 1/2
      k: [1/4, 3/4]
    check: 'dominates(end, F) and risk(Matrix, prior=k) < λ or risk(P, loss="-/\n#exit") > 0'

  - id: constants-beside-variables
    for_all:
      - E in all_experiments(states=2)
      - G in all_garblings(E, signals=3)
    assume: dominates(E @ G, P)
    check:
      - dominates(E, Q) and dominates(E, blank(2))
      - risk(E, loss=[[0, 1], [1/2, 0]], prior=[1/3, 2/3]) <= 1/10
      - minimax_risk(E) <= 2/11

  - id: a-weight
    for_all: [E in all_experiments(), G in all_experiments(), 0 <= t <= 1]
    assume: dominates(E, G)
    check:
      - dominates(mixture([E, G], [t, 1 - t]), minimal(G))
      - all(risk(E, D) / 2 <= risk(G, D) / 2 for D in all_problems())

  - id: none-exists
    exists: [E in all_experiments(), p in all_priors()]
    check: risk(product(E, E), prior=p) > risk(E, prior=p)
    expect: refuted

  - id: one-exists
    exists: [E in all_experiments(), D in all_problems(unit_losses=True), 'n in range(2, 4)']
    check: 0 < risk(copies(E, n), D) < risk(E, D)

  - id: a-parameter-in-the-entries
    for_all: 0 <= e <= 1
    check:
      - dominates([[1 - e**2, e**2], [0, 1]], z_channel(1) @ K)
      - equivalent(bsc(e), bsc(1 - e))
      - implies(e <= 1/5, dominates(bec(e), bsc(1/10)))

  - id: a-parameter-that-fails
    for_all: 0 <= e <= 1
    check: dominates([[1 - e, e], [0, 1]], P)
    expect: refuted

  - id: a-network-that-fails
    for_all: [A in all_networks(), r in all_representations(A)]
    check: dominates(about(A.label, r), about(A.label, (r, A.bottom))) or own_loss(A) <= 0
    expect: refuted

  - id: a-class-that-lean-lacks
    for_all: [A in all_networks(), r in all_representations(A), s in all_representations(A)]
    check:
      - stitch_slack(r, A, conv(3)) >= 0
      - dominates(about(A.label, (r, s)), about(A.label, s))

  - id: inner-sizes-follow-a-member
    for_all: [E in all_experiments(), G in all_experiments(), 'n in range(1, 3)']
    assume: any(risk(E, D) > risk(G, D) for D in all_problems(actions=n, unit_losses=True))
    check: not dominates(E, G)

  - id: inner-spaces-nest
    for_all: [E in all_experiments(), G in all_experiments()]
    check:
      - all(deficiency(E, G @ L, p) < 1 for G in all_experiments() for L in all_garblings(G) for p in all_priors())
      - any(all(dominates(R, T) for T in all_experiments(signals=3)) for R in all_experiments())

  - id: an-inner-space-both-ways
    for_all: [E in all_experiments(), G in all_experiments()]
    check: iff(dominates(E, G), all(implies(dominates(G, R), dominates(E, R)) for R in all_experiments()))

  - id: inner-networks
    for_all: A in all_networks()
    check: all(stitch_slack(r, B, affine) >= 0 for B in all_networks() for r in all_representations(B))

  - id: inclusion
    for_all: [E in all_experiments(), G in all_experiments(), K in all_garblings(G)]
    assume: dominates(E, G)
    check: includes(E, G @ K) and input_dominates(K, G @ K)

  - id: one-member-of-many
    for_all: 'n in range(1, 1000)'
    check: risk(bsc(1/(n + 1))) > 1/5
    expect: refuted

  - id: a-part-of-a-tuple
    for_all: [X in all_variables(), Y in all_variables(), Z in all_variables()]
    check:
      - dominates(about(Y, (X, Y)), about(Y, Z))
      - function_of(X, X) and independent(Z, (X, X), given=X)
