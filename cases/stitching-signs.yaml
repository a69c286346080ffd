# The sign of a stitching penalty says nothing about Blackwell's order: all 12 pairings occur on
# at most five points. No variable here is constant, and no head is worse than a coin.
claims:
  - id: negative-penalty-dominates
    let:
      Y: points(0, 0, 1)
      r: points(0, 0, 1)
      A: network(bottom=points(-1, 0, -1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == -1/3
      - compare(about(Y, r), about(Y, A.bottom)) == "dominates"

  - id: negative-penalty-equivalent
    let:
      Y: points(0, 1)
      r: points(0, 1)
      A: network(bottom=points(-1, 0), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == -1/2
      - compare(about(Y, r), about(Y, A.bottom)) == "equivalent"

  - id: negative-penalty-incomparable
    let:
      Y: points(0, 0, 1, 1)
      r: points(0, 1, 0, 0)
      A: network(bottom=points(0, 0, 0, -1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == -1/4
      - compare(about(Y, r), about(Y, A.bottom)) == "incomparable"

  - id: negative-penalty-dominated
    let:
      Y: points(0, 0, 1, 1)
      r: points(0, 1, 0, 0)
      A: network(bottom=points(-1, -1, 0, 0), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == -1/4
      - compare(about(Y, r), about(Y, A.bottom)) == "dominated"

  - id: zero-penalty-dominates
    let:
      Y: points(0, 0, 1)
      r: points(0, 2, 1)
      A: network(bottom=points(-1, 1, 1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 0
      - compare(about(Y, r), about(Y, A.bottom)) == "dominates"

  - id: zero-penalty-equivalent
    let:
      Y: points(0, 1)
      r: points(0, 1)
      A: network(bottom=points(-1, 1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 0
      - compare(about(Y, r), about(Y, A.bottom)) == "equivalent"

  - id: zero-penalty-incomparable
    let:
      Y: points(0, 0, 1, 1)
      r: points(0, 0, 1, 0)
      A: network(bottom=points(-1, 1, 1, 1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 0
      - compare(about(Y, r), about(Y, A.bottom)) == "incomparable"

  - id: zero-penalty-dominated
    let:
      Y: points(0, 0, 1)
      r: points(0, 1, 0)
      A: network(bottom=points(-1, -1, 0), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 0
      - compare(about(Y, r), about(Y, A.bottom)) == "dominated"

  - id: positive-penalty-dominates
    let:
      Y: points(0, 0, 0, 1, 1)
      r: points(0, 2, 2, 1, 2)
      A: network(bottom=points(0, 0, 0, 0, 1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 1/5
      - compare(about(Y, r), about(Y, A.bottom)) == "dominates"

  - id: positive-penalty-equivalent
    let:
      Y: points(0, 0, 1)
      r: points(0, 2, 1)
      A: network(bottom=points(-1, -1, 1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 1/3
      - compare(about(Y, r), about(Y, A.bottom)) == "equivalent"

  - id: positive-penalty-incomparable
    let:
      Y: points(0, 0, 0, 1, 1)
      r: points(0, 0, 1, 0, 0)
      A: network(bottom=points(-1, -1, -1, 1, -1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 1/5
      - compare(about(Y, r), about(Y, A.bottom)) == "incomparable"

  - id: positive-penalty-dominated
    let:
      Y: points(0, 1, 1)
      r: points(0, 0, 1)
      A: network(bottom=points(0, 1, 1), head=z > 0, label=Y)
    check:
      - penalty(r, A, affine) == 1/3
      - compare(about(Y, r), about(Y, A.bottom)) == "dominated"
