theorem mul_nonneg {x y : F} (hx : 0 ≤ x) (hy : 0 ≤ y) : 0 ≤ x * y :=
  OrderedRing.mul_nonneg hx hy

theorem mul_pos {x y : F} (hx : 0 < x) (hy : 0 < y) : 0 < x * y :=
  OrderedRing.mul_pos hx hy

theorem mul_le {c x y : F} (hc : 0 ≤ c) (h : x ≤ y) : c * x ≤ c * y :=
  OrderedRing.mul_le_mul_of_nonneg_left h hc

theorem inv_pos {x : F} (h : 0 < x) : 0 < x⁻¹ := Field.IsOrdered.inv_pos_iff.2 h

theorem div_nonneg {x y : F} (hx : 0 ≤ x) (hy : 0 ≤ y) : 0 ≤ x / y := by
  rw [Field.div_eq_mul_inv]
  exact mul_nonneg hx (Field.IsOrdered.inv_nonneg_iff.2 hy)

theorem le_refl (x : F) : x ≤ x := Std.le_refl x

theorem le_trans {x y z : F} (h : x ≤ y) (g : y ≤ z) : x ≤ z := Std.le_trans h g

theorem le_of_eq {x y : F} (h : x = y) : x ≤ y := h ▸ le_refl x

theorem max_def (x y : F) : max x y = if x ≤ y then y else x := rfl

theorem min_def (x y : F) : min x y = if x ≤ y then x else y := rfl

theorem abs_def (x : F) : abs x = if x ≤ -x then -x else x := rfl

theorem sum_congr {f g : Nat → F} (h : ∀ i < n, f i = g i) : sum n f = sum n g := by
  induction n with
  | zero => rfl
  | succ n ih => rw [sum, sum, ih fun i hi => h i (by omega), h n (by omega)]

theorem sum_le {f g : Nat → F} (h : ∀ i < n, f i ≤ g i) : sum n f ≤ sum n g := by
  induction n with
  | zero => exact le_refl _
  | succ n ih => exact OrderedAdd.add_le_add (ih fun i hi => h i (by omega)) (h n (by omega))

theorem sum_zero {f : Nat → F} (h : ∀ i < n, f i = 0) : sum n f = 0 := by
  rw [sum_congr h]; clear h
  induction n <;> simp only [sum, Semiring.add_zero, *]

theorem sum_nonneg {f : Nat → F} (h : ∀ i < n, 0 ≤ f i) : 0 ≤ sum n f :=
  le_trans (le_of_eq (sum_zero fun _ _ => rfl).symm) (sum_le h)

theorem sum_add (f g : Nat → F) : ∑ i < n, (f i + g i) = sum n f + sum n g := by
  induction n <;> simp only [sum] <;> grind only

theorem sum_sub (f g : Nat → F) : ∑ i < n, (f i - g i) = sum n f - sum n g := by
  induction n <;> simp only [sum] <;> grind only

theorem mul_sum (c : F) (f : Nat → F) : c * sum n f = ∑ i < n, c * f i := by
  induction n <;> simp only [sum, Semiring.mul_zero, Semiring.left_distrib, *]

theorem sum_mul (c : F) (f : Nat → F) : sum n f * c = ∑ i < n, f i * c := by
  induction n <;> simp only [sum, Semiring.zero_mul, Semiring.right_distrib, *]

theorem sum_div (c : F) (f : Nat → F) : sum n f / c = ∑ i < n, f i / c := by
  simp only [Field.div_eq_mul_inv, sum_mul]

theorem sum_comm (f : Nat → Nat → F) : ∑ i < n, ∑ j < m, f i j = ∑ j < m, ∑ i < n, f i j := by
  induction n with
  | zero => exact (sum_zero fun _ _ => rfl).symm
  | succ n ih => simp only [sum, sum_add, ih]

theorem sum_single {f : Nat → F} (j : Nat) (hj : j < n) (h : ∀ i < n, i ≠ j → f i = 0) :
    sum n f = f j := by
  induction n with
  | zero => omega
  | succ n ih =>
    by_cases e : j = n
    · rw [sum, sum_zero fun i hi => h i (by omega) (by omega), e, AddCommMonoid.zero_add]
    · rw [sum, ih (by omega) fun i hi => h i (by omega), h n (by omega) (by omega),
        Semiring.add_zero]

theorem sum_const (c : F) : ∑ _i < n, c = n * c := by
  induction n <;> simp only [sum] <;> grind only

theorem le_sum {f : Nat → F} (h : ∀ i < n, 0 ≤ f i) {j : Nat} (hj : j < n) : f j ≤ sum n f :=
  le_trans (le_of_eq (by rw [sum_single j hj fun i _ e => if_neg e, if_pos rfl]))
    (sum_le (f := fun i => if i = j then f j else 0) (by grind only))

theorem sum_append (f : Nat → F) : sum (n + m) f = sum n f + ∑ j < m, f (n + j) := by
  induction m with
  | zero => exact (Semiring.add_zero _).symm
  | succ m ih => rw [← Nat.add_assoc, sum, sum, ih, Semiring.add_assoc]

theorem pair_div {i j : Nat} (h : j < m) : (i * m + j) / m = i := by
  rw [Nat.add_comm, Nat.add_mul_div_right _ _ (by omega), Nat.div_eq_of_lt h, Nat.zero_add]

theorem pair_mod {i j : Nat} (h : j < m) : (i * m + j) % m = j := Nat.mul_add_mod_of_lt h

theorem pair_lt {i j : Nat} (hi : i < n) (hj : j < m) : i * m + j < n * m := by
  have := Nat.mul_le_mul_right m (Nat.succ_le_of_lt hi)
  rw [Nat.succ_mul] at this; omega

