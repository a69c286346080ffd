/-- The least value of a convex, piecewise linear function of a garbling is attained. The proof
eliminates the garbling's entries one by one (Fourier and Motzkin). -/
structure Form where (slopes : Nat → F) (rise constant : F)
def Form.eval (f : Form) (d : Nat) (x : Nat → F) (t : F) : F :=
  f.constant + f.rise * t + ∑ z < d, f.slopes z * x z

def blend (u : F) (f : Form) (v : F) (g : Form) : Form :=
  ⟨fun z => u * f.slopes z + v * g.slopes z, u * f.rise + v * g.rise, u * f.constant + v * g.constant⟩
theorem eval_blend (u v t : F) (f g : Form) (x : Nat → F) :
    (blend u f v g).eval n x t = u * f.eval n x t + v * g.eval n x t := by
  simp only [Form.eval, blend, Semiring.right_distrib, Semiring.mul_assoc,
    sum_add, ← mul_sum]
  grind only

theorem lower_end {α : Type} (l : List α) (u w : α → F) (h : ∃ i ∈ l, u i < 0) :
    ∃ j ∈ l, u j < 0 ∧ ∃ v, w j + u j * v = 0 ∧ ∀ i ∈ l, u i < 0 → w i + u i * v ≤ 0 := by
  have ⟨j, ⟨mem, neg⟩, best⟩ := least_of_list l (u · < 0) (fun i => w i / u i) h
  have cancel {i} (neg : u i < 0) : u i * (w i / u i) = w i := by
    have : u i ≠ 0 := Std.ne_of_lt neg
    clear best h; grind only
  refine ⟨j, mem, neg, -(w j / u j), ?_, fun i hi low => ?_⟩
  · have := cancel neg; generalize w j / u j = q at *; clear best cancel h; grind only
  · have := OrderedRing.mul_le_mul_of_nonpos_left (best i ⟨hi, low⟩) (Std.le_of_lt low)
    dsimp only at this; rw [cancel low] at this; generalize w j / u j = q at *; clear best cancel h; grind only

theorem solvable {α : Type} (l : List α) (u w : α → F) : (∃ v, ∀ i ∈ l, w i + u i * v ≤ 0) ↔
    (∀ i ∈ l, u i = 0 → w i ≤ 0) ∧ ∀ i ∈ l, ∀ j ∈ l, 0 ≤ u i → u j < 0 → u i * w j + -u j * w i ≤ 0 := by
  refine ⟨fun ⟨v, h⟩ => ⟨fun i hi e => ?_, fun i hi j hj up down => ?_⟩, fun ⟨flat, pairs⟩ => ?_⟩
  · have := h i hi; rwa [e, Semiring.zero_mul, Semiring.add_zero] at this
  · have first := mul_le up (h j hj)
    have second := @mul_le _ (-u j) _ _ (by clear h; grind only) (h i hi)
    clear h; grind only
  by_cases down : ∃ i ∈ l, u i < 0
  · have ⟨j, hj, neg, v, tight, rest⟩ := lower_end l u w down
    refine ⟨v, fun i hi => if low : u i < 0 then rest i hi low else Std.not_lt.1 fun bad => ?_⟩
    have pair := pairs i hi j hj (Std.not_lt.1 low) neg
    clear flat pairs rest down
    have := @mul_pos _ (-u j) _ (by grind only) bad
    rw [show w j = -(u j * v) by grind only] at pair
    clear tight; grind only
  have level (v) {i} (hi : i ∈ l) (h : ¬ -u i < 0) : w i + u i * v ≤ 0 := by
    have e : u i = 0 := by have := fun neg => down ⟨i, hi, neg⟩; clear flat pairs down; grind only
    rw [e, Semiring.zero_mul, Semiring.add_zero]; exact flat i hi e
  by_cases up : ∃ i ∈ l, -u i < 0
  · have ⟨_, _, _, v, _, rest⟩ := lower_end l (-u ·) w up
    exact ⟨-v, fun i hi => if low : -u i < 0 then le_trans (le_of_eq (by
      rw [Ring.mul_neg, Ring.neg_mul])) (rest i hi low) else level _ hi low⟩
  · exact ⟨0, fun i hi => level 0 hi fun h => up ⟨i, hi, h⟩⟩

