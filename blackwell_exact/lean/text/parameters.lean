theorem is_cons {α β : Type} {f : α → β} {x : β} {rest : List β} {q : α} {l : List α} (h : x = f q)
    (g : rest = l.map f) : x :: rest = (q :: l).map f := h ▸ g ▸ rfl

theorem is_nil {α β : Type} {f : α → β} : [] = ([] : List α).map f := rfl

theorem is_entrywise {rows : List (List F)} {l : List (List Rat)} (h : rows = l.map (List.map rational)) :
    Is (entrywise k n rows) ⟨k, n, entries l⟩ := by
  refine ⟨rfl, rfl, fun s x => Eq.trans ?_ (is_table s x)⟩
  simp only [entrywise, table, vector, h, List.getD_eq_getElem?_getD, List.getElem?_map]
  cases l[s]? with
  | none => exact rational_zero.symm
  | some row => simp only [Option.map_some, Option.getD_some, List.getElem?_map, ← rational_zero, Option.getD_map]

theorem rational_numeral (i : Nat) : rational (no_index (OfNat.ofNat i)) = (OfNat.ofNat i : F) :=
  (is_nat i).symm

/-- With u and v the distances to the ends of an interval, each term is positive inside it. -/
def polynomial (u v : F) : List Nat → F
  | [] => 0
  | c :: rest => c * v ^ rest.length + u * polynomial u v rest
theorem polynomial_sign {u v : F} (hu : 0 < u) (hv : 0 < v) (l : List Nat) :
    0 ≤ polynomial u v l ∧ (l.any (0 < ·) = true → 0 < polynomial u v l) := by
  have power (i : Nat) : 0 < v ^ i := by
    induction i with
    | zero => rw [Semiring.pow_zero]; exact OrderedRing.zero_lt_one
    | succ i ih => rw [Semiring.pow_succ]; exact mul_pos ih hv
  induction l with
  | nil => exact ⟨le_refl _, nofun⟩
  | cons c rest ih =>
    have first := mul_nonneg (OrderedRing.natCast_nonneg (a := c)) (Std.le_of_lt (power rest.length))
    have more := fun h => mul_pos (OrderedRing.pos_natCast_of_pos c h) (power rest.length)
    have second := mul_nonneg (Std.le_of_lt hu) ih.1
    have later := fun h => mul_pos hu (ih.2 h)
    rw [polynomial, List.any_cons]; clear ih power
    generalize c * v ^ rest.length = x, u * polynomial u v rest = y at *
    grind only

/-- A garbling whose entries are such polynomials over one denominator. -/
theorem by_polynomials {P : Matrix k n} {Q : Matrix k m} (u v : F) (hu : 0 < u) (hv : 0 < v)
    (tops : List (List (List Nat))) (bottom : List Nat) (pos : (0 < n && bottom.any (0 < ·)) = true)
    (rows : ∀ x < n, ∑ y < m, polynomial u v ((tops.getD x []).getD y []) = polynomial u v bottom)
    (h : ∀ s < k, ∀ y < m,
      ∑ x < n, P s x * polynomial u v ((tops.getD x []).getD y []) = Q s y * polynomial u v bottom) :
    dominates P Q := by
  simp only [Bool.and_eq_true, decide_eq_true_eq] at pos
  have above := (polynomial_sign hu hv bottom).2 pos.2
  have cancel := Field.mul_inv_cancel (Std.ne_of_lt above).symm
  refine ⟨⟨fun x y => polynomial u v ((tops.getD x []).getD y []) * (polynomial u v bottom)⁻¹⟩,
    ⟨pos.1, fun x hx => ⟨fun _ _ => mul_nonneg (polynomial_sign hu hv _).1 (Std.le_of_lt (inv_pos above)), ?_⟩⟩,
    fun s hs y hy => ?_⟩
  · dsimp only; rw [← sum_mul, rows x hx, cancel]
  · simp only [times_apply, ← Semiring.mul_assoc, ← sum_mul, h s hs y hy]
    rw [Semiring.mul_assoc, cancel, Semiring.mul_one]
