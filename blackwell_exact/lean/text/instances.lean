/-- A matrix of fractions, with which the kernel can calculate. -/
structure Grid where (rows columns : Nat) (entry : Nat → Nat → Rat)
structure Is (P : Matrix k n) (p : Grid) : Prop where
  rows : k = p.rows
  columns : n = p.columns
  entry : ∀ s x, P s x = rational (p.entry s x)

def entries (rows : List (List Rat)) (s x : Nat) : Rat := nth 0 (nth [] rows s) x

theorem is_vector {l : List Rat} (i : Nat) : vector l i = rational (nth 0 l i) := by
  rw [vector, nth_eq]

theorem is_table {rows : List (List Rat)} (s x : Nat) : table rows s x = rational (entries rows s x) := by
  rw [table, is_vector, nth_eq]; rfl

theorem is_matrix {rows : List (List Rat)} : Is (matrix rows : Matrix k n) ⟨k, n, entries rows⟩ :=
  ⟨rfl, rfl, is_table⟩

theorem is_uniform (h : k = m) (s : Nat) : uniform k s = rational (1 / (m : Rat)) := by
  rw [uniform, h, rational_div, rational_one, rational_nat]

theorem is_zeroOne (h : k = m) : Is (zeroOne : Matrix k k) ⟨m, m, fun s b => if s = b then 0 else 1⟩ :=
  ⟨h, h, fun _ _ => by simp only [zeroOne, rational_ite, rational_zero, rational_one]⟩

theorem is_perfect (h : k = m) : Is (perfect k) ⟨m, m, fun s x => if x = s then 1 else 0⟩ :=
  ⟨h, h, fun _ _ => by simp only [perfect, rational_ite, rational_zero, rational_one]⟩

theorem is_blank (h : k = m) : Is (blank k) ⟨m, 1, fun _ _ => 1⟩ :=
  ⟨h, rfl, fun _ _ => rational_one.symm⟩

theorem is_erasure {e : F} {q : Rat} (k : Nat) (h : e = rational q) :
    Is (erasure k e) ⟨k, k + 1, fun s x => if x = k then q else if x = s then 1 - q else 0⟩ :=
  ⟨rfl, rfl, fun _ _ => by simp only [erasure, h, rational_ite, rational_sub, rational_zero, rational_one]⟩

theorem is_bec {e : F} {q : Rat} (h : e = rational q) :
    Is (bec e) ⟨2, 3, fun s x => if x = 2 then q else if x = s then 1 - q else 0⟩ := is_erasure 2 h

theorem is_bsc {e : F} {q : Rat} (h : e = rational q) :
    Is (bsc e) ⟨2, 2, fun s x => if x = s then 1 - q else q⟩ :=
  ⟨rfl, rfl, fun _ _ => by simp only [bsc, h, rational_ite, rational_sub, rational_one]⟩

theorem is_zChannel {e : F} {q : Rat} (h : e = rational q) : Is (zChannel e)
    ⟨2, 2, fun s x => if s = 0 then (if x = 0 then 1 else 0) else if x = 0 then q else 1 - q⟩ :=
  ⟨rfl, rfl, fun _ _ => by simp only [zChannel, h, rational_ite, rational_sub, rational_zero, rational_one]⟩

def Grid.garbled (p : Grid) (K : Nat → Nat → Rat) (s y : Nat) : Rat :=
  inner p.columns (p.entry s) fun x => K x y
theorem is_garbled {P : Matrix k n} {K : Matrix n m} {p : Grid} {q : Nat → Nat → Rat} (hP : Is P p)
    (hK : ∀ x y, K x y = rational (q x y)) (s y : Nat) : (P ⬝ K) s y = rational (p.garbled q s y) := by
  simp only [times_apply, Grid.garbled, rational_inner, hP.entry, hK, ← hP.columns]

theorem is_times {P : Matrix k n} {K : Matrix n m} {p q : Grid} (hP : Is P p) (hK : Is K q) :
    Is (P ⬝ K) ⟨p.rows, q.columns, p.garbled q.entry⟩ := ⟨hP.rows, hK.columns, is_garbled hP hK.entry⟩

