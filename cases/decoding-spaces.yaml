# The propositions of Harvey, Lipshutz and Williams (2024), on every small matrix of 0s and 1s.
let:
  ridged: regulariser(1, 1/2)
  samples: range(3)

claims:
  - id: proposition-1-small
    says: No task's alignment lies outside the extreme eigenvalues, and tasks attain both.
    for_all:
      - X in nondegenerate(matrices(rows=3, columns=1, values=[0, 1]))
      - Y in nondegenerate(matrices(rows=3, columns=1, values=[0, 1]))
    let:
      best: best_alignment(X, Y, ridged)
      worst: worst_alignment(X, Y, ridged)
    check:
      - all(worst <= alignment(X, Y, z, ridged) <= best for z in [[1, 0, 0], [3/5, -4/5, 0], [2/3, -1/3, 2/3]])
      - alignment(X, Y, best_task(X, Y, ridged), ridged) == best
      - alignment(X, Y, worst_task(X, Y, ridged), ridged) == worst

  - id: proposition-2-small
    says: The mean alignment over two tasks is Tr(K_X K_z K_Y).
    for_all:
      - X in matrices(rows=3, columns=1, values=[0, 1])
      - Y in matrices(rows=3, columns=1, values=[0, 1])
    let:
      Z: [[1, 2], [0, -1], [3, 1]]
      product: readout_kernel(X, ridged) @ Z @ transpose(Z) @ readout_kernel(Y, ridged)
    check: mean_alignment(X, Y, ridged, tasks=Z) == sum(product[i, i] for i in samples)/2

  - id: corollary-1-small
    for_all:
      - X in matrices(rows=3, columns=1, values=[0, 1])
      - Y in matrices(rows=3, columns=1, values=[0, 1])
    let:
      KX: readout_kernel(X, ridged)
      KY: readout_kernel(Y, ridged)
    check:
      - mean_alignment(X, Y, ridged) == sum((KX @ KY)[i, i] for i in samples)
      - mean_squared_distance(X, Y, ridged) == sum((KX[i, j] - KY[i, j])**2 for i in samples for j in samples)

  - id: proposition-3-small
    for_all:
      - X in matrices(rows=3, columns=2, values=[0, 1])
      - Y in matrices(rows=3, columns=1, values=[0, 1])
    let:
      b: procrustes_bounds(X, Y, ridged)
    check: b.lower <= b.squared_procrustes <= b.upper

  - id: rotation-invariance-small
    for_all: X in matrices(rows=3, columns=2, values=[0, 1])
    check: readout_kernel(X @ [[3/5, -4/5], [4/5, 3/5]], ridged) == readout_kernel(X, ridged)