theorem eliminate (d : Nat) (l : List Form) : ∃ rest : List Form, ∀ t,
    (∃ x, ∀ f ∈ l, f.eval d x t ≤ 0) ↔ ∀ f ∈ rest, f.constant + f.rise * t ≤ 0 := by
  induction d generalizing l with
  | zero => exact ⟨l, fun t => by simp only [Form.eval, sum, Semiring.add_zero]; exact
      ⟨fun ⟨_, h⟩ => h, fun h => ⟨fun _ => 0, h⟩⟩⟩
  | succ d ih =>
    have ⟨rest, h⟩ := ih (l.filter (·.slopes d = 0) ++ (l.filter (0 ≤ ·.slopes d)).flatMap fun f =>
      (l.filter (·.slopes d < 0)).map fun g => blend (f.slopes d) g (-g.slopes d) f)
    refine ⟨rest, fun t => Iff.trans ?_ (h t)⟩
    have step (f : Form) (x) : f.eval (d + 1) x t = f.eval d x t + f.slopes d * x d :=
      (Semiring.add_assoc _ _ _).symm
    have last : (∃ x, ∀ f ∈ l, f.eval (d + 1) x t ≤ 0) ↔
        ∃ x, ∃ v, ∀ f ∈ l, f.eval d x t + f.slopes d * v ≤ 0 := by
      simp only [step]
      refine ⟨fun ⟨x, h⟩ => ⟨x, x d, h⟩, fun ⟨x, v, h⟩ => ⟨fun z => if z = d then v else x z, fun f hf => ?_⟩⟩
      refine le_trans (le_of_eq ?_) (h f hf)
      simp only [Form.eval, if_true]; congr 2
      exact sum_congr fun z hz => by rw [if_neg (by omega)]
    refine last.trans (exists_congr fun x => (solvable l _ _).trans ?_)
    simp only [List.forall_mem_append, List.forall_mem_flatMap, List.forall_mem_map,
      List.forall_mem_filter, decide_eq_true_eq, eval_blend]
    exact and_congr_right fun _ => ⟨fun h f hf up g hg => h f hf g hg up, fun h f hf g hg up => h f hf up g hg⟩

theorem closed_below (l : List Form) {inside floor : F} (ok : ∀ f ∈ l, f.constant + f.rise * inside ≤ 0)
    (bounded : ∀ t, (∀ f ∈ l, f.constant + f.rise * t ≤ 0) → floor ≤ t) :
    Attained (fun t => ∀ f ∈ l, f.constant + f.rise * t ≤ 0) fun t => t := by
  have rising {f} (hf : f ∈ l) (up : ¬ f.rise < 0) {t} (h : t ≤ inside) : f.constant + f.rise * t ≤ 0 :=
    le_trans (OrderedAdd.add_le_right _ (mul_le (Std.not_lt.1 up) h)) (ok f hf)
  by_cases down : ∃ f ∈ l, f.rise < 0
  · have ⟨g, hg, neg, v, tight, rest⟩ := lower_end l (·.rise) (·.constant) down
    have low (t) (h : ∀ f ∈ l, f.constant + f.rise * t ≤ 0) : v ≤ t := Std.not_lt.1 fun less => by
      have := OrderedRing.mul_lt_mul_of_neg_left less neg
      have := h g hg
      clear h rest down rising bounded ok; grind only
    exact ⟨v, fun f hf => if h : f.rise < 0 then rest f hf h else rising hf h (low _ ok), low⟩
  · have above := bounded _ ok
    have := bounded (floor - 1) fun f hf => rising hf (fun h => down ⟨f, hf, h⟩)
      (by clear down rising bounded ok; grind only)
    clear down rising bounded ok; grind only

def flat (K : Matrix n m) (z : Nat) : F := K (z / m) (z % m)

def Linear (f : Matrix n m → F) : Prop := ∃ g : Form, ∀ K, g.eval (n * m) (flat K) 0 = f K

