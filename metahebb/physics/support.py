"""Which models the kernel covers.

This is a list of what is allowed. Each option, and each array of a link, joint, geom, motor or
tendon, is either named here or must hold the value that it has in a plain model. So a feature that
a later MuJoCo adds is refused wherever a model uses it.
"""

import functools
from collections.abc import Iterator

import mujoco
import numpy as np

from metahebb.physics.collision import BOX, CAPSULE, PLANE, SPHERE, candidate_pairs
from metahebb.physics.constraints import hardness
from metahebb.physics.couplings import driven_sums
from metahebb.physics.links import Joint
from metahebb.physics.robot import Integrator
from metahebb.physics.tracing import Array

# Compile time grows with the cube of the first where limbs can touch each other.
MOST_DOFS, MOST_LINKS, MOST_PAIRS = 40, 100, 1000
# With the default solimp, a friction just under 0.02.
MOST_HARDNESS = 3e4
# Of the mass matrix: the largest product of its diagonal and its inverse's. The Humanoid has 100.
MOST_CONDITION = 5e3

_Drive, _Lag, _Tie = mujoco.mjtTrn, mujoco.mjtDyn, mujoco.mjtEq

# Arrays that the kernel reads, that are checked below, or that cannot affect the motion.
_KNOWN = {
    "body": "bvhadr bvhnum conaffinity contype dofadr dofnum geomadr geomnum inertia invweight0 "
    "ipos iquat jntadr jntnum margin mass parentid pos quat rootid sameframe simple subtreemass "
    "treeid user weldid",
    "jnt": "actfrclimited actfrcrange actgravcomp actuatorid axis bodyid dofadr group limited "
    "margin pos qposadr range solimp solref stiffness type user",
    "dof": "M0 Madr armature bodyid damping frictionloss invweight0 jntid length parentid "
    "simplenum solimp solref treeid",
    "geom": "aabb bodyid castshadow conaffinity condim contype dataid friction gap group margin "
    "matid pos priority quat rbound rgba sameframe size solimp solref type user",
    "actuator": "acc0 actadr actnum biasprm biastype ctrladr ctrllimited ctrlrange ctrlspec dynprm "
    "dyntype forcelimited forcerange gainprm gear group length0 lengthrange outadr trnid trntype "
    "user",
    # With no limit, spring, damper, friction or armature, a tendon only measures a length.
    "tendon": "adr group invweight0 length0 lengthspring margin matid num range rgba solimp_fri "
    "solimp_lim solref_fri solref_lim treeid treenum type user width",
    "opt": "ccd_iterations ccd_tolerance density disableflags enableflags gravity impratio "
    "integrator iterations jacobian ls_iterations ls_tolerance magnetic noslip_tolerance "
    "o_friction o_margin o_solimp o_solref sdf_initpoints sdf_iterations sleep_tolerance solver "
    "timestep tolerance viscosity wind",
}
_PLAIN = """
<mujoco>
  <worldbody><body><joint name="a"/><geom size="1"/></body></worldbody>
  <tendon><fixed><joint joint="a" coef="1"/></fixed></tendon>
  <actuator><motor joint="a"/></actuator>
</mujoco>
"""
_ABSENT = {
    "npair": "an explicit contact pair",
    "nflex": "a flex",
    "nplugin": "a plugin",
    "nmocap": "a mocap body",
}
_PLAINLY = {
    "cone": "elliptic friction cones",
    "noslip_iterations": "the noslip solver",
    "actuator_gaintype": "an actuator that is neither a motor nor a servo",
    "body_gravcomp": "gravity compensation",
    "geom_fluid": "the ellipsoid model of fluid",
}
_HARMLESS_FLAGS = {
    "disableflags": "AUTORESET CONTACT EQUALITY ISLAND MIDPHASE MULTICCD NATIVECCD SENSOR "
    "WARMSTART",
    "enableflags": "ENERGY FWDINV",
}


def unsupported(model: mujoco.MjModel) -> str | None:
    """Why the kernel cannot simulate this model, such as "it has a ball joint"; or None."""
    checks = _parts, _settings, _options, _joints, _motors, _equalities, _contacts
    return next((reason for check in checks for reason in check(model)), None)


