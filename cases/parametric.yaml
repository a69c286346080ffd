# Claims about every value of a real parameter. Each range is covered by witnesses that are
# rational functions; no verdict here rests on a grid.
claims:
  - id: erasure-beats-flips
    says: Erasing with probability 2e is at least as good as flipping with probability e.
    for_all: 0 <= e <= 1/2
    check: dominates(bec(2*e), bsc(e))

  - id: erasure-dominance-threshold
    says: For p <= 1/2, bec(e) dominates bsc(p) exactly when e <= 2p.
    for_all:
      - 0 <= p <= 1/2
      - 0 <= e <= 1
    check: iff(dominates(bec(e), bsc(p)), e <= 2*p)

  - id: erasure-less-noisy-threshold
    says: For p <= 1/2, bec(e) is less noisy than bsc(p) exactly when e <= 4p(1 - p).
    for_all:
      - 0 <= p <= 1/2
      - 0 <= e <= 1
    check: iff(less_noisy(bec(e), bsc(p)), e <= 4*p*(1 - p))

  - id: less-noisy-is-dominance
    says: A less noisy erasure channel dominates. It need not, between the two thresholds.
    for_all:
      - 0 <= p <= 1/2
      - 0 <= e <= 1
    assume: less_noisy(bec(e), bsc(p))
    check: dominates(bec(e), bsc(p))
    expect: refuted

  - id: flips-never-beat-erasure
    says: No noisy symmetric channel dominates an erasure channel that sometimes delivers.
    exists:
      - 0 < p <= 1/2
      - 0 <= e < 1
    check: dominates(bsc(p), bec(e))
    expect: refuted

  - id: one-draw-beats-two-noisier
    says: bsc(1/4) dominates two draws of bsc(e). True only from an irrational threshold up.
    for_all: 0 <= e <= 1/2
    check: dominates(bsc(1/4), copies(bsc(e), 2))
    expect: refuted

  - id: irrational-threshold
    says: For e <= 1/2, bsc(1/4) dominates two draws of bsc(e) exactly when e >= (sqrt(3) - 1)/2.
    for_all: 0 <= e <= 1/2
    check: iff(dominates(bsc(1/4), copies(bsc(e), 2)), e >= (sqrt(3) - 1)/2)

  - id: deficiency-of-erasure
    says: Past the threshold, the deficiency of bec(e) for bsc(1/10) grows at half the rate of e.
    for_all: 0 <= e <= 1
    check: deficiency(bec(e), bsc(1/10)) == max(0, e/2 - 1/10)

  - id: second-draw-leaves-the-risk
    says: A second draw never lowers the error, yet it is strictly more informative.
    for_all: 0 < e < 1/2
    check:
      - risk(copies(bsc(e), 2)) == risk(bsc(e)) == e
      - strictly_dominates(copies(bsc(e), 2), bsc(e))

  - id: second-draw-always-adds
    says: Two draws are strictly better than one. This misses only the single point e = 1/2.
    for_all: 0 < e < 1
    check: strictly_dominates(copies(bsc(e), 2), bsc(e))
    expect: refuted

  - id: odds-order-the-flips
    says: A range may be unbounded. Doubling the odds of a correct report always helps.
    for_all: odds >= 1
    check: strictly_dominates(bsc(1/(1 + 2*odds)), bsc(1/(1 + odds)))

  - id: any-number-of-draws
    says: Integer ranges and real parameters mix. One more draw never hurts.
    for_all:
      - n in range(1, 4)
      - 0 <= e <= 1/2
    check: dominates(copies(bsc(e), n + 1), copies(bsc(e), n))

  - id: two-positions-any-label-probability
    says: With P(Y = 1) = p, swapping the two positions raises the penalty from 0 to min(p, 1 - p).
    for_all: 0 <= p <= 1
    let: &two-positions
      Y: bernoulli(p)
      coin: uniform(-1, 1)
      r: (2*Y - 1, coin)
      swapped: (coin, 2*Y - 1)
      A: network(bottom=r, head=z[0] > 0, label=Y)
    check:
      - equivalent(about(Y, r), about(Y, swapped))
      - penalty(r, A, conv(1)) == 0
      - penalty(swapped, A, conv(1)) == min(p, 1 - p)
      - penalty(swapped, A, affine) == 0

  - id: swap-costs-a-third
    says: The swap costs at least 1/3 whatever the label's law. True only from p = 1/3 to 2/3.
    for_all: 0 < p < 1
    let: *two-positions
    check: penalty(swapped, A, conv(1)) >= 1/3
    expect: refuted

  - id: reproduction-with-negative-penalty
    says: The identity reproduces A, yet the penalty is -p, since z -> 2z mends a blunt head.
    for_all: 0 < p < 1
    let:
      Y: bernoulli(p)
      r: 2*Y - 1
      A: network(bottom=r, head=z > 1, label=Y)
    check:
      - reproduces(r, A, affine)
      - penalty(r, A, affine) == -p
