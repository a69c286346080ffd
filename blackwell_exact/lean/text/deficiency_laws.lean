theorem minimax_le {P : Matrix k n} {loss : Matrix k a} {rule : Matrix n a} {v : F} (hk : 0 < k)
    (hr : Stochastic rule) (h : ∀ s < k, ruleRisk P loss rule s ≤ v) : minimaxRisk P loss ≤ v :=
  le_trans (least_le (minimax_attained P loss hr.1 (signals_pos hr)) rule hr) (greatest_le hk h)

theorem minimax_rule {P : Matrix k n} (hP : Stochastic P) (loss : Matrix k a) (ha : 0 < a) :
    ∃ rule, Stochastic rule ∧ ∀ s < k, ruleRisk P loss rule s ≤ minimaxRisk P loss :=
  let ⟨rule, hr, e⟩ := least_attained (minimax_attained P loss (signals_pos hP) ha)
  ⟨rule, hr, fun _ hs => le_trans (le_greatest _ hs) (le_of_eq e.symm)⟩

theorem minimax_mono {P : Matrix k n} {Q : Matrix k m} (hQ : Stochastic Q) (loss : Matrix k a) (ha : 0 < a) :
    dominates P Q → minimaxRisk P loss ≤ minimaxRisk Q loss := fun ⟨_, hK, e⟩ =>
  let ⟨rule, hr, h⟩ := minimax_rule hQ loss ha
  minimax_le hQ.1 (stochastic_times hK hr) fun s hs => ruleRisk_garbled (e s hs) loss rule ▸ h s hs

theorem risk_le_minimax {P : Matrix k n} {loss : Matrix k a} {prior : Nat → F} (hP : Stochastic P)
    (hD : IsProblem loss prior) : risk P loss prior ≤ minimaxRisk P loss :=
  let ⟨_, hr, h⟩ := minimax_rule hP loss hD.1
  le_trans (risk_le _ _ _ hr) (mean_le_const hD.2 h)

theorem unit_zeroOne : UnitLosses (zeroOne : Matrix k k) := fun _ _ _ _ => by
  simp only [zeroOne]; grind only

theorem unit_risks {P : Matrix k n} {loss : Matrix k a} {prior : Nat → F} (hP : Stochastic P)
    (hD : IsProblem loss prior) (hl : UnitLosses loss) : 0 ≤ risk P loss prior ∧ minimaxRisk P loss ≤ 1 := by
  have ⟨rule, hr, e⟩ := risk_attained P loss prior (signals_pos hP) hD.1
  have laws := (stochastic_times hP hr).2
  exact ⟨e ▸ const_le_mean hD.2 fun s hs => const_le_mean (laws s hs) fun b hb => (hl s hs b hb).1,
    minimax_le hP.1 hr fun s hs => mean_le_const (laws s hs) fun b hb => (hl s hs b hb).2⟩

theorem mean_zeroOne {p : Nat → F} (hp : IsLaw k p) {s : Nat} (hs : s < k) :
    ∑ b < k, p b * (zeroOne : Matrix k k) s b = 1 - p s := by
  rw [sum_congr (g := fun b => p b - if s = b then p b else 0) (by grind only [zeroOne]), sum_sub, hp.2,
    sum_single s hs] <;> grind only

theorem guess_right {P : Matrix k n} (hP : Stochastic P) : minimaxRisk P zeroOne < 1 := by
  have := minimax_le (P := P) (loss := zeroOne) (v := 1 - uniform k 0) hP.1
    (stochastic_even (signals_pos hP) hP.1) fun s hs => le_of_eq (by
      rw [ruleRisk, times_ignoring hP hs]; exact mean_zeroOne (law_uniform hP.1) hs)
  have := uniform_pos hP.1 0; grind only

theorem never_misnamed (hk : 0 < k) : minimaxRisk (perfect k) zeroOne = 0 := by
  have hP := stochastic_perfect hk
  have hD : IsProblem (zeroOne : Matrix k k) _ := ⟨hk, law_uniform hk⟩
  refine Std.le_antisymm (minimax_le hk hP fun s hs => le_of_eq (sum_zero fun b _ => ?_))
    (le_trans (unit_risks hP hD unit_zeroOne).1 (risk_le_minimax hP hD))
  rw [perfect_times _ hs]; simp only [perfect, zeroOne]; grind only