def Convex (f : Matrix n m → F) : Prop := ∃ l : List Form, ∀ K,
  (∀ g ∈ l, g.eval (n * m) (flat K) 0 ≤ f K) ∧ ∃ g ∈ l, g.eval (n * m) (flat K) 0 = f K

theorem linear_const (c : F) : Linear fun _ : Matrix n m => c := ⟨⟨fun _ => 0, 0, c⟩, fun _ => by
  rw [Form.eval, sum_zero fun _ _ => Semiring.zero_mul _]; grind only⟩

theorem linear_entry {x y : Nat} (hx : x < n) (hy : y < m) : Linear fun K : Matrix n m => K x y :=
  ⟨⟨fun z => if z = x * m + y then 1 else 0, 0, 0⟩, fun K => by
    rw [Form.eval, sum_single _ (pair_lt hx hy) (by grind only), flat, pair_div hy, pair_mod hy]
    grind only⟩

theorem linear_blend {f g h : Matrix n m → F} (u v : F) (hf : Linear f) (hg : Linear g)
    (e : ∀ K, u * f K + v * g K = h K) : Linear h :=
  let ⟨p, hp⟩ := hf; let ⟨q, hq⟩ := hg
  ⟨blend u p v q, fun K => by rw [eval_blend, hp, hq, e]⟩

theorem linear_less {f : Matrix n m → F} (hf : Linear f) (c : F) : Linear fun K => f K - c :=
  linear_blend 1 (-1) hf (linear_const c) fun _ => by grind only

theorem linear_neg {f : Matrix n m → F} (hf : Linear f) : Linear fun K => -f K :=
  linear_blend (-1) 0 hf hf fun _ => by grind only

theorem linear_sum {f : Nat → Matrix n m → F} (c : Nat → F) (h : ∀ i < a, Linear (f i)) :
    Linear fun K => ∑ i < a, c i * f i K := by
  induction a with
  | zero => exact linear_const 0
  | succ a ih =>
    exact linear_blend 1 (c a) (ih fun i hi => h i (by omega)) (h a (by omega)) fun _ => by
      rw [Semiring.one_mul, sum]

theorem linear_times (P : Matrix k n) (s : Nat) {y : Nat} (hy : y < m) :
    Linear fun K : Matrix n m => (P ⬝ K) s y := linear_sum _ fun _ hx => linear_entry hx hy

theorem convex_linear {f : Matrix n m → F} (h : Linear f) : Convex f :=
  let ⟨g, e⟩ := h; ⟨[g], fun K => by simp [e]⟩

theorem convex_max {f g : Matrix n m → F} (hf : Convex f) (hg : Convex g) :
    Convex fun K => max (f K) (g K) := by
  have ⟨p, hp⟩ := hf; have ⟨q, hq⟩ := hg
  refine ⟨p ++ q, fun K => ?_⟩
  have ⟨belowP, i, hi, ei⟩ := hp K; have ⟨belowQ, j, hj, ej⟩ := hq K
  simp only [max_def, List.forall_mem_append]; split
  next h => exact ⟨⟨fun i hi => le_trans (belowP i hi) h, belowQ⟩, j, List.mem_append_right _ hj, ej⟩
  next h => exact ⟨⟨belowP, fun j hj => le_trans (belowQ j hj) (Std.le_of_not_ge h)⟩, i,
    List.mem_append_left _ hi, ei⟩

theorem convex_blend {f g h : Matrix n m → F} {u v : F} (hu : 0 ≤ u) (hv : 0 ≤ v) (hf : Convex f)
    (hg : Convex g) (e : ∀ K, u * f K + v * g K = h K) : Convex h := by
  have ⟨p, hp⟩ := hf; have ⟨q, hq⟩ := hg
  refine ⟨p.flatMap fun i => q.map (blend u i v), fun K => ?_⟩
  have ⟨belowP, i, hi, ei⟩ := hp K; have ⟨belowQ, j, hj, ej⟩ := hq K
  simp only [List.forall_mem_flatMap, List.forall_mem_map, eval_blend, ← e]
  exact ⟨fun i hi j hj => OrderedAdd.add_le_add (mul_le hu (belowP i hi)) (mul_le hv (belowQ j hj)),
    _, List.mem_flatMap_of_mem hi (List.mem_map_of_mem hj), by rw [eval_blend, ei, ej]⟩

