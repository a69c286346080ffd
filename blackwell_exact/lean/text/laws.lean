theorem «equivalence is mutual dominance» : _ := Iff.rfl

theorem «strict dominance goes one way» : _ := Iff.rfl

theorem «incomparable means neither dominates» : _ := Iff.rfl

theorem «garbling loses» : _ := dominates_times P hK

theorem «distance is the greater deficiency» : _ := rfl

theorem «weighted distance is the greater deficiency» : _ := rfl

theorem «value is risk saved» : _ := rfl

theorem «a penalty is the loss added» : _ := rfl

theorem «a penalty is a gap and two slacks» : _ := by
  simp only [penalty, informationGap, stitchSlack, headSlack]; grind only

theorem «the bottom has no gap» : _ := Lean.Grind.AddCommGroup.sub_self _

theorem «the identity changes nothing» : _ := ⟨_, rfl, fun _ _ _ _ => rfl⟩

theorem «the identity is the only map of its class» : _ := identity_penalty hA

theorem «functions reproduce what is a function» : _ := ⟨reproduces_function, function_reproduces⟩

theorem «dominance is reflexive» : _ := dominates_refl hP

theorem «dominance is transitive» : _ := fun h => dominates_trans h.1 h.2

theorem «dominance orders risk» : _ := fun h => risk_mono h _ _ hD.1

theorem «dominance orders minimax risk» : _ := minimax_mono hQ _ hD.1

theorem «products respect dominance» : _ := fun h => product_mono h.1 h.2

theorem «copies respect dominance» : _ := fun h => copies_mono hP h.1 h.2

theorem «dominance orders power» : _ := fun h => power_mono hB hC h.2 h.1

theorem «dominance orders hockey sticks» : _ := fun h => hockey_mono hB h.2.2 h.1

theorem «dominance serves few actions» : _ := fun h loss prior _ => risk_mono h.1 loss prior h.2

theorem «the state dominates everything» : _ := ⟨P, hP, fun _ hs x _ => perfect_times P hs x⟩

theorem «everything dominates no signal» : _ := dominates_blank hP

theorem «merging like signals loses nothing» : _ := minimal_equivalent hP

theorem «garblings respect dominance» : _ := times_mono P

theorem «garblings compose» : _ :=
  times_assoc P K M ▸ equivalent_refl (stochastic_times (stochastic_times hP hK) hM)

theorem «a product dominates its factors» : _ :=
  ⟨product_left hP hQ, dominates_trans (product_comm hP hQ) (product_left hQ hP)⟩

theorem «products commute» : _ := product_comm hP hQ

theorem «products associate» : _ := product_assoc hP hQ hR

theorem «a blank factor adds nothing» : _ := fun h =>
  ⟨blank_factor hP h, dominates_trans (blank_factor hP h) (product_comm hP hQ)⟩

theorem «one copy is the experiment» : _ :=
  equivalent_trans (product_swap (stochastic_blank hP.1) hP) (equivalent_symm (product_blank hP))

theorem «blank copies are blank» : _ := copies_blank hP

theorem «copies add» : _ := fun e => e ▸ copies_add hP m n

theorem «copies multiply» : _ := fun e => e ▸ copies_mul hP m n

theorem «copies distribute» : _ := copies_product hP hQ n

theorem «mixtures respect dominance» : _ := fun h => mixture_mono t h.1 h.2.1

theorem «mixtures commute» : _ := fun h => mixture_comm hP h.2.2

theorem «a mixture lies below an upper bound» : _ := fun h => above_mixture h.2.2 h.1 h.2.1

theorem «a mixture lies above a lower bound» : _ := fun h => below_mixture t h.1 h.2.1

theorem «more of the better part is better» : _ := fun h => mixture_more h.1 h.2.1 h.2.2.1

theorem «risk is linear in mixtures» : _ := risk_mixture hP hQ _ _ hD.1

theorem «unit losses give unit risks» : _ := unit_risks hP hU.1 hU.2