theorem abs_nonneg (x : F) : 0 ≤ abs x := by rw [abs_def]; grind only

theorem abs_add (x y : F) : abs (x + y) ≤ abs x + abs y := by simp only [abs_def]; grind only

theorem abs_mul {c : F} (h : 0 ≤ c) (x : F) : abs (c * x) = c * abs x := by
  have := @mul_le _ c x (-x) h; have := @mul_le _ c (-x) x h
  simp only [abs_def]; grind only

theorem abs_sum (f : Nat → F) : abs (sum n f) ≤ ∑ i < n, abs (f i) := by
  induction n with
  | zero => simp only [sum, abs_def]; grind only
  | succ n ih => exact le_trans (abs_add _ _) (OrderedAdd.add_le_left ih _)

theorem variation_le {p q g : Nat → F} {v : F} (h : ∀ y < m, abs (p y - q y) ≤ g y) (e : sum m g ≤ 2 * v) :
    totalVariation m p q ≤ v := by have := sum_le h; clear h; rw [totalVariation]; grind only

theorem twice_variation (p q : Nat → F) : ∑ y < m, abs (p y - q y) = 2 * totalVariation m p q := by
  rw [totalVariation]; grind only

theorem variation_nonneg (p q : Nat → F) : 0 ≤ totalVariation m p q :=
  div_nonneg (sum_nonneg fun _ _ => abs_nonneg _) (by grind only)

theorem variation_zero {p q : Nat → F} : totalVariation m p q ≤ 0 ↔ ∀ y < m, p y = q y := by
  refine ⟨fun h y hy => ?_, fun h => variation_le (g := fun _ => 0) (fun y hy => ?_) ?_⟩
  · have := le_sum (f := fun y => abs (p y - q y)) (fun _ _ => abs_nonneg _) hy
    rw [twice_variation, abs_def] at this; grind only
  · rw [h y hy, abs_def]; grind only
  · rw [sum_zero fun _ _ => rfl]; grind only

theorem variation_triangle (p q r : Nat → F) :
    totalVariation m p r ≤ totalVariation m p q + totalVariation m q r :=
  variation_le (g := fun y => abs (p y - q y) + abs (q y - r y))
    (fun _ _ => le_trans (le_of_eq (congrArg abs (by grind only))) (abs_add _ _))
    (by rw [sum_add, twice_variation, twice_variation]; grind only)

theorem variation_garbled (P Q : Matrix k n) {K : Matrix n m} (hK : Stochastic K) (s : Nat) :
    totalVariation m ((P ⬝ K) s) ((Q ⬝ K) s) ≤ totalVariation n (P s) (Q s) := by
  refine variation_le (g := fun y => ∑ x < n, K x y * abs (P s x - Q s x)) (fun y hy => ?_) (le_of_eq ?_)
  · rw [times_apply, times_apply, ← sum_sub]
    refine le_trans (abs_sum _) (sum_le fun x hx => le_of_eq ?_)
    rw [← abs_mul ((hK.2 x hx).1 y hy)]; exact congrArg abs (by grind only)
  · rw [sum_comm, ← twice_variation]; exact sum_congr fun x hx => mean_const (hK.2 x hx) _

/-- Some garbling of P comes within `error s` of Q in each state s. -/
def Near (P : Matrix k n) (Q : Matrix k m) (error : Nat → F) : Prop :=
  ∃ K : Matrix n m, Stochastic K ∧ ∀ s < k, totalVariation m ((P ⬝ K) s) (Q s) ≤ error s

theorem near_trans {P : Matrix k n} {Q : Matrix k m} {R : Matrix k a} {e g : Nat → F} :
    Near P Q e → Near Q R g → Near P R fun s => e s + g s := fun ⟨K, hK, first⟩ ⟨L, hL, second⟩ =>
  ⟨K ⬝ L, stochastic_times hK hL, fun s hs => times_assoc P K L ▸
    le_trans (variation_triangle _ ((Q ⬝ L) s) _) (OrderedAdd.add_le_add
      (le_trans (variation_garbled _ _ hL s) (first s hs)) (second s hs))⟩

