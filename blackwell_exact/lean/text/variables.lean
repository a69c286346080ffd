theorem value_apply (X : Variable Ω) (ω j : Nat) : X ω j = if j < X.size then X.entry ω j else 0 := rfl

theorem mem_firsts {X : Variable Ω} {ω : Nat} :
    ω ∈ X.firsts ↔ ω < Ω.outcomes ∧ ∀ earlier < ω, X earlier ≠ X ω := by
  simp only [Variable.firsts, List.mem_filter, List.mem_range, decide_eq_true_eq]

theorem index_lt (X : Variable Ω) {ω : Nat} (h : ω < Ω.outcomes) : X.index ω < X.count := by
  refine List.findIdx_lt_length_of_exists ?_
  simp only [decide_eq_true_eq, mem_firsts]
  induction ω using Nat.strongRecOn with | _ ω ih
  by_cases new : ∀ earlier < ω, X earlier ≠ X ω
  · exact ⟨ω, ⟨h, new⟩, rfl⟩
  · obtain ⟨earlier, before, e⟩ : ∃ earlier < ω, X earlier = X ω := by simpa using new
    exact e ▸ ih earlier before (by omega)

theorem index_eq (X : Variable Ω) {ω ω' : Nat} (h : ω < Ω.outcomes) (h' : ω' < Ω.outcomes) :
    X.index ω = X.index ω' ↔ X ω = X ω' := by
  refine ⟨fun e => ?_, fun e => by simp only [Variable.index, e]⟩
  have first {ω} (h : ω < Ω.outcomes) : X (X.firsts[X.index ω]'(index_lt X h)) = X ω :=
    of_decide_eq_true (List.findIdx_getElem (w := index_lt X h))
  rw [← first h, ← first h']; congr 2

/-- What depends only on a key is a function of that key. -/
theorem factor {α β : Type} (key : Nat → α) (g : Nat → β)
    (h : ∀ ω < n, ∀ ω' < n, key ω = key ω' → g ω = g ω') : ∃ f : α → β, ∀ ω < n, f (key ω) = g ω := by
  refine ⟨fun v => g (Classical.epsilon fun ω => ω < n ∧ key ω = v), fun ω hω => ?_⟩
  have ⟨below, e⟩ := Classical.epsilon_spec (p := fun ω' => ω' < n ∧ key ω' = key ω) ⟨ω, hω, rfl⟩
  exact h _ below _ hω e

/-- A random variable in fractions, with its space. -/
structure Sample where (outcomes : Nat) (mass : Nat → Rat) (size : Nat) (entry : Nat → Nat → Rat)
def Sample.padded (x : Sample) (ω j : Nat) : Rat := if j < x.size then x.entry ω j else 0
structure Has (X : Variable Ω) (x : Sample) : Prop where
  outcomes : Ω.outcomes = x.outcomes
  mass : ∀ ω, Ω.mass ω = rational (x.mass ω)
  size : X.size = x.size
  entry : ∀ ω j, X.entry ω j = rational (x.entry ω j)
theorem has_value {X : Variable Ω} {x : Sample} (h : Has X x) (ω j : Nat) :
    X ω j = rational (x.padded ω j) := by
  simp only [value_apply, Sample.padded, rational_ite, rational_zero, h.size, h.entry]

theorem has_table {masses : List Rat} {rows : List (List Rat)} :
    Has (⟨m, table rows⟩ : Variable ⟨n, vector masses⟩) ⟨n, nth 0 masses, m, entries rows⟩ :=
  ⟨rfl, is_vector, rfl, is_table⟩

theorem has_pair {X Z : Variable Ω} {x z : Sample} (hX : Has X x) (hZ : Has Z z) :
    Has (pair X Z) ⟨x.outcomes, x.mass, x.size + z.size,
      fun ω j => if j < x.size then x.padded ω j else z.padded ω (j - x.size)⟩ :=
  ⟨hX.outcomes, hX.mass, by simp only [pair, hX.size, hZ.size], fun _ _ => by
    simp only [pair, rational_ite, has_value hX, has_value hZ, hX.size]⟩

theorem has_nothing {masses : List Rat} :
    Has (nothing : Variable ⟨n, vector masses⟩) ⟨n, nth 0 masses, 0, fun _ _ => 0⟩ :=
  ⟨rfl, is_vector, rfl, fun _ _ => rational_zero.symm⟩

theorem is_space {masses : List Rat}
    (h : (lawful n (nth 0 masses) && every n fun ω => 0 < nth 0 masses ω) = true) :
    IsSpace ⟨n, vector masses⟩ := by
  simp only [Bool.and_eq_true, decide_eq_true_eq, every_iff] at h
  exact ⟨is_law is_vector rfl h.1, fun ω hω => (is_lt (is_nat 0) (is_vector ω)).2 (h.2 ω hω)⟩

def alike (x z : Sample) (ω ω' : Nat) : Bool :=
  every (max x.size z.size) fun j => x.padded ω j == z.padded ω' j
theorem has_alike {X Z : Variable Ω} {x z : Sample} (hX : Has X x) (hZ : Has Z z) (ω ω' : Nat) :
    X ω = Z ω' ↔ alike x z ω ω' = true := by
  simp only [funext_iff, has_value hX, has_value hZ, rational_eq, alike, every_iff, beq_iff_eq]
  refine ⟨fun h j _ => h j, fun h j => if inside : j < max x.size z.size then h j inside else ?_⟩
  rw [Sample.padded, Sample.padded, if_neg (by omega), if_neg (by omega)]

def Sample.earliest (x : Sample) : List Nat :=
  (List.range x.outcomes).filter fun ω => every ω fun earlier => !alike x x earlier ω
def Sample.kinds (x : Sample) : Nat := x.earliest.length
def Sample.place (x : Sample) (ω : Nat) : Nat := x.earliest.findIdx fun first => alike x x first ω
theorem has_firsts {X : Variable Ω} {x : Sample} (h : Has X x) : X.firsts = x.earliest := by
  rw [Variable.firsts, h.outcomes]
  refine List.filter_congr fun ω _ => Bool.eq_iff_iff.2 ?_
  simp only [decide_eq_true_eq, every_iff, ne_eq, has_alike h h, Bool.not_eq_true', Bool.not_eq_true]
theorem has_count {X : Variable Ω} {x : Sample} (h : Has X x) : X.count = x.kinds :=
  congrArg _ (has_firsts h)
theorem has_index {X : Variable Ω} {x : Sample} (h : Has X x) (ω : Nat) : X.index ω = x.place ω := by
  simp only [Variable.index, Sample.place, has_firsts h, has_alike h h, Bool.decide_eq_true]

def Sample.weight (x : Sample) (event : Nat → Bool) : Rat :=
  total x.outcomes fun ω => if event ω then x.mass ω else 0
theorem is_chance {X : Variable Ω} {x : Sample} (h : Has X x) {event : Nat → Prop} {test : Nat → Bool}
    (e : ∀ ω, event ω ↔ test ω = true) : chance Ω event = rational (x.weight test) := by
  simp only [chance, Sample.weight, rational_total, rational_ite, rational_zero, e, h.mass, h.outcomes]

theorem is_priorOf {Y : Variable Ω} {y : Sample} (h : Has Y y) (s : Nat) :
    priorOf Y s = rational (y.weight fun ω => y.place ω == s) :=
  is_chance h fun _ => by rw [has_index h, beq_iff_eq]

def told (y x : Sample) : Grid := ⟨y.kinds, x.kinds, fun s i =>
  (y.weight fun ω => y.place ω == s && x.place ω == i) / y.weight fun ω => y.place ω == s⟩
theorem is_about {Y X : Variable Ω} {y x : Sample} (hY : Has Y y) (hX : Has X x) :
    Is (about Y X) (told y x) :=
  ⟨has_count hY, has_count hX, fun s _ => is_div (is_chance hY fun _ => by
    simp only [has_index hY, has_index hX, Bool.and_eq_true, beq_iff_eq]) (is_priorOf hY s)⟩

theorem is_independent {X Z Y : Variable Ω} {x z y : Sample} (hX : Has X x) (hZ : Has Z z)
    (hY : Has Y y) : independent X Z Y ↔
    (every y.kinds fun s => every x.kinds fun i => every z.kinds fun j =>
      (y.weight fun ω => y.place ω == s && (x.place ω == i && z.place ω == j)) /
        (y.weight fun ω => y.place ω == s) == (told y x).entry s i * (told y z).entry s j) = true := by
  simp only [independent, every_iff, beq_iff_eq, ← has_count hX, ← has_count hY, ← has_count hZ]
  refine forall_congr' fun s => imp_congr_right fun _ => forall_congr' fun i =>
    imp_congr_right fun _ => forall_congr' fun j => imp_congr_right fun _ => ?_
  refine is_eq (is_div (is_chance hY fun _ => ?_) (is_priorOf hY s))
    (is_mul ((is_about hY hX).entry s i) ((is_about hY hZ).entry s j))
  simp only [has_index hY, has_index hX, has_index hZ, Bool.and_eq_true, beq_iff_eq]

theorem is_functionOf {Y X : Variable Ω} {y x : Sample} (hY : Has Y y) (hX : Has X x) :
    functionOf Y X ↔ (every x.outcomes fun ω => every x.outcomes fun ω' =>
      decide (alike x x ω ω' → alike y y ω ω')) = true := by
  simp only [functionOf, every_iff, decide_eq_true_eq, has_alike hX hX, has_alike hY hY, hX.outcomes]

def highest : Nat → (Nat → Rat) → Rat
  | 0, f => f 0
  | n + 1, f => if highest n f ≤ f n then f n else highest n f
theorem is_greatest {f : Nat → F} {g : Nat → Rat} (h : ∀ i, f i = rational (g i)) :
    greatest n f = rational (highest n g) := by
  induction n with
  | zero => exact h 0
  | succ n ih => exact is_max ih (h n)

theorem is_mismatch {Y X Z : Variable Ω} {y x z : Sample} (hY : Has Y y) (hX : Has X x) (hZ : Has Z z) :
    mismatch Y X Z = rational (highest y.kinds fun s =>
      (y.weight fun ω => y.place ω == s && !alike x z ω ω) / y.weight fun ω => y.place ω == s) := by
  rw [mismatch, has_count hY]
  refine is_greatest fun s => is_div (is_chance hY fun _ => ?_) (is_priorOf hY s)
  simp only [has_index hY, ne_eq, has_alike hX hZ, Bool.and_eq_true, beq_iff_eq, Bool.not_eq_true',
    Bool.not_eq_true]
