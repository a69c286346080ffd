theorem le_max_left (x y : F) : x ≤ max x y := (max_le.1 (le_refl _)).1

theorem le_max_right (x y : F) : y ≤ max x y := (max_le.1 (le_refl _)).2

theorem hockey_mono {P : Matrix 2 n} {Q : Matrix 2 m} {t u : F} (hP : Stochastic P) (le : t ≤ u) :
    dominates P Q → hockeyStick Q u ≤ hockeyStick P t := by
  intro ⟨K, hK, e⟩
  refine le_trans (sum_le (g := fun y => ∑ x < n, K x y * max (P 0 x - t * P 1 x) 0) fun y hy => ?_)
    (le_of_eq ((sum_comm _).trans (sum_congr fun x hx => mean_const (hK.2 x hx) _)))
  refine max_le.2 ⟨?_, sum_nonneg fun x hx => mul_nonneg ((hK.2 x hx).1 y hy) (le_max_right _ _)⟩
  rw [← e 0 (by omega) y hy, ← e 1 (by omega) y hy, times_apply, times_apply, mul_sum, ← sum_sub]
  refine sum_le fun x hx => le_trans (y := K x y * (P 0 x - u * P 1 x)) (le_of_eq (by clear e; grind only))
    (mul_le ((hK.2 x hx).1 y hy) (le_trans ?_ (le_max_left _ _)))
  have := mul_le ((hP.2 1 (by omega)).1 x hx) le; clear e; grind only

theorem hockey_bounds {P : Matrix 2 n} {t : F} (hP : Stochastic P) (ht : 0 ≤ t) :
    (0 ≤ hockeyStick P t ∧ hockeyStick P t ≤ 1) ∧ 1 - t ≤ hockeyStick P t := by
  have first := hP.2 0 (by omega); have second := hP.2 1 (by omega)
  refine ⟨⟨sum_nonneg fun _ _ => le_max_right _ _, first.2 ▸ sum_le fun x hx => max_le.2 ⟨?_, first.1 x hx⟩⟩,
    le_trans (le_of_eq ?_) (sum_le fun _ _ => le_max_left _ _)⟩
  · have := mul_nonneg ht (second.1 x hx); grind only
  · rw [sum_sub, ← mul_sum, first.2, second.2, Semiring.mul_one]

theorem risk_overlap {P : Matrix 2 n} (hP : Stochastic P) :
    2 * risk P zeroOne (uniform 2) = 1 - hockeyStick P 1 := by
  have ⟨act, h⟩ := best_exists P zeroOne (uniform 2) (by omega)
  rw [risk_of_best (signals_pos hP) h, mul_sum]
  refine Eq.trans ?_ ((sum_sub _ _).trans (congrArg (· - _) (hP.2 0 (by omega)).2))
  refine sum_congr fun x hx => ?_
  have each (b) : 2 * share P zeroOne (uniform 2) x b = (if b = 0 then 0 else P 0 x) + if b = 1 then 0 else P 1 x := by
    clear h; simp only [share, sum, uniform, zeroOne]; grind only
  have ⟨below, best⟩ := h x hx
  have := best 0 (by omega); have := best 1 (by omega); have := each 0; have := each 1
  clear h best each
  obtain e | e : act x = 0 ∨ act x = 1 := by omega
  all_goals rw [max_def]; grind only

theorem even_test {P : Matrix 2 n} {t : F} (hP : Stochastic P) (ht : 0 ≤ t ∧ t ≤ 1) :
    ∃ T : Matrix n 2, (Stochastic T ∧ (P ⬝ T) 0 1 ≤ t) ∧ (P ⬝ T) 1 0 = 1 - t := by
  refine ⟨ignoring fun b => if b = 0 then 1 - t else t, ⟨⟨signals_pos hP, fun _ _ => ?_⟩, ?_⟩, ?_⟩
  · simp only [IsLaw, ignoring, sum]; grind only
  all_goals rw [times_ignoring hP (by omega)]; grind only

theorem power_attained {P : Matrix 2 n} {t : F} (hP : Stochastic P) (ht : 0 ≤ t ∧ t ≤ 1) :
    Attained (fun T : Matrix n 2 => Stochastic T ∧ (P ⬝ T) 0 1 ≤ t) fun T => (P ⬝ T) 1 0 :=
  convex_attained (convex_linear (linear_times P 1 (by omega)))
    (convex_linear (linear_less (linear_times P 0 (y := 1) (by omega)) t))
    (fun _ => and_congr_right fun _ => by grind only) (let ⟨T, h, _⟩ := even_test hP ht; ⟨T, h⟩)

theorem power_bounds {P : Matrix 2 n} {t : F} (hP : Stochastic P) (ht : 0 ≤ t ∧ t ≤ 1) :
    t ≤ bestPower P t ∧ bestPower P t ≤ 1 := by
  have ⟨T, ok, e⟩ := even_test hP ht
  have upper := least_le (power_attained hP ht) T ok
  have ⟨best, ok, g⟩ := least_attained (power_attained hP ht)
  have := ((stochastic_times hP ok.1).2 1 (by omega)).1 0 (by omega)
  rw [bestPower]; rw [g] at upper ⊢; clear g; grind only

theorem power_mono {P : Matrix 2 n} {Q : Matrix 2 m} {t u : F} (hP : Stochastic P) (hQ : Stochastic Q)
    (h : 0 ≤ u ∧ u ≤ t ∧ t ≤ 1) : dominates P Q → bestPower Q u ≤ bestPower P t := by
  intro ⟨K, hK, e⟩
  have ⟨T, ⟨hT, size⟩, g⟩ := least_attained (power_attained hQ ⟨h.1, le_trans h.2.1 h.2.2⟩)
  have same (s) (hs : s < 2) (b) : (P ⬝ (K ⬝ T)) s b = (Q ⬝ T) s b := by
    rw [← times_assoc, times_congr (e s hs)]
  have := least_le (power_attained hP ⟨le_trans h.1 h.2.1, h.2.2⟩) (K ⬝ T)
    ⟨stochastic_times hK hT, same 0 (by omega) 1 ▸ le_trans size h.2.1⟩
  rw [same 1 (by omega)] at this
  rw [bestPower, bestPower, g]; clear g same e; generalize least _ _ = v at *; grind only
