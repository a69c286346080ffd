theorem index_onto (X : Variable Ω) {s : Nat} (h : s < X.count) : ∃ ω < Ω.outcomes, X.index ω = s := by
  have ⟨below, new⟩ := mem_firsts.1 (List.getElem_mem h)
  refine ⟨X.firsts[s]'h, below, (List.findIdx_eq h).2 ⟨decide_eq_true rfl, fun j hj => decide_eq_false (new _ ?_)⟩⟩
  exact List.pairwise_iff_getElem.1 (List.pairwise_lt_range.filter _) j s (Nat.lt_trans hj h) h hj

theorem count_pos (hΩ : IsSpace Ω) (X : Variable Ω) : 0 < X.count :=
  Nat.zero_lt_of_lt (index_lt X (law_pos hΩ.1))

theorem chance_congr {E G : Nat → Prop} (h : ∀ ω < Ω.outcomes, E ω ↔ G ω) : chance Ω E = chance Ω G :=
  sum_congr fun ω hω => by simp only [h ω hω]

theorem chance_le (hΩ : IsSpace Ω) {E G : Nat → Prop} (h : ∀ ω, E ω → G ω) : chance Ω E ≤ chance Ω G :=
  sum_le fun ω hω => by have := hΩ.2 ω hω; have := h ω; clear h; grind only

theorem chance_nonneg (hΩ : IsSpace Ω) (E : Nat → Prop) : 0 ≤ chance Ω E :=
  sum_nonneg fun ω hω => by have := hΩ.2 ω hω; grind only

theorem chance_all (hΩ : IsSpace Ω) {E : Nat → Prop} (h : ∀ ω < Ω.outcomes, E ω) : chance Ω E = 1 :=
  (sum_congr fun ω hω => if_pos (h ω hω)).trans hΩ.1.2

theorem mean_chance {code : Nat → Nat} (h : ∀ ω < Ω.outcomes, code ω < n) (E : Nat → Prop) (g : Nat → F) :
    ∑ x < n, chance Ω (fun ω => E ω ∧ code ω = x) * g x
      = ∑ ω < Ω.outcomes, if E ω then Ω.mass ω * g (code ω) else 0 := by
  simp only [chance, sum_mul]; rw [sum_comm]; refine sum_congr fun ω hω => ?_
  rw [sum_single _ (h ω hω)] <;> clear h <;> grind only

theorem margin {code : Nat → Nat} (h : ∀ ω < Ω.outcomes, code ω < n) (E : Nat → Prop) :
    ∑ x < n, chance Ω (fun ω => E ω ∧ code ω = x) = chance Ω E := by
  simpa only [Semiring.mul_one, chance] using mean_chance h E fun _ => 1

theorem first_margin (X : Variable Ω) (E : Nat → Prop) :
    ∑ x < X.count, chance Ω (fun ω => X.index ω = x ∧ E ω) = chance Ω E := by
  simpa only [and_comm] using margin (fun _ => index_lt X) E

theorem chance_pos (hΩ : IsSpace Ω) {E : Nat → Prop} {ω : Nat} (hω : ω < Ω.outcomes) (e : E ω) :
    0 < chance Ω E := by
  refine Std.lt_of_lt_of_le (hΩ.2 ω hω) (le_trans (le_of_eq ?_) (le_sum (fun ω hω => ?_) hω))
  · exact (if_pos e).symm
  · have := hΩ.2 ω hω; grind only

theorem prior_pos (hΩ : IsSpace Ω) {Y : Variable Ω} {s : Nat} (h : s < Y.count) : 0 < priorOf Y s :=
  let ⟨_, hω, e⟩ := index_onto Y h; chance_pos hΩ hω e

theorem law_priorOf (hΩ : IsSpace Ω) (Y : Variable Ω) : IsLaw Y.count (priorOf Y) :=
  ⟨fun _ _ => chance_nonneg hΩ _, by
    have := first_margin Y fun _ => True
    simp only [and_true, chance_all hΩ fun _ _ => trivial] at this; exact this⟩

