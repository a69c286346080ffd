theorem times_congr_right (K : Matrix a k) {P Q : Matrix k n} {x : Nat}
    (h : ∀ s < k, P s x = Q s x) (t : Nat) : (K ⬝ P) t x = (K ⬝ Q) t x :=
  sum_congr fun s hs => by rw [h s hs]

theorem input_trans {P : Matrix k n} {Q : Matrix m n} {R : Matrix a n} :
    inputDominates P Q → inputDominates Q R → inputDominates P R := fun ⟨K, hK, e⟩ ⟨L, hL, g⟩ =>
  ⟨L ⬝ K, stochastic_times hL hK, fun t ht x hx => by
    rw [times_assoc, times_congr_right L fun s hs => e s hs x hx, g t ht x hx]⟩

theorem includes_once {P : Matrix k n} {Q : Matrix a m} {K : Matrix a k} {T : Matrix n m}
    (hK : Stochastic K) (hT : Stochastic T) (h : equal (K ⬝ P ⬝ T) Q) : includes P Q :=
  ⟨1, fun _ => 1, fun _ => K, fun _ => T, ⟨fun _ _ => OrderedRing.zero_le_one, sum_one _⟩,
    fun _ _ => ⟨hK, hT⟩, fun s hs y hy => by rw [sum_one, Semiring.one_mul, h s hs y hy]⟩

/-- Encoding and decoding are linear in the channel between them. -/
theorem between_mean {b c parts : Nat} {weight : Nat → F} {each : Nat → Matrix k n} {Q : Matrix k n}
    (h : ∀ s < k, ∀ x < n, ∑ i < parts, weight i * each i s x = Q s x) (K : Matrix b k)
    (T : Matrix n c) (t y : Nat) :
    ∑ i < parts, weight i * (K ⬝ each i ⬝ T) t y = (K ⬝ Q ⬝ T) t y := by
  simp only [times_apply, sum_mul, mul_sum]
  rw [sum_comm]; refine sum_congr fun x hx => ?_
  rw [sum_comm]; refine sum_congr fun s hs => ?_
  rw [← h s hs x hx, mul_sum, sum_mul]; clear h
  exact sum_congr fun _ _ => by grind only

theorem includes_trans {b c : Nat} {P : Matrix k n} {Q : Matrix a m} {R : Matrix b c} :
    includes P Q → includes Q R → includes P R := by
  intro ⟨inner, w, K, T, hw, first, e⟩ ⟨outer, v, L, U, hv, second, g⟩
  refine ⟨outer * inner, fun z => v (z / inner) * w (z % inner),
    fun z => L (z / inner) ⬝ K (z % inner), fun z => T (z % inner) ⬝ U (z / inner),
    ⟨fun z hz => mul_nonneg (hv.1 _ (parts_lt hz).1) (hw.1 _ (parts_lt hz).2), ?_⟩,
    fun z hz => ?_, fun t ht y hy => ?_⟩
  · rw [sum_pairs fun i j => v i * w j]
    simp only [← mul_sum, hw.2, Semiring.mul_one]; exact hv.2
  · have near := first _ (parts_lt hz).2; have far := second _ (parts_lt hz).1
    exact ⟨stochastic_times far.1 near.1, stochastic_times near.2 far.2⟩
  · rw [sum_pairs fun i j => v i * w j * (L i ⬝ K j ⬝ P ⬝ (T j ⬝ U i)) t y, ← g t ht y hy]
    refine sum_congr fun i _ => ?_
    rw [← between_mean e, mul_sum]; simp only [times_assoc, Semiring.mul_assoc]