theorem convex_sum {f : Nat → Matrix n m → F} {c : Nat → F} (hc : ∀ i < a, 0 ≤ c i)
    (h : ∀ i < a, Convex (f i)) : Convex fun K => ∑ i < a, c i * f i K := by
  induction a with
  | zero => exact convex_linear (linear_const 0)
  | succ a ih =>
    exact convex_blend OrderedRing.zero_le_one (hc a (by omega))
      (ih (fun i hi => hc i (by omega)) fun i hi => h i (by omega)) (h a (by omega)) fun _ => by
      rw [Semiring.one_mul, sum]

theorem convex_greatest {f : Nat → Matrix n m → F} (first : Convex (f 0)) (h : ∀ i < a, Convex (f i)) :
    Convex fun K => ⨆ i < a, f i K := by
  induction a with
  | zero => exact first
  | succ a ih => exact convex_max (ih fun i hi => h i (by omega)) (h a (by omega))

theorem convex_abs {f : Matrix n m → F} (h : Linear f) : Convex fun K => abs (f K) :=
  convex_max (convex_linear h) (convex_linear (linear_neg h))

theorem greatest_le_iff {f : Nat → F} {v : F} (hn : 0 < n) : greatest n f ≤ v ↔ ∀ i < n, f i ≤ v :=
  ⟨fun h _ hi => le_trans (le_greatest f hi) h, greatest_le hn⟩

theorem max_le {x y v : F} : max x y ≤ v ↔ x ≤ v ∧ y ≤ v := by rw [max_def]; grind only

