"""Scale the force of a model's actuators, whatever their type."""

import mujoco
import numpy as np

from metahebb.errors import InputError, unknown

_Gain, _Bias, _Drive = mujoco.mjtGain, mujoco.mjtBias, mujoco.mjtTrn
_ON_JOINT = _Drive.mjTRN_JOINT.value, _Drive.mjTRN_JOINTINPARENT.value
_ON_TENDON = (_Drive.mjTRN_TENDON.value,)
# Where a muscle's gain and bias keep its peak force, and the scale that a negative one defers to.
_FORCE, _SCALE = 2, 3
# A DC motor's states are laid out by which of its parameters are positive, so none may become 0.
_NEARLY_DEAD = 1e-12


def scale_motors(model: mujoco.MjModel, target: str | int | None, factor: float) -> None:
    """In any state and under any control, each gives `factor` times the force that it gave."""
    motors = list(range(model.nactuator)) if target is None else _find(model, target)
    for motor in motors:
        _scale(model, motor, factor)
    model.actuator_forcerange[motors] *= factor
    # A joint or tendon may cap the sum of its actuators' forces. The cap follows if they all do.
    for drives, caps in (_ON_JOINT, model.jnt_actfrcrange), (_ON_TENDON, model.tendon_actfrcrange):
        driven = _driven(model, drives)
        others = {part for motor, part in driven.items() if motor not in motors}
        caps[sorted(set(driven.values()) - others)] *= factor


def fix_muscles(model: mujoco.MjModel) -> None:
    """Write down each muscle's force, which MuJoCo would otherwise derive from the new masses."""
    for muscles, parameters in (
        (model.actuator_gaintype == _Gain.mjGAIN_MUSCLE.value, model.actuator_gainprm),
        (model.actuator_biastype == _Bias.mjBIAS_MUSCLE.value, model.actuator_biasprm),
    ):
        derived = muscles & (parameters[:, _FORCE] < 0)
        acceleration = model.actuator_acc0[model.actuator_outadr[derived]]
        force = parameters[derived, _SCALE] / np.maximum(acceleration, mujoco.mjMINVAL)
        parameters[derived, _FORCE] = force


def _scale(model: mujoco.MjModel, motor: int, factor: float) -> None:
    gain, bias = model.actuator_gainprm[motor], model.actuator_biasprm[motor]
    gain_type = _Gain(model.actuator_gaintype[motor])
    bias_type = _Bias(model.actuator_biastype[motor])
    if obstacle := _obstacle(model, motor, gain_type, bias_type):
        if factor:
            name = model.actuator(motor).name or motor
            raise InputError(
                f'the force of the actuator "{name}" comes from {obstacle}, which MuJoCo cannot '
                "scale; a motor edit of it must have the value 0"
            )
        model.actuator_forcelimited[motor] = True  # to a range that is about to be empty
        return
    if _Gain.mjGAIN_MUSCLE == gain_type or _Bias.mjBIAS_MUSCLE == bias_type:
        fix_muscles(model)
    if gain_type == _Gain.mjGAIN_DCMOTOR:
        _scale_dc_motor(gain, bias, model.actuator_dynprm[motor], max(factor, _NEARLY_DEAD))
    elif gain_type == _Gain.mjGAIN_PID and not factor:  # its integral's gain, too, lays out states
        model.actuator_forcelimited[motor] = True
    else:
        gain[_FORCE if gain_type == _Gain.mjGAIN_MUSCLE else slice(3)] *= factor
        bias[_FORCE if bias_type == _Bias.mjBIAS_MUSCLE else slice(3)] *= factor


def _obstacle(
    model: mujoco.MjModel, motor: int, gain: mujoco.mjtGain, bias: mujoco.mjtBias
) -> str | None:
    """The part of an actuator's force that no number of the model multiplies."""
    if model.actuator_plugin[motor] >= 0:
        return "a plugin"
    if gain == _Gain.mjGAIN_USER or bias == _Bias.mjBIAS_USER:
        return "a callback"
    forward = model.actuator_ctrlspec[motor] & mujoco.mjtCtrlInput.mjINPUT_FF.value
    if forward and gain in (_Gain.mjGAIN_PID, _Gain.mjGAIN_DCMOTOR):
        return "a feedforward input"
    return None


def _scale_dc_motor(gain: np.ndarray, bias: np.ndarray, dynamics: np.ndarray, by: float) -> None:
    """Make it `by` such motors on one shaft: the same voltage and heat, and `by` the current."""
    gain[0] /= by  # resistance
    gain[4:7] *= by  # the controller's gains
    bias[[0, 3, 4]] *= by  # cogging, and dry friction
    dynamics[[1, 3, 5, 6]] *= by  # the current's greatest rate, heat capacity, and the bristles
    dynamics[2] /= by  # thermal resistance


def _driven(model: mujoco.MjModel, drives: tuple[int, ...]) -> dict[int, int]:
    """For each actuator with one of these transmissions, its joint or tendon."""
    pairs = zip(model.actuator_trntype.tolist(), model.actuator_trnid[:, 0].tolist(), strict=True)
    return {motor: part for motor, (drive, part) in enumerate(pairs) if drive in drives}


def motor_labels(model: mujoco.MjModel) -> list[tuple[str, ...]]:
    """For each actuator, the names of itself, its joint or tendon, and its link, if any."""
    labels = [[model.actuator(motor).name] for motor in range(model.nactuator)]
    for drives, part in (_ON_JOINT, model.joint), (_ON_TENDON, model.tendon):
        for motor, index in _driven(model, drives).items():
            labels[motor].append(part(index).name)
    taken = {label for own in labels for label in own}
    for motor, joint in _driven(model, _ON_JOINT).items():
        if (link := model.body(model.jnt_bodyid[joint]).name) not in taken:
            labels[motor].append(link)
    return [tuple(dict.fromkeys(filter(None, own))) for own in labels]


def _find(model: mujoco.MjModel, target: str | int) -> list[int]:
    """The actuators with this label or index."""
    labels = motor_labels(model)
    if found := [motor for motor, own in enumerate(labels) if target in own or target == motor]:
        return found
    names = sorted({name for motor, own in enumerate(labels) for name in own or {str(motor)}})
    raise unknown("motor", target, names, most=len(names))
