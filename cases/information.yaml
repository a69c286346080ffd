# Entropy, divergences and exact real numbers. docs/information.md describes the words.
let:
  h: "lambda p: entropy([p, 1 - p])"

claims:
  # Real numbers in matrices

  - id: privacy-at-epsilon-one
    check:
      - hockey_stick(bsc(1/(1 + exp(1))), exp(1)) == 0
      - hockey_stick(bsc(1/4), exp(1)) == (3 - exp(1))/4

  - id: randomised-response-is-private-at-every-epsilon
    for_all: epsilon > 0
    check: hockey_stick(bsc(1/(1 + exp(epsilon))), exp(epsilon)) == 0

  - id: two-private-answers-compose
    says: Two answers at epsilon = 1 are private at epsilon = 2, and not at 3/2.
    let:
      twice: copies(bsc(1/(1 + exp(1))), 2)
    check:
      - hockey_stick(twice, exp(2)) == 0
      - hockey_stick(twice, exp(3/2)) == (exp(2) - exp(3/2))/(1 + exp(1))**2

  # Divergences and scoring rules

  - id: divergences-of-a-biased-coin
    let:
      p: [1/4, 3/4]
      q: [1/2, 1/2]
    check:
      - kl(p, q) == 1 - h(1/4)
      - renyi(p, q, 2) == log2(1 + chi_squared(p, q))
      - renyi(p, q, inf) == log2(3/2)
      - squared_hellinger(p, q) == 1 - (sqrt(2) + sqrt(6))/4
      - kl(q, [1, 0]) == inf

  - id: kl-is-symmetric
    check: kl([1/4, 3/4], [1/2, 1/2]) == kl([1/2, 1/2], [1/4, 3/4])
    expect: refuted

  - id: scoring-rules
    check:
      - risk(bsc(1/10), loss="log") == entropy([1/10, 9/10])
      - risk(bsc(1/10), loss="brier") == 9/50
      - risk(blank(10), loss="guesses") == 11/2

  - id: a-reader-who-can-only-disagree
    check: risk(bsc(1/10), rules=[[[0, 1], [1, 0]]]) == 9/10

  # One real parameter

  - id: a-capacity-just-too-low
    for_all: 0 <= p <= 1
    check: mutual_information(z_channel(3/10), [p, 1 - p]) <= 0.5036
    expect: refuted

  - id: a-capacity-just-high-enough
    for_all: 0 <= p <= 1
    check: mutual_information(z_channel(3/10), [p, 1 - p]) <= 0.5037

  - id: a-capacity-exactly
    for_all: 0 <= p <= 1
    check: mutual_information(z_channel(1/2), [p, 1 - p]) <= log2(5/4)

  - id: entropy-touches-a-parabola
    for_all: 0 <= p <= 1
    check: entropy([p, 1 - p]) >= 4*p*(1 - p)

  - id: pinsker-at-a-fair-coin
    for_all: 0 <= p <= 1
    check: kl([p, 1 - p], [1/2, 1/2]) * ln(2) >= 2*(p - 1/2)**2

  - id: fano-for-the-z-channel
    for_all: 0 <= e <= 1
    check: 2*risk(z_channel(e)) <= risk(z_channel(e), loss="log") <= h(risk(z_channel(e)))

  - id: some-coin-holds-half-a-bit
    exists: 0 <= p <= 1/2
    check: h(p) == 1/2

  # Several real parameters

  - id: erasure-scales-the-entropy
    for_all: [0 <= e <= 1, 0 <= p <= 1]
    check: mutual_information(bec(e), [p, 1 - p]) == (1 - e)*h(p)

  - id: entropy-rises-given-a-margin
    for_all: [0 <= p <= 1/2, p + 1/20 <= q <= 1/2]
    check: h(p) < h(q)

  # Random variables

  - id: a-key-reveals-the-message
    let:
      U: uniform(0, 1)
      K: uniform(0, 1)
    check:
      - mutual_information(U, U ^ K) == 0
      - mutual_information(U, U ^ K, given=K) == 1

  - id: a-second-channel-only-loses
    for_all: 0 <= e <= 1
    let:
      X: uniform(0, 1)
      Y: through(X, bsc(1/10))
      Z: through(Y, bsc(e))
    check:
      - markov(X, Y, Z)
      - mutual_information(X, Z) <= mutual_information(X, Y)

  - id: the-best-binary-summary
    let:
      P: [[1/2, 1/4, 1/4, 0], [0, 1/4, 1/4, 1/2]]
      error: "lambda K: risk(P @ K)"
    check: min(error(K) for K in garblings(P, signals=2, denominator=1)) == 1/4