theorem convex_stochastic (hn : 0 < n) (hm : 0 < m) :
    ∃ c : Matrix n m → F, Convex c ∧ ∀ K, Stochastic K ↔ c K ≤ 0 := by
  have row (x) (hx : x < n) := convex_max
    (convex_greatest (f := fun y (K : Matrix n m) => -K x y) (a := m)
      (convex_linear (linear_neg (linear_entry hx hm))) fun _ hy => convex_linear (linear_neg (linear_entry hx hy)))
    (convex_abs (linear_less (linear_sum (a := m) (fun _ => 1) fun _ hy => linear_entry hx hy) 1))
  refine ⟨_, convex_greatest (row 0 hn) row, fun K => ?_⟩
  simp only [Stochastic, IsLaw, hn, true_and, greatest_le_iff hn, greatest_le_iff hm, max_le, abs,
    Semiring.one_mul]
  clear row
  exact forall_congr' fun x => imp_congr_right fun _ => and_congr
    (forall_congr' fun y => imp_congr_right fun _ => by grind only) (by grind only)

theorem law_le_one {p : Nat → F} (h : IsLaw n p) {x : Nat} (hx : x < n) : p x ≤ 1 :=
  h.2 ▸ le_sum h.1 hx

theorem convex_attained {f c : Matrix n m → F} {allowed : Matrix n m → Prop} (hf : Convex f)
    (hc : Convex c) (h : ∀ K, allowed K ↔ Stochastic K ∧ c K ≤ 0) (some : ∃ K, allowed K) :
    Attained allowed f := by
  have ⟨start, ok⟩ := some
  have ⟨outside, convex, iff⟩ := convex_stochastic ((h _).1 ok).1.1 (signals_pos ((h _).1 ok).1)
  have ⟨costs, hcosts⟩ := hf
  have ⟨walls, hwalls⟩ := convex_max convex hc
  have ⟨rest, shadow⟩ := eliminate (n * m)
    (costs.map ({ · with rise := -1 }) ++ walls.map ({ · with rise := 0 }))
  have below {l : List Form} {x v w} (h : (∀ g ∈ l, g.eval (n * m) x 0 ≤ v) ∧ ∃ g ∈ l, g.eval (n * m) x 0 = v) :
      (∀ g ∈ l, g.eval (n * m) x 0 ≤ w) ↔ v ≤ w :=
    ⟨fun all => let ⟨g, hg, e⟩ := h.2; e ▸ all g hg, fun le g hg => le_trans (h.1 g hg) le⟩
  have meaning (K : Matrix n m) (t) : (∀ g ∈ costs.map ({ · with rise := -1 }) ++ walls.map ({ · with rise := 0 }),
      Form.eval g (n * m) (flat K) t ≤ 0) ↔ f K ≤ t ∧ allowed K := by
    rw [h, iff, ← max_le, ← below (hcosts K), ← below (hwalls K)]
    simp only [List.forall_mem_append, List.forall_mem_map, Form.eval]
    clear below shadow hwalls hcosts iff h some
    exact and_congr (forall_congr' fun _ => imp_congr_right fun _ => by grind only)
      (forall_congr' fun _ => imp_congr_right fun _ => by grind only)
  have reach (t) : (∀ g ∈ rest, g.constant + g.rise * t ≤ 0) ↔ ∃ K, f K ≤ t ∧ allowed K := by
    refine (shadow t).symm.trans ⟨fun ⟨x, hx⟩ => ⟨⟨fun i j => x (i * m + j)⟩, (meaning _ t).1 ?_⟩,
      fun ⟨K, hK⟩ => ⟨_, (meaning K t).2 hK⟩⟩
    rwa [show flat (⟨fun i j => x (i * m + j)⟩ : Matrix n m) = x from
      funext fun z => congrArg x (Nat.div_add_mod' z m)]
  have ⟨g, hg, _⟩ := (hcosts start).2
  have ⟨v, inside, best⟩ := closed_below rest ((reach _).2 ⟨start, le_refl _, ok⟩)
      (floor := g.constant + g.rise * 0 + ∑ z < (n * m), -abs (g.slopes z)) fun t ht => by
    have ⟨K, le, ok⟩ := (reach t).1 ht
    refine le_trans (OrderedAdd.add_le_right _ (sum_le fun z hz => ?_)) (le_trans ((hcosts K).1 g hg) le)
    have law := ((h K).1 ok).1.2 _ (parts_lt hz).1
    have low : 0 ≤ flat K z := law.1 _ (parts_lt hz).2
    have high : flat K z ≤ 1 := law_le_one law (parts_lt hz).2
    generalize flat K z = p, g.slopes z = u at low high
    clear reach meaning below shadow hwalls hcosts iff h some ht
    have := @mul_nonneg _ u p; have := @mul_le _ (-u) p 1
    rw [abs_def]; grind only
  have ⟨K, le, ok⟩ := (reach v).1 inside
  exact ⟨K, ok, fun L hL => le_trans le (best _ ((reach _).2 ⟨L, le_refl _, hL⟩))⟩

theorem garbling_attained {f : Matrix n m → F} (hf : Convex f) (hn : 0 < n) (hm : 0 < m) :
    Attained Stochastic f :=
  convex_attained hf (convex_linear (linear_const 0)) (fun _ => (and_iff_left (le_refl 0)).symm)
    ⟨sending fun _ => 0, stochastic_sending hn fun _ _ => hm⟩

theorem convex_variation (P : Matrix k n) (q : Nat → F) (s : Nat) :
    Convex fun K : Matrix n m => totalVariation m ((P ⬝ K) s) q := by
  have := convex_sum (c := fun _ => 2⁻¹) (a := m) (fun _ _ => by grind only) fun y hy =>
    convex_abs (linear_less (linear_times P s hy) (q y))
  simpa only [totalVariation, Field.div_eq_mul_inv, sum_mul,
    CommSemiring.mul_comm (2⁻¹ : F)] using this

theorem minimax_attained (P : Matrix k n) (loss : Matrix k a) (hn : 0 < n) (ha : 0 < a) :
    Attained Stochastic fun rule => ⨆ s < k, ruleRisk P loss rule s := by
  have each (s) : Convex fun rule => ruleRisk P loss rule s := by
    simpa only [ruleRisk, CommSemiring.mul_comm (loss s _)]
      using convex_linear (linear_sum (loss s) fun _ hb => linear_times P s hb)
  exact garbling_attained (convex_greatest (each 0) fun s _ => each s) hn ha
