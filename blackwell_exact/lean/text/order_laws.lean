/-- P dominates Q if a function of its signal has the law of Q's. -/
theorem by_relabelling {P : Matrix k n} {Q : Matrix k m} (f : Nat → Nat) (hn : 0 < n)
    (hf : ∀ x < n, f x < m)
    (h : ∀ s < k, ∀ g : Nat → F, ∑ x < n, P s x * g (f x) = ∑ y < m, Q s y * g y) : dominates P Q := by
  refine ⟨sending f, stochastic_sending hn hf, fun s hs y hy => ?_⟩
  refine (h s hs fun z => if y = z then 1 else 0).trans ?_
  clear h hf; rw [sum_single y hy] <;> grind only

theorem dominates_refl {P : Matrix k n} (hP : Stochastic P) : dominates P P :=
  by_relabelling id (signals_pos hP) (fun _ h => h) fun _ _ _ => rfl

theorem times_congr {P Q : Matrix k n} {s : Nat} (h : ∀ x < n, P s x = Q s x) (K : Matrix n m) (y : Nat) :
    (P ⬝ K) s y = (Q ⬝ K) s y := sum_congr fun x hx => by rw [h x hx]

theorem dominates_trans {P : Matrix k n} {Q : Matrix k m} {R : Matrix k a} :
    dominates P Q → dominates Q R → dominates P R := fun ⟨K, hK, e⟩ ⟨L, hL, g⟩ =>
  ⟨K ⬝ L, stochastic_times hK hL, fun s hs z hz => by rw [← times_assoc, times_congr (e s hs), g s hs z hz]⟩

theorem dominates_times (P : Matrix k n) {K : Matrix n m} (hK : Stochastic K) : dominates P (P ⬝ K) :=
  ⟨K, hK, fun _ _ _ _ => rfl⟩

theorem times_mono (P : Matrix k n) {K : Matrix n m} {L : Matrix n a} :
    dominates K L → dominates (P ⬝ K) (P ⬝ L) := fun ⟨M, hM, e⟩ =>
  ⟨M, hM, fun s _ z hz => times_assoc P K M ▸ sum_congr fun x hx => by rw [e x hx z hz]⟩

theorem equivalent_refl {P : Matrix k n} (hP : Stochastic P) : equivalent P P :=
  ⟨dominates_refl hP, dominates_refl hP⟩

theorem equivalent_symm {P : Matrix k n} {Q : Matrix k m} (h : equivalent P Q) : equivalent Q P := ⟨h.2, h.1⟩

theorem equivalent_trans {P : Matrix k n} {Q : Matrix k m} {R : Matrix k a} (h : equivalent P Q)
    (g : equivalent Q R) : equivalent P R := ⟨dominates_trans h.1 g.1, dominates_trans g.2 h.2⟩

theorem stochastic_perfect (h : 0 < k) : Stochastic (perfect k) :=
  stochastic_sending (f := id) h fun _ h => h

theorem sum_one (f : Nat → F) : sum 1 f = f 0 := AddCommMonoid.zero_add _

theorem stochastic_blank (h : 0 < k) : Stochastic (blank k) :=
  ⟨h, fun _ _ => ⟨fun _ _ => OrderedRing.zero_le_one, sum_one _⟩⟩

theorem perfect_times (P : Matrix k n) {s : Nat} (hs : s < k) (x : Nat) : (perfect k ⬝ P) s x = P s x :=
  mean_sending (n := k) id (P · x) hs

theorem times_perfect (P : Matrix k n) (s : Nat) {x : Nat} (hx : x < n) : (P ⬝ perfect n) s x = P s x := by
  rw [times_apply, sum_single x hx] <;> grind only [perfect]

theorem dominates_blank {P : Matrix k n} (hP : Stochastic P) : dominates P (blank k) :=
  ⟨blank n, stochastic_blank (signals_pos hP), fun s hs _ _ => mean_const (hP.2 s hs) 1⟩

theorem law_uniform (h : 0 < k) : IsLaw k (uniform k) := by
  have pos : (0 : F) < k := OrderedRing.pos_natCast_of_pos _ h
  refine ⟨fun _ _ => div_nonneg OrderedRing.zero_le_one (Std.le_of_lt pos), ?_⟩
  simp only [uniform, sum_const]
  generalize (k : F) = size at pos
  have := Std.ne_of_lt pos; grind only