theorem is_product {P : Matrix k n} {Q : Matrix k m} {p q : Grid} (hP : Is P p) (hQ : Is Q q) :
    Is (product P Q) ⟨p.rows, p.columns * q.columns,
      fun s z => p.entry s (z / q.columns) * q.entry s (z % q.columns)⟩ :=
  ⟨hP.rows, by rw [hP.columns, hQ.columns], fun _ _ => by
    simp only [product, rational_mul, hP.entry, hQ.entry, ← hQ.columns]⟩

def drawn (p : Grid) : Nat → Nat → Nat → Rat
  | 0, _, _ => 1
  | draws + 1, s, z => drawn p draws s (z / p.columns) * p.entry s (z % p.columns)
theorem is_copies {P : Matrix k n} {p : Grid} (hP : Is P p) (draws : Nat) :
    Is (copies P draws) ⟨p.rows, p.columns ^ draws, drawn p draws⟩ := by
  induction draws with
  | zero => exact is_blank hP.rows
  | succ _ ih => exact is_product ih hP

theorem is_mixture {P : Matrix k n} {Q : Matrix k m} {p q : Grid} {t : F} {u : Rat} (hP : Is P p)
    (hQ : Is Q q) (ht : t = rational u) : Is (mixture P Q t) ⟨p.rows, p.columns + q.columns,
      fun s z => if z < p.columns then u * p.entry s z else (1 - u) * q.entry s (z - p.columns)⟩ :=
  ⟨hP.rows, by rw [hP.columns, hQ.columns], fun _ _ => by
    simp only [mixture, rational_ite, rational_mul, rational_sub, rational_one, hP.entry, hQ.entry,
      ht, ← hP.columns]⟩

def lawful (n : Nat) (p : Nat → Rat) : Bool := nonneg n p && inner n p (fun _ => 1) == 1
theorem is_law {prior : Nat → F} {p : Nat → Rat} (hp : ∀ s, prior s = rational (p s)) (e : n = m)
    (h : lawful m p = true) : IsLaw n prior := by
  subst e
  have ⟨signs, one⟩ := Bool.and_eq_true_iff.1 h
  refine ⟨fun x hx => hp x ▸ rational_nonneg.2 (Rat.num_nonneg.1 (nonneg_num signs hx)), ?_⟩
  simpa only [rational_inner, rational_one, Semiring.mul_one, hp]
    using congrArg rational (eq_of_beq one)

def stochastic (k n : Nat) (p : Nat → Nat → Rat) : Bool := 0 < k && every k fun s => lawful n (p s)
theorem is_stochastic {P : Matrix k n} {p : Grid} (hP : Is P p)
    (h : stochastic p.rows p.columns p.entry = true) : Stochastic P := by
  simp only [stochastic, Bool.and_eq_true, decide_eq_true_eq, every_iff, ← hP.rows] at h
  exact ⟨h.1, fun s hs => is_law (hP.entry s) hP.columns (h.2 s hs)⟩

theorem witness_stochastic {K : List (List Rat)} {n' m' : Nat} (hn : n = n') (hm : m = m')
    (h : stochastic n' m' (entries K) = true) : Stochastic (matrix K : Matrix n m) :=
  is_stochastic is_matrix (hn ▸ hm ▸ h)

def unit (l : Grid) : Bool :=
  every l.rows fun s => nonneg l.columns (l.entry s) && every l.columns fun b => l.entry s b ≤ 1
theorem is_unit {loss : Matrix k a} {l : Grid} (hl : Is loss l) (h : unit l = true) :
    UnitLosses loss := by
  simp only [unit, Bool.and_eq_true, decide_eq_true_eq, every_iff, ← hl.rows, ← hl.columns] at h
  intro s hs b hb
  rw [hl.entry, rational_nonneg, ← rational_one, rational_le]
  exact ⟨Rat.num_nonneg.1 (nonneg_num (h s hs).1 hb), (h s hs).2 b hb⟩

