# Tempting statements about the decoding measures, each with its counterexample.
claims:
  - id: table-1-misprint
    says: >-
      Table 1 of Harvey, Lipshutz and Williams (2024) gives ENSD's regulariser as
      b = Tr C^2 / (M Tr C).
    let: &ensd
      X: [[1, 0], [0, 1], [-1, 2], [2, -1], [-2, -2]]
      Y: [[1, 1], [2, 0], [-1, 1], [0, -3], [-2, 1]]
      M: len(X)
      bX: mean_alignment(X, X) / trace(readout_kernel(X))    # Tr C^2 / Tr C
      bY: mean_alignment(Y, Y) / trace(readout_kernel(Y))
      as_printed: mean_alignment(X, Y, regulariser(0, bX/M), regulariser(0, bY/M))
    check: as_printed == ensd(X, Y)
    expect: refuted

  - id: equation-19-is-right
    says: The extra factor yields M^2 times ENSD. Without it, as in the paper's equation 19, all is well.
    let: *ensd
    check:
      - as_printed == M**2 * ensd(X, Y)
      - mean_alignment(X, Y, regulariser(0, bX), regulariser(0, bY)) == ensd(X, Y) == 275/252

  - id: rotation-invariance-for-any-regulariser
    says: A rotation of the features leaves the kernel as it was, whatever G is.
    let:
      X: [[1, 0], [0, 1]]
      G: [[1, 0], [0, 2]]
      swap: [[0, 1], [1, 0]]
    check: readout_kernel(X @ swap, G, centre=False) == readout_kernel(X, G, centre=False)
    expect: refuted

  - id: kernel-fixes-the-representation
    says: For G = C, equal kernels mean equal representations up to a rotation.
    let:
      X: [[1], [-1]]
      Y: [[2], [-2]]
    assume: readout_kernel(X, regulariser(1, 0)) == readout_kernel(Y, regulariser(1, 0))
    check: X @ transpose(X) == Y @ transpose(Y)    # which holds exactly when Y is a rotation of X
    expect: refuted

  - id: equivalence-gives-high-cka
    says: Representations that are equivalent in Blackwell's order have CKA above 0.
    let: &uncorrelated
      Y: points(0, 1, 0)
      r: points(-1, 0, 1)
      A: points(-1, 2, -1)
    assume: equivalent(about(Y, r), about(Y, A))
    check: cka(r, A) > 0
    expect: refuted

  - id: equivalent-with-cka-zero
    let: *uncorrelated
    check:
      - equivalent(about(Y, r), about(Y, A))
      - cka(r, A) == 0

  - id: high-cka-gives-small-deficiency
    says: With CKA above 0.9999, either representation nearly simulates the other.
    let:
      Y: uniform(0, 1)
      r: uniform(-1, 1)
      A: r + (2*Y - 1)/100
    assume: cka(r, A) == 10000/10001
    check: deficiency(about(Y, r), about(Y, A)) < 1/2    # 1/2 is that of a blank experiment
    expect: refuted
