# Two representations that hold the same information, yet stitch differently (docs/stitching.md).
# Every penalty is the least over all real parameters of the stitcher.
let:
  Y: uniform(0, 1)
  coin: uniform(-1, 1)
  r: (2*Y - 1, coin)          # one channel, two positions: the label, then noise
  swapped: (coin, 2*Y - 1)
  A: network(bottom=r, head=z[0] > 0, label=Y)

claims:
  - id: two-positions
    says: Each representation is a garbling of the other, yet their penalties are 0 and 1/2.
    highlight: true
    check:
      - equivalent(about(Y, r), about(Y, swapped))
      - own_loss(A) == 0
      - penalty(r, A, conv(1)) == 0
      - penalty(swapped, A, conv(1)) == 1/2

  - id: equivalent-representations-stitch-alike
    says: Equivalent representations have the same penalty.
    assume: equivalent(about(Y, r), about(Y, swapped))
    check: penalty(swapped, A, conv(1)) == penalty(r, A, conv(1))
    expect: refuted

  - id: the-penalty-is-all-slack
    says: No information is lost. The whole penalty is what the stitcher cannot reach.
    check:
      - information_gap(swapped, A) == 0
      - head_slack(A) == 0
      - stitch_slack(swapped, A, conv(1)) == 1/2
      - self_penalty(A, conv(1)) == 0

  - id: affine-maps-undo-the-swap
    says: With any affine map of both positions, or any permutation of them, the penalty is 0.
    check:
      - penalty(swapped, A, affine) == 0
      - penalty(swapped, A, permutations) == 0

  - id: uneven-labels
    says: With P(Y = 1) = 1/3, the penalty is 1/3.
    let:
      Y: bernoulli(1/3)
      r: (2*Y - 1, coin)
      swapped: (coin, 2*Y - 1)
      A: network(bottom=r, head=z[0] > 0, label=Y)
    check:
      - equivalent(about(Y, r), about(Y, swapped))
      - penalty(r, A, conv(1)) == 0
      - penalty(swapped, A, conv(1)) == 1/3

  - id: width-two-padded-on-the-left
    says: A kernel of width 2, zero-padded on the left, still shows the head only the coin.
    check: penalty(swapped, A, conv(2, padding="left")) == 1/2

  - id: width-two-padded-on-the-right
    says: Padded on the right, the penalty is 0, though no such kernel reproduces the bottom.
    check:
      - penalty(swapped, A, conv(2, padding="right")) == 0
      - not reproduces(swapped, A, conv(2, padding="right"))

  - id: width-three
    says: With width 3 and zero padding the penalty is 0, and the weights (1, 0, 1) undo the swap.
    let:
      w: (1, 0, 1)
      kernel: (w[1]*z[0] + w[2]*z[1], w[0]*z[0] + w[1]*z[1])    # the other taps meet the padding
    check:
      - penalty(swapped, A, conv(3)) == 0
      - reproduces(swapped, A, conv(3))
      - reproduces(swapped, A, [kernel])
