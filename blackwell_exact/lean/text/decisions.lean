theorem times_apply (P : Matrix k n) (K : Matrix n m) (s y : Nat) :
    (P ⬝ K) s y = ∑ x < n, P s x * K x y := rfl

theorem signals_pos {P : Matrix k n} (h : Stochastic P) : 0 < n := law_pos (h.2 0 h.1)

theorem mean_times (P : Matrix k n) (K : Matrix n m) (f : Nat → F) (s : Nat) :
    ∑ y < m, (P ⬝ K) s y * f y = ∑ x < n, P s x * ∑ y < m, K x y * f y := by
  simp only [times_apply, sum_mul, mul_sum, Semiring.mul_assoc]; exact sum_comm _

theorem times_assoc (P : Matrix k n) (K : Matrix n m) (L : Matrix m a) : P ⬝ K ⬝ L = P ⬝ (K ⬝ L) :=
  congrArg Matrix.mk (funext fun s => funext fun _ => mean_times P K _ s)

theorem stochastic_times {P : Matrix k n} {K : Matrix n m} (hP : Stochastic P) (hK : Stochastic K) :
    Stochastic (P ⬝ K) := by
  refine ⟨hP.1, fun s hs => ⟨fun y hy => const_le_mean (hP.2 s hs) fun x hx => (hK.2 x hx).1 y hy, ?_⟩⟩
  simp only [times_apply]
  rw [sum_comm, ← mean_const (hP.2 s hs) 1]
  exact sum_congr fun x hx => by rw [← mul_sum, (hK.2 x hx).2]

/-- The garbling that never tosses a coin. -/
def sending (f : Nat → Nat) : Matrix n m := ⟨fun x y => if y = f x then 1 else 0⟩

theorem mean_sending (f : Nat → Nat) (g : Nat → F) {x : Nat} (h : f x < m) :
    ∑ y < m, (sending f : Matrix n m) x y * g y = g (f x) := by
  rw [sum_single (f x) h] <;> grind only [sending]

theorem stochastic_sending {f : Nat → Nat} (hn : 0 < n) (h : ∀ x < n, f x < m) :
    Stochastic (sending f : Matrix n m) := by
  refine ⟨hn, fun x hx => ⟨by grind only [sending], ?_⟩⟩
  rw [sum_single (f x) (h x hx)] <;> grind only [sending]

/-- What action b adds to the Bayes risk, if it is taken after signal x. -/
def share (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) (x b : Nat) : F :=
  ∑ s < k, P s x * (prior s * loss s b)

theorem mean_ruleRisk (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) (rule : Matrix n a) :
    ∑ s < k, prior s * ruleRisk P loss rule s
      = ∑ x < n, ∑ b < a, rule x b * share P loss prior x b := by
  simp only [ruleRisk, times_apply, share, sum_mul, mul_sum]
  rw [sum_comm, sum_comm (n := n)]; refine sum_congr fun b _ => ?_
  rw [sum_comm]; exact sum_congr fun x _ => sum_congr fun s _ => by grind only

def Best (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) (act : Nat → Nat) : Prop :=
  ∀ x < n, act x < a ∧ ∀ b < a, share P loss prior x (act x) ≤ share P loss prior x b

theorem sending_risk (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) {act : Nat → Nat}
    (h : ∀ x < n, act x < a) : ∑ s < k, prior s * ruleRisk P loss (sending act) s
      = ∑ x < n, share P loss prior x (act x) := by
  rw [mean_ruleRisk]; exact sum_congr fun x hx => mean_sending _ _ (h x hx)

theorem best_le {P : Matrix k n} {loss : Matrix k a} {prior : Nat → F} {act : Nat → Nat}
    (h : Best P loss prior act) (rule : Matrix n a) (hr : Stochastic rule) :
    ∑ x < n, share P loss prior x (act x) ≤ ∑ s < k, prior s * ruleRisk P loss rule s := by
  rw [mean_ruleRisk]; exact sum_le fun x hx => const_le_mean (hr.2 x hx) (h x hx).2

theorem risk_of_best {P : Matrix k n} {loss : Matrix k a} {prior : Nat → F} {act : Nat → Nat}
    (hn : 0 < n) (h : Best P loss prior act) :
    risk P loss prior = ∑ x < n, share P loss prior x (act x) :=
  least_eq (sending act) (stochastic_sending hn fun x hx => (h x hx).1)
    (le_of_eq (sending_risk _ _ _ fun x hx => (h x hx).1)) (best_le h)

theorem best_exists (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) (ha : 0 < a) :
    ∃ act, Best P loss prior act :=
  let ⟨act, h⟩ := Classical.axiomOfChoice fun x => least_below (share P loss prior x) ha
  ⟨act, fun x _ => h x⟩