def _parts(model: mujoco.MjModel) -> Iterator[str]:
    for count, part in _ABSENT.items():
        if getattr(model, count):
            yield f"it has {part}"
    if model.ntree != 1:
        yield "it has parts that move separately" if model.ntree else "it has no joints"
    if model.nv > MOST_DOFS:
        yield f"it has more than {MOST_DOFS} degrees of freedom"
    if model.nbody > MOST_LINKS:
        yield f"it has more than {MOST_LINKS} links"
    for hook in "control", "passive", "contactfilter":
        if getattr(mujoco, f"get_mjcb_{hook}")() is not None:
            yield f"MuJoCo's {hook} callback is set"


@functools.cache
def _defaults() -> tuple[dict[str, Array], dict[str, Array]]:
    """The plain values of the options and of the arrays that are not known."""
    plain = mujoco.MjModel.from_xml_string(_PLAIN)
    known = {kind: names.split() for kind, names in _KNOWN.items()}
    options = [name for name in dir(plain.opt) if name[0] != "_" and name not in known["opt"]]
    parts = {name: name.partition("_") for name in dir(plain)}
    arrays = [n for n, (kind, _, own) in parts.items() if own and own not in known.get(kind, [own])]
    return (
        {name: np.array(getattr(plain.opt, name)) for name in options},
        {name: np.array(getattr(plain, name)[-1]) for name in arrays},
    )


def _settings(model: mujoco.MjModel) -> Iterator[str]:
    for owner, defaults in zip((model.opt, model), _defaults(), strict=True):
        for name, default in defaults.items():
            if np.count_nonzero(getattr(owner, name) != default):
                yield f"it uses {_PLAINLY.get(name, name)}"


def _options(model: mujoco.MjModel) -> Iterator[str]:
    options = model.opt
    if options.integrator not in Integrator:
        yield f"it uses the {_name(mujoco.mjtIntegrator(options.integrator))} integrator"
    for field, bits in ("disableflags", mujoco.mjtDisableBit), ("enableflags", mujoco.mjtEnableBit):
        flags = getattr(options, field)
        for bit in range(flags.bit_length()):
            name = _name(bits(1 << bit))
            if flags >> bit & 1 and name.upper() not in _HARMLESS_FLAGS[field].split():
                yield f"it {field.removesuffix('flags')}s {name}"
    # The kernel solves to convergence, so MuJoCo must be allowed to come close.
    enough = 10 if options.solver == mujoco.mjtSolver.mjSOL_NEWTON else 50
    if options.iterations < enough or options.ls_iterations < 10 or options.tolerance > 1e-6:
        yield "its solver is set to stop early"
    if options.density < 0 or options.viscosity < 0:
        yield "its fluid has a negative density or viscosity"


def _joints(model: mujoco.MjModel) -> Iterator[str]:
    if (model.jnt_type == mujoco.mjtJoint.mjJNT_BALL.value).any():
        yield "it has a ball joint"
    if model.jnt_type[0] == Joint.FREE:
        if model.jnt_stiffness[0] or model.jnt_limited[0] or model.dof_frictionloss[:6].any():
            yield "its free joint has a spring, a limit or friction"
        if np.ptp(model.dof_armature[3:6]) or np.ptp(model.dof_damping[3:6]):
            yield "its free joint's armature or damping differs between axes"
        if model.njnt == 1 and model.opt.integrator == Integrator.IMPLICITFAST:
            yield "it is a lone free body under implicitfast"
    if (model.dof_M0 * model.dof_invweight0).max() > MOST_CONDITION:
        yield "it is too long and light for single precision; give its joints more armature"
    limited, rubbing = model.jnt_limited, model.dof_frictionloss != 0
    low, high = model.jnt_range[limited].T
    if (high - low < 2 * model.jnt_margin[limited]).any():
        yield "a joint can be at both of its limits at once"
    yield from _softness(model.jnt_solref[limited], model.jnt_solimp[limited])
    yield from _softness(model.dof_solref[rubbing], model.dof_solimp[rubbing])


