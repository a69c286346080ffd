/-- A linear condition on a head's input, and a case: an action, with the conditions for it. -/
structure Test where (weights : List Int) (constant : Int) (strict : Bool) deriving DecidableEq
def Test.margin (t : Test) (m : Nat) (z : Nat → F) : F :=
  ∑ j < m, (t.weights.getD j 0 : Int) * z j + t.constant
def Test.Met (t : Test) (m : Nat) (z : Nat → F) : Prop :=
  if t.strict then 0 < t.margin m z else 0 ≤ t.margin m z
structure Case where (action : Nat) (tests : List Test)
def Follows (head : (Nat → F) → Nat) (m : Nat) (cases : List Case) : Prop := ∀ z,
  (∃ c ∈ cases, ∀ t ∈ c.tests, t.Met m z) ∧ ∀ c ∈ cases, (∀ t ∈ c.tests, t.Met m z) → head z = c.action

def Test.passes (t : Test) (m : Nat) (v : Nat → Rat) : Bool :=
  let margin := total m (fun j => (t.weights.getD j 0 : Int) * v j) + t.constant
  if t.strict then 0 < margin else 0 ≤ margin
theorem met_iff (t : Test) {z : Nat → F} {v : Nat → Rat} (h : ∀ j < m, z j = rational (v j)) :
    t.Met m z ↔ t.passes m v = true := by
  have : t.margin m z = rational (total m (fun j => (t.weights.getD j 0 : Int) * v j) + t.constant) := by
    simp only [rational_add, rational_total, rational_mul, rational_int, Test.margin]
    exact congrArg (· + _) (sum_congr fun j hj => by rw [h j hj])
  simp only [Test.Met, Test.passes]; split <;> rw [decide_eq_true_eq]
  · exact is_lt (is_nat 0) this
  · exact is_le (is_nat 0) this

/-- A network in fractions. -/
structure Net where
  (bottom label : Sample) (actions : Nat) (loss : Nat → Nat → Rat) (cases : List Case)
structure Runs (A : Network Ω) (net : Net) : Prop where
  bottom : Has A.bottom net.bottom
  label : Has A.label net.label
  actions : A.actions = net.actions
  loss : ∀ y b, A.loss y b = rational (net.loss y b)
  head : Follows A.head net.bottom.size net.cases

theorem runs_table {X Y : Variable Ω} {x y : Sample} {head : (Nat → F) → Nat} {rows : List (List Rat)}
    (hX : Has X x) (hY : Has Y y) (cases : List Case) (e : x.size = m) (h : Follows head m cases) :
    Runs ⟨X, Y, head, a, table rows⟩ ⟨x, y, a, entries rows, cases⟩ :=
  ⟨hX, hY, rfl, is_table, e ▸ h⟩

theorem is_network {A : Network Ω} {net : Net} (hA : Runs A net)
    (h : net.cases.all (·.action < net.actions) = true) : IsNetwork A := fun z =>
  let ⟨⟨c, hc, met⟩, acts⟩ := hA.head z
  acts c hc met ▸ hA.actions ▸ of_decide_eq_true (List.all_eq_true.1 h c hc)

theorem is_loss {A : Network Ω} {net : Net} (hA : Runs A net) :
    Is (⟨A.loss⟩ : Matrix A.label.count A.actions) ⟨net.label.kinds, net.actions, net.loss⟩ :=
  ⟨has_count hA.label, hA.actions, hA.loss⟩

def Net.price (net : Net) (ω action : Nat) : Rat :=
  net.label.mass ω * net.loss (net.label.place ω) action
theorem is_price {A : Network Ω} {net : Net} (hA : Runs A net) (ω action : Nat) :
    Ω.mass ω * A.loss (A.label.index ω) action = rational (net.price ω action) :=
  is_mul (hA.label.mass ω) (has_index hA.label ω ▸ hA.loss _ _)

def Net.lossAt (net : Net) (v : Nat → Nat → Rat) : Rat := total net.label.outcomes fun ω =>
  net.price ω (((net.cases.find? fun c => c.tests.all (·.passes net.bottom.size (v ω))).map
    Case.action).getD 0)
