theorem rational_add (p q : Rat) : rational (p + q) = rational p + rational q :=
  Field.NormNum.ofRat_add p q

theorem rational_sub (p q : Rat) : rational (p - q) = rational p - rational q :=
  Field.NormNum.ofRat_sub p q

theorem rational_mul (p q : Rat) : rational (p * q) = rational p * rational q :=
  Field.NormNum.ofRat_mul p q

theorem rational_div (p q : Rat) : rational (p / q) = rational p / rational q :=
  Field.NormNum.ofRat_div p q

theorem rational_nat (i : Nat) : rational (i : Rat) = i := (Field.NormNum.natCast_eq i).symm

theorem rational_int (i : Int) : rational (i : Rat) = i := (Field.NormNum.intCast_eq i).symm

theorem is_nat (i : Nat) : (OfNat.ofNat i : F) = rational (OfNat.ofNat i) :=
  Field.NormNum.ofNat_eq i

theorem rational_zero : rational 0 = 0 := (is_nat 0).symm

theorem rational_one : rational 1 = 1 := (is_nat 1).symm

theorem rational_nonneg {q : Rat} : 0 ≤ rational q ↔ 0 ≤ q := by
  have den : (0 : F) < q.den := OrderedRing.pos_natCast_of_pos _ q.den_pos
  rw [← Rat.num_nonneg, rational, Field.div_eq_mul_inv,
    Field.IsOrdered.le_mul_inv_iff_mul_le _ _ den, Semiring.zero_mul]
  exact ⟨fun h => OrderedRing.le_of_intCast_le_intCast (R := F) _ _
    (by rwa [Ring.intCast_zero]), OrderedRing.nonneg_intCast_of_nonneg _⟩

theorem rational_le {p q : Rat} : rational p ≤ rational q ↔ p ≤ q := by
  rw [← OrderedAdd.sub_nonneg_iff, ← rational_sub, rational_nonneg,
    OrderedAdd.sub_nonneg_iff]

theorem rational_lt {p q : Rat} : rational p < rational q ↔ p < q := by
  rw [← Std.not_le, rational_le, Rat.not_le]

theorem rational_eq {p q : Rat} : rational p = rational q ↔ p = q :=
  ⟨fun h => Rat.le_antisymm (rational_le.1 (le_of_eq h)) (rational_le.1 (le_of_eq h.symm)),
    congrArg _⟩

theorem rational_ite (c : Prop) [Decidable c] (p q : Rat) :
    rational (if c then p else q) = if c then rational p else rational q := by split <;> rfl

theorem is_add {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) :
    x + y = rational (p + q) := by rw [h, g, rational_add]

theorem is_sub {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) :
    x - y = rational (p - q) := by rw [h, g, rational_sub]

theorem is_mul {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) :
    x * y = rational (p * q) := by rw [h, g, rational_mul]

theorem is_div {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) :
    x / y = rational (p / q) := by rw [h, g, rational_div]

theorem is_neg {x : F} {p : Rat} (h : x = rational p) : -x = rational (-p) :=
  h ▸ (Field.NormNum.ofRat_neg p).symm

theorem is_pow {x : F} {p : Rat} (h : x = rational p) (i : Nat) : x ^ i = rational (p ^ i) :=
  h ▸ (Field.NormNum.ofRat_npow p i).symm

theorem is_max {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) :
    max x y = rational (if p ≤ q then q else p) := by
  simp only [h, g, max_def, rational_le, rational_ite]

theorem is_min {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) :
    min x y = rational (if p ≤ q then p else q) := by
  simp only [h, g, min_def, rational_le, rational_ite]

theorem is_abs {x : F} {p : Rat} (h : x = rational p) :
    abs x = rational (if p ≤ -p then -p else p) := is_max h (is_neg h)

theorem is_le {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) : x ≤ y ↔ p ≤ q :=
  h ▸ g ▸ rational_le

theorem is_lt {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) : x < y ↔ p < q :=
  h ▸ g ▸ rational_lt

theorem is_eq {x y : F} {p q : Rat} (h : x = rational p) (g : y = rational q) : x = y ↔ p = q :=
  h ▸ g ▸ rational_eq

/-- Lean's kernel runs these loops. They use bare recursors, which it runs fastest. -/
def every (n : Nat) (test : Nat → Bool) : Bool :=
  Nat.rec true (fun i rest => Bool.rec false rest (test i)) n
theorem every_iff {test : Nat → Bool} : every n test = true ↔ ∀ i < n, test i = true := by
  induction n with
  | zero => exact ⟨fun _ _ h => absurd h (Nat.not_lt_zero _), fun _ => rfl⟩
  | succ n ih =>
    show Bool.rec false (every n test) (test n) = true ↔ _
    rw [Nat.forall_lt_succ_right, ← ih]; cases test n <;> simp

def nth {α : Type} (default : α) (l : List α) : Nat → α :=
  List.rec (fun _ => default) (fun first _ rest i => Nat.rec first (fun j _ => rest j) i) l