theorem parts_lt {z : Nat} (h : z < n * m) : z / m < n ∧ z % m < m :=
  ⟨Nat.div_lt_of_lt_mul (Nat.mul_comm n m ▸ h), Nat.mod_lt _ (Nat.pos_of_lt_mul_left h)⟩

theorem sum_pairs (f : Nat → Nat → F) :
    ∑ z < (n * m), f (z / m) (z % m) = ∑ i < n, ∑ j < m, f i j := by
  induction n with
  | zero => rw [Nat.zero_mul]; rfl
  | succ n ih =>
    rw [Nat.succ_mul, sum_append, ih, sum]
    exact congrArg _ (sum_congr fun j h => by rw [pair_div h, pair_mod h])

theorem le_greatest (f : Nat → F) {i : Nat} (h : i < n) : f i ≤ greatest n f := by
  induction n with
  | zero => omega
  | succ n ih => rw [greatest, max_def]; grind only

theorem greatest_attained (f : Nat → F) (h : 0 < n) : ∃ i < n, greatest n f = f i := by
  induction n with
  | zero => omega
  | succ n ih =>
    rw [greatest, max_def]; split
    · exact ⟨n, by omega, rfl⟩
    · cases n with
      | zero => exact ⟨0, h, rfl⟩
      | succ n => obtain ⟨i, hi, e⟩ := ih (by omega); exact ⟨i, by omega, e⟩

theorem greatest_le {f : Nat → F} {v : F} (hn : 0 < n) (h : ∀ i < n, f i ≤ v) :
    greatest n f ≤ v := by
  obtain ⟨i, hi, e⟩ := greatest_attained f hn
  exact e ▸ h i hi

def Attained {α : Type} (allowed : α → Prop) (cost : α → F) : Prop :=
  ∃ x, allowed x ∧ ∀ y, allowed y → cost x ≤ cost y

theorem least_eq {α : Type} {allowed : α → Prop} {cost : α → F} {v : F} (x : α) (hx : allowed x)
    (upper : cost x ≤ v) (lower : ∀ y, allowed y → v ≤ cost y) : least allowed cost = v := by
  obtain ⟨⟨y, hy, e⟩, h⟩ := Classical.epsilon_spec_aux ⟨0⟩
    (fun v => (∃ x, allowed x ∧ cost x = v) ∧ ∀ x, allowed x → v ≤ cost x)
    ⟨v, ⟨x, hx, Std.le_antisymm upper (lower x hx)⟩, lower⟩
  exact Std.le_antisymm (le_trans (h x hx) upper) (le_trans (lower y hy) (le_of_eq e))

theorem least_attained {α : Type} {allowed : α → Prop} {cost : α → F} (h : Attained allowed cost) :
    ∃ x, allowed x ∧ least allowed cost = cost x :=
  let ⟨x, hx, best⟩ := h; ⟨x, hx, least_eq x hx (le_refl _) best⟩

theorem least_le {α : Type} {allowed : α → Prop} {cost : α → F} (h : Attained allowed cost)
    (y : α) (hy : allowed y) : least allowed cost ≤ cost y :=
  let ⟨x, hx, best⟩ := h; least_eq x hx (le_refl _) best ▸ best y hy

theorem least_of_list {α : Type} (l : List α) (allowed : α → Prop) (cost : α → F)
    (h : ∃ x ∈ l, allowed x) : Attained (fun x => x ∈ l ∧ allowed x) cost := by
  induction l with
  | nil => simp at h
  | cons z l ih =>
    by_cases rest : ∃ x ∈ l, allowed x
    · obtain ⟨x, hx, best⟩ := ih rest
      by_cases allowed z ∧ cost z ≤ cost x
      · exact ⟨z, by grind only [List.mem_cons]⟩
      · exact ⟨x, by grind only [List.mem_cons]⟩
    · exact ⟨z, by grind only [List.mem_cons]⟩

theorem least_below (cost : Nat → F) (h : 0 < n) : ∃ i < n, ∀ j < n, cost i ≤ cost j := by
  obtain ⟨i, hi, e⟩ := greatest_attained (fun i => -cost i) h
  exact ⟨i, hi, fun j hj => by have := le_greatest (fun i => -cost i) hj; grind only⟩

theorem law_pos {p : Nat → F} (h : IsLaw n p) : 0 < n :=
  Nat.pos_of_ne_zero fun e => by subst e; exact Field.zero_ne_one h.2

theorem mean_const {p : Nat → F} (h : IsLaw n p) (c : F) : ∑ i < n, p i * c = c := by
  rw [← sum_mul, h.2, Semiring.one_mul]

theorem mean_le {p f g : Nat → F} (hp : IsLaw n p) (h : ∀ i < n, f i ≤ g i) :
    ∑ i < n, p i * f i ≤ ∑ i < n, p i * g i :=
  sum_le fun i hi => mul_le (hp.1 i hi) (h i hi)

theorem mean_le_const {p f : Nat → F} {c : F} (hp : IsLaw n p) (h : ∀ i < n, f i ≤ c) :
    ∑ i < n, p i * f i ≤ c :=
  le_trans (mean_le hp h) (le_of_eq (mean_const hp c))

theorem const_le_mean {p f : Nat → F} {c : F} (hp : IsLaw n p) (h : ∀ i < n, c ≤ f i) :
    c ≤ ∑ i < n, p i * f i :=
  le_trans (le_of_eq (mean_const hp c).symm) (mean_le hp h)

theorem mean_le_greatest {p : Nat → F} (hp : IsLaw n p) (f : Nat → F) :
    ∑ i < n, p i * f i ≤ greatest n f :=
  mean_le_const hp fun _ h => le_greatest f h