theorem is_lossOn {A : Network Ω} {net : Net} (hA : Runs A net) {z : Variable Ω} {v : Nat → Nat → Rat}
    (h : ∀ ω < Ω.outcomes, ∀ j < net.bottom.size, z ω j = rational (v ω j)) :
    lossOn A z = rational (net.lossAt v) := by
  rw [Net.lossAt, rational_total, ← hA.label.outcomes]
  refine sum_congr fun ω hω => ?_
  have ⟨⟨c, hc, met⟩, acts⟩ := hA.head (z ω)
  simp only [met_iff _ (h ω hω), ← List.all_eq_true] at met acts
  cases found : net.cases.find? fun c => c.tests.all (·.passes net.bottom.size (v ω)) with
  | none => exact absurd met (List.find?_eq_none.1 found c hc)
  | some d =>
    rw [acts d (List.mem_of_find?_eq_some found) (List.find?_some found :)]; exact is_price hA _ _

theorem is_ownLoss {A : Network Ω} {net : Net} (hA : Runs A net) :
    ownLoss A = rational (net.lossAt net.bottom.padded) :=
  is_lossOn hA fun ω _ j _ => has_value hA.bottom ω j

theorem stitched_value {A : Network Ω} {net : Net} (hA : Runs A net) (g : Nat → Nat → F) (ω : Nat)
    {j : Nat} (h : j < net.bottom.size) : (⟨A.bottom.size, g⟩ : Variable Ω) ω j = g ω j :=
  if_pos (hA.bottom.size ▸ h)

/-- A finite class, by the values that its maps give. -/
def Listed (S : Maps) (r : Variable Ω) (m : Nat) (values : List (Nat → Nat → Rat)) : Prop :=
  (∀ f, S r.size m f → ∃ v ∈ values, ∀ ω j, f (r ω) j = rational (v ω j)) ∧
    ∀ v ∈ values, ∃ f, S r.size m f ∧ ∀ ω j, f (r ω) j = rational (v ω j)
theorem listed_of {α : Type} {S : Maps} {r : Variable Ω} (l : List α) (f : α → (Nat → F) → Nat → F)
    {v : α → Nat → Nat → Rat} (members : ∀ g, S r.size m g ↔ ∃ i ∈ l, g = f i)
    (h : ∀ i ω j, f i (r ω) j = rational (v i ω j)) : Listed S r m (l.map v) :=
  ⟨fun g hg => let ⟨i, hi, e⟩ := (members g).1 hg; ⟨v i, List.mem_map_of_mem hi, e ▸ h i⟩,
    fun _ hv => let ⟨i, hi, e⟩ := List.mem_map.1 hv; ⟨f i, (members _).2 ⟨i, hi, rfl⟩, e ▸ h i⟩⟩

theorem listed_identity {r : Variable Ω} {x : Sample} (h : Has r x) : Listed identity r m [x.padded] :=
  listed_of [()] (fun _ z => z) (v := fun _ => x.padded) (by simp [identity]) fun _ => has_value h

theorem listed_among {r : Variable Ω} {x : Sample} {maps : List (List (List Rat))} (h : Has r x) :
    Listed (among maps) r m (maps.map fun W ω j =>
      total x.size (fun i => entries W j i * x.padded ω i) + entries W j x.size) :=
  listed_of maps _ (fun _ => Iff.rfl) fun _ _ _ => by
    simp only [rational_add, rational_total, rational_mul, is_table, has_value h, h.size]

def orders : Nat → List Nat → List (List Nat)
  | 0, _ => [[]]
  | n + 1, l => l.flatMap fun first => (orders n (l.erase first)).map (first :: ·)
theorem mem_orders {l order : List Nat} (h : l.length = n) : order.Perm l ↔ order ∈ orders n l := by
  induction n generalizing l order with
  | zero => simp [orders, List.eq_nil_of_length_eq_zero h]
  | succ n ih =>
    have shorter {first} (mem : first ∈ l) : (l.erase first).length = n := by
      rw [List.length_erase_of_mem mem]; omega
    simp only [orders, List.mem_flatMap, List.mem_map]
    refine ⟨fun perm => ?_, fun ⟨first, mem, rest, hr, e⟩ =>
      e ▸ List.cons_perm_iff_perm_erase.2 ⟨mem, (ih (shorter mem)).2 hr⟩⟩
    cases order with
    | nil => cases perm.length_eq.trans h
    | cons first rest =>
      have ⟨mem, perm⟩ := List.cons_perm_iff_perm_erase.1 perm
      exact ⟨first, mem, rest, (ih (shorter mem)).1 perm, rfl⟩
