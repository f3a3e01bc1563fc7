"""Settings of the network and its rule."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from metahebb.config.fields import Lower, Span, Upper, about, strict
from metahebb.errors import InputError

TERMS = "ABCDEOT"
Bound = Literal["none", "clip", "max", "variance", "oja"]
Birth = Literal["uniform", "normal", "zero"]
Index = Annotated[int, Field(ge=0)]


@strict
@dataclass(frozen=True)
class Symmetry:
    """What a mirror does to an env's observations and actions. Each is given by its index."""

    observations: Annotated[tuple[tuple[Index, Index], ...], about("Pairs that swap.")] = ()
    negated_observations: Annotated[
        tuple[Index, ...], about("Those that change sign. One of a pair stands for both.")
    ] = ()
    actions: Annotated[tuple[tuple[Index, Index], ...], about("Pairs that swap.")] = ()
    negated_actions: Annotated[tuple[Index, ...], about("Those that change sign.")] = ()

    def __post_init__(self) -> None:
        for pairs in self.observations, self.actions:
            if len({index for pair in pairs for index in pair}) < 2 * len(pairs):
                raise InputError("an index can be in only one of a symmetry's pairs, and only once")

    def named(self, kind: str) -> list[int]:
        """Every index among the "observations" or the "actions"."""
        pairs, negated = getattr(self, kind), getattr(self, f"negated_{kind}")
        return [*(index for pair in pairs for index in pair), *negated]


@strict
@dataclass(frozen=True)
class PolicyConfig:
    """The network and, if it is plastic, its rule."""

    kind: Annotated[
        Literal["plastic", "static", "gru"], Lower, about("What the genome encodes.")
    ] = "plastic"
    hidden: Annotated[
        tuple[Annotated[int, Field(ge=1, le=8192)], ...],
        about("Sizes of the hidden layers.", max_length=32),
    ] = (16,)
    bias: Annotated[bool, about("Give each layer an input that is always 1.")] = True
    normalise: Annotated[bool, about("Standardise observations, and clip them to ±5.")] = True
    echoes: Annotated[
        tuple[Annotated[float, Field(ge=0, lt=1)], ...],
        about("Decays of running means of the inputs, which become inputs too.", max_length=8),
    ] = ()
    clock: Annotated[
        Span | None, about("The period, in steps, of a sine and a cosine that become inputs too.")
    ] = None
    recurrent: Annotated[
        bool, about("Make every layer's activity at the last step an input too.")
    ] = False
    mirror: Annotated[bool, about("Give the robot's left and right sides one genome.")] = False
    symmetry: Annotated[
        Symmetry | None,
        about("The env's, which only `mirror` uses; unset, found from its MuJoCo model."),
    ] = None
    motor_map: Annotated[
        bool, about("End in a plastic layer that finds out which motor does what.")
    ] = False
    gaits: Annotated[
        int, about("Sets of coefficients, among which plastic weights choose in life.", ge=1, le=4)
    ] = 1
    goal: Annotated[
        Index | None, about("The observation that the chosen gait should make large.")
    ] = None
    terms: Annotated[str, Upper, about(f"The rule's terms: letters from {TERMS}.")] = "ABCD"
    eta: Annotated[bool, about("Evolve a learning rate η beside the terms.")] = False
    rule: Annotated[str | None, about("`file.py:NAME` of a Rule that replaces the terms.")] = None
    sharing: Annotated[
        Literal["synapse", "neuron", "layer", "rules"], Lower, about("What owns a coefficient.")
    ] = "synapse"
    rules: Annotated[int, about("How many rules `sharing = rules` has.", ge=1, le=10**6)] = 16
    rate: Annotated[float, about("Scale of every weight change.", ge=0)] = 0.1
    gain: Annotated[float, about("Scale of the terms that depend on activity.", ge=0)] = 0.3
    leak: Annotated[float, about("Share of a weight lost at each update.", ge=0, le=1)] = 0.1
    bound: Annotated[Bound, Lower, about("How each layer is bounded after an update.")] = "none"
    limit: Annotated[float, about("The size to which the bound holds the weights.", gt=0)] = 1.0
    trace: Annotated[
        float, about("Decay of the activity traces that the rule sees; 0 for none.", ge=0, lt=1)
    ] = 0.5
    window: Annotated[float, about("Decay of the T term's own traces.", gt=0, lt=1)] = 0.8
    period: Annotated[Span, about("Steps between weight updates.")] = 1
    modulated: Annotated[bool, about("Multiply each weight change by the reward.")] = False
    birth: Annotated[Literal[Birth, "evolved"], Lower, about("The weights at birth.")] = "uniform"
    birth_scale: Annotated[float, about("Their half-width or standard deviation.", ge=0)] = 0.1

    def __post_init__(self) -> None:
        if self.kind != "plastic":
            for name, fixed in {"modulated": False, "motor_map": False, "gaits": 1}.items():
                object.__setattr__(self, name, fixed)
        if self.gaits > 1 and self.goal is None:
            raise InputError(
                "policy.gaits needs policy.goal: the index of an observation such as the speed"
            )
        if self.gaits > 1 and self.birth == "evolved":
            raise InputError('policy.gaits share one birth, so policy.birth cannot be "evolved"')
        if not self.mirror:
            object.__setattr__(self, "symmetry", None)
        if self.modulated and (self.motor_map or self.gaits > 1):
            raise InputError("a policy cannot be modulated and have a motor_map or gaits too")
        letters = set(self.terms)
        if not letters or not letters <= set(TERMS) or len(letters) < len(self.terms):
            raise InputError(f'terms must be distinct letters from {TERMS}, not "{self.terms}"')
        object.__setattr__(self, "terms", "".join(term for term in TERMS if term in letters))