theorem risk_le (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) {rule : Matrix n a}
    (hr : Stochastic rule) : risk P loss prior ≤ ∑ s < k, prior s * ruleRisk P loss rule s :=
  let ⟨_, h⟩ := best_exists P loss prior (signals_pos hr)
  risk_of_best hr.1 h ▸ best_le h rule hr

theorem risk_attained (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) (hn : 0 < n)
    (ha : 0 < a) : ∃ rule, Stochastic rule ∧
      risk P loss prior = ∑ s < k, prior s * ruleRisk P loss rule s :=
  let ⟨act, h⟩ := best_exists P loss prior ha
  ⟨sending act, stochastic_sending hn fun x hx => (h x hx).1,
    by rw [risk_of_best hn h, sending_risk _ _ _ fun x hx => (h x hx).1]⟩

theorem ruleRisk_garbled {P : Matrix k n} {Q : Matrix k m} {K : Matrix n m} {s : Nat}
    (h : ∀ y < m, (P ⬝ K) s y = Q s y) (loss : Matrix k a) (rule : Matrix m a) :
    ruleRisk P loss (K ⬝ rule) s = ruleRisk Q loss rule s := by
  unfold ruleRisk; rw [← times_assoc]
  exact sum_congr fun b _ => congrArg (· * _) (sum_congr fun y hy => by rw [h y hy])

theorem risk_mono {P : Matrix k n} {Q : Matrix k m} (h : dominates P Q) (loss : Matrix k a)
    (prior : Nat → F) (ha : 0 < a) : risk P loss prior ≤ risk Q loss prior := by
  obtain ⟨K, hK, e⟩ := h
  obtain ⟨rule, hr, best⟩ := risk_attained Q loss prior (signals_pos hK) ha
  refine le_trans (risk_le P loss prior (stochastic_times hK hr)) (le_of_eq ?_)
  exact best ▸ sum_congr fun s hs => by rw [ruleRisk_garbled (e s hs)]

/-- Means of a function with values in [0, 1] differ by at most the total variation. -/
theorem gap_le_variation {p q f : Nat → F} (hp : IsLaw m p) (hq : IsLaw m q)
    (hf : ∀ y < m, 0 ≤ f y ∧ f y ≤ 1) :
    ∑ y < m, p y * f y - ∑ y < m, q y * f y ≤ totalVariation m p q := by
  have : ∑ y < m, 2 * (p y * f y - q y * f y) ≤ ∑ y < m, (abs (p y - q y) + (p y - q y)) :=
    sum_le fun y hy => by
      have ⟨low, high⟩ := hf y hy
      rw [abs_def]; split
      · have := @mul_nonneg _ (q y - p y) _ (by grind only) low; grind only
      · have := @mul_le _ (p y - q y) _ _ (by grind only) high; grind only
  rw [← mul_sum, sum_add, sum_sub, sum_sub, hp.2, hq.2] at this
  unfold totalVariation; grind only

theorem ruleRisk_gap {P : Matrix k n} {Q : Matrix k m} {K : Matrix n m} {loss : Matrix k a}
    {rule : Matrix m a} (hP : Stochastic P) (hQ : Stochastic Q) (hK : Stochastic K)
    (hl : UnitLosses loss) (hr : Stochastic rule) {s : Nat} (hs : s < k) :
    ruleRisk P loss (K ⬝ rule) s ≤ ruleRisk Q loss rule s + totalVariation m ((P ⬝ K) s) (Q s) := by
  have := gap_le_variation (f := fun y => ∑ b < a, rule y b * loss s b)
    ((stochastic_times hP hK).2 s hs) (hQ.2 s hs) fun y hy =>
    ⟨const_le_mean (hr.2 y hy) fun b hb => (hl s hs b hb).1,
      mean_le_const (hr.2 y hy) fun b hb => (hl s hs b hb).2⟩
  unfold ruleRisk; rw [← times_assoc, mean_times (P ⬝ K) rule, mean_times Q rule]; grind only

theorem risk_gap {P : Matrix k n} {Q : Matrix k m} {K : Matrix n m} {loss : Matrix k a}
    {prior : Nat → F} (hP : Stochastic P) (hQ : Stochastic Q) (hK : Stochastic K)
    (hl : UnitLosses loss) (ha : 0 < a) (hp : IsLaw k prior) :
    risk P loss prior - risk Q loss prior
      ≤ ∑ s < k, prior s * totalVariation m ((P ⬝ K) s) (Q s) := by
  obtain ⟨rule, hr, best⟩ := risk_attained Q loss prior (signals_pos hK) ha
  have := le_trans (risk_le P loss prior (stochastic_times hK hr))
    (mean_le hp fun s hs => ruleRisk_gap hP hQ hK hl hr hs)
  simp only [Semiring.left_distrib, sum_add] at this
  grind only
