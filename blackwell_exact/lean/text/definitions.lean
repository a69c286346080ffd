/-- Numbers come from any ordered field `F`, such as the real numbers. The axioms are Lean's. -/
class OrderedField where
  F : Type
  [field : Lean.Grind.Field F] [le : LE F] [lt : LT F] [linear : Std.IsLinearOrder F]
  [strict : Std.LawfulOrderLT F] [ordered : Lean.Grind.OrderedRing F]
open OrderedField (F)
attribute [instance_reducible, instance] OrderedField.field OrderedField.le OrderedField.lt
attribute [instance] OrderedField.linear OrderedField.strict OrderedField.ordered
attribute [local instance] Lean.Grind.Semiring.natCast Lean.Grind.Ring.intCast
example : OrderedField := { F := Rat }  -- so there is one
variable [OrderedField]
section Definitions
variable {k n m a : Nat}

instance : Max F := ⟨fun x y => if x ≤ y then y else x⟩
instance : Min F := ⟨fun x y => if x ≤ y then x else y⟩
def abs (x : F) : F := max x (-x)

/-- `∑ i < n, f i` is the sum of f 0, ..., f (n - 1), and `⨆ i < n, f i` is their greatest. -/
def sum : Nat → (Nat → F) → F | 0, _ => 0 | n + 1, f => sum n f + f n
def greatest : Nat → (Nat → F) → F | 0, f => f 0 | n + 1, f => max (greatest n f) (f n)
notation "∑ " i:max " < " n:max ", " f:67 => sum n fun i => f
notation "⨆ " i:max " < " n:max ", " f:67 => greatest n fun i => f

/-- The least `cost x` of any allowed x. If none is least, no value can be proved for it. -/
def least {α : Type} (allowed : α → Prop) (cost : α → F) : F :=
  @Classical.epsilon F ⟨0⟩ fun v => (∃ x, allowed x ∧ cost x = v) ∧ ∀ x, allowed x → v ≤ cost x

/-- `P s x` is the entry in row s and column x, counting from 0. `P ⬝ K` is the matrix product. -/
structure Matrix (rows columns : Nat) where entry : Nat → Nat → F
instance : CoeFun (Matrix k n) fun _ => Nat → Nat → F := ⟨Matrix.entry⟩
def times (P : Matrix k n) (K : Matrix n m) : Matrix k m := ⟨fun s y => ∑ x < n, P s x * K x y⟩
infixl:70 " ⬝ " => times

/-- Data are written as lists of fractions. -/
def rational (q : Rat) : F := (q.num : F) / (q.den : F)
def vector (entries : List Rat) (i : Nat) : F := rational (entries.getD i 0)
def table (rows : List (List Rat)) (i : Nat) : Nat → F := vector (rows.getD i [])
def matrix (rows : List (List Rat)) : Matrix k n := ⟨table rows⟩

/-- A probability law on 0, ..., n - 1. -/
def IsLaw (n : Nat) (p : Nat → F) : Prop := (∀ x < n, 0 ≤ p x) ∧ ∑ x < n, p x = 1

/-- An EXPERIMENT has a row for each state, which is the law of the signal in that state.
A GARBLING, and a decision rule, is a matrix of the same kind with a row for each signal. -/
def Stochastic (P : Matrix k n) : Prop := 0 < k ∧ ∀ s < k, IsLaw n (P s)

/-- P DOMINATES Q if some garbling turns P into Q (Blackwell). -/
def dominates (P : Matrix k n) (Q : Matrix k m) : Prop :=
  ∃ K : Matrix n m, Stochastic K ∧ ∀ s < k, ∀ y < m, (P ⬝ K) s y = Q s y
def equivalent (P : Matrix k n) (Q : Matrix k m) : Prop := dominates P Q ∧ dominates Q P
def strictlyDominates (P : Matrix k n) (Q : Matrix k m) : Prop := dominates P Q ∧ ¬ dominates Q P
def incomparable (P : Matrix k n) (Q : Matrix k m) : Prop := ¬ dominates P Q ∧ ¬ dominates Q P