theorem «some guess is right» : _ :=
  ⟨Std.lt_of_le_of_lt (risk_le_minimax hP ⟨hP.1, hp⟩) (guess_right hP), guess_right hP⟩

theorem «the state is never misnamed» : _ := never_misnamed hP.1

theorem «no error means the state is known» : _ := no_error hP

theorem «the worst case bounds the mean» : _ := risk_le_minimax hP hD

theorem «two states err by their overlap» : _ := risk_overlap hB

theorem «power lies between the size and 1» : _ := power_bounds hB

theorem «a hockey stick lies in [0, 1]» : _ := fun h => and_assoc.1 (hockey_bounds hB h)

theorem «fewer actions ask less» : _ := fun ⟨le, pos, h⟩ loss prior law => by
  rw [← risk_padded P loss prior (signals_pos hP) pos le, ← risk_padded Q loss prior (signals_pos hQ) pos le]
  exact h _ prior law

theorem «dominance with few actions is transitive» : _ := fun h loss prior law =>
  le_trans (h.2.1 loss prior law) (h.2.2 loss prior law)

theorem «a Markov chain is a garbling» : _ := markov_dominates hΩ

theorem «an independent variable says nothing» : _ := independent_blank hΩ Y X

theorem «a function of the signal is known» : _ := function_known hΩ Y X

theorem «independent signals form a product» : _ := independent_product hΩ

theorem «no rule beats the Bayes risk» : _ :=
  let ⟨f, _, best⟩ := stitched_best hA hS r
  Lean.Grind.OrderedAdd.sub_nonneg_iff.2 (best ▸ taskRisk_le hΩ hA (fed_function f r))

theorem «no head beats the Bayes risk» : _ :=
  Lean.Grind.OrderedAdd.sub_nonneg_iff.2 (taskRisk_le hΩ hA fun _ _ _ _ e => e)

theorem «dominance orders the gap» : _ := fun h =>
  sub_le (risk_mono h _ _ (Nat.zero_lt_of_lt (hA fun _ => 0))) _

theorem «dominance orders stitching by functions» : _ := functions_mono hΩ hA

theorem «a reproducing map is one candidate» : _ := reproduces_penalty hA hS

theorem «a reproducing map is a garbling» : _ := fun h => function_dominates hΩ Y (reproduces_function h)

theorem «every map is a function» : _ :=
  covers_penalty hA class_functions hS fun _ f _ => ⟨f, trivial, fun _ _ _ _ => rfl⟩

theorem «a reproducing map is a function» : _ := reproduces_function

theorem «more maps lower the penalty» : _ :=
  ⟨covers_penalty hA class_affine class_linear (covers_linear r),
    covers_penalty hA class_linear class_permutations (covers_permutations r),
    covers_penalty hA class_permutations class_identity (covers_identity r)⟩

theorem «more maps reproduce more» : _ :=
  ⟨covers_reproduces (covers_identity r), covers_reproduces (covers_permutations r),
    covers_reproduces (covers_linear r)⟩

theorem «affine maps compose» : _ := fun h => covers_penalty hA class_affine class_affine (affine_compose h)

theorem «linear maps compose» : _ := fun h => covers_penalty hA class_linear class_linear (linear_compose h)

theorem «a mismatch bounds the deficiency» : _ := mismatch_bounds hΩ Y r s

theorem «a deficiency lies in [0, 1)» : _ := deficiency_bounds hP hQ

theorem «dominance is zero deficiency» : _ := ⟨fun h => deficiency_le hP.1 (near_zero.2 h),
  fun h => near_zero.1 (near_mono (fun _ _ => h) (near_deficiency hP hQ))⟩

theorem «deficiency obeys the triangle inequality» : _ :=
  deficiency_le hP.1 (near_trans (near_deficiency hP hQ) (near_deficiency hQ hR))

theorem «deficiency bounds the gap in risk» : _ :=
  mean_const hU.1.2 (deficiency P Q) ▸ near_gap hP hQ hU.1 hU.2 (near_deficiency hP hQ)