/-- `about`, for any numbering of what is seen. -/
def seen (Y : Variable Ω) (n : Nat) (code : Nat → Nat) : Matrix Y.count n :=
  ⟨fun s x => chance Ω (fun ω => Y.index ω = s ∧ code ω = x) / priorOf Y s⟩

theorem div_self {x : F} (h : 0 < x) : x / x = 1 := by have := Std.ne_of_lt h; grind only

theorem stochastic_about (hΩ : IsSpace Ω) (Y X : Variable Ω) : Stochastic (about Y X) :=
  ⟨count_pos hΩ Y, fun s hs => ⟨fun _ _ => div_nonneg (chance_nonneg hΩ _) (chance_nonneg hΩ _), by
    simp only [about]; rw [← sum_div, margin fun _ => index_lt X]; exact div_self (prior_pos hΩ hs)⟩⟩

theorem seen_mono (hΩ : IsSpace Ω) (Y : Variable Ω) {fine coarse : Nat → Nat}
    (hn : ∀ ω < Ω.outcomes, fine ω < n) (hm : ∀ ω < Ω.outcomes, coarse ω < m)
    (h : ∀ ω < Ω.outcomes, ∀ ω' < Ω.outcomes, fine ω = fine ω' → coarse ω = coarse ω') :
    dominates (seen Y n fine) (seen Y m coarse) := by
  have ⟨f, e⟩ := factor fine coarse h
  refine by_relabelling (f · % m) (Nat.zero_lt_of_lt (hn 0 (law_pos hΩ.1)))
    (fun _ _ => Nat.mod_lt _ (Nat.zero_lt_of_lt (hm 0 (law_pos hΩ.1)))) fun s _ g => ?_
  simp only [seen, Field.div_mul, ← sum_div, mean_chance hn, mean_chance hm]
  exact congrArg (· / _) (sum_congr fun ω hω => by rw [e ω hω, Nat.mod_eq_of_lt (hm ω hω)])

theorem function_dominates (hΩ : IsSpace Ω) (Y : Variable Ω) {X Z : Variable Ω} (h : functionOf Z X) :
    dominates (about Y X) (about Y Z) :=
  seen_mono hΩ Y (fun _ => index_lt X) (fun _ => index_lt Z) fun ω hω ω' hω' e =>
    (index_eq Z hω hω').2 (h ω hω ω' hω' ((index_eq X hω hω').1 e))

theorem markov_dominates (hΩ : IsSpace Ω) {Y X Z : Variable Ω} (h : markov Y X Z) :
    dominates (about Y X) (about Y Z) := by
  refine ⟨about X Z, stochastic_about hΩ X Z, fun y hy z hz => ?_⟩
  refine Eq.trans ?_ (congrArg (· / priorOf Y y) (first_margin X _))
  rw [sum_div]; refine sum_congr fun x hx => ?_
  have e := h x hx y hy z hz
  have := Std.ne_of_lt (prior_pos hΩ hx)
  generalize about X Z x z = next at e ⊢
  simp only [about, and_comm (a := Y.index _ = y) (b := X.index _ = x)] at e ⊢
  generalize chance Ω (fun ω => X.index ω = x ∧ Y.index ω = y) = two, chance Ω _ = three at e ⊢
  grind only