/-- The expected loss of a rule in state s, where action b costs `loss s b`. -/
def ruleRisk (P : Matrix k n) (loss : Matrix k a) (rule : Matrix n a) (s : Nat) : F :=
  ∑ b < a, (P ⬝ rule) s b * loss s b

/-- The BAYES RISK is the least mean loss of any rule. By default the task is to name the state. -/
def risk (P : Matrix k n) (loss : Matrix k a) (prior : Nat → F) : F :=
  least Stochastic fun rule => ∑ s < k, prior s * ruleRisk P loss rule s
def zeroOne : Matrix k k := ⟨fun s b => if s = b then 0 else 1⟩
def uniform (k : Nat) : Nat → F := fun _ => 1 / (k : F)

/-- The DEFICIENCY is how near a garbling of P can come to Q, in the worst state (Le Cam). -/
def totalVariation (m : Nat) (p q : Nat → F) : F := (∑ y < m, abs (p y - q y)) / 2
def deficiency (P : Matrix k n) (Q : Matrix k m) : F :=
  least Stochastic fun K : Matrix n m => ⨆ s < k, totalVariation m ((P ⬝ K) s) (Q s)

/-- A finite probability space, and the chance of an event in it. -/
structure Space where (outcomes : Nat) (mass : Nat → F)
def chance (Ω : Space) (event : Nat → Prop) : F :=
  ∑ ω < Ω.outcomes, if event ω then Ω.mass ω else 0
variable {Ω : Space}

/-- A random VARIABLE has `size` numbers at each outcome ω. `X ω` is those, followed by zeros. -/
structure Variable (Ω : Space) where (size : Nat) (entry : Nat → Nat → F)
def Variable.value (X : Variable Ω) (ω j : Nat) : F := if j < X.size then X.entry ω j else 0
instance : CoeFun (Variable Ω) fun _ => Nat → Nat → F := ⟨Variable.value⟩

/-- Its distinct values are numbered 0, 1, ... in the order in which they first appear. -/
def Variable.firsts (X : Variable Ω) : List Nat :=
  (List.range Ω.outcomes).filter fun ω => ∀ earlier < ω, X earlier ≠ X ω
def Variable.count (X : Variable Ω) : Nat := X.firsts.length
def Variable.index (X : Variable Ω) (ω : Nat) : Nat := X.firsts.findIdx fun first => X first = X ω

/-- The law of Y, and the experiment that X is ABOUT Y: the law of X given each value of Y. -/
def priorOf (Y : Variable Ω) (s : Nat) : F := chance Ω fun ω => Y.index ω = s
def about (Y X : Variable Ω) : Matrix Y.count X.count :=
  ⟨fun s x => chance Ω (fun ω => Y.index ω = s ∧ X.index ω = x) / priorOf Y s⟩

/-- In a NETWORK the head reads the bottom and acts. The loss has a row for each label. -/
structure Network (Ω : Space) where
  (bottom label : Variable Ω) (head : (Nat → F) → Nat) (actions : Nat) (loss : Nat → Nat → F)
def lossOn (A : Network Ω) (z : Variable Ω) : F :=
  ∑ ω < Ω.outcomes, Ω.mass ω * A.loss (A.label.index ω) (A.head (z ω))
def ownLoss (A : Network Ω) : F := lossOn A A.bottom

/-- For a class S of maps, `S n m f` says that f is one of its maps from n numbers to m. -/
def Maps := Nat → Nat → ((Nat → F) → Nat → F) → Prop
def affine : Maps := fun n _ f => ∃ W : Nat → Nat → F, f = fun z j => ∑ i < n, W j i * z i + W j n

/-- The STITCHING PENALTY is the least loss with f(r) in place of the bottom, less the own loss. -/
def stitchedLoss (r : Variable Ω) (A : Network Ω) (S : Maps) : F :=
  least (S r.size A.bottom.size) fun f => lossOn A ⟨A.bottom.size, fun ω => f (r ω)⟩
def penalty (r : Variable Ω) (A : Network Ω) (S : Maps) : F := stitchedLoss r A S - ownLoss A