theorem listed_permutations {r : Variable Ω} {x : Sample} (h : Has r x) : Listed permutations r m
    ((orders m (List.range m)).map fun order ω j => x.padded ω (order.getD j 0)) :=
  listed_of _ (fun order z j => z (order.getD j 0))
    (fun _ => by simp only [permutations, mem_orders List.length_range]) fun _ _ _ => has_value h _ _

theorem by_listing {r : Variable Ω} {A : Network Ω} {S : Maps} {net : Net} {values} (hA : Runs A net)
    (hS : Listed S r net.bottom.size values) (best : Rat)
    (h : (values.any (net.lossAt · ≤ best) && values.all (best ≤ net.lossAt ·)) = true) :
    stitchedLoss r A S = rational best := by
  simp only [Bool.and_eq_true, List.any_eq_true, List.all_eq_true, decide_eq_true_eq] at h
  have loss {f : (Nat → F) → Nat → F} {v : Nat → Nat → Rat} (e : ∀ ω j, f (r ω) j = rational (v ω j)) :=
    is_lossOn hA fun ω _ j hj => (stitched_value hA (fun ω => f (r ω)) ω hj).trans (e ω j)
  rw [← hA.bottom.size] at hS
  have ⟨⟨v, hv, low⟩, all⟩ := h
  have ⟨f, hf, e⟩ := hS.2 v hv
  exact least_eq f hf ((is_le (loss e) rfl).2 low) fun g hg =>
    let ⟨v, hv, e⟩ := hS.1 g hg; (is_le rfl (loss e)).2 (all v hv)

def Sample.agrees (x : Sample) (v : Nat → Nat → Rat) : Bool :=
  every x.outcomes fun ω => every x.size fun j => v ω j == x.padded ω j

theorem listed_reproduces {r s : Variable Ω} {S : Maps} {x : Sample} {values} (hs : Has s x)
    (hS : Listed S r x.size values) : reproduces r s S ↔ values.any x.agrees = true := by
  simp only [reproduces, List.any_eq_true, Sample.agrees, every_iff, beq_iff_eq, hs.size, hs.outcomes,
    has_value hs, ← rational_eq]
  exact ⟨fun ⟨f, hf, h⟩ => let ⟨v, hv, e⟩ := hS.1 f hf; ⟨v, hv, by simpa only [e] using h⟩,
    fun ⟨v, hv, h⟩ => let ⟨f, hf, e⟩ := hS.2 v hv; ⟨f, hf, by simpa only [e] using h⟩⟩

/-- A class that is linear in its weights: each output channel weighs the same features. -/
structure Family where (channels width : Nat) (feature : Nat → Nat → Nat → Rat)
def Family.Gives (c : Family) (N m : Nat) (W z : Nat → Nat → F) : Prop :=
  ∀ ω < N, ∀ j < m, z ω j = ∑ i < c.width, W (j % c.channels) i * rational (c.feature ω j i)
def Weighted (S : Maps) (r : Variable Ω) (m : Nat) (c : Family) : Prop :=
  (∀ f, S r.size m f → ∃ W, c.Gives Ω.outcomes m W fun ω => f (r ω)) ∧
    ∀ W, ∃ f, S r.size m f ∧ c.Gives Ω.outcomes m W fun ω => f (r ω)

theorem weighted_linear {r : Variable Ω} {x : Sample} (h : Has r x) :
    Weighted linear r m ⟨m, x.size, fun ω _ => x.padded ω⟩ := by
  have gives (W : Nat → Nat → F) : Family.Gives ⟨m, x.size, fun ω _ => x.padded ω⟩ Ω.outcomes m W
      fun ω j => ∑ i < r.size, W j i * r ω i := fun ω _ j hj => by
    simp only [Nat.mod_eq_of_lt hj, has_value h, h.size]
  exact ⟨fun _ ⟨W, e⟩ => ⟨W, e ▸ gives W⟩, fun W => ⟨_, ⟨W, rfl⟩, gives W⟩⟩

