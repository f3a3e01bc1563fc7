"""Refuse a probe that would leave a life as it is, and so report the unprobed score."""

import math

from metahebb.config import Probe
from metahebb.errors import InputError
from metahebb.policy.base import Policy


class UnfitProbe(InputError):
    """The policy has nothing for the probe to act on, though another kind would."""


def require_action(probe: Probe, policy: Policy | None, steps: int) -> None:
    """Each part of `probe` must act on this policy within a life of `steps` steps."""
    moments = {
        "freeze": None if probe.transplant else probe.freeze,
        "lesion": probe.lesion,
        "saturate": probe.saturate[0] if probe.saturate else None,
        "change_at": probe.change_at,
    }
    for name, step in moments.items():
        if step is not None and step >= steps:
            raise InputError(
                f"probe.{name} at step {step:,} never strikes in a life of {steps:,} steps"
            )
    if policy is None:
        return
    config = policy.config
    if probe.freeze is not None and config.kind != "plastic":
        raise UnfitProbe(f"a {config.kind} policy's weights never change, so none can be frozen")
    reborn = probe.birth is not None or probe.birth_scale is not None or probe.redraw
    if reborn and config.kind != "plastic":
        raise UnfitProbe(f"a {config.kind} policy has no birth weights to draw")
    if probe.average and probe.freeze is not None and probe.freeze < 2:
        raise InputError("probe.average needs a freeze of 2 steps or more")
    if probe.lesion is None and probe.share != Probe().share:
        raise InputError("probe.share needs lesion, the step at which the share is lost")
    if probe.lesion is not None and not any(
        round(probe.share * math.prod(shape)) for shape in policy.shapes
    ):
        raise InputError(f"a probe.share of {probe.share:g} is none of this policy's weights")
    if probe.birth_scale is not None and (probe.birth or config.birth) == "zero":
        raise InputError("probe.birth_scale changes nothing in weights that are born zero")
