# The orders below Blackwell's, capacity, the KL deficiencies and unique information.
claims:
  - id: more-capable-up-to-the-entropy
    says: bec(e) is more capable than bsc(p) exactly when e <= h(p), and h(1/10) is 0.468996.
    check:
      - more_capable(bec(0.4689), bsc(1/10))
      - not more_capable(bec(0.4690), bsc(1/10))
      - not less_noisy(bec(0.4689), bsc(1/10))

  - id: less-noisy-without-dominance
    let:
      P: randomised_response(3, 4/5)
      Q: randomised_response(3, 1/17)
    check: less_noisy(P, Q) and not dominates(P, Q)

  - id: less-noisy-with-more-signals-than-states
    check:
      - less_noisy(erasure(3, 9/20), randomised_response(3, 4/5))
      - not less_noisy(erasure(3, 1/2), randomised_response(3, 4/5))

  - id: capacity-of-the-z-channel
    check: abs(capacity(z_channel(1/2)) - log2(5/4)) < 1e-9

  - id: input-order-and-inclusion
    check:
      - input_dominates(z_channel(1/4), z_channel(1/2))
      - includes(z_channel(1/4), [[1/2, 1/2], [0, 1]])
      - not dominates(z_channel(1/4), [[1/2, 1/2], [0, 1]])
      - not includes(bsc(1/4), bsc(1/5))

  - id: unique-information-vanishes-under-dominance
    check:
      - unique_information(bsc(1/4), bsc(1/10)) == 0
      - abs(unique_information(bsc(1/10), bsc(1/4)) - 0.34228) < 1e-5

  - id: kl-deficiency-of-a-noisier-coin
    check: abs(kl_deficiency(bsc(1/4), bsc(1/10)) - kl([9/10, 1/10], [3/4, 1/4])) < 1e-9

  - id: an-erasure-at-its-threshold
    says: The threshold is 1 less the contraction coefficient, which is 49/90 here.
    check:
      - less_noisy(erasure(3, 41/90), randomised_response(3, 4/5))
      - not less_noisy(erasure(3, 41/90 + 1e-20), randomised_response(3, 4/5))

  - id: two-symmetric-channels
    says: The less-noisy order reaches further than Blackwell's, which stops at 1/10.
    for_all: 0 <= q <= 1
    check: iff(less_noisy(randomised_response(3, 4/5), randomised_response(3, q)), 1/17 <= q <= 4/5)

  - id: flips-never-beat-a-z-channel
    says: When one state is rare enough, a signal that gives it away is worth more than any other.
    for_all: [0 < p < 1, 0 <= e < 1]
    check: not more_capable(bsc(p), z_channel(e))

  - id: inclusion-forgets-the-labels
    for_all: [0 <= p <= 1, 0 <= q <= 1]
    check: iff(includes(bsc(p), bsc(q)), abs(q - 1/2) <= abs(p - 1/2))

  - id: capacities-in-closed-form
    for_all: 0 <= p <= 1
    check:
      - capacity(bsc(p)) == 1 - entropy([p, 1 - p])
      - capacity(bec(p)) == 1 - p

  - id: a-capacity-to-thirty-digits
    says: The Z channel's capacity is log2(1 + (1 - e) e**(e / (1 - e))), here with e = 3/10.
    check: abs(capacity(z_channel(3/10)) - log2(1 + 7/10 * (3/10)**(3/7))) < 1e-30

  - id: the-witnesses-do-what-they-say
    let:
      P: erasure(3, 1/2)
      Q: randomised_response(3, 4/5)
      U: less_noisy(P, Q).cause
      prior: more_capable(Q, P).prior
    check:
      - mutual_information(U @ P) < mutual_information(U @ Q)
      - mutual_information(Q, prior) < mutual_information(P, prior)

  - id: what-one-has-and-the-other-lacks
    says: The two unique informations differ by the difference of the mutual informations.
    let:
      P: bec(1/2)
      Q: bsc(1/10)
      lead: mutual_information(P) - mutual_information(Q)
    check:
      - unique_information(P, Q) > 0 and unique_information(Q, P) > 0
      - abs(unique_information(P, Q) - unique_information(Q, P) - lead) < 1e-9

  - id: no-mixture-gives-a-new-signal
    check:
      - input_kl_deficiency(bec(0), bec(1/10)) > 1000
      - input_kl_deficiency(bsc(1/10), bsc(1/4)) == 0
