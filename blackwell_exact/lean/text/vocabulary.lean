/-- The state itself, or with probability e a last signal that says nothing. -/
def erasure (k : Nat) (e : F) : Matrix k (k + 1) :=
  ⟨fun s x => if x = k then e else if x = s then 1 - e else 0⟩

/-- The binary erasure channel. -/
def bec (e : F) : Matrix 2 3 := erasure 2 e

/-- The binary symmetric channel. -/
def bsc (e : F) : Matrix 2 2 := ⟨fun s x => if x = s then 1 - e else e⟩

/-- Only the second state is ever misreported. -/
def zChannel (e : F) : Matrix 2 2 :=
  ⟨fun s x => if s = 0 then (if x = 0 then 1 else 0) else if x = 0 then e else 1 - e⟩

/-- The signal is the state. -/
def perfect (k : Nat) : Matrix k k := ⟨fun s x => if x = s then 1 else 0⟩

/-- One signal, which says nothing. -/
def blank (k : Nat) : Matrix k 1 := ⟨fun _ _ => 1⟩

/-- Both signals, independent given the state. The pair (x, y) has the number x * m + y. -/
def product (P : Matrix k n) (Q : Matrix k m) : Matrix k (n * m) :=
  ⟨fun s z => P s (z / m) * Q s (z % m)⟩

/-- Independent draws. A signal here is the whole sequence, where blackwell keeps its counts. -/
def copies (P : Matrix k n) : (draws : Nat) → Matrix k (n ^ draws)
  | 0 => blank k
  | draws + 1 => product (copies P draws) P

/-- Run P with probability t, and otherwise Q, and see which was run. -/
def mixture (P : Matrix k n) (Q : Matrix k m) (t : F) : Matrix k (n + m) :=
  ⟨fun s z => if z < n then t * P s z else (1 - t) * Q s (z - n)⟩

/-- Each signal is reported as the first with the same likelihood ratios. Empty columns stay. -/
def firstAlike (P : Matrix k n) (x : Nat) : Nat :=
  (List.range n).findIdx fun y => ∃ c, 0 < c ∧ ∀ s < k, P s x = c * P s y
def minimal (P : Matrix k n) : Matrix k n := P ⬝ ⟨fun x y => if y = firstAlike P x then 1 else 0⟩

/-- The same entries. -/
def equal (P Q : Matrix k n) : Prop := ∀ s < k, ∀ x < n, P s x = Q s x

/-- Every loss lies in [0, 1]. -/
def UnitLosses (loss : Matrix k a) : Prop := ∀ s < k, ∀ b < a, 0 ≤ loss s b ∧ loss s b ≤ 1

/-- The risk that the signal saves. -/
def valueOfInformation (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) : F :=
  risk (blank k) loss prior - risk P loss prior

/-- The least loss of any rule in its worst state. -/
def minimaxRisk (P : Matrix k n) (loss : Matrix k a) : F :=
  least Stochastic fun rule => ⨆ s < k, ruleRisk P loss rule s

/-- The deficiency with the mean over the states in place of the worst. -/
def weightedDeficiency (P : Matrix k n) (Q : Matrix k m) (prior : Nat → F) : F :=
  least Stochastic fun K : Matrix n m => ∑ s < k, prior s * totalVariation m ((P ⬝ K) s) (Q s)

/-- Le Cam's distance. -/
def distance (P : Matrix k n) (Q : Matrix k m) : F := max (deficiency P Q) (deficiency Q P)

/-- Le Cam's distance under a prior. -/
def weightedDistance (P : Matrix k n) (Q : Matrix k m) (prior : Nat → F) : F :=
  max (weightedDeficiency P Q prior) (weightedDeficiency Q P prior)

/-- P is at least as good in every problem with this many actions. -/
def dominatesWithActions (P : Matrix k n) (Q : Matrix k m) (actions : Nat) : Prop :=
  ∀ (loss : Matrix k actions) prior, IsLaw k prior → risk P loss prior ≤ risk Q loss prior

/-- Each column of Q is a non-negative combination of P's. -/
def maxCaseDominates (P : Matrix k n) (Q : Matrix k m) : Prop :=
  ∃ W : Matrix n m, (∀ x < n, ∀ y < m, 0 ≤ W x y) ∧ ∀ s < k, ∀ y < m, (P ⬝ W) s y = Q s y

/-- Any bound on P's likelihood ratios between two states holds for Q's too. -/
def oddsWithin (P : Matrix k n) (s t : Nat) (c : F) : Prop :=
  ∀ x < n, P s x ≤ c * P t x ∧ P t x ≤ c * P s x
def privacyDominates (P : Matrix k n) (Q : Matrix k m) : Prop :=
  ∀ s < k, ∀ t < k, ∀ c, oddsWithin P s t c → oddsWithin Q s t c

/-- Each row of Q is a mixture of P's rows. -/
def inputDominates (P : Matrix k n) (Q : Matrix a n) : Prop :=
  ∃ K : Matrix a k, Stochastic K ∧ equal (K ⬝ P) Q

/-- Q is a mixture of channels that encode, pass through P, and decode (Shannon). -/
def includes (P : Matrix k n) (Q : Matrix a m) : Prop :=
  ∃ (parts : Nat) (weight : Nat → F) (K : Nat → Matrix a k) (T : Nat → Matrix n m),
    IsLaw parts weight ∧ (∀ i < parts, Stochastic (K i) ∧ Stochastic (T i)) ∧
    ∀ s < a, ∀ y < m, ∑ i < parts, weight i * (K i ⬝ P ⬝ T i) s y = Q s y