def _softness(solref: Array, solimp: Array) -> Iterator[str]:
    if (solimp[:, 4] != 2).any() or (solimp[:, 2] <= mujoco.mjMINVAL).any():
        yield "it has a solimp with no width, or with a power other than 2"
    if ((solref[:, 0] > 0) != (solref[:, 1] > 0)).any():
        yield "it has a solref of mixed signs"


def _motors(model: mujoco.MjModel) -> Iterator[str]:
    if (model.actuator_biastype > mujoco.mjtBias.mjBIAS_AFFINE.value).any():
        yield f"it uses {_PLAINLY['actuator_gaintype']}"
    on_tendon = model.actuator_trntype == _Drive.mjTRN_TENDON.value
    if (model.actuator_trntype[~on_tendon] != _Drive.mjTRN_JOINT.value).any():
        yield "it has an actuator that is not on a joint or a tendon"
    yield from _fixed(model, model.actuator_trnid[on_tendon, 0])
    if any(model.jnt_type[joint] == Joint.FREE for own in driven_sums(model) for joint, _ in own):
        yield "it has an actuator on its free joint"
    integrator = model.opt.integrator
    if integrator == Integrator.IMPLICITFAST and model.actuator_biasprm[on_tendon, 2].any():
        yield "it has a damped servo on a tendon, under implicitfast"
    filters = np.isin(model.actuator_dyntype, [_Lag.mjDYN_FILTER, _Lag.mjDYN_FILTEREXACT])
    if model.actuator_dyntype[~filters].any() or (model.actuator_actnum != filters).any():
        yield "it has an actuator whose own dynamics are more than a filter"
    if model.na and integrator == Integrator.RK4:
        yield "it has an actuator with its own dynamics, under RK4"


def _equalities(model: mujoco.MjModel) -> Iterator[str]:
    of_tendons = model.eq_type == _Tie.mjEQ_TENDON.value
    if (model.eq_type[~of_tendons] != _Tie.mjEQ_JOINT.value).any():
        yield "it has an equality constraint that is not between joints or tendons"
    if model.eq_data[:, 2:5].any() or not model.eq_active0.all():
        yield "it has an equality constraint that is not linear, or not active"
    tendons = np.append(model.eq_obj1id[of_tendons], model.eq_obj2id[of_tendons])
    yield from _fixed(model, tendons[tendons >= 0])
    yield from _softness(model.eq_solref, model.eq_solimp)


def _fixed(model: mujoco.MjModel, tendons: Array) -> Iterator[str]:
    if (model.wrap_type[model.tendon_adr[tendons]] != mujoco.mjtWrap.mjWRAP_JOINT.value).any():
        yield "it has a spatial tendon that exerts force"


def _contacts(model: mujoco.MjModel) -> Iterator[str]:
    pairs = candidate_pairs(model)
    if len(pairs) > MOST_PAIRS:
        yield f"it has more than {MOST_PAIRS} pairs of geoms that can collide"
    geoms = np.unique(pairs)
    shapes, fixed = model.geom_type[geoms], model.body_weldid[model.geom_bodyid[geoms]] == 0
    for shape in sorted(set(shapes.tolist()) - {PLANE, SPHERE, CAPSULE, BOX}):
        yield f"it has a colliding geom of type {_name(mujoco.mjtGeom(shape))}"
    if fixed.sum() > 1 or (fixed != (shapes == PLANE)).any():
        yield "it can touch something fixed other than one floor"
    for floor in geoms[fixed]:
        link, tilt = model.geom_bodyid[floor], model.geom_quat[floor, 1:3].any()
        while link:
            link, tilt = model.body_parentid[link], tilt or model.body_quat[link, 1:3].any()
        if tilt:
            yield "its floor is not level"
    first, second = model.geom_type[pairs].T
    if ((first != PLANE) & (second == BOX)).any():
        yield "it has a box that can touch another of its geoms"
    if (model.geom_condim[geoms] > 3).any():
        yield "it has torsional or rolling friction"
    yield from _softness(model.geom_solref[geoms], model.geom_solimp[geoms])
    if hardness(model, pairs) > MOST_HARDNESS:
        yield "it has a contact too slippery or too hard for single precision"


def _name(member: mujoco.mjtGeom) -> str:
    """The word for any of MuJoCo's enum members: "box" for mjGEOM_BOX."""
    return member.name.partition("_")[2].lower()
