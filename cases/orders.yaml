# Decision problems, and the orders that lie between one problem and all of them.
# Priors are uniform and the loss is 0-1 unless a claim says otherwise.
let:
  reveals: erasure(3, 1/2)                                # the label, half the time
  rules_out: [[0, 1/2, 1/2], [1/2, 0, 1/2], [1/2, 1/2, 0]]  # a wrong label, always
  name_a_wrong_label: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
  swab: [[19/20, 1/20], [2/5, 3/5], [1/20, 19/20]]
  prevalence: [1/2, 3/10, 1/5]
  treatment: [[-500, -470, -350], [-150, -320, -330], [150, -130, -300]]

claims:
  - id: two-actions-are-not-enough
    says: One experiment is at least as good in every two-action problem, yet does not dominate.
    check:
      - dominates_with_actions(reveals, rules_out, 2)
      - not dominates_with_actions(reveals, rules_out, 3)
      - deficiency(reveals, rules_out) == 1/6
      - risk(reveals, loss=name_a_wrong_label) == 1/6
      - risk(rules_out, loss=name_a_wrong_label) == 0

  - id: two-actions-settle-the-order
    says: Being at least as good in every two-action problem implies dominance.
    assume: dominates_with_actions(reveals, rules_out, 2)
    check: dominates(reveals, rules_out)
    expect: refuted

  - id: a-family-says-only-what-it-holds
    says: Neither classification under any prior nor a grid of two actions finds the separation.
    check:
      - dominates_on(reveals, rules_out, classification_problems())
      - dominates_on(reveals, rules_out, grid_problems(actions=2, losses=range(4)))
      - not dominates_on(reveals, rules_out, grid_problems(actions=3, losses=[0, 1]))

  - id: erasures-against-flips
    says: The deficiencies between an erasure channel and a symmetric one.
    check:
      - deficiency(bec(1/2), bsc(1/10)) == 3/20
      - deficiency(bsc(1/10), bec(1/2)) == 1/20

  - id: one-two-three-draws
    says: One draw of bsc(1/4) is below bsc(1/5), two are incomparable with it, three are above.
    check:
      - strictly_dominates(bsc(1/5), bsc(1/4))
      - incomparable(copies(bsc(1/4), 2), bsc(1/5))
      - strictly_dominates(copies(bsc(1/4), 3), bsc(1/5))

  - id: nine-draws-are-not-ten
    says: Nine draws of bsc(1/100) do not dominate ten, by a margin that a float tolerance can miss.
    let:
      nine: copies(bsc(1/100), 9)
      ten: copies(bsc(1/100), 10)
    check:
      - not dominates(nine, ten)
      - deficiency(nine, ten) == 29357062840413/2500000000000000000000

  - id: more-information-more-error
    says: More mutual information need not mean less error.
    check:
      - mutual_information(bec(1/2)) == 1/2
      - 0.2775 < mutual_information(bsc(1/5)) < 0.2785
      - mutual_information(bec(1/2)) > mutual_information(bsc(1/5))
      - risk(bec(1/2)) == 1/4
      - risk(bsc(1/5)) == 1/5

  - id: side-information-breaks-equivalence
    says: A coin and the coin times the label are both useless, until each is seen with the coin.
    let:
      Y: uniform(0, 1)
      coin: uniform(-1, 1)
      masked: coin * (2*Y - 1)
    check:
      - equivalent(about(Y, coin), blank(2))
      - equivalent(about(Y, masked), blank(2))
      - risk(about(Y, (coin, coin))) == 1/2
      - risk(about(Y, (masked, coin))) == 0

  - id: binning-reverses-the-order
    says: One representation is strictly above another, and strictly below once both are cut at 0.
    let:
      Y: points(0, 0, 1, 1)
      r: points(1, 1, 2, 2)
      rival: points(-1, -1, -1, 1)
    check:
      - strictly_dominates(about(Y, r), about(Y, rival))
      - strictly_dominates(about(Y, rival > 0), about(Y, r > 0))

  - id: dominance-without-a-function
    says: A garbling may have to toss a coin. This "no" concerns deterministic garblings only.
    check:
      - dominates_within(bsc(1/10), bsc(1/4), "doubly_stochastic")
      - not dominates_within(bsc(1/10), bsc(1/4), "deterministic")
      - deficiency_within(bsc(1/10), bsc(1/4), "deterministic") == 3/20

  # Figures from other people's work, restated.

  - id: less-noisy-dit
    says: The less-noisy verdicts in the tests of dit.channelorder (dit 2.3).
    check:
      - less_noisy(bsc(1/10), bsc(13/50))
      - less_noisy(bec(3/10), bsc(1/10)) and incomparable(bec(3/10), bsc(1/10))
      - not less_noisy(bec(2/5), bsc(1/10))

  - id: less-noisy-korner-marton
    says: >-
      Less noisy, yet incomparable. From Gomes and Figueiredo, Entropy 25:975 (2023), as
      reproduced in dit's tests.
    let:
      P: [[1/4, 3/4], [7/20, 13/20]]
      Q: [[27/40, 13/40], [149/200, 51/200]]
    check:
      - less_noisy(P, Q)
      - incomparable(P, Q)

  - id: two-actions-alvim
    says: >-
      Only a third action shows that P does not dominate Q. From Alvim, Chatzikokolakis,
      Palamidessi and Smith, CSF 2012, section VI.C, as reproduced in libqif's tests.
    let:
      P: [[1/10, 2/5, 1/10, 2/5], [1/5, 1/5, 3/10, 3/10], [1/2, 1/10, 1/10, 3/10]]
      Q: [[1/5, 11/50, 29/50], [1/5, 2/5, 2/5], [7/20, 2/5, 1/4]]
      loss: [[-153/296, 0, -21/148], [0, -289/296, -1], [-1/2, -63/296, 0]]
    check:
      - dominates_with_actions(P, Q, 2)
      - risk(P, loss=loss) == -1213/2960
      - risk(Q, loss=loss) == -9149/22200
      - not dominates_with_actions(P, Q, 3)

  - id: value-of-a-pooled-swab
    says: >-
      A garbled test is worth less. From S. Frost, DecisionAnalysis.jl, vignette on comparing
      experiments.
    let:
      pooled: [[173/200, 27/200], [12/25, 13/25], [47/200, 153/200]]
    check:
      - strictly_dominates(swab, pooled)
      - value_of_information(swab, loss=treatment, prior=prevalence) == 311/10
      - value_of_information(pooled, loss=treatment, prior=prevalence) == 1947/100

  - id: value-of-an-incomparable-test
    says: >-
      Of two incomparable tests, the second is worth more in this problem. From S. Frost,
      DecisionAnalysis.jl, vignette on comparing experiments.
    let:
      edna: [[4/5, 1/5], [1/10, 9/10], [1/20, 19/20]]
      loss: [[-500, -470, -350], [-300, -380, -340], [-100, -250, -320]]
    check:
      - incomparable(swab, edna)
      - value_of_information(swab, loss=loss, prior=prevalence) == 25/4
      - value_of_information(edna, loss=loss, prior=prevalence) == 81/10

  - id: value-of-a-second-test
    says: >-
      A strictly more informative experiment may be worth no more. From S. Frost,
      DecisionAnalysis.jl, vignette on comparing experiments.
    let:
      both:
        - [361/400, 19/400, 19/400, 1/400]
        - [9/25, 1/25, 27/50, 3/50]
        - [3/200, 7/200, 57/200, 133/200]
    check:
      - strictly_dominates(both, swab)
      - value_of_information(both, loss=treatment, prior=prevalence) == 311/10
      - value_of_information(swab, loss=treatment, prior=prevalence) == 311/10