theorem independent_blank (hΩ : IsSpace Ω) (Y X : Variable Ω) :
    independent Y X nothing ↔ dominates (blank Y.count) (about Y X) := by
  have rows : independent Y X nothing ↔ ∀ s < Y.count, ∀ x < X.count,
      chance Ω (fun ω => Y.index ω = s ∧ X.index ω = x) = priorOf Y s * priorOf X x := by
    refine Iff.trans (forall_congr' fun c => imp_congr_right fun hc => ?_)
      ⟨fun h : ∀ c < (nothing : Variable Ω).count, _ => h 0 (count_pos hΩ _), fun h _ _ => h⟩
    have ⟨first, below, e⟩ := index_onto _ hc
    have always (ω) (hω : ω < Ω.outcomes) : (nothing : Variable Ω).index ω = c :=
      e ▸ (index_eq _ hω below).2 rfl
    have given (E : Nat → Prop) : chance Ω (fun ω => (nothing : Variable Ω).index ω = c ∧ E ω) = chance Ω E :=
      chance_congr fun ω hω => and_iff_right (always ω hω)
    simp only [about, priorOf, given, chance_all hΩ always, Field.div_eq_mul_inv,
      Field.inv_one, Semiring.mul_one]
  have entry (K : Matrix 1 X.count) {s} (hs : s < Y.count) (x) : (blank Y.count ⬝ K) s x = about Y X s x ↔
      chance Ω (fun ω => Y.index ω = s ∧ X.index ω = x) = priorOf Y s * K 0 x := by
    have := Std.ne_of_lt (prior_pos hΩ hs)
    clear rows; simp only [times_apply, sum_one, blank, about]; generalize chance Ω _ = both; grind only
  refine rows.trans ⟨fun h => ⟨ignoring (priorOf X), ⟨Nat.one_pos, fun _ _ => law_priorOf hΩ X⟩,
    fun s hs x hx => (entry _ hs x).2 (h s hs x hx)⟩, fun ⟨K, _, e⟩ s hs x hx => ?_⟩
  have each (s) (hs) := (entry K hs x).1 (e s hs x hx)
  rw [each s hs, priorOf.eq_1 X, ← first_margin Y, sum_congr each, mean_const (law_priorOf hΩ Y)]

theorem pair_eq (X Z : Variable Ω) (ω ω' : Nat) : pair X Z ω = pair X Z ω' ↔ X ω = X ω' ∧ Z ω = Z ω' := by
  simp only [funext_iff, value_apply, pair]
  refine ⟨fun h => ⟨fun j => ?_, fun j => ?_⟩, fun ⟨h, g⟩ j => by rw [h, g]⟩
  · have := h j; clear h; grind only
  · have := h (X.size + j); clear h; rw [Nat.add_sub_cancel_left] at this; grind only

theorem independent_product (hΩ : IsSpace Ω) {Y X Z : Variable Ω} (h : independent X Z Y) :
    equivalent (about Y (pair X Z)) (product (about Y X) (about Y Z)) := by
  let code (ω) := X.index ω * Z.count + Z.index ω
  have below (ω) (hω : ω < Ω.outcomes) : code ω < X.count * Z.count := pair_lt (index_lt X hω) (index_lt Z hω)
  have parts {ω} (hω : ω < Ω.outcomes) (w) : code ω = w ↔ X.index ω = w / Z.count ∧ Z.index ω = w % Z.count :=
    ⟨fun e => e ▸ ⟨(pair_div (index_lt Z hω)).symm, (pair_mod (index_lt Z hω)).symm⟩,
      fun ⟨e, g⟩ => by simp only [code, e, g, Nat.div_add_mod']⟩
  have same (ω) (hω : ω < Ω.outcomes) (ω') (hω' : ω' < Ω.outcomes) :
      (pair X Z).index ω = (pair X Z).index ω' ↔ code ω = code ω' := by
    rw [parts hω, pair_div (index_lt Z hω'), pair_mod (index_lt Z hω'), index_eq _ hω hω',
      index_eq _ hω hω', index_eq _ hω hω', pair_eq]
  have entries (s) (hs : s < Y.count) (w) (hw : w < X.count * Z.count) :
      seen Y (X.count * Z.count) code s w = product (about Y X) (about Y Z) s w :=
    Eq.trans (congrArg (· / priorOf Y s) (chance_congr fun ω hω => by rw [parts hω]))
      (h s hs _ (parts_lt hw).1 _ (parts_lt hw).2)
  have stay := stochastic_perfect (Nat.mul_pos (count_pos hΩ X) (count_pos hΩ Z))
  exact equivalent_trans
    ⟨seen_mono hΩ Y (fun _ => index_lt _) below fun _ h _ g => (same _ h _ g).1,
      seen_mono hΩ Y below (fun _ => index_lt _) fun _ h _ g => (same _ h _ g).2⟩
    ⟨⟨_, stay, fun s hs w hw => (times_perfect _ s hw).trans (entries s hs w hw)⟩,
      ⟨_, stay, fun s hs w hw => (times_perfect _ s hw).trans (entries s hs w hw).symm⟩⟩

theorem div_le {x y c : F} (hc : 0 < c) (h : x ≤ y) : x / c ≤ y / c := by
  simp only [Field.div_eq_mul_inv]
  exact OrderedRing.mul_le_mul_of_nonneg_right h (Std.le_of_lt (inv_pos hc))

theorem mismatch_bounds (hΩ : IsSpace Ω) (Y r s : Variable Ω) :
    deficiency (about Y r) (about Y s) ≤ mismatch Y r s ∧ mismatch Y r s ≤ 1 := by
  refine ⟨?_, greatest_le (count_pos hΩ Y) fun y hy =>
    div_self (prior_pos hΩ hy) ▸ div_le (prior_pos hΩ hy) (chance_le hΩ fun _ => And.left)⟩
  have ⟨f, e⟩ := factor (n := Ω.outcomes) s.value s.index fun _ h _ g => (index_eq s h g).2
  let guess (ω) := f (r ω) % s.count
  have below (ω) (_ : ω < Ω.outcomes) : guess ω < s.count := Nat.mod_lt _ (count_pos hΩ s)
  have ⟨K, hK, g⟩ := seen_mono hΩ Y (fun _ => index_lt r) below fun _ h _ g e => by
    simp only [guess, (index_eq r h g).1 e]
  refine deficiency_le (count_pos hΩ Y) ⟨K, hK, fun y hy => le_trans ?_ (le_greatest _ hy)⟩
  let differ (ω) := Y.index ω = y ∧ r ω ≠ s ω
  have pos := prior_pos hΩ hy
  refine variation_le (g := fun x => (chance Ω (fun ω => differ ω ∧ guess ω = x)
    + chance Ω fun ω => differ ω ∧ s.index ω = x) / priorOf Y y) (fun x hx => ?_) (le_of_eq ?_)
  · have out (u v : F) : abs (u / priorOf Y y - v / priorOf Y y) = abs (u - v) / priorOf Y y := by
      simp only [Field.div_eq_mul_inv, CommSemiring.mul_comm _ (priorOf Y y)⁻¹]
      rw [← abs_mul (Std.le_of_lt (inv_pos pos))]; generalize (priorOf Y y)⁻¹ = c
      exact congrArg abs (by clear e g below; grind only)
    refine le_trans (le_of_eq ((congrArg (fun v => abs (v - _)) (g y hy x hx)).trans (out _ _))) (div_le pos ?_)
    simp only [chance]; rw [← sum_sub, ← sum_add]
    refine le_trans (abs_sum _) (sum_le fun ω hω => ?_)
    have right (same : r ω = s ω) : guess ω = s.index ω := by
      simp only [guess, same, e ω hω, Nat.mod_eq_of_lt (index_lt s hω)]
    have := hΩ.2 ω hω
    clear out e g below; rw [abs_def]
    by_cases label : Y.index ω = y <;> by_cases same : r ω = s ω <;>
      simp only [differ, label, same, ne_eq, not_true, not_false_iff, true_and, false_and, if_false] at right ⊢ <;>
      grind only
  · rw [← sum_div, sum_add, margin below, margin fun _ => index_lt s]
    show _ = 2 * (chance Ω differ / _)
    generalize chance Ω differ = u; clear e g below; grind only

theorem total_share (hΩ : IsSpace Ω) (Y X : Variable Ω) (loss : Matrix Y.count a) (act : Nat → Nat) :
    ∑ x < X.count, share (about Y X) loss (priorOf Y) x (act x)
      = ∑ ω < Ω.outcomes, Ω.mass ω * loss (Y.index ω) (act (X.index ω)) := by
  have each (x) : share (about Y X) loss (priorOf Y) x (act x)
      = ∑ s < Y.count, chance Ω (fun ω => Y.index ω = s ∧ X.index ω = x) * loss s (act x) :=
    sum_congr fun s hs => by
      rw [← Semiring.mul_assoc]
      exact congrArg (· * _) (Field.div_mul_cancel (Std.ne_of_lt (prior_pos hΩ hs)).symm)
  simp only [each]; rw [sum_comm]; simp only [mean_chance fun _ => index_lt X]
  rw [sum_comm]; refine sum_congr fun ω hω => ?_
  clear each; rw [sum_single _ (index_lt Y hω)] <;> grind only

theorem risk_le_acting (hΩ : IsSpace Ω) (Y X : Variable Ω) (loss : Matrix Y.count a) {act : Nat → Nat}
    (below : ∀ ω < Ω.outcomes, act ω < a)
    (h : ∀ ω < Ω.outcomes, ∀ ω' < Ω.outcomes, X ω = X ω' → act ω = act ω') :
    risk (about Y X) loss (priorOf Y) ≤ ∑ ω < Ω.outcomes, Ω.mass ω * loss (Y.index ω) (act ω) := by
  have ⟨f, e⟩ := factor (n := Ω.outcomes) X.index act fun _ p _ q e => h _ p _ q ((index_eq X p q).1 e)
  have fits (x) (hx : x < X.count) : f x < a := let ⟨ω, hω, g⟩ := index_onto X hx; g ▸ e ω hω ▸ below ω hω
  refine le_trans (risk_le _ _ _ (stochastic_sending (count_pos hΩ X) fits)) (le_of_eq ?_)
  rw [sending_risk _ _ _ fits, total_share hΩ]; exact sum_congr fun ω hω => by rw [e ω hω]

def fed (m : Nat) (f : (Nat → F) → Nat → F) (r : Variable Ω) : Variable Ω := ⟨m, fun ω => f (r ω)⟩

theorem fed_function (f : (Nat → F) → Nat → F) (r : Variable Ω) : functionOf (fed m f r) r :=
  fun _ _ _ _ e => funext fun _ => by simp only [value_apply (fed m f r)]; simp only [fed, e]; rfl

theorem fed_eq {f : (Nat → F) → Nat → F} {r s : Variable Ω} {ω : Nat} :
    fed s.size f r ω = s ω ↔ ∀ j < s.size, f (r ω) j = s ω j := by
  simp only [funext_iff, value_apply (fed _ f r), value_apply s]; simp only [fed]
  exact forall_congr' fun j => by split <;> simp [*]

theorem taskRisk_le (hΩ : IsSpace Ω) {A : Network Ω} (hA : IsNetwork A) {z r : Variable Ω}
    (h : functionOf z r) : taskRisk A r ≤ lossOn A z :=
  risk_le_acting hΩ _ _ _ (fun _ _ => hA _) fun _ p _ q e => congrArg A.head (h _ p _ q e)

theorem stitched_attained {A : Network Ω} (hA : IsNetwork A) {S : Maps} (hS : IsClass S) (r : Variable Ω) :
    Attained (S r.size A.bottom.size) fun f => lossOn A (fed A.bottom.size f r) := by
  have ⟨values, all⟩ : ∃ values : List F, ∀ z, lossOn A z ∈ values := by
    simp only [lossOn]; induction Ω.outcomes with
    | zero => exact ⟨[0], fun _ => List.mem_singleton_self _⟩
    | succ ω ih =>
      have ⟨values, all⟩ := ih
      exact ⟨values.flatMap fun v => (List.range A.actions).map fun b => v + Ω.mass ω * A.loss (A.label.index ω) b,
        fun z => List.mem_flatMap_of_mem (all z) (List.mem_map.2 ⟨_, List.mem_range.2 (hA _), rfl⟩)⟩
  have ⟨f, hf⟩ := hS r.size A.bottom.size
  have ⟨_, ⟨_, f, hf, e⟩, best⟩ := least_of_list values
    (fun v => ∃ f, S r.size A.bottom.size f ∧ lossOn A (fed A.bottom.size f r) = v) id ⟨_, all _, f, hf, rfl⟩
  exact ⟨f, hf, fun g hg => le_trans (le_of_eq e) (best _ ⟨all _, g, hg, rfl⟩)⟩

theorem stitched_best {A : Network Ω} (hA : IsNetwork A) {S : Maps} (hS : IsClass S) (r : Variable Ω) :
    ∃ f, S r.size A.bottom.size f ∧ stitchedLoss r A S = lossOn A (fed A.bottom.size f r) :=
  least_attained (stitched_attained hA hS r)

theorem stitched_le {A : Network Ω} (hA : IsNetwork A) {S : Maps} (hS : IsClass S) {r z : Variable Ω} {f}
    (hf : S r.size A.bottom.size f) (e : ∀ ω < Ω.outcomes, fed A.bottom.size f r ω = z ω) :
    stitchedLoss r A S ≤ lossOn A z :=
  le_trans (least_le (stitched_attained hA hS r) f hf) (le_of_eq (sum_congr fun ω hω => by rw [e ω hω]))

theorem sub_le {x y : F} (h : x ≤ y) (c : F) : x - c ≤ y - c := by grind only

/-- Whatever S can make of s, T can make of r. -/
def Covers (T : Maps) (r : Variable Ω) (S : Maps) (s : Variable Ω) : Prop := ∀ m f, S s.size m f →
  ∃ g, T r.size m g ∧ ∀ ω < Ω.outcomes, ∀ j < m, g (r ω) j = f (s ω) j

theorem covers_penalty {A : Network Ω} (hA : IsNetwork A) {S T : Maps} (hT : IsClass T) (hS : IsClass S)
    {r s : Variable Ω} (h : Covers T r S s) : penalty r A T ≤ penalty s A S := by
  have ⟨f, hf, best⟩ := stitched_best hA hS s
  have ⟨g, hg, e⟩ := h _ f hf
  refine sub_le (best ▸ stitched_le hA hT hg fun ω hω => ?_) _
  exact (fed_eq (s := fed A.bottom.size f s)).2 fun j hj => (e ω hω j hj).trans (if_pos hj).symm

theorem covers_reproduces {S T : Maps} {r s : Variable Ω} (h : Covers T r S r) :
    reproduces r s S → reproduces r s T := fun ⟨f, hf, e⟩ =>
  let ⟨g, hg, same⟩ := h _ f hf; ⟨g, hg, fun ω hω j hj => (same ω hω j hj).trans (e ω hω j hj)⟩

theorem class_identity : IsClass identity := fun _ _ => ⟨_, rfl⟩

theorem class_permutations : IsClass permutations := fun _ _ => ⟨_, _, .refl _, rfl⟩

theorem class_linear : IsClass linear := fun _ _ => ⟨_, fun _ _ => 0, rfl⟩

theorem class_affine : IsClass affine := fun _ _ => ⟨_, fun _ _ => 0, rfl⟩

theorem class_functions : IsClass functions := fun _ _ => ⟨id, trivial⟩

theorem covers_identity (r : Variable Ω) : Covers permutations r identity r := fun m f e =>
  ⟨_, ⟨_, .refl _, rfl⟩, fun ω _ j hj => by rw [show f = _ from e]; simp [hj]⟩

theorem covers_permutations (r : Variable Ω) : Covers linear r permutations r := fun m f ⟨order, _, e⟩ =>
  ⟨_, ⟨fun j i => if i = order.getD j 0 then 1 else 0, rfl⟩, fun ω _ j _ => by
    rw [e]; dsimp only; generalize order.getD j 0 = source; clear e
    by_cases inside : source < r.size
    · rw [sum_single _ inside] <;> grind only
    · rw [sum_zero (by grind only)]; exact (if_neg inside).symm⟩

theorem affine_of (W : Nat → Nat → F) (b : Nat → F) : affine n m fun z j => ∑ i < n, W j i * z i + b j :=
  ⟨fun j i => if i = n then b j else W j i, funext fun _ => funext fun _ => by
    simp only [if_true]; exact congrArg (· + _) (sum_congr fun i hi => by rw [if_neg (by omega)])⟩

theorem covers_linear (r : Variable Ω) : Covers affine r linear r := fun _ _ ⟨W, e⟩ =>
  ⟨_, affine_of W fun _ => 0, fun _ _ _ _ => e ▸ Semiring.add_zero _⟩

theorem linear_compose {r s : Variable Ω} : reproduces r s linear → Covers linear r linear s := by
  rintro ⟨_, ⟨V, rfl⟩, e⟩ m _ ⟨W, rfl⟩
  exact ⟨_, ⟨((⟨W⟩ : Matrix m s.size) ⬝ (⟨V⟩ : Matrix _ r.size)).entry, rfl⟩, fun ω hω j _ =>
    (mean_times _ _ _ j).trans (mean_congr (e ω hω))⟩

theorem affine_compose {r s : Variable Ω} : reproduces r s affine → Covers affine r affine s := by
  rintro ⟨_, ⟨V, rfl⟩, e⟩ m _ ⟨W, rfl⟩
  refine ⟨_, affine_of ((⟨W⟩ : Matrix m s.size) ⬝ (⟨V⟩ : Matrix _ r.size)).entry
    fun j => ∑ i < s.size, W j i * V i r.size + W j s.size, fun ω hω j _ => ?_⟩
  dsimp only; rw [mean_times, ← mean_congr (e ω hω)]
  simp only [Semiring.left_distrib, sum_add, Semiring.add_assoc]

theorem reproduces_function {r s : Variable Ω} {S : Maps} : reproduces r s S → functionOf s r :=
  fun ⟨f, _, e⟩ ω p ω' q same => fed_eq.2 (e ω p) ▸ fed_eq.2 (e ω' q) ▸ fed_function f r ω p ω' q same

theorem function_reproduces {r s : Variable Ω} (h : functionOf s r) : reproduces r s functions :=
  let ⟨f, e⟩ := factor r.value s.value h; ⟨f, trivial, fun ω hω j _ => congrFun (e ω hω) j⟩

theorem reproduces_penalty {A : Network Ω} (hA : IsNetwork A) {S : Maps} (hS : IsClass S) {r : Variable Ω} :
    reproduces r A.bottom S → penalty r A S ≤ 0 := fun ⟨_, hf, e⟩ =>
  le_trans (sub_le (stitched_le hA hS hf fun ω hω => fed_eq.2 (e ω hω)) _)
    (le_of_eq (AddCommGroup.sub_self _))

theorem identity_penalty {A : Network Ω} (hA : IsNetwork A) {r : Variable Ω} :
    reproduces r A.bottom identity → penalty r A identity = 0 := by
  intro ⟨f, hf, e⟩
  have ⟨g, hg, best⟩ := stitched_best hA class_identity r
  refine Eq.trans (congrArg (· - _) (best.trans (sum_congr fun ω hω => ?_)))
    (AddCommGroup.sub_self (ownLoss A))
  rw [show g = f from hg.trans (Eq.symm hf), fed_eq.2 (e ω hω)]

theorem functions_mono (hΩ : IsSpace Ω) {A : Network Ω} (hA : IsNetwork A) {r s : Variable Ω}
    (h : dominates (about A.label r) (about A.label s)) : penalty r A functions ≤ penalty s A functions := by
  -- The actions are to feed the head what the best map of s gives it at some value of s.
  have ⟨f, _, best⟩ := stitched_best hA class_functions s
  have ⟨input, e⟩ := factor (n := Ω.outcomes) s.index (fed A.bottom.size f s).value fun _ p _ q e =>
    fed_function f s _ p _ q ((index_eq s p q).1 e)
  let loss : Matrix A.label.count s.count := ⟨fun y b => A.loss y (A.head (input b))⟩
  have ⟨act, acts⟩ := best_exists (about A.label r) loss (priorOf A.label) (count_pos hΩ s)
  have ⟨g, gives⟩ := factor (n := Ω.outcomes) r.value (fun ω => input (act (r.index ω))) fun _ p _ q e => by
    rw [(index_eq r p q).2 e]
  refine sub_le (le_trans ?_ (le_trans (risk_mono h loss (priorOf A.label) (count_pos hΩ s)) ?_)) _
  · rw [risk_of_best (count_pos hΩ r) acts, total_share hΩ]
    refine le_trans (stitched_le hA class_functions (f := g) trivial fun _ _ => rfl) (le_of_eq (sum_congr fun ω hω => ?_))
    have ⟨ω', below, same⟩ := index_onto s (acts _ (index_lt r hω)).1
    have value := gives ω hω
    simp only [loss, ← same, e ω' below] at value ⊢
    rw [(fed_eq (s := fed A.bottom.size f s) (f := fun _ => g (r ω)) (r := r) (ω := ω')).2
      (fun j _ => congrFun value j) |>.symm]
    rfl
  · refine le_trans (risk_le_acting hΩ _ s loss (fun _ => index_lt s) fun _ p _ q => (index_eq s p q).2) ?_
    exact best ▸ le_of_eq (sum_congr fun ω hω => by simp only [loss, e ω hω])

theorem function_known (hΩ : IsSpace Ω) (Y X : Variable Ω) :
    functionOf Y X ↔ dominates (about Y X) (perfect Y.count) := by
  refine ⟨fun h => ?_, fun ⟨K, hK, e⟩ ω p ω' q same => ?_⟩
  · have ⟨K, hK, e⟩ := function_dominates hΩ Y h
    refine ⟨K, hK, fun s hs y hy => (e s hs y hy).trans ?_⟩
    simp only [about, perfect]; split
    next same => simp only [same, and_self]; exact div_self (prior_pos hΩ hs)
    next other =>
      rw [chance, sum_zero fun _ _ => ?_, Field.div_eq_mul_inv, Semiring.zero_mul]
      exact if_neg fun ⟨a, b⟩ => other (b.symm.trans a)
  · have never {ω} (p : ω < Ω.outcomes) {y} (hy : y < Y.count) (other : y ≠ Y.index ω) :
        K (X.index ω) y = 0 := by
      have hs := index_lt Y p; have hx := index_lt X p
      refine Std.le_antisymm (Std.not_lt.1 fun pos => ?_) ((hK.2 _ hx).1 y hy)
      have occurs := mul_pos (chance_pos hΩ (E := fun w => Y.index w = Y.index ω ∧ X.index w = X.index ω)
        p ⟨rfl, rfl⟩) (inv_pos (prior_pos hΩ hs))
      rw [← Field.div_eq_mul_inv] at occurs
      exact Std.not_lt.2 (le_trans (le_sum (fun x hx => mul_nonneg
        (((stochastic_about hΩ Y X).2 _ hs).1 x hx) ((hK.2 x hx).1 y hy)) hx)
        (le_of_eq ((e _ hs y hy).trans (if_neg other)))) (mul_pos occurs pos)
    refine (index_eq Y p q).1 (Classical.byContradiction fun differ => Field.zero_ne_one (α := F) ?_)
    refine (sum_zero fun y hy => ?_).symm.trans (hK.2 _ (index_lt X p)).2
    by_cases first : y = Y.index ω
    · exact (index_eq X p q).2 same ▸ never q hy (first ▸ differ)
    · exact never p hy first

theorem independent_symm {X Z Y : Variable Ω} (h : independent X Z Y) : independent Z X Y :=
  fun y hy z hz x hx => by
    rw [CommSemiring.mul_comm, ← h y hy x hx z hz]
    exact congrArg (· / _) (chance_congr fun _ _ => and_congr_right fun _ => and_comm)

theorem function_independent (hΩ : IsSpace Ω) {X Z Y : Variable Ω} (h : functionOf X Y) :
    independent X Z Y := by
  intro y hy x _ z _
  have ⟨first, below, e⟩ := index_onto Y hy
  have fixed (ω) (hω : ω < Ω.outcomes) (g : Y.index ω = y) : X.index ω = X.index first :=
    (index_eq X hω below).2 (h ω hω first below ((index_eq Y hω below).1 (g.trans e.symm)))
  simp only [about]
  by_cases same : X.index first = x
  · rw [chance_congr (E := fun ω => Y.index ω = y ∧ X.index ω = x) (G := fun ω => Y.index ω = y)
      fun ω hω => and_iff_left_of_imp fun g => (fixed ω hω g).trans same]
    rw [← priorOf, div_self (prior_pos hΩ hy), Semiring.one_mul]
    exact congrArg (· / _) (chance_congr fun ω hω => and_congr_right fun g =>
      and_iff_right ((fixed ω hω g).trans same))
  · have never {E : Nat → Prop} (g : ∀ ω, E ω → Y.index ω = y ∧ X.index ω = x) : chance Ω E = 0 :=
      sum_zero fun ω hω => if_neg fun holds => same (fixed ω hω (g ω holds).1 ▸ (g ω holds).2)
    rw [never fun _ g => ⟨g.1, g.2.1⟩, never fun _ g => g]
    simp only [Field.div_eq_mul_inv, Semiring.zero_mul]