theorem is_equal {P Q : Matrix k n} {p q : Grid} (hP : Is P p) (hQ : Is Q q) : equal P Q ↔
    (every p.rows fun s => every p.columns fun x => p.entry s x == q.entry s x) = true := by
  simp only [equal, every_iff, hP.entry, hQ.entry, rational_eq, beq_iff_eq, ← hP.rows, ← hP.columns]

theorem by_garbling {P : Matrix k n} {Q : Matrix k m} {p q : Grid} (hP : Is P p) (hQ : Is Q q)
    (K : List (List Rat)) (h : (stochastic p.columns q.columns (entries K) &&
      every p.rows fun s => every q.columns fun y => p.garbled (entries K) s y == q.entry s y) = true) :
    dominates P Q := by
  simp only [Bool.and_eq_true, every_iff, beq_iff_eq] at h
  refine ⟨matrix K, witness_stochastic hP.columns hQ.columns h.1, fun s hs y hy => ?_⟩
  rw [is_garbled hP is_table, hQ.entry, h.2 s (hP.rows ▸ hs) y (hQ.columns ▸ hy)]

def part (p : Grid) (l : Nat → Nat → Rat) (w : Nat → Rat) (x b : Nat) : Rat :=
  inner p.rows (fun s => p.entry s x) fun s => w s * l s b
theorem is_share {P : Matrix k n} {loss : Matrix k a} {prior : Nat → F} {p l : Grid} {w : Nat → Rat}
    (hP : Is P p) (hl : Is loss l) (hw : ∀ s, prior s = rational (w s)) (x b : Nat) :
    share P loss prior x b = rational (part p l.entry w x b) := by
  simp only [share, part, rational_inner, rational_mul, hP.entry, hl.entry, hw, ← hP.rows]

def achieves (p l : Grid) (w : Nat → Rat) (acts : List Nat) (v : Rat) : Bool :=
  0 < p.columns && (every p.columns fun x => nth 0 acts x < l.columns) &&
  total p.columns (fun x => part p l.entry w x (nth 0 acts x)) == v
theorem achieves_spec {P : Matrix k n} {loss : Matrix k a} {prior : Nat → F} {p l : Grid} {w : Nat → Rat}
    (hP : Is P p) (hl : Is loss l) (hw : ∀ s, prior s = rational (w s)) {acts : List Nat} {v : Rat}
    (h : achieves p l w acts v = true) : 0 < n ∧ (∀ x < n, nth 0 acts x < a) ∧
      ∑ x < n, share P loss prior x (nth 0 acts x) = rational v := by
  simp only [achieves, Bool.and_eq_true, decide_eq_true_eq, every_iff, beq_iff_eq, ← hP.columns,
    ← hl.columns] at h
  exact ⟨h.1.1, h.1.2, by simp only [← h.2, rational_total, is_share hP hl hw]⟩

def optimal (p l : Grid) (w : Nat → Rat) (acts : List Nat) (v : Rat) : Bool :=
  achieves p l w acts v && every p.columns fun x => every l.columns fun b =>
    part p l.entry w x (nth 0 acts x) ≤ part p l.entry w x b
theorem is_risk {P : Matrix k n} {loss : Matrix k a} {prior : Nat → F} {p l : Grid} {w : Nat → Rat}
    (hP : Is P p) (hl : Is loss l) (hw : ∀ s, prior s = rational (w s)) (acts : List Nat) (v : Rat)
    (h : optimal p l w acts v = true) : risk P loss prior = rational v := by
  simp only [optimal, Bool.and_eq_true, decide_eq_true_eq, every_iff, ← hP.columns, ← hl.columns,
    ← rational_le, ← is_share hP hl hw] at h
  have ⟨pos, fits, value⟩ := achieves_spec hP hl hw h.1
  exact value ▸ risk_of_best pos fun x hx => ⟨fits x hx, h.2 x hx⟩

/-- A decision problem, with P's best actions and risk, and actions and a risk for Q. -/
structure Contest where
  (loss : List (List Rat)) (prior : List Rat) (actions : Nat) (acts rival : List Nat) (own other : Rat)