theorem uniform_pos (h : 0 < k) (s : Nat) : 0 < uniform k s := by
  rw [uniform, Field.div_eq_mul_inv, Semiring.one_mul]
  exact inv_pos (OrderedRing.pos_natCast_of_pos _ h)

theorem law_pairs {p q : Nat → F} (hp : IsLaw n p) (hq : IsLaw m q) :
    IsLaw (n * m) fun z => p (z / m) * q (z % m) :=
  ⟨fun _ hz => mul_nonneg (hp.1 _ (parts_lt hz).1) (hq.1 _ (parts_lt hz).2), by
    rw [sum_pairs fun x y => p x * q y]; simp only [← mul_sum, hq.2]; exact mean_const hp 1⟩

theorem stochastic_product {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q) :
    Stochastic (product P Q) := ⟨hP.1, fun s hs => law_pairs (hP.2 s hs) (hQ.2 s hs)⟩

theorem mean_product (P : Matrix k n) (Q : Matrix k m) (s : Nat) (g : Nat → F) :
    ∑ z < (n * m), product P Q s z * g z = ∑ x < n, P s x * ∑ y < m, Q s y * g (x * m + y) := by
  simp only [mul_sum, ← sum_pairs, product, Nat.div_add_mod', Semiring.mul_assoc]

theorem mean_congr {p f g : Nat → F} (h : ∀ i < n, f i = g i) :
    ∑ i < n, p i * f i = ∑ i < n, p i * g i := sum_congr fun i hi => by rw [h i hi]

theorem mean_comm (p q : Nat → F) (f : Nat → Nat → F) :
    ∑ x < n, p x * ∑ y < m, q y * f x y = ∑ y < m, q y * ∑ x < n, p x * f x y := by
  simp only [mul_sum]; rw [sum_comm]; exact sum_congr fun _ _ => sum_congr fun _ _ => by grind only

theorem garble_product {n' m' : Nat} (P : Matrix k n) (R : Matrix k n') {K : Matrix n m} {L : Matrix n' m'}
    (hK : Stochastic K) (hL : Stochastic L) :
    ∃ M : Matrix _ (m * m'), Stochastic M ∧ ∀ s w, (product P R ⬝ M) s w = product (P ⬝ K) (R ⬝ L) s w := by
  refine ⟨⟨fun z w => K (z / n') (w / m') * L (z % n') (w % m')⟩, ⟨Nat.mul_pos hK.1 hL.1,
    fun z hz => law_pairs (hK.2 _ (parts_lt hz).1) (hL.2 _ (parts_lt hz).2)⟩, fun s w => ?_⟩
  rw [times_apply, mean_product]; simp only [product, times_apply, sum_mul]
  refine sum_congr fun x _ => ?_
  simp only [mul_sum]; exact sum_congr fun y hy => by rw [pair_div hy, pair_mod hy]; grind only

theorem product_mono {n' m' : Nat} {P : Matrix k n} {Q : Matrix k m} {R : Matrix k n'} {T : Matrix k m'} :
    dominates P Q → dominates R T → dominates (product P R) (product Q T) := fun ⟨_, hK, e⟩ ⟨_, hL, g⟩ =>
  let ⟨M, hM, h⟩ := garble_product P R hK hL
  ⟨M, hM, fun s hs w hw => by
    rw [h]; simp only [product, e s hs _ (parts_lt hw).1, g s hs _ (parts_lt hw).2]⟩

theorem product_congr {n' m' : Nat} {P : Matrix k n} {Q : Matrix k m} {R : Matrix k n'} {T : Matrix k m'}
    (h : equivalent P Q) (g : equivalent R T) : equivalent (product P R) (product Q T) :=
  ⟨product_mono h.1 g.1, product_mono h.2 g.2⟩

theorem product_comm {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q) :
    dominates (product P Q) (product Q P) := by
  refine by_relabelling (fun z => z % m * n + z / m) (signals_pos (stochastic_product hP hQ))
    (fun _ hz => pair_lt (parts_lt hz).2 (parts_lt hz).1) fun s _ g => ?_
  rw [mean_product, mean_product, mean_comm]
  exact mean_congr fun y hy => mean_congr fun x _ => by rw [pair_div hy, pair_mod hy]

theorem product_swap {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q) :
    equivalent (product P Q) (product Q P) := ⟨product_comm hP hQ, product_comm hQ hP⟩

theorem same_means {P : Matrix k n} {Q : Matrix k m} (hn : 0 < n) (e : n = m)
    (h : ∀ s (g : Nat → F), ∑ x < n, P s x * g x = ∑ y < m, Q s y * g y) : equivalent P Q :=
  ⟨by_relabelling id hn (fun _ h => e ▸ h) fun s _ => h s,
    by_relabelling id (e ▸ hn) (fun _ h => e ▸ h) fun s _ g => (h s g).symm⟩

theorem product_assoc {P : Matrix k n} {Q : Matrix k m} {R : Matrix k a} (hP : Stochastic P)
    (hQ : Stochastic Q) (hR : Stochastic R) :
    equivalent (product (product P Q) R) (product P (product Q R)) :=
  same_means (signals_pos (stochastic_product (stochastic_product hP hQ) hR)) (Nat.mul_assoc ..)
    fun _ _ => by
      simp only [mean_product]; simp only [Nat.add_mul, Nat.mul_assoc, Nat.add_assoc]

theorem product_blank {P : Matrix k n} (hP : Stochastic P) : equivalent P (product P (blank k)) :=
  same_means (signals_pos hP) (Nat.mul_one n).symm fun _ _ => by
    rw [mean_product]; simp only [sum_one, blank, Semiring.one_mul, Nat.mul_one, Nat.add_zero]

theorem product_left {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q) :
    dominates (product P Q) P :=
  dominates_trans (product_mono (dominates_refl hP) (dominates_blank hQ)) (product_blank hP).2

theorem blank_factor {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (h : dominates (blank k) Q) :
    dominates P (product P Q) := dominates_trans (product_blank hP).1 (product_mono (dominates_refl hP) h)

theorem stochastic_copies {P : Matrix k n} (hP : Stochastic P) : ∀ draws, Stochastic (copies P draws)
  | 0 => stochastic_blank hP.1
  | draws + 1 => stochastic_product (stochastic_copies hP draws) hP

theorem copies_mono {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (h : dominates P Q) :
    ∀ {i j : Nat}, j ≤ i → dominates (copies P i) (copies Q j)
  | i, 0, _ => dominates_blank (stochastic_copies hP i)
  | i + 1, j + 1, le => product_mono (copies_mono hP h (i := i) (j := j) (by omega)) h

theorem copies_blank {P : Matrix k n} (hP : Stochastic P) :
    ∀ {i}, dominates (blank k) P ∨ i = 0 → dominates (blank k) (copies P i)
  | 0, _ => dominates_refl (stochastic_blank hP.1)
  | i + 1, .inl h => dominates_trans (copies_blank hP (.inl h)) (blank_factor (stochastic_copies hP i) h)

theorem copies_add {P : Matrix k n} (hP : Stochastic P) (i : Nat) :
    ∀ j, equivalent (copies P (i + j)) (product (copies P i) (copies P j))
  | 0 => product_blank (stochastic_copies hP i)
  | j + 1 => equivalent_trans (product_congr (copies_add hP i j) (equivalent_refl hP))
    (product_assoc (stochastic_copies hP i) (stochastic_copies hP j) hP)

theorem copies_mul {P : Matrix k n} (hP : Stochastic P) (i : Nat) :
    ∀ j, equivalent (copies P (i * j)) (copies (copies P i) j)
  | 0 => equivalent_refl (stochastic_blank hP.1)
  | j + 1 => equivalent_trans (copies_add hP (i * j) i)
    (product_congr (copies_mul hP i j) (equivalent_refl (stochastic_copies hP i)))

theorem copies_product {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q) :
    ∀ i, equivalent (copies (product P Q) i) (product (copies P i) (copies Q i))
  | 0 => product_blank (stochastic_blank hP.1)
  | i + 1 =>
    have hA := stochastic_copies hP i
    have hB := stochastic_copies hQ i
    have inner := equivalent_trans (equivalent_symm (product_assoc hB hP hQ)) <| equivalent_trans
      (product_congr (product_swap hB hP) (equivalent_refl hQ)) (product_assoc hP hB hQ)
    equivalent_trans (product_congr (copies_product hP hQ i) (equivalent_refl (stochastic_product hP hQ))) <|
    equivalent_trans (product_assoc hA hB (stochastic_product hP hQ)) <|
    equivalent_trans (product_congr (equivalent_refl hA) inner) <|
    equivalent_symm (product_assoc hA hP (stochastic_product hB hQ))

theorem mixture_left (P : Matrix k n) (Q : Matrix k m) (t : F) (s : Nat) {x : Nat} (h : x < n) :
    mixture P Q t s x = t * P s x := if_pos h

theorem mixture_right (P : Matrix k n) (Q : Matrix k m) (t : F) (s y : Nat) :
    mixture P Q t s (n + y) = (1 - t) * Q s y :=
  (if_neg (by omega)).trans (by rw [Nat.add_sub_cancel_left])

theorem mean_mixture (P : Matrix k n) (Q : Matrix k m) (t : F) (s : Nat) (g : Nat → F) :
    ∑ z < (n + m), mixture P Q t s z * g z
      = t * (∑ x < n, P s x * g x) + (1 - t) * ∑ y < m, Q s y * g (n + y) := by
  simp only [sum_append, mul_sum, mixture_right, ← Semiring.mul_assoc]
  exact congrArg (· + _) (sum_congr fun x hx => by rw [mixture_left _ _ _ _ hx])

theorem stochastic_mixture {P : Matrix k n} {Q : Matrix k m} {t : F} (hP : Stochastic P)
    (hQ : Stochastic Q) (ht : 0 ≤ t ∧ t ≤ 1) : Stochastic (mixture P Q t) := by
  refine ⟨hP.1, fun s hs => ⟨fun z hz => ?_, ?_⟩⟩
  · simp only [mixture]; split
    next h => exact mul_nonneg ht.1 ((hP.2 s hs).1 z h)
    next => exact mul_nonneg (by grind only) ((hQ.2 s hs).1 _ (by omega))
  · have := mean_mixture P Q t s fun _ => 1
    simp only [Semiring.mul_one, (hP.2 s hs).2, (hQ.2 s hs).2] at this
    grind only

theorem times_mixture (R : Matrix k n) (K : Matrix n m) (L : Matrix n a) (t : F) :
    R ⬝ mixture K L t = mixture (R ⬝ K) (R ⬝ L) t := by
  refine congrArg Matrix.mk (funext fun s => funext fun z => ?_)
  simp only [mixture, times_apply, mul_sum]; split <;> exact sum_congr fun _ _ => by grind only

theorem from_mixture (P : Matrix k n) (Q : Matrix k m) (t : F) {K : Matrix n a} {L : Matrix m a}
    (hK : Stochastic K) (hL : Stochastic L) :
    ∃ M : Matrix (n + m) a, Stochastic M ∧
      ∀ s y, (mixture P Q t ⬝ M) s y = t * (P ⬝ K) s y + (1 - t) * (Q ⬝ L) s y := by
  refine ⟨⟨fun z => if z < n then K z else L (z - n)⟩, ⟨Nat.add_pos_left hK.1 _, fun z hz => ?_⟩, fun s y => ?_⟩
  · dsimp only; split
    next h => exact hK.2 z h
    next => exact hL.2 _ (by omega)
  · rw [times_apply, mean_mixture]; congr 2
    · exact mean_congr fun x hx => by simp only [hx, if_true]
    · exact mean_congr fun x _ => by simp only [Nat.not_lt.2 (Nat.le_add_right n x), if_false, Nat.add_sub_cancel_left]

/-- The garbling that ignores its input. -/
def ignoring (p : Nat → F) : Matrix n m := ⟨fun _ => p⟩

theorem stochastic_even (hn : 0 < n) (hm : 0 < m) : Stochastic (ignoring (uniform m) : Matrix n m) :=
  ⟨hn, fun _ _ => law_uniform hm⟩

theorem times_ignoring {P : Matrix k n} (hP : Stochastic P) {s : Nat} (hs : s < k) (p : Nat → F) :
    (P ⬝ (ignoring p : Matrix n m)) s = p := funext fun y => mean_const (hP.2 s hs) (p y)

theorem garble_mixture {n' m' : Nat} (P : Matrix k n) (R : Matrix k n') (t : F) {K : Matrix n m}
    {L : Matrix n' m'} (hK : Stochastic K) (hL : Stochastic L) :
    ∃ M : Matrix _ (m + m'), Stochastic M ∧ ∀ s w, (mixture P R t ⬝ M) s w = mixture (P ⬝ K) (R ⬝ L) t s w := by
  have ⟨M, hM, e⟩ := from_mixture P R t
    (stochastic_mixture (t := 1) hK (stochastic_even hK.1 (signals_pos hL)) (by grind only))
    (stochastic_mixture (t := 0) (stochastic_even hL.1 (signals_pos hK)) hL (by grind only))
  exact ⟨M, hM, fun s w => by rw [e, times_mixture, times_mixture]; clear e; simp only [mixture]; grind only⟩

theorem mixture_congr {P Q : Matrix k n} {R T : Matrix k m} {s : Nat} (t : F) (h : ∀ x < n, P s x = Q s x)
    (g : ∀ y < m, R s y = T s y) {w : Nat} (hw : w < n + m) : mixture P R t s w = mixture Q T t s w := by
  simp only [mixture]; split
  next left => rw [h w left]
  next => rw [g _ (by omega)]

theorem mixture_mono {n' m' : Nat} {P : Matrix k n} {Q : Matrix k m} {R : Matrix k n'} {T : Matrix k m'}
    (t : F) : dominates P Q → dominates R T → dominates (mixture P R t) (mixture Q T t) :=
  fun ⟨_, hK, e⟩ ⟨_, hL, g⟩ => let ⟨M, hM, h⟩ := garble_mixture P R t hK hL
  ⟨M, hM, fun s hs w hw => (h s w).trans (mixture_congr t (e s hs) (g s hs) hw)⟩

theorem mixture_comm {P : Matrix k n} {Q : Matrix k m} {t u : F} (hP : Stochastic P) (h : t + u = 1) :
    dominates (mixture P Q t) (mixture Q P u) := by
  refine by_relabelling (fun z => if z < n then m + z else z - n) (Nat.add_pos_left (signals_pos hP) _)
    (by grind only) fun s _ g => ?_
  rw [mean_mixture, mean_mixture, Semiring.add_comm, show 1 - t = u by grind only,
    show 1 - u = t by grind only]
  congr 2 <;> exact mean_congr fun x hx => congrArg g (by grind only)

theorem above_mixture {P : Matrix k n} {Q : Matrix k m} {R : Matrix k a} {t : F} (ht : 0 ≤ t ∧ t ≤ 1) :
    dominates R P → dominates R Q → dominates R (mixture P Q t) := fun ⟨K, hK, e⟩ ⟨L, hL, g⟩ =>
  ⟨mixture K L t, stochastic_mixture hK hL ht, fun s hs _ hw =>
    times_mixture R K L t ▸ mixture_congr t (e s hs) (g s hs) hw⟩

theorem below_mixture {P : Matrix k n} {Q : Matrix k m} {R : Matrix k a} (t : F) :
    dominates P R → dominates Q R → dominates (mixture P Q t) R := fun ⟨_, hK, e⟩ ⟨_, hL, g⟩ =>
  let ⟨M, hM, h⟩ := from_mixture P Q t hK hL
  ⟨M, hM, fun s hs y hy => by rw [h, e s hs y hy, g s hs y hy]; clear h e g; grind only⟩

theorem mixture_more {P : Matrix k n} {Q : Matrix k m} {t u : F} (h : dominates P Q) (low : 0 ≤ u)
    (le : u ≤ t) : dominates (mixture P Q t) (mixture P Q u) := by
  have ⟨c, hc, part⟩ : ∃ c, (0 ≤ c ∧ c ≤ 1) ∧ u = t * c := by
    by_cases zero : t = 0
    · exact ⟨0, by grind only, by grind only⟩
    have part : u = t * (u / t) := by grind only
    refine ⟨u / t, ⟨div_nonneg low (le_trans low le), ?_⟩, part⟩
    rw [← Field.IsOrdered.mul_le_mul_iff_of_pos_left (c := t) (by grind only), ← part]
    rwa [Semiring.mul_one]
  have ⟨K, hK, e⟩ := h
  have hm := signals_pos hK
  have ⟨M, hM, g⟩ := from_mixture P Q t (stochastic_mixture (stochastic_perfect hK.1) hK hc)
    (stochastic_mixture (t := 0) (stochastic_even hm hK.1) (stochastic_perfect hm) (by grind only))
  refine ⟨M, hM, fun s hs w hw => ?_⟩
  rw [g, times_mixture, times_mixture, part]; simp only [mixture]; split
  next left => rw [times_perfect _ _ left]; clear e g; grind only
  next => rw [times_perfect _ _ (by omega), e s hs _ (by omega)]; clear e g; grind only

theorem risk_mixture {P : Matrix k n} {Q : Matrix k m} {t : F} (hP : Stochastic P) (hQ : Stochastic Q)
    (loss : Matrix k a) (prior : Nat → F) (ha : 0 < a) (ht : 0 ≤ t ∧ t ≤ 1) :
    risk (mixture P Q t) loss prior = t * risk P loss prior + (1 - t) * risk Q loss prior := by
  have parts (z b) : share (mixture P Q t) loss prior z b
      = if z < n then t * share P loss prior z b else (1 - t) * share Q loss prior (z - n) b := by
    simp only [share, mixture, mul_sum]; split <;> simp only [Semiring.mul_assoc]
  have ⟨f, hf⟩ := best_exists P loss prior ha
  have ⟨g, hg⟩ := best_exists Q loss prior ha
  rw [risk_of_best (signals_pos hP) hf, risk_of_best (signals_pos hQ) hg,
    risk_of_best (act := fun z => if z < n then f z else g (z - n)) (Nat.add_pos_left (signals_pos hP) _)]
  · simp only [sum_append, mul_sum, parts, Nat.not_lt.2 (Nat.le_add_right n _), if_false, Nat.add_sub_cancel_left]
    exact congrArg (· + _) (sum_congr fun x hx => by simp only [hx, if_true])
  · intro z hz; simp only [parts]; split
    next left => exact ⟨(hf z left).1, fun b hb => mul_le ht.1 ((hf z left).2 b hb)⟩
    next => exact ⟨(hg _ (by omega)).1, fun b hb =>
      mul_le (OrderedAdd.sub_nonneg_iff.2 ht.2) ((hg _ (by omega)).2 b hb)⟩

theorem firstAlike_spec (P : Matrix k n) {x : Nat} (hx : x < n) :
    firstAlike P x < n ∧ ∃ c, ∀ s < k, P s x = c * P s (firstAlike P x) := by
  have found : firstAlike P x < (List.range n).length := List.findIdx_lt_length_of_exists
    ⟨x, List.mem_range.2 hx, decide_eq_true ⟨1, OrderedRing.zero_lt_one,
      fun _ _ => (Semiring.one_mul _).symm⟩⟩
  have ⟨c, _, e⟩ := of_decide_eq_true (List.findIdx_getElem (w := found))
  exact ⟨Nat.lt_of_lt_of_eq found List.length_range, c, fun s hs =>
    (e s hs).trans (congrArg (c * P s ·) (List.getElem_range _))⟩

theorem stochastic_minimal {P : Matrix k n} (hP : Stochastic P) : Stochastic (minimal P) :=
  stochastic_times hP (stochastic_sending (signals_pos hP) fun _ hx => (firstAlike_spec P hx).1)

/-- A garbling that mixes only signals of one posterior can be undone, by Bayes' rule. -/
theorem sufficient {P : Matrix k n} {M : Matrix n m} (hP : Stochastic P) (hM : Stochastic M)
    (h : ∀ s < k, ∀ x < n, ∀ y < m,
      P s x * M x y * (∑ t < k, (P ⬝ M) t y) = (P ⬝ M) s y * ((∑ t < k, P t x) * M x y)) :
    dominates (P ⬝ M) P := by
  have hQ := stochastic_times hP hM
  have signs {y} (hy : y < m) (t) (ht : t < k) := (hQ.2 t ht).1 y hy
  refine ⟨⟨fun y => if ∑ t < k, (P ⬝ M) t y = 0 then uniform n
    else fun x => (∑ t < k, P t x) * M x y / ∑ t < k, (P ⬝ M) t y⟩,
    ⟨signals_pos hM, fun y hy => ?_⟩, fun s hs x hx => ?_⟩
  · dsimp only; split
    next => exact law_uniform hM.1
    next some =>
      refine ⟨fun x hx => div_nonneg (mul_nonneg (sum_nonneg fun t ht => (hP.2 t ht).1 x hx)
        ((hM.2 x hx).1 y hy)) (sum_nonneg (signs hy)), ?_⟩
      rw [← sum_div]; simp only [sum_mul]; rw [sum_comm, Field.div_eq_mul_inv]
      exact Field.mul_inv_cancel some
  · refine Eq.trans (sum_congr fun y hy => ?_) ((mul_sum _ _).symm.trans
      ((congrArg (P s x * ·) (hM.2 x hx).2).trans (Semiring.mul_one _)))
    dsimp only; split
    next none =>
      have terms (x) (hx : x < n) := mul_nonneg ((hP.2 s hs).1 x hx) ((hM.2 x hx).1 y hy)
      have zero := Std.le_antisymm (none ▸ le_sum (signs hy) hs) (signs hy s hs)
      rw [zero, Semiring.zero_mul]
      exact Std.le_antisymm (terms x hx) (zero ▸ le_sum terms hx)
    next some =>
      have := h s hs x hx y hy
      generalize ∑ t < k, (P ⬝ M) t y = all at *
      clear h signs; grind only

theorem minimal_equivalent {P : Matrix k n} (hP : Stochastic P) : equivalent (minimal P) P := by
  have hM : Stochastic (sending (firstAlike P) : Matrix n n) :=
    stochastic_sending (signals_pos hP) fun _ hx => (firstAlike_spec P hx).1
  refine ⟨sufficient hP hM fun s hs x hx y _ => ?_, dominates_times P hM⟩
  rw [mul_sum, sum_mul, mul_sum]; refine sum_congr fun t ht => ?_
  rw [times_apply, times_apply, mul_sum, sum_mul]; refine sum_congr fun x' hx' => ?_
  have ⟨c, e⟩ := (firstAlike_spec P hx).2
  have ⟨d, g⟩ := (firstAlike_spec P hx').2
  rw [e s hs, e t ht, g s hs, g t ht]; clear e g; grind only

theorem risk_padded (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) (hn : 0 < n) (ha : 0 < a)
    (le : a ≤ m) : risk P (⟨fun s b => loss s (b % a)⟩ : Matrix k m) prior = risk P loss prior := by
  have ⟨act, h⟩ := best_exists P loss prior ha
  have same {x} (hx : x < n) : share P (⟨fun s b => loss s (b % a)⟩ : Matrix k m) prior x (act x)
      = share P loss prior x (act x) := by simp only [share, Nat.mod_eq_of_lt (h x hx).1]
  rw [risk_of_best hn h, risk_of_best (act := act) hn fun x hx =>
    ⟨Nat.lt_of_lt_of_le (h x hx).1 le, fun b _ => same hx ▸ (h x hx).2 _ (Nat.mod_lt b ha)⟩]
  exact sum_congr fun _ => same

theorem maxCase_trans {P : Matrix k n} {Q : Matrix k m} {R : Matrix k a} :
    maxCaseDominates P Q → maxCaseDominates Q R → maxCaseDominates P R := fun ⟨K, hK, e⟩ ⟨L, hL, g⟩ =>
  ⟨K ⬝ L, fun x hx z hz => sum_nonneg fun y hy => mul_nonneg (hK x hx y hy) (hL y hy z hz),
    fun s hs z hz => by rw [← times_assoc, times_congr (e s hs), g s hs z hz]⟩

theorem maxCase_privacy {P : Matrix k n} {Q : Matrix k m} : maxCaseDominates P Q → privacyDominates P Q := by
  intro ⟨W, hW, e⟩ s hs t ht c odds y hy
  simp only [← e s hs y hy, ← e t ht y hy, times_apply, mul_sum, ← Semiring.mul_assoc]
  exact ⟨sum_le fun x hx => OrderedRing.mul_le_mul_of_nonneg_right (odds x hx).1 (hW x hx y hy),
    sum_le fun x hx => OrderedRing.mul_le_mul_of_nonneg_right (odds x hx).2 (hW x hx y hy)⟩