/-- The hockey-stick divergence of the first row from the second. -/
def hockeyStick (P : Matrix 2 n) (γ : F) : F := ∑ x < n, max (P 0 x - γ * P 1 x) 0

/-- The greatest chance of rejecting (action 1) in the second state, at this size in the first. -/
def bestPower (P : Matrix 2 n) (size : F) : F :=
  1 - least (fun T : Matrix n 2 => Stochastic T ∧ (P ⬝ T) 0 1 ≤ size) fun T => (P ⬝ T) 1 0

/-- Every outcome has a positive chance. -/
def IsSpace (Ω : Space) : Prop := IsLaw Ω.outcomes Ω.mass ∧ ∀ ω < Ω.outcomes, 0 < Ω.mass ω

/-- Two variables, seen together. -/
def pair (X Z : Variable Ω) : Variable Ω :=
  ⟨X.size + Z.size, fun ω j => if j < X.size then X ω j else Z ω (j - X.size)⟩

/-- A variable that says nothing. -/
def nothing : Variable Ω := ⟨0, fun _ _ => 0⟩

/-- X and Z are independent given Y. -/
def independent (X Z Y : Variable Ω) : Prop := ∀ y < Y.count, ∀ x < X.count, ∀ z < Z.count,
  chance Ω (fun ω => Y.index ω = y ∧ X.index ω = x ∧ Z.index ω = z) / priorOf Y y
    = about Y X y x * about Y Z y z

/-- A Markov chain: the ends are independent given the middle. -/
def markov (X Y Z : Variable Ω) : Prop := independent X Z Y

/-- X fixes Y. -/
def functionOf (Y X : Variable Ω) : Prop :=
  ∀ ω < Ω.outcomes, ∀ ω' < Ω.outcomes, X ω = X ω' → Y ω = Y ω'

/-- The greatest chance, given a label, that r and s differ. -/
def mismatch (Y r s : Variable Ω) : F :=
  ⨆ y < Y.count, chance Ω (fun ω => Y.index ω = y ∧ r ω ≠ s ω) / priorOf Y y

/-- The head takes only actions that the loss has a column for. -/
def IsNetwork (A : Network Ω) : Prop := ∀ z, A.head z < A.actions

/-- The Bayes risk of a variable in the network's task. -/
def taskRisk (A : Network Ω) (r : Variable Ω) : F :=
  risk (about A.label r) (⟨A.loss⟩ : Matrix _ A.actions) (priorOf A.label)

/-- The Bayes risk of r, less that of the bottom. -/
def informationGap (r : Variable Ω) (A : Network Ω) : F := taskRisk A r - taskRisk A A.bottom

/-- The stitched loss above the Bayes risk. -/
def stitchSlack (r : Variable Ω) (A : Network Ω) (S : Maps) : F := stitchedLoss r A S - taskRisk A r

/-- The own loss above the Bayes risk. -/
def headSlack (A : Network Ω) : F := ownLoss A - taskRisk A A.bottom

/-- Some map of the class sends r to s at every outcome. -/
def reproduces (r s : Variable Ω) (S : Maps) : Prop :=
  ∃ f, S r.size s.size f ∧ ∀ ω < Ω.outcomes, ∀ j < s.size, f (r ω) j = s ω j

/-- The class has a map between any two sizes. -/
def IsClass (S : Maps) : Prop := ∀ n m, ∃ f, S n m f

/-- The class of one map, which changes nothing. -/
def identity : Maps := fun _ _ f => f = fun z => z

/-- The maps that reorder the numbers. -/
def permutations : Maps := fun _ m f =>
  ∃ order : List Nat, order.Perm (List.range m) ∧ f = fun z j => z (order.getD j 0)

/-- The affine maps with no bias. -/
def linear : Maps := fun n _ f => ∃ W : Nat → Nat → F, f = fun z j => ∑ i < n, W j i * z i

/-- Every map. -/
def functions : Maps := fun _ _ _ => True

/-- Some affine maps. Each has a row of weights for each output, with the bias last. -/
def among (maps : List (List (List Rat))) : Maps := fun n _ f =>
  ∃ W ∈ maps, f = fun z j => ∑ i < n, table W j i * z i + table W j n

/-- Convolutions with stride 1. Numbers come position by position, with `inputs` channels at each
before the map and `outputs` after it. The kernel starts `left` positions back, and meets zeros
beyond the ends, unless it is circular. -/
def conv (width left : Nat) (inputs outputs := 1) (bias := true) (circular := false) : Maps :=
  fun n _ f => ∃ (W : Nat → Nat → Nat → F) (b : Nat → F), f = fun z j =>
    let read (position channel : Nat) :=
      if circular then z ((position + (n - 1) * left) % (n / inputs) * inputs + channel)
      else if position < left then 0 else z ((position - left) * inputs + channel)
    ∑ tap < width, ∑ channel < inputs, W (j % outputs) tap channel * read (j / outputs + tap) channel
      + if bias then b (j % outputs) else 0

/-- A decision problem has an action, and a prior. -/
def IsProblem (_loss : Matrix k a) (prior : Nat → F) : Prop := 0 < a ∧ IsLaw k prior

/-- A matrix whose entries depend on real parameters. -/
def entrywise (k n : Nat) (rows : List (List F)) : Matrix k n := ⟨fun s x => (rows.getD s []).getD x 0⟩