def Contest.losses (c : Contest) (p : Grid) : Grid := ⟨p.rows, c.actions, entries c.loss⟩
def Contest.fair (c : Contest) (p q : Grid) : Bool :=
  optimal p (c.losses p) (nth 0 c.prior) c.acts c.own &&
  achieves q (c.losses p) (nth 0 c.prior) c.rival c.other
theorem contest_gap {P : Matrix k n} {Q : Matrix k m} {p q : Grid} (hP : Is P p) (hQ : Is Q q)
    {c : Contest} (h : c.fair p q = true) : 0 < c.actions ∧ rational (c.own - c.other)
      ≤ risk P (matrix c.loss : Matrix k c.actions) (vector c.prior)
        - risk Q (matrix c.loss : Matrix k c.actions) (vector c.prior) := by
  have ⟨own, other⟩ := Bool.and_eq_true_iff.1 h
  have hl : Is (matrix c.loss : Matrix k c.actions) (c.losses p) := ⟨hP.rows, rfl, is_table⟩
  have ⟨pos, fits, value⟩ := achieves_spec hQ hl is_vector other
  have := risk_le Q (matrix c.loss) (vector c.prior) (stochastic_sending pos fits)
  rw [sending_risk _ _ _ fits, value] at this
  rw [is_risk hP hl is_vector _ _ own, rational_sub]
  exact ⟨Nat.zero_lt_of_lt (fits 0 pos), OrderedAdd.sub_nonneg_iff.1 (by clear fits value; grind only)⟩

theorem by_problem {P : Matrix k n} {Q : Matrix k m} {p q : Grid} (hP : Is P p) (hQ : Is Q q)
    (c : Contest) (h : (c.fair p q && 0 < c.own - c.other) = true) : ¬ dominates P Q := fun garbles => by
  simp only [Bool.and_eq_true, decide_eq_true_eq] at h
  have ⟨pos, gap⟩ := contest_gap hP hQ h.1
  have := risk_mono garbles (matrix c.loss) (vector c.prior) pos
  have := (is_lt rational_zero.symm rfl).2 h.2
  grind only

def apart (p q : Grid) (K : List (List Rat)) (s : Nat) : Rat := (total q.columns fun y =>
  let gap := p.garbled (entries K) s y - q.entry s y; if gap ≤ -gap then -gap else gap) / 2
def brackets (p q : Grid) (K : List (List Rat)) (c : Contest) : Bool :=
  stochastic p.rows p.columns p.entry && stochastic q.rows q.columns q.entry &&
  stochastic p.columns q.columns (entries K) && c.fair p q && unit (c.losses p) &&
  lawful p.rows (nth 0 c.prior)
theorem brackets_spec {P : Matrix k n} {Q : Matrix k m} {p q : Grid} (hP : Is P p) (hQ : Is Q q)
    {K : List (List Rat)} {c : Contest} (h : brackets p q K c = true) :
    Stochastic (matrix K : Matrix n m) ∧ IsLaw k (vector c.prior) ∧
    (∀ s, totalVariation m ((P ⬝ (matrix K : Matrix n m)) s) (Q s) = rational (apart p q K s)) ∧
    ∀ L : Matrix n m, Stochastic L → rational (c.own - c.other)
      ≤ ∑ s < k, vector c.prior s * totalVariation m ((P ⬝ L) s) (Q s) := by
  simp only [brackets, Bool.and_eq_true] at h
  have ⟨⟨⟨⟨⟨first, second⟩, garbling⟩, fair⟩, losses⟩, prior⟩ := h
  have ⟨pos, gap⟩ := contest_gap hP hQ fair
  have law := is_law is_vector hP.rows prior
  refine ⟨witness_stochastic hP.columns hQ.columns garbling, law, fun s => ?_, fun L hL => ?_⟩
  · refine is_div ?_ (is_nat 2)
    rw [rational_total, ← hQ.columns]
    exact sum_congr fun y _ => is_abs (is_sub (is_garbled hP is_table s y) (hQ.entry s y))
  · exact le_trans gap (risk_gap (is_stochastic hP first) (is_stochastic hQ second) hL
      (is_unit (l := c.losses p) ⟨hP.rows, rfl, is_table⟩ losses) pos law)

