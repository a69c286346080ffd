# Pairs of experiments from papers, lectures and other tools' tests. Each entry names its source.
# Rows are states and columns are signals. A source that gives payoffs has them negated, as losses.
claims:
  - id: dit-bsc-cascade
    says: >-
      P is strictly more informative than Q. Source: dit 2.3, tests of dit.channelorder.
    let:
      P: [[9/10, 1/10], [1/10, 9/10]]
      Q: [[37/50, 13/50], [13/50, 37/50]]
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 4/25

  - id: dit-constant
    says: >-
      P is strictly less informative than Q. Source: dit 2.3, tests of dit.channelorder.
    let:
      P: [[1/2, 1/2], [1/2, 1/2]]
      Q: [[7/10, 3/10], [3/10, 7/10]]
    check:
      - strictly_dominates(Q, P)
      - deficiency(P, Q) == 1/5
      - deficiency(Q, P) == 0

  - id: dit-bec015-bsc01
    says: >-
      P is strictly more informative than Q. Source: dit 2.3, tests of dit.channelorder.
    let:
      P: [[17/20, 0, 3/20], [0, 17/20, 3/20]]
      Q: [[9/10, 1/10], [1/10, 9/10]]
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 17/200

  - id: dit-bec03-bsc01
    says: >-
      P and Q are incomparable. Source: dit 2.3, tests of dit.channelorder.
    let:
      P: [[7/10, 0, 3/10], [0, 7/10, 3/10]]
      Q: [[9/10, 1/10], [1/10, 9/10]]
    check:
      - incomparable(P, Q)
      - deficiency(P, Q) == 1/20
      - deficiency(Q, P) == 7/100

  - id: dit-bec04-bsc01
    says: >-
      P and Q are incomparable. Source: dit 2.3, tests of dit.channelorder.
    let:
      P: [[3/5, 0, 2/5], [0, 3/5, 2/5]]
      Q: [[9/10, 1/10], [1/10, 9/10]]
    check:
      - incomparable(P, Q)
      - deficiency(P, Q) == 1/10
      - deficiency(Q, P) == 3/50

  - id: alvim2012-VIC
    says: >-
      P and Q are incomparable. Source: Alvim, Chatzikokolakis, Palamidessi and Smith, CSF 2012,
      section VI.C, as reproduced in libqif's tests.
    let:
      P: [[1/10, 2/5, 1/10, 2/5], [1/5, 1/5, 3/10, 3/10], [1/2, 1/10, 1/10, 3/10]]
      Q: [[1/5, 11/50, 29/50], [1/5, 2/5, 2/5], [7/20, 2/5, 1/4]]
      loss: [[-153/296, 0, -21/148], [0, -289/296, -1], [-1/2, -63/296, 0]]
      prior: [1/3, 1/3, 1/3]
      problem: DecisionProblem(loss, prior)
    check:
      - incomparable(P, Q)
      - deficiency(P, Q) == 103/29850
      - deficiency(Q, P) == 29/250
      - risk(P, problem) == -1213/2960
      - risk(Q, problem) == -9149/22200

  - id: libqif-subgrad-regression
    says: >-
      P is strictly more informative than Q. Source: libqif, channel tests.
    let:
      P: [[4847/5000, 31/5000, 61/2500], [332/625, 1401/10000, 3287/10000]]
      Q: [[881/2000, 1119/2000], [1647/2500, 853/2500]]
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 2329339/13741250

  - id: korner-marton
    says: >-
      P and Q are incomparable. Source: Gomes and Figueiredo, Entropy 25:975 (2023), as reproduced
      in dit's tests.
    let:
      P: [[1/4, 3/4], [7/20, 13/20]]
      Q: [[27/40, 13/40], [149/200, 51/200]]
    check:
      - incomparable(P, Q)
      - deficiency(P, Q) == 1/70
      - deficiency(Q, P) == 5/142

  - id: quantecon-3-signals
    says: >-
      P is strictly more informative than Q. Source: QuantEcon lecture "Blackwell's Theorem on
      Comparing Experiments".
    let:
      P: [[3/5, 3/10, 1/10], [1/10, 3/10, 3/5]]
      Q: [[3/4, 1/4], [1/4, 3/4]]
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 3/40

  - id: weatherson-coin
    says: >-
      P is strictly more informative than Q. Source: B. Weatherson, 'Better Experiments' (2023).
    let:
      P: [[9/10, 1/10], [1/10, 9/10]]
      Q: [[4/5, 1/5], [1/5, 4/5]]
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 1/10

  - id: weatherson-cyclic
    says: >-
      P and Q are incomparable. Source: B. Weatherson, 'Better Experiments' (2023). The source
      gives Q's value as 2.8, but its payoff table yields 44/15; its conclusion is unaffected.
    let:
      P: [[9/10, 1/10, 0], [0, 9/10, 1/10], [1/10, 0, 9/10]]
      Q: [[4/5, 1/5, 0], [0, 4/5, 1/5], [1/5, 0, 4/5]]
      loss:
        - [-3, -1, 0, -11, 100, 100, 0]
        - [100, 100, -3, -1, 0, -10, 0]
        - [0, -11, 100, 100, -3, -1, 0]
      prior: [1/3, 1/3, 1/3]
      problem: DecisionProblem(loss, prior)
    check:
      - incomparable(P, Q)
      - deficiency(P, Q) == 1/90
      - deficiency(Q, P) == 1/10
      - risk(P, problem) == -27/10
      - risk(Q, problem) == -44/15

  - id: dajl-swab-pooled
    says: >-
      P is strictly more informative than Q. Source: S. Frost, DecisionAnalysis.jl, vignette on
      comparing experiments.
    let:
      P: [[19/20, 1/20], [2/5, 3/5], [1/20, 19/20]]
      Q: [[173/200, 27/200], [12/25, 13/25], [47/200, 153/200]]
      loss: [[-500, -470, -350], [-150, -320, -330], [150, -130, -300]]
      prior: [1/2, 3/10, 1/5]
      problem: DecisionProblem(loss, prior)
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 9/55
      - risk(P, problem) == -3881/10
      - risk(Q, problem) == -37647/100

  - id: dajl-swab-edna
    says: >-
      P and Q are incomparable. Source: S. Frost, DecisionAnalysis.jl, vignette on comparing
      experiments.
    let:
      P: [[19/20, 1/20], [2/5, 3/5], [1/20, 19/20]]
      Q: [[4/5, 1/5], [1/10, 9/10], [1/20, 19/20]]
      loss: [[-500, -470, -350], [-300, -380, -340], [-100, -250, -320]]
      prior: [1/2, 3/10, 1/5]
      problem: DecisionProblem(loss, prior)
    check:
      - incomparable(P, Q)
      - deficiency(P, Q) == 1/6
      - deficiency(Q, P) == 57/370
      - risk(P, problem) == -1621/4
      - risk(Q, problem) == -4071/10

  - id: dajl-product
    says: >-
      P is strictly more informative than Q. Source: S. Frost, DecisionAnalysis.jl, vignette on
      comparing experiments.
    let:
      P:
        - [361/400, 19/400, 19/400, 1/400]
        - [9/25, 1/25, 27/50, 3/50]
        - [3/200, 7/200, 57/200, 133/200]
      Q: [[19/20, 1/20], [2/5, 3/5], [1/20, 19/20]]
      loss: [[-500, -470, -350], [-150, -320, -330], [150, -130, -300]]
      prior: [1/2, 3/10, 1/5]
      problem: DecisionProblem(loss, prior)
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 171/775
      - risk(P, problem) == -3881/10
      - risk(Q, problem) == -3881/10

  - id: jonathan-plenio-bare
    says: >-
      P and Q are incomparable. Source: Jonathan and Plenio's catalysis example, from a second-
      hand reproduction.
    let:
      P: [[1/2, 1/4, 1/4, 0], [1/4, 1/4, 1/4, 1/4]]
      Q: [[2/5, 2/5, 1/10, 1/10], [1/4, 1/4, 1/4, 1/4]]
    check:
      - incomparable(P, Q)
      - deficiency(P, Q) == 1/40
      - deficiency(Q, P) == 1/14

  - id: jonathan-plenio-catalysed
    says: >-
      P is strictly more informative than Q. Source: Jonathan and Plenio's catalysis example, from
      a second-hand reproduction.
    let:
      P: [[3/10, 1/5, 3/20, 1/10, 3/20, 1/10, 0, 0], [1/8, 1/8, 1/8, 1/8, 1/8, 1/8, 1/8, 1/8]]
      Q:
        - [6/25, 4/25, 6/25, 4/25, 3/50, 1/25, 3/50, 1/25]
        - [1/8, 1/8, 1/8, 1/8, 1/8, 1/8, 1/8, 1/8]
    check:
      - strictly_dominates(P, Q)
      - deficiency(P, Q) == 0
      - deficiency(Q, P) == 2/33