theorem near_zero {P : Matrix k n} {Q : Matrix k m} : Near P Q (fun _ => 0) ↔ dominates P Q := by
  simp only [Near, dominates, variation_zero]

theorem deficiency_attained (P : Matrix k n) (Q : Matrix k m) (hn : 0 < n) (hm : 0 < m) :
    Attained Stochastic fun K : Matrix n m => ⨆ s < k, totalVariation m ((P ⬝ K) s) (Q s) :=
  garbling_attained (convex_greatest (convex_variation P _ 0) fun s _ => convex_variation P _ s) hn hm

theorem near_deficiency {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q) :
    Near P Q fun _ => deficiency P Q :=
  let ⟨K, hK, e⟩ := least_attained (deficiency_attained P Q (signals_pos hP) (signals_pos hQ))
  ⟨K, hK, fun _ hs => le_trans (le_greatest (fun s => totalVariation m ((P ⬝ K) s) (Q s)) hs) (le_of_eq e.symm)⟩

theorem deficiency_le {P : Matrix k n} {Q : Matrix k m} {v : F} (hk : 0 < k) :
    Near P Q (fun _ => v) → deficiency P Q ≤ v := fun ⟨K, hK, h⟩ =>
  le_trans (least_le (deficiency_attained P Q hK.1 (signals_pos hK)) K hK) (greatest_le hk h)

theorem near_mono {P : Matrix k n} {Q : Matrix k m} {e g : Nat → F} (h : ∀ s < k, e s ≤ g s) :
    Near P Q e → Near P Q g := fun ⟨K, hK, le⟩ => ⟨K, hK, fun s hs => le_trans (le s hs) (h s hs)⟩

theorem deficiency_bounds {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q) :
    0 ≤ deficiency P Q ∧ deficiency P Q < 1 := by
  have hm := signals_pos hQ
  have even := law_uniform hm
  refine ⟨let ⟨_, _, h⟩ := near_deficiency hP hQ; le_trans (variation_nonneg _ _) (h 0 hP.1), ?_⟩
  suffices deficiency P Q ≤ 1 - uniform m 0 by have := uniform_pos hm 0; grind only
  refine deficiency_le hP.1 ⟨_, stochastic_even (signals_pos hP) hm, fun s hs => ?_⟩
  rw [times_ignoring hP hs]
  refine variation_le (g := fun y => uniform m y + (1 - 2 * uniform m 0) * Q s y) (fun y hy => ?_) ?_
  · have := mul_le (even.1 y hy) (law_le_one (hQ.2 s hs) hy)
    have := mul_le ((hQ.2 s hs).1 y hy) (law_le_one even hy)
    rw [abs_def, show uniform m 0 = uniform m y from rfl]; grind only
  · rw [sum_add, ← mul_sum, even.2, (hQ.2 s hs).2]; grind only

theorem deficiency_minimax {P : Matrix k n} {Q : Matrix k m} {loss : Matrix k a} (hP : Stochastic P)
    (hQ : Stochastic Q) (hl : UnitLosses loss) (ha : 0 < a) :
    minimaxRisk P loss - minimaxRisk Q loss ≤ deficiency P Q := by
  have ⟨K, hK, near⟩ := near_deficiency hP hQ
  have ⟨rule, hr, low⟩ := minimax_rule hQ loss ha
  have := minimax_le hP.1 (stochastic_times hK hr) fun s hs => le_trans (ruleRisk_gap hP hQ hK hl hr hs)
    (OrderedAdd.add_le_add (low s hs) (near s hs))
  clear low near; grind only

theorem near_gap {P : Matrix k n} {Q : Matrix k m} {loss : Matrix k a} {prior e : Nat → F}
    (hP : Stochastic P) (hQ : Stochastic Q) (hD : IsProblem loss prior) (hl : UnitLosses loss) :
    Near P Q e → risk P loss prior - risk Q loss prior ≤ ∑ s < k, prior s * e s := fun ⟨_, hK, h⟩ =>
  le_trans (risk_gap hP hQ hK hl hD.1 hD.2) (mean_le hD.2 h)