theorem «deficiency bounds the gap in minimax risk» : _ := deficiency_minimax hP hQ hU.2 hU.1.1

theorem «deficiencies of factors add at most» : _ :=
  deficiency_le hP.1 (near_product hQ hR (near_deficiency hP hQ) (near_deficiency hR hT))

theorem «deficiencies of copies add at most» : _ :=
  deficiency_le hP.1 (near_copies hP hQ (near_deficiency hP hQ) n)

theorem «deficiency is convex in mixtures» : _ := fun h =>
  deficiency_le hP.1 (near_mixture h (near_deficiency hP hQ) (near_deficiency hR hT))

theorem «a mean deficiency is at most the worst» : _ :=
  let ⟨_, _, signs, e⟩ := near_weighted hP hQ hp
  ⟨e ▸ const_le_mean hp fun s _ => signs s,
    mean_const hp (deficiency P Q) ▸ weighted_le hp (near_deficiency hP hQ)⟩

theorem «weighted deficiency obeys the triangle inequality» : _ := by
  have ⟨_, first, _, e⟩ := near_weighted hP hQ hp
  have ⟨_, second, _, g⟩ := near_weighted hQ hR hp
  simpa only [e, g, Lean.Grind.Semiring.left_distrib, sum_add] using weighted_le hp (near_trans first second)

theorem «weighted deficiency bounds the gap in risk» : _ :=
  let ⟨_, near, _, e⟩ := near_weighted hP hQ hU.1.2
  e ▸ near_gap hP hQ hU.1 hU.2 near

theorem «the uniform prior misses no state» : _ := uniform_deficiency hP hQ

theorem «dominance gives the max-case order» : _ := fun ⟨K, hK, e⟩ => ⟨K, fun x hx => (hK.2 x hx).1, e⟩

theorem «the max-case order gives the privacy order» : _ := maxCase_privacy

theorem «the max-case order is transitive» : _ := fun h => maxCase_trans h.1 h.2

theorem «the privacy order is transitive» : _ := fun h s hs t ht c odds =>
  h.2 s hs t ht c (h.1 s hs t ht c odds)

theorem «a garbling's rows are mixed by its input» : _ := ⟨P, hP, fun _ _ _ _ => rfl⟩

theorem «the input order is reflexive» : _ :=
  ⟨perfect _, stochastic_perfect hH.1, fun _ hs x _ => perfect_times H hs x⟩

theorem «the input order is transitive» : _ := fun h => input_trans h.1 h.2

theorem «the input order gives inclusion» : _ := fun ⟨_, hK, e⟩ =>
  includes_once hK (stochastic_perfect (signals_pos hH))
    fun s hs x hx => (times_perfect _ s hx).trans (e s hs x hx)

theorem «dominance gives inclusion» : _ := fun ⟨_, hT, e⟩ =>
  includes_once (stochastic_perfect hP.1) hT
    fun s hs y hy => by rw [times_assoc, perfect_times _ hs, e s hs y hy]

theorem «inclusion is transitive» : _ := fun h => includes_trans h.1 h.2

theorem «a guess at the state simulates anything» : _ :=
  let ⟨_, mean, e⟩ := risk_attained P zeroOne p (signals_pos hP) hP.1
  let ⟨_, worst, le⟩ := minimax_rule hP zeroOne hP.1
  ⟨e ▸ weighted_le hp (near_guess hP hQ mean),
    deficiency_le hP.1 (near_mono le (near_guess hP hQ worst))⟩

theorem «perfect privacy tells nothing» : _ := fun h => by
  refine ⟨ignoring (P 0), ⟨by omega, fun _ _ => hP.2 0 hP.1⟩, fun s hs y hy => ?_⟩
  have odds := h 0 hP.1 s hs 1 (fun _ _ => by simp only [blank]; grind only) y hy
  rw [times_ignoring (stochastic_blank hP.1) hs]; clear h; grind only