theorem nth_eq {α : Type} (default : α) (l : List α) (i : Nat) : l.getD i default = nth default l i := by
  induction l generalizing i with
  | nil => rfl
  | cons _ _ ih => cases i; rfl; exact ih _

def total (n : Nat) (f : Nat → Rat) : Rat := Nat.rec 0 (fun i rest => rest + f i) n
theorem rational_total (f : Nat → Rat) : rational (total n f) = ∑ i < n, rational (f i) := by
  induction n with
  | zero => exact rational_zero
  | succ n ih => exact (rational_add (total n f) _).trans (by rw [ih, sum])

def wholeTotal (n : Nat) (f : Nat → Nat) : Nat := Nat.rec 0 (fun i rest => Nat.add rest (f i)) n
theorem cast_wholeTotal (f : Nat → Nat) : (wholeTotal n f : F) = ∑ i < n, (f i : F) := by
  induction n with
  | zero => exact Semiring.natCast_zero
  | succ n ih => exact (Semiring.natCast_add (wholeTotal n f) _).trans (by rw [ih, sum])

def nonneg (n : Nat) (f : Nat → Rat) : Bool :=
  every n fun i => Int.rec (fun _ => true) (fun _ => false) (f i).num
theorem nonneg_num {f : Nat → Rat} (h : nonneg n f = true) {i : Nat} (hi : i < n) :
    0 ≤ (f i).num := by
  have := every_iff.1 h i hi
  generalize (f i).num = top at this
  cases top; exact Int.natCast_nonneg _; cases this

def scale (n : Nat) (f : Nat → Rat) : Nat := Nat.rec 1 (fun i rest => Nat.lcm (f i).den rest) n
def scaled (n : Nat) (f : Nat → Rat) (i : Nat) : Nat :=
  Nat.mul (f i).num.natAbs (Nat.div (scale n f) (f i).den)
theorem scale_spec (f : Nat → Rat) : 0 < scale n f ∧ ∀ i < n, (f i).den ∣ scale n f := by
  induction n with
  | zero => exact ⟨Nat.one_pos, nofun⟩
  | succ n ih => exact ⟨Nat.lcm_pos (f n).den_pos ih.1, Nat.forall_lt_succ_right.2
      ⟨fun i hi => Nat.dvd_trans (ih.2 i hi) (Nat.dvd_lcm_right _ _), Nat.dvd_lcm_left _ _⟩⟩
theorem scaled_spec {f : Nat → Rat} (h : nonneg n f = true) {i : Nat} (hi : i < n) :
    rational (f i) = (scaled n f i : F) * (scale n f : F)⁻¹ := by
  have ⟨pos, dvd⟩ := scale_spec (n := n) f
  have top : ((f i).num.natAbs : F) = ((f i).num : F) := by
    rw [← Ring.intCast_natCast, Int.natAbs_of_nonneg (nonneg_num h hi)]
  show _ = (((f i).num.natAbs * (scale n f / (f i).den) : Nat) : F) * _
  rw [Semiring.natCast_mul, top, rational, Field.natCast_div_of_dvd (dvd i hi)
    (Field.natCast_ne_zero (f i).den_nz)]
  have := Field.mul_inv_cancel
    (Field.natCast_ne_zero (α := F) (Nat.ne_of_gt pos))
  simp only [Field.div_eq_mul_inv]
  generalize (scale n f : F)⁻¹ = u, ((f i).den : F)⁻¹ = v at *
  grind only

/-- The sum of f i * g i, in whole numbers if none is negative. -/
def inner (n : Nat) (f g : Nat → Rat) : Rat :=
  if nonneg n f && nonneg n g then
    mkRat (Int.ofNat (wholeTotal n fun i => Nat.mul (scaled n f i) (scaled n g i)))
      (Nat.mul (scale n f) (scale n g))
  else total n fun i => f i * g i
theorem rational_inner (f g : Nat → Rat) :
    rational (inner n f g) = ∑ i < n, rational (f i) * rational (g i) := by
  unfold inner; split
  next h =>
    have ⟨hf, hg⟩ := Bool.and_eq_true_iff.1 h
    rw [Rat.mkRat_eq_div, rational_div, rational_int, rational_nat, Int.ofNat_eq_natCast,
      Ring.intCast_natCast, cast_wholeTotal, sum_div]
    refine sum_congr fun i hi => ?_
    simp only [scaled_spec hf hi, scaled_spec hg hi, Nat.mul_eq, Semiring.natCast_mul,
      Field.div_eq_mul_inv, Field.inv_mul]
    generalize (scale n f : F)⁻¹ = u, (scale n g : F)⁻¹ = v
    grind only
  next => simp only [rational_total, rational_mul]

theorem is_value {x : F} {p q : Rat} (h : x = rational p) (e : p = q) : x = rational q := e ▸ h