theorem near_product {n' m' : Nat} {P : Matrix k n} {Q : Matrix k m} {R : Matrix k n'} {T : Matrix k m'}
    {e g : Nat → F} (hQ : Stochastic Q) (hR : Stochastic R) :
    Near P Q e → Near R T g → Near (product P R) (product Q T) fun s => e s + g s := by
  intro ⟨K, hK, first⟩ ⟨L, hL, second⟩
  have ⟨M, hM, h⟩ := garble_product P R hK hL
  refine ⟨M, hM, fun s hs => le_trans ?_ (OrderedAdd.add_le_add (first s hs) (second s hs))⟩
  have law := (stochastic_times hR hL).2 s hs
  refine variation_le (g := fun z => (R ⬝ L) s (z % m') * abs ((P ⬝ K) s (z / m') - Q s (z / m'))
    + Q s (z / m') * abs ((R ⬝ L) s (z % m') - T s (z % m'))) (fun z hz => ?_) (le_of_eq ?_)
  · rw [h, ← abs_mul (law.1 _ (parts_lt hz).2), ← abs_mul ((hQ.2 s hs).1 _ (parts_lt hz).1)]
    exact le_trans (le_of_eq (congrArg abs (by clear h first second; simp only [product]; grind only))) (abs_add _ _)
  · rw [sum_pairs fun x y => (R ⬝ L) s y * abs ((P ⬝ K) s x - Q s x) + Q s x * abs ((R ⬝ L) s y - T s y)]
    simp only [sum_add, mean_const law, ← mul_sum, twice_variation, mean_const (hQ.2 s hs),
      Semiring.left_distrib]

theorem near_copies {P : Matrix k n} {Q : Matrix k m} {v : F} (hP : Stochastic P) (hQ : Stochastic Q)
    (h : Near P Q fun _ => v) : ∀ i, Near (copies P i) (copies Q i) fun _ => i * v
  | 0 => near_mono (fun _ _ => by grind only) (near_zero.2 (dominates_refl (stochastic_blank hP.1)))
  | i + 1 => near_mono (fun _ _ => by grind only) (near_product (stochastic_copies hQ i) hP (near_copies hP hQ h i) h)

theorem near_mixture {n' m' : Nat} {P : Matrix k n} {Q : Matrix k m} {R : Matrix k n'} {T : Matrix k m'}
    {e g : Nat → F} {t : F} (ht : 0 ≤ t ∧ t ≤ 1) : Near P Q e → Near R T g →
    Near (mixture P R t) (mixture Q T t) fun s => t * e s + (1 - t) * g s := by
  intro ⟨K, hK, first⟩ ⟨L, hL, second⟩
  have rest := OrderedAdd.sub_nonneg_iff.2 ht.2
  have ⟨M, hM, h⟩ := garble_mixture P R t hK hL
  refine ⟨M, hM, fun s hs => le_trans ?_
    (OrderedAdd.add_le_add (mul_le ht.1 (first s hs)) (mul_le rest (second s hs)))⟩
  have out {c} (hc : 0 ≤ c) (x y : F) : abs (c * x - c * y) = c * abs (x - y) :=
    abs_mul hc _ ▸ congrArg abs (by clear h first second; grind only)
  refine variation_le (fun _ _ => le_refl _) ?_
  simp only [h, sum_append, mixture_right, out rest]
  rw [sum_congr fun y hy => by rw [mixture_left _ _ _ _ hy, mixture_left _ _ _ _ hy, out ht.1]]
  simp only [← mul_sum, twice_variation]; clear h first second out; grind only

theorem weighted_attained (P : Matrix k n) (Q : Matrix k m) {prior : Nat → F} (hp : IsLaw k prior)
    (hn : 0 < n) (hm : 0 < m) :
    Attained Stochastic fun K : Matrix n m => ∑ s < k, prior s * totalVariation m ((P ⬝ K) s) (Q s) :=
  garbling_attained (convex_sum hp.1 fun s _ => convex_variation P _ s) hn hm

theorem near_weighted {P : Matrix k n} {Q : Matrix k m} {prior : Nat → F} (hP : Stochastic P)
    (hQ : Stochastic Q) (hp : IsLaw k prior) :
    ∃ e, Near P Q e ∧ (∀ s, 0 ≤ e s) ∧ weightedDeficiency P Q prior = ∑ s < k, prior s * e s :=
  let ⟨K, hK, e⟩ := least_attained (weighted_attained P Q hp (signals_pos hP) (signals_pos hQ))
  ⟨_, ⟨K, hK, fun _ _ => le_refl _⟩, fun _ => variation_nonneg _ _, e⟩

theorem weighted_le {P : Matrix k n} {Q : Matrix k m} {prior e : Nat → F} (hp : IsLaw k prior) :
    Near P Q e → weightedDeficiency P Q prior ≤ ∑ s < k, prior s * e s := fun ⟨K, hK, h⟩ =>
  le_trans (least_le (weighted_attained P Q hp hK.1 (signals_pos hK)) K hK) (mean_le hp h)

theorem uniform_deficiency {P : Matrix k n} {Q : Matrix k m} (hP : Stochastic P) (hQ : Stochastic Q)
    (h : weightedDeficiency P Q (uniform k) ≤ 0) : dominates P Q := by
  have even := law_uniform hP.1
  have ⟨e, near, signs, value⟩ := near_weighted hP hQ even
  refine near_zero.1 (near_mono (fun s hs => Std.not_lt.1 fun pos => ?_) near)
  exact Std.not_lt.2 (le_trans (le_sum (fun s hs => mul_nonneg (even.1 s hs) (signs s)) hs) (value ▸ h))
    (mul_pos (uniform_pos hP.1 s) pos)

theorem no_error {P : Matrix k n} (hP : Stochastic P) (h : risk P zeroOne (uniform k) ≤ 0) :
    dominates P (perfect k) := by
  have ⟨rule, hr, best⟩ := risk_attained P zeroOne (uniform k) (signals_pos hP) hP.1
  have laws := (stochastic_times hP hr).2
  have terms (s) (hs : s < k) (b) (hb : b < k) :=
    mul_nonneg ((laws s hs).1 b hb) (unit_zeroOne s hs b hb).1
  refine ⟨rule, hr, fun s hs y hy => ?_⟩
  have none : ruleRisk P zeroOne rule s ≤ 0 := Std.not_lt.1 fun pos => Std.not_lt.2
    (le_trans (le_sum (fun s hs => mul_nonneg ((law_uniform hP.1).1 s hs) (sum_nonneg (terms s hs))) hs)
      (best ▸ h)) (mul_pos (uniform_pos hP.1 s) pos)
  have wrong := le_trans (le_sum (terms s hs) hy) none
  rw [ruleRisk, mean_zeroOne (laws s hs) hs] at none
  have := law_le_one (laws s hs) hs; have := (laws s hs).1 y hy
  clear terms laws best h; simp only [perfect, zeroOne] at wrong ⊢; split at wrong <;> grind only

/-- Guess the state, and draw Q's signal as if the guess were right. -/
theorem near_guess {P : Matrix k n} {Q : Matrix k m} {rule : Matrix n k} (hP : Stochastic P)
    (hQ : Stochastic Q) (hr : Stochastic rule) : Near P Q (ruleRisk P zeroOne rule) := by
  refine ⟨rule ⬝ Q, stochastic_times hr hQ, fun s hs => ?_⟩
  have law := (stochastic_times hP hr).2 s hs
  have garbled := variation_garbled (P ⬝ rule) (perfect k) hQ s
  rw [times_assoc, show (perfect k ⬝ Q) s = Q s from funext (perfect_times Q hs)] at garbled
  refine le_trans garbled (variation_le (fun y hy => ?_) ?_
    (g := fun y => (P ⬝ rule) s y * (zeroOne : Matrix k k) s y + perfect k s y * (1 - (P ⬝ rule) s s)))
  · have := law.1 y hy; have := law_le_one law hs
    clear garbled law; simp only [perfect, zeroOne, eq_comm (a := s)]
    by_cases same : y = s <;> simp only [same, if_true, if_false, abs_def] <;> grind only
  · rw [sum_add, mean_const ((stochastic_perfect hP.1).2 s hs), ruleRisk, mean_zeroOne law hs]
    clear garbled law; grind only