def Sample.withOne (x : Sample) (m : Nat) : Family :=
  ⟨m, x.size + 1, fun ω _ i => if i = x.size then 1 else x.padded ω i⟩
theorem weighted_affine {r : Variable Ω} {x : Sample} (h : Has r x) : Weighted affine r m (x.withOne m) := by
  have gives (W : Nat → Nat → F) : (x.withOne m).Gives Ω.outcomes m W
      fun ω j => ∑ i < r.size, W j i * r ω i + W j r.size := fun ω _ j hj => by
    simp only [Sample.withOne, sum, Nat.mod_eq_of_lt hj, has_value h, h.size, if_true, rational_one,
      Semiring.mul_one]
    exact congrArg (· + _) (sum_congr fun i hi => by rw [if_neg (by omega)])
  exact ⟨fun _ ⟨W, e⟩ => ⟨W, e ▸ gives W⟩, fun W => ⟨_, ⟨W, rfl⟩, gives W⟩⟩

theorem weighted_functions {r : Variable Ω} {x : Sample} (h : Has r x) :
    Weighted functions r m ⟨m, x.kinds, fun ω _ i => if i = x.place ω then 1 else 0⟩ := by
  have gives (W z : Nat → Nat → F) (e : ∀ ω < Ω.outcomes, (W · (r.index ω)) = z ω) :
      Family.Gives ⟨m, x.kinds, fun ω _ i => if i = x.place ω then 1 else 0⟩ Ω.outcomes m W z :=
    fun ω hω j hj => by
      simp only [Nat.mod_eq_of_lt hj, ← has_index h, ← has_count h, rational_ite, rational_one,
        rational_zero, ← e ω hω]
      rw [sum_single _ (index_lt r hω)] <;> grind only
  refine ⟨fun f _ => ?_, fun W => ?_⟩
  · have ⟨g, e⟩ := factor (n := Ω.outcomes) r.index (fun ω => f (r ω)) fun _ h _ h' e => by
      rw [(index_eq r h h').1 e]
    exact ⟨fun j i => g i j, gives _ _ e⟩
  · have ⟨f, e⟩ := factor (n := Ω.outcomes) r.value (fun ω j => W j (r.index ω)) fun _ h _ h' e => by
      rw [(index_eq r h h').2 e]
    exact ⟨f, trivial, gives _ _ fun ω hω => (e ω hω).symm⟩

def Sample.windows (x : Sample) (width left inputs outputs : Nat) (bias circular : Bool) : Family :=
  ⟨outputs, width * inputs + 1, fun ω j i =>
    let position := j / outputs + i / inputs
    if i = width * inputs then (if bias then 1 else 0)
    else if circular then
      x.padded ω ((position + (x.size - 1) * left) % (x.size / inputs) * inputs + i % inputs)
    else if position < left then 0 else x.padded ω ((position - left) * inputs + i % inputs)⟩
theorem weighted_conv {r : Variable Ω} {x : Sample} {width left inputs outputs : Nat}
    {bias circular : Bool} (h : Has r x) : Weighted (conv width left inputs outputs bias circular) r m
      (x.windows width left inputs outputs bias circular) := by
  refine ⟨fun _ ⟨W, b, e⟩ => ⟨fun c i => if i = width * inputs then b c else W c (i / inputs) (i % inputs),
      fun ω _ j _ => ?_⟩,
    fun V => ⟨_, ⟨fun c tap channel => V c (tap * inputs + channel), (V · (width * inputs)), rfl⟩,
      fun ω _ j _ => ?_⟩⟩
  subst e
  all_goals
    simp only [Sample.windows, sum, if_true, ← sum_pairs]
    congr 1
    · refine sum_congr fun i hi => ?_
      simp only [Nat.ne_of_lt hi, if_false, Nat.div_add_mod', rational_ite, rational_zero, has_value h, h.size]
    · cases bias <;> simp [rational_zero, rational_one, Semiring.mul_zero, Semiring.mul_one]

def Family.weighed (c : Family) (W : List (List Rat)) (ω j : Nat) : Rat :=
  total c.width fun i => entries W (j % c.channels) i * c.feature ω j i
theorem weighted_member {S : Maps} {r : Variable Ω} {c : Family} (h : Weighted S r m c)
    (W : List (List Rat)) :
    ∃ f, S r.size m f ∧ ∀ ω < Ω.outcomes, ∀ j < m, f (r ω) j = rational (c.weighed W ω j) := by
  simpa only [Family.Gives, Family.weighed, rational_total, rational_mul, is_table] using h.2 (table W)

def Family.slope (c : Family) (m : Nat) (t : Test) (ω channel i : Nat) : Rat := total m fun j =>
  if j % c.channels = channel then (t.weights.getD j 0 : Int) * c.feature ω j i else 0
theorem margin_weights {c : Family} {N : Nat} {W z : Nat → Nat → F} (h : c.Gives N m W z)
    (pos : 0 < c.channels) (t : Test) {ω : Nat} (hω : ω < N) : t.margin m (z ω) =
    ∑ channel < c.channels, ∑ i < c.width, W channel i * rational (c.slope m t ω channel i) + t.constant := by
  refine congrArg (· + _) ?_
  simp only [Family.slope, rational_total, mul_sum, sum_comm (n := c.width) (m := m)]
  rw [sum_comm]; refine sum_congr fun j hj => ?_
  rw [h ω hω j hj, sum_single _ (Nat.mod_lt j pos) fun _ _ e => sum_zero fun _ _ => by
    rw [if_neg e.symm, rational_zero, Semiring.mul_zero], mul_sum]
  exact sum_congr fun _ _ => by rw [if_pos rfl, rational_mul, rational_int]; grind only

/-- Weighted tests, at some outcomes, whose sum says that 0 > 0 or that -1 ≥ 0 (Farkas). -/
structure Cited where (outcome : Nat) (test : Test) (weight : Rat)
def combined (rows : List Cited) (f : Cited → Rat) : Rat := rows.foldr (fun row rest => row.weight * f row + rest) 0
def contradict (c : Family) (N m : Nat) (rows : List Cited) : Bool :=
  0 < c.channels && rows.all (fun row => row.outcome < N && 0 < row.weight) &&
  (every c.channels fun channel => every c.width fun i =>
    combined rows (fun row => c.slope m row.test row.outcome channel i) == 0) &&
  if rows.any (·.test.strict) then combined rows (·.test.constant) ≤ 0 else combined rows (·.test.constant) < 0
theorem contradict_spec {c : Family} {N : Nat} {W z : Nat → Nat → F} {rows : List Cited}
    (gives : c.Gives N m W z) (h : contradict c N m rows = true)
    (met : ∀ row ∈ rows, row.test.Met m (z row.outcome)) : False := by
  simp only [contradict, Bool.and_eq_true, decide_eq_true_eq, every_iff, beq_iff_eq, List.all_eq_true] at h
  have ⟨⟨⟨pos, sound⟩, flat⟩, absurd⟩ := h
  let value (rows : List Cited) := ∑ channel < c.channels, ∑ i < c.width,
    W channel i * rational (combined rows fun row => c.slope m row.test row.outcome channel i)
      + rational (combined rows (·.test.constant))
  have signs : 0 ≤ value rows ∧ (rows.any (·.test.strict) = true → 0 < value rows) := by
    clear flat absurd h
    induction rows with
    | nil =>
      refine ⟨le_of_eq ?_, nofun⟩
      simp only [value, combined, List.foldr_nil, rational_zero, Semiring.mul_zero,
        sum_zero (fun _ _ => rfl), Semiring.add_zero]
    | cons row rest ih =>
      simp only [List.forall_mem_cons] at met sound
      have step : value (row :: rest) = rational row.weight * row.test.margin m (z row.outcome) + value rest := by
        have swap (u v w : F) : u * (v * w) = v * (u * w) := by grind only
        simp only [value, margin_weights gives pos _ sound.1.1, combined, List.foldr_cons, rational_add,
          rational_mul, rational_int, Semiring.left_distrib, sum_add, mul_sum,
          swap (W _ _) (rational row.weight)]
        grind only
      have weight := (is_lt (is_nat 0) rfl).2 sound.1.2
      have := @mul_pos _ _ (row.test.margin m (z row.outcome)) weight
      have := @mul_nonneg _ _ (row.test.margin m (z row.outcome)) (Std.le_of_lt weight)
      have ih := ih met.2 sound.2
      have met := met.1
      rw [List.any_cons, step]; unfold Test.Met at met
      generalize value rest = v, rational row.weight * row.test.margin m (z row.outcome) = u at *
      grind only
  have : value rows = rational (combined rows (·.test.constant)) := by
    simp only [value]
    rw [sum_zero fun _ hc => sum_zero fun _ hi => by
      rw [flat _ hc _ hi, rational_zero, Semiring.mul_zero], AddCommMonoid.zero_add]
  rw [is_le (is_nat 0) this, is_lt (is_nat 0) this] at signs
  split at absurd
  next strict => exact Rat.not_lt.2 (of_decide_eq_true absurd) (signs.2 strict)
  next => exact Rat.not_lt.2 signs.1 (of_decide_eq_true absurd)

theorem by_weights {r s : Variable Ω} {S : Maps} {x : Sample} {c : Family} (hs : Has s x)
    (hS : Weighted S r x.size c) (W : List (List Rat)) (h : x.agrees (c.weighed W) = true) :
    reproduces r s S := by
  simp only [Sample.agrees, every_iff, beq_iff_eq, ← hs.outcomes] at h
  have ⟨f, hf, e⟩ := weighted_member hS W
  rw [reproduces, hs.size]
  exact ⟨f, hf, fun ω hω j hj => by rw [e ω hω j hj, h ω hω j hj, has_value hs]⟩

theorem by_equations {r s : Variable Ω} {S : Maps} {x : Sample} {c : Family} (hs : Has s x)
    (hS : Weighted S r x.size c) (rows : List Cited) (h : (contradict c x.outcomes x.size rows &&
      rows.all fun row => row.outcome < x.outcomes && row.test.passes x.size (x.padded row.outcome)) = true) :
    ¬ reproduces r s S := by
  simp only [Bool.and_eq_true, decide_eq_true_eq, List.all_eq_true, ← hs.outcomes] at h
  rw [reproduces, hs.size]; intro ⟨f, hf, e⟩
  have ⟨W, gives⟩ := hS.1 f hf
  exact contradict_spec gives h.1 fun row hr => (met_iff _ fun j hj =>
    (e _ (h.2 row hr).1 j hj).trans (has_value hs _ j)).2 (h.2 row hr).2

/-- Each outcome falls in one of the head's cases. A conflict is some (outcome, case) pairs that
cannot all occur. A bound splits on a pair, or charges each pair of a conflict and concedes all
the charges but one, until each outcome's cheapest case is dear enough. -/
structure Conflict where (pairs : List (Nat × Nat)) (rows : List Cited)
inductive Bound where
  | done
  | use (conflict : Nat) (weight : Rat) (rest : Bound)
  | split (outcome case : Nat) (no yes : Bound)
def charged (weight : Rat) (pair : Nat × Nat) (cost : Nat → Nat → Rat) (ω t : Nat) : Rat :=
  if ω = pair.1 ∧ t = pair.2 then cost ω t + weight else cost ω t
def cheapest : Nat → (Nat → Rat) → Rat
  | 0, f => f 0
  | n + 1, f => if cheapest n f ≤ f n then cheapest n f else f n
def Bound.holds (N count : Nat) (conflicts : List Conflict) (dear : Rat) :
    Bound → (Nat → Nat → Rat) → Rat → Bool
  | done, cost, floor => floor ≤ total N fun ω => cheapest count (cost ω)
  | use i weight rest, cost, floor => 0 ≤ weight && conflicts[i]?.any fun c =>
    rest.holds N count conflicts dear (c.pairs.foldr (charged weight) cost)
      (floor + weight * (c.pairs.length - 1))
  | split ω t no yes, cost, floor => no.holds N count conflicts dear (charged dear (ω, t) cost) floor &&
    yes.holds N count conflicts dear
      (fun ω' t' => if ω' = ω ∧ t' ≠ t then cost ω' t' + dear else cost ω' t') floor
theorem cheapest_le (f : Nat → Rat) {t : Nat} (h : t < n) : cheapest n f ≤ f t := by
  induction n with
  | zero => omega
  | succ n ih => rw [cheapest]; grind only
theorem total_charged (weight : Rat) (pair : Nat × Nat) (cost : Nat → Nat → Rat) (pick : Nat → Nat) :
    total n (fun ω => charged weight pair cost ω (pick ω)) = total n (fun ω => cost ω (pick ω))
      + if pair.1 < n ∧ pick pair.1 = pair.2 then weight else 0 := by
  induction n with
  | zero => exact (Rat.add_zero _).symm
  | succ n ih =>
    show total n _ + charged weight pair cost n (pick n) = total n _ + cost n (pick n) + _
    rw [ih, charged]; grind only
theorem bound_spec {N count : Nat} {conflicts : List Conflict} {dear : Rat} {pick : Nat → Nat}
    (picks : ∀ ω < N, pick ω < count) (avoids : ∀ c ∈ conflicts, ∃ pair ∈ c.pairs, pick pair.1 ≠ pair.2)
    {bound : Bound} {cost : Nat → Nat → Rat} {floor : Rat}
    (h : bound.holds N count conflicts dear cost floor = true) :
    floor ≤ total N fun ω => cost ω (pick ω) := by
  induction bound generalizing cost floor with
  | done =>
    refine Rat.le_trans (of_decide_eq_true h) (rational_le.1 ?_)
    simp only [rational_total]
    exact sum_le fun ω hω => rational_le.2 (cheapest_le _ (picks ω hω))
  | use i weight rest ih =>
    simp only [Bound.holds, Bool.and_eq_true, decide_eq_true_eq, Option.any_eq_true] at h
    have ⟨pos, c, found, h⟩ := h
    have (pairs : List (Nat × Nat)) : total N (fun ω => pairs.foldr (charged weight) cost ω (pick ω))
        + (if ∃ pair ∈ pairs, pick pair.1 ≠ pair.2 then weight else 0)
        ≤ total N (fun ω => cost ω (pick ω)) + weight * pairs.length := by
      clear h found ih avoids picks
      induction pairs with
      | nil => simp
      | cons pair pairs more =>
        simp only [List.foldr_cons, total_charged, List.length_cons, List.mem_cons, exists_eq_or_imp,
          Rat.natCast_add, Rat.mul_add] at more ⊢
        generalize total N _ = u, total N _ = v, weight * pairs.length = w at more ⊢
        by_cases missed : ∃ pair ∈ pairs, pick pair.1 ≠ pair.2 <;>
          simp only [missed] at more ⊢ <;> clear missed <;> grind only
    have := this c.pairs
    rw [if_pos (avoids c (List.mem_of_getElem? found))] at this
    have rest := ih h
    clear ih picks avoids; grind only
  | split ω t no yes ifNot ifSo =>
    simp only [Bound.holds, Bool.and_eq_true] at h
    by_cases e : pick ω = t
    · exact Rat.le_trans (ifSo h.2) (Std.le_of_eq (congrArg _ (funext fun _ => if_neg (by grind only))))
    · exact Rat.le_trans (ifNot h.1) (Std.le_of_eq (congrArg _ (funext fun _ => if_neg (by grind only))))

/-- Outcomes on which every test agrees are pooled under one of them. -/
def Net.caseAt (net : Net) (t : Nat) : Case := net.cases.getD t ⟨0, []⟩
def Net.bounded (net : Net) (c : Family) (pools : List Nat) (conflicts : List Conflict) (dear : Rat)
    (bound : Bound) (best : Rat) : Bool :=
  let N := net.label.outcomes
  let m := net.bottom.size
  0 < c.channels &&
  (every N fun ω => nth 0 pools ω < N && net.cases.all fun case => case.tests.all fun t =>
    every c.channels fun channel => every c.width fun i =>
      c.slope m t (nth 0 pools ω) channel i == c.slope m t ω channel i) &&
  (conflicts.all fun conflict => contradict c N m conflict.rows && conflict.rows.all fun row =>
    conflict.pairs.any fun pair => pair.1 == row.outcome && decide (row.test ∈ (net.caseAt pair.2).tests)) &&
  bound.holds N net.cases.length conflicts dear (fun pool t => total N fun ω =>
    if nth 0 pools ω = pool then net.price ω (net.caseAt t).action else 0) best
theorem bounded_spec {A : Network Ω} {net : Net} {c : Family} {pools conflicts dear bound best}
    {W : Nat → Nat → F} {z : Variable Ω} (hA : Runs A net)
    (gives : c.Gives Ω.outcomes net.bottom.size W z)
    (h : net.bounded c pools conflicts dear bound best = true) : rational best ≤ lossOn A z := by
  simp only [Net.bounded, Bool.and_eq_true, decide_eq_true_eq, every_iff, beq_iff_eq, List.all_eq_true,
    List.any_eq_true, ← hA.label.outcomes] at h
  have ⟨⟨⟨pos, pooled⟩, clash⟩, holds⟩ := h
  have ⟨pick, picks⟩ := Classical.axiomOfChoice (r := fun ω t => t < net.cases.length ∧
      net.caseAt t ∈ net.cases ∧ ∀ test ∈ (net.caseAt t).tests, test.Met net.bottom.size (z ω)) fun ω => by
    have ⟨case, mem, met⟩ := (hA.head (z ω)).1
    have ⟨t, below, e⟩ := List.getElem_of_mem mem
    have : net.caseAt t = case := by simp [Net.caseAt, below, e]
    exact ⟨t, below, this ▸ mem, this ▸ met⟩
  refine le_trans (rational_le.2 (bound_spec (pick := pick) (fun ω _ => (picks ω).1) ?_ holds)) (le_of_eq ?_)
  · refine fun conflict mem => Classical.byContradiction fun all => ?_
    refine contradict_spec gives (clash conflict mem).1 fun row hr => ?_
    have ⟨pair, hp, e, test⟩ := (clash conflict mem).2 row hr
    have : pick pair.1 = pair.2 := Classical.byContradiction fun other => all ⟨pair, hp, other⟩
    exact e ▸ (picks pair.1).2.2 _ (this ▸ test)
  · simp only [rational_total]
    rw [sum_comm]; refine sum_congr fun ω hω => ?_
    have ⟨below, same⟩ := pooled ω hω
    have ⟨_, mem, met⟩ := picks (nth 0 pools ω)
    rw [sum_single _ below fun _ _ e => by rw [if_neg e.symm, rational_zero], if_pos rfl, ← is_price hA,
      (hA.head (z ω)).2 _ mem fun t ht => ?_]
    have : t.margin net.bottom.size (z (nth 0 pools ω)) = t.margin net.bottom.size (z ω) := by
      rw [margin_weights gives pos t below, margin_weights gives pos t hω]
      exact congrArg (· + _) (sum_congr fun _ hc => sum_congr fun _ hi => by rw [same _ mem t ht _ hc _ hi])
    simpa only [Test.Met, this] using met t ht

theorem by_bounding {r : Variable Ω} {A : Network Ω} {S : Maps} {net : Net} {c : Family} (hA : Runs A net)
    (hS : Weighted S r net.bottom.size c) (W : List (List Rat)) (pools : List Nat)
    (conflicts : List Conflict) (dear : Rat) (bound : Bound) (best : Rat)
    (h : (net.lossAt (c.weighed W) ≤ best && net.bounded c pools conflicts dear bound best) = true) :
    stitchedLoss r A S = rational best := by
  simp only [Bool.and_eq_true, decide_eq_true_eq] at h
  have ⟨f, hf, e⟩ := weighted_member hS W
  refine least_eq f (hA.bottom.size ▸ hf) ((is_le (is_lossOn hA fun ω hω j hj =>
    (stitched_value hA _ ω hj).trans (e ω hω j hj)) rfl).2 h.1) fun g hg => ?_
  have ⟨W, gives⟩ := hS.1 g (hA.bottom.size ▸ hg)
  exact bounded_spec hA (fun ω hω j hj => (stitched_value hA _ ω hj).trans (gives ω hω j hj)) h.2
