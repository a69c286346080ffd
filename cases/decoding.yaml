# Harvey, Lipshutz and Williams, "What Representational Similarity Measures Imply about Decodable
# Information" (2024), on instances. Rows are samples, and columns are centred unless centre=False.
# regulariser(a, b) is G = a C + b I; the default is I.
let:
  X: [[1, 0], [0, 1], [-1, 2], [2, -1], [-2, -2]]
  Y: [[1, 1], [2, 0], [-1, 1], [0, -3], [-2, 1]]
  z: [1, 0, 2, -1, 0]
  ridged: regulariser(1, 1/10)
  KX: readout_kernel(X, ridged)
  KY: readout_kernel(Y, ridged)
  samples: range(5)

claims:
  - id: five-measures
    says: The measures of one small pair, exactly.
    check:
      - cka(X, Y) == sqrt(625/2016)
      - cca(X, Y) == 121/232
      - gulp(X, Y) == sqrt(111/58)
      - gulp(X, Y, ridge=1/10)**2 == 197979272/114254721
      - ensd(X, Y) == 275/252
      - participation_ratio(Y) == 121/63

  - id: measures-from-kernels
    says: CKA, CCA and GULP are the mean alignment or distance of readouts, each under its own G.
    let:
      whiten: regulariser(1, 0)
    check:
      - cka(X, Y) == mean_alignment(X, Y) / sqrt(mean_alignment(X, X) * mean_alignment(Y, Y))
      - mean_alignment(X, X, whiten) == mean_alignment(Y, Y, whiten) == 2    # the two ranks
      - cca(X, Y) == mean_alignment(X, Y, whiten) / 2
      - gulp(X, Y, ridge=1/10)**2 == mean_squared_distance(X, Y, ridged)

  - id: procrustes-distance
    check: procrustes(X, Y) == sqrt(12/5)

  - id: optimal-readout
    says: The readout w* solves G w = X^T z / M.
    let:
      w: readout_weights(X, z, ridged)
      C: covariance(X)
    check: all(C[i, 0]*w[0] + C[i, 1]*w[1] + w[i]/10 == covariance(X, z)[i, 0] for i in range(2))

  - id: alignment-is-a-quadratic-form
    says: Two readouts' alignment on a task z is z^T K_X K_Y z.
    check: alignment(X, Y, z, ridged) == ([z] @ KX @ KY @ transpose([z]))[0, 0]

  - id: proposition-1
    says: The best and worst alignment are the extreme eigenvalues of (K_X K_Y + K_Y K_X)/2.
    let:
      product: KX @ KY
      spectrum: eigenvalues([[(product[i, j] + product[j, i])/2 for j in samples] for i in samples])
    check:
      - best_alignment(X, Y, ridged) == spectrum[4]
      - worst_alignment(X, Y, ridged) == spectrum[0]

  - id: proposition-1-attained
    says: Tasks of length 1 attain both, and readouts can disagree in sign.
    let:
      best: best_task(X, Y)
      worst: worst_task(X, Y)
    check:
      - sum(t*t for t in best) == sum(t*t for t in worst) == 1
      - alignment(X, Y, best) == best_alignment(X, Y)
      - alignment(X, Y, worst) == worst_alignment(X, Y) < 0

  - id: proposition-2
    says: The mean alignment over tasks is Tr(K_X K_z K_Y).
    let:
      u: [0, 1, 1, 3, -2]
      K_z: '[[(z[i]*z[j] + u[i]*u[j])/2 for j in samples] for i in samples]'
      mean: (alignment(X, Y, z, ridged) + alignment(X, Y, u, ridged))/2
    check:
      - mean == trace(KX @ K_z @ KY)
      - mean == mean_alignment(X, Y, ridged, K_z=K_z)

  - id: tasks-from-labels
    says: Labels stand for the tasks "is it this class?".
    check: >-
      mean_alignment(X, Y, labels=[0, 0, 1, 1, 1])
      == (alignment(X, Y, [1, 1, 0, 0, 0]) + alignment(X, Y, [0, 0, 1, 1, 1]))/2

  - id: corollary-1
    says: For K_z = I, the means are Tr(K_X K_Y) and the squared Frobenius norm of K_X - K_Y.
    check:
      - mean_alignment(X, Y, ridged) == sum((KX @ KY)[i, i] for i in samples)
      - mean_squared_distance(X, Y, ridged) == sum((KX[i, j] - KY[i, j])**2 for i in samples for j in samples)
      - mean_alignment(X, Y) == 5
      - mean_squared_distance(X, Y) == 202/25

  - id: rotation-invariance
    says: For G = a C + b I, a rotation of the features leaves the kernel as it was.
    check: readout_kernel(X @ [[3/5, -4/5], [4/5, 3/5]], ridged) == KX

  - id: only-cca-ignores-invertible-maps
    let:
      mapped: X @ [[2, 1], [1, 1]]
    check:
      - cca(X, mapped) == 1
      - gulp(X, mapped) == 0
      - cka(X, mapped)**2 == 49/94

  - id: proposition-3
    says: s - sqrt(s^2 - R D^2) <= P^2 <= sqrt(R D^2), here with room on both sides.
    let:
      s: trace(KX) + trace(KY)
      D2: mean_squared_distance(X, Y, ridged)
      gaps: eigenvalues([[KX[i, j] - KY[i, j] for j in samples] for i in samples])
      R: sum(abs(gap) for gap in gaps)**2 / D2
    check: s - sqrt(s**2 - R*D2) < procrustes(X, Y, ridged)**2 < sqrt(R*D2)

  - id: proposition-3-by-the-nuclear-norm
    says: P^2 <= the nuclear norm of K_X - K_Y <= P sqrt(2s - P^2), which needs no R.
    let:
      s: trace(KX) + trace(KY)
      P: procrustes(X, Y, ridged)
      gaps: eigenvalues([[KX[i, j] - KY[i, j] for j in samples] for i in samples])
    check: P**2 < sum(abs(gap) for gap in gaps) < P * sqrt(2*s - P**2)

  # With G = I/M the kernel is X X^T, so these matrices are already normalised.
  - id: proposition-3-lower-tight
    let:
      b: procrustes_bounds([1, -1, 0], [1, 0, -1], regulariser(0, 1/3))
    check: b.lower == b.squared_procrustes == 2 < b.upper == 2*sqrt(3)

  - id: proposition-3-upper-tight
    let:
      b: procrustes_bounds([[1, 0], [-1, 0], [0, 2], [0, -2]], [1, -1, 0, 0], regulariser(0, 1/4))
    check: 12 - 4*sqrt(5) == b.lower < b.squared_procrustes == b.upper == 8

  - id: proposition-3-both-tight
    let:
      b: procrustes_bounds([1, -1, 0, 0], [0, 0, 2, -2], regulariser(0, 1/4))
    check: b.lower == b.squared_procrustes == b.upper == 10