theorem is_deficiency {P : Matrix k n} {Q : Matrix k m} {p q : Grid} (hP : Is P p) (hQ : Is Q q)
    (K : List (List Rat)) (c : Contest)
    (h : (brackets p q K c && every p.rows fun s => apart p q K s ≤ c.own - c.other) = true) :
    deficiency P Q = rational (c.own - c.other) := by
  simp only [Bool.and_eq_true, decide_eq_true_eq, every_iff, ← hP.rows] at h
  have ⟨hK, law, error, gap⟩ := brackets_spec hP hQ h.1
  exact least_eq _ hK (greatest_le (law_pos law) fun s hs => (is_le (error s) rfl).2 (h.2 s hs))
    fun L hL => le_trans (gap L hL) (mean_le_greatest law _)

theorem is_weightedDeficiency {P : Matrix k n} {Q : Matrix k m} {p q : Grid} {prior : Nat → F}
    {w : Nat → Rat} (hP : Is P p) (hQ : Is Q q) (hw : ∀ s, prior s = rational (w s))
    (K : List (List Rat)) (c : Contest) (h : (brackets p q K c &&
      (every p.rows fun s => w s == nth 0 c.prior s) &&
      total p.rows (fun s => w s * apart p q K s) ≤ c.own - c.other) = true) :
    weightedDeficiency P Q prior = rational (c.own - c.other) := by
  simp only [Bool.and_eq_true, decide_eq_true_eq, every_iff, beq_iff_eq, ← hP.rows] at h
  have ⟨hK, _, error, gap⟩ := brackets_spec hP hQ h.1.1
  refine least_eq _ hK ?_ fun L hL => le_trans (gap L hL) (le_of_eq (sum_congr fun s hs => ?_))
  · simpa only [rational_total, rational_mul, error, hw] using rational_le.2 h.2
  · rw [is_vector, hw, h.1.2 s hs]

theorem is_minimaxRisk {P : Matrix k n} {loss : Matrix k a} {p l : Grid} (hP : Is P p)
    (hl : Is loss l) (rule : List (List Rat)) (prior : List Rat) (acts : List Nat) (v : Rat)
    (h : (stochastic p.columns l.columns (entries rule) && lawful p.rows (nth 0 prior) &&
      optimal p l (nth 0 prior) acts v &&
      every p.rows fun s => inner l.columns (p.garbled (entries rule) s) (l.entry s) ≤ v) = true) :
    minimaxRisk P loss = rational v := by
  simp only [Bool.and_eq_true, decide_eq_true_eq, every_iff] at h
  have law := is_law is_vector hP.rows h.1.1.2
  refine least_eq _ (witness_stochastic hP.columns hl.columns h.1.1.1)
    (greatest_le (law_pos law) fun s hs => ?_) fun other ho => is_risk hP hl is_vector _ _ h.1.2 ▸
    le_trans (risk_le _ _ _ ho) (mean_le_greatest law _)
  refine le_trans (le_of_eq ?_) (rational_le.2 (h.2 s (hP.rows ▸ hs)))
  rw [rational_inner, ← hl.columns]
  exact sum_congr fun b _ => by rw [is_garbled hP is_table, hl.entry]

theorem is_hockeyStick {P : Matrix 2 n} {p : Grid} {γ : F} {g : Rat} (hP : Is P p)
    (hg : γ = rational g) : hockeyStick P γ = rational (total p.columns fun x =>
      if p.entry 0 x - g * p.entry 1 x ≤ 0 then 0 else p.entry 0 x - g * p.entry 1 x) := by
  rw [rational_total, ← hP.columns]
  exact sum_congr fun x _ => is_max (is_sub (hP.entry 0 x) (is_mul hg (hP.entry 1 x))) (is_nat 0)
