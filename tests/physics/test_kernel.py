import copy
import platform
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest

from metahebb.physics import LANES, KernelError, compile_kernel, outputs
from metahebb.physics.compiler import CPU_VARIABLE
from tests.physics.models import advance, columns, load, states


def heavier(model, factor):
    model = copy.copy(model)
    model.body_mass[-1] *= factor
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


class Crowd:
    """Lanes in two bodies, at different moments of their lives."""

    def __init__(self, name, slippery=False):
        self.models = [load(name), heavier(load(name), 3)]
        if slippery:
            self.models[1].geom_friction[:] *= 0.1
        self.kernel = compile_kernel(self.models, 2, outputs.NAMES)
        datas = states(self.models[0]) * 2
        self.state = self.kernel.state(columns(datas, "qpos"), columns(datas, "qvel"))
        self.ctrl, self.live = columns(datas, "ctrl"), np.ones(2 * LANES, bool)
        self.parameters = np.stack([*map(self.kernel.parameters, self.models)], 1).repeat(LANES, 1)

        @jax.jit
        def run(state, *others):
            return jax.lax.fori_loop(0, 30, lambda _, now: self.kernel.step(now, *others), state)

        self._run = run

    def run(self, lanes=slice(None), **changes):
        arrays = (vars(self) | changes).get
        names = "state", "ctrl", "parameters", "live"
        return np.asarray(self._run(*(arrays(name)[..., lanes] for name in names)))


@pytest.fixture
def hopper():
    return Crowd("Hopper")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cpu"), [("Ant", ""), ("Humanoid", ""), ("tree-2", ""), ("tree-5", "haswell")]
)
def test_a_lane_depends_on_neither_its_neighbours_nor_its_place(name, cpu, monkeypatch):
    if cpu and platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("not an x86 machine")
    monkeypatch.setenv(CPU_VARIABLE, cpu)
    crowd, rng = Crowd(name, slippery=name == "Ant"), np.random.default_rng(0)
    together = crowd.run()
    assert np.isfinite(together).all()
    for _ in range(5):
        lanes = rng.permutation(2 * LANES)
        np.testing.assert_array_equal(crowd.run(lanes), together[:, lanes])
    for lane, alone in enumerate(np.eye(2 * LANES, dtype=bool)):
        state = np.where(alone, crowd.state, np.nan)
        np.testing.assert_array_equal(
            crowd.run(state=state, live=alone)[:, lane], together[:, lane]
        )


@pytest.mark.parametrize("array", ["state", "ctrl", "parameters"])
def test_a_nan_shows_in_its_own_lanes_qvel(hopper, array):
    spoilt = getattr(hopper, array).copy()
    spoilt[:, 5] = np.nan
    after = hopper.run(**{array: spoilt})
    assert not np.isfinite(hopper.kernel.read(after, "qvel")[:, 5]).all()
    np.testing.assert_array_equal(np.delete(after, 5, 1), np.delete(hopper.run(), 5, 1))


@pytest.mark.parametrize("speed", [1e6, 1e20, np.inf])
def test_a_blow_up_shows_in_its_own_lanes_qvel(hopper, speed):
    state = hopper.state.copy()
    hopper.kernel.read(state, "qvel")[:, 5] = speed
    after = hopper.run(state=state)
    assert not np.abs(hopper.kernel.read(after, "qvel")[:, 5]).max() < 1e5
    np.testing.assert_array_equal(np.delete(after, 5, 1), np.delete(hopper.run(), 5, 1))


def test_a_group_with_no_live_lane_is_skipped(hopper):
    after = hopper.run(live=np.arange(2 * LANES) >= LANES)
    np.testing.assert_array_equal(after[:, :LANES], hopper.state[:, :LANES])
    np.testing.assert_array_equal(after[:, LANES:], hopper.run()[:, LANES:])


def test_a_lane_can_change_its_body_between_steps(hopper):
    state = jnp.asarray(hopper.run(parameters=hopper.parameters[:, ::-1]))
    before = np.array(state)
    after = hopper.kernel.step(state, hopper.ctrl, hopper.parameters, hopper.live)
    np.testing.assert_array_equal(state, before)
    for lane, model in (0, hopper.models[0]), (-1, hopper.models[1]):
        data = mujoco.MjData(model)
        data.qpos, data.qvel = (hopper.kernel.read(before, n)[:, lane] for n in ("qpos", "qvel"))
        data.ctrl = hopper.ctrl[:, lane]
        mujoco.mj_step(model, data, 2)
        # The bound on speeds in test_integrators.py.
        np.testing.assert_allclose(hopper.kernel.read(after, "qvel")[:, lane], data.qvel, atol=3e-4)


def test_threads_can_share_a_kernel(hopper):
    orders = [np.random.default_rng(seed).permutation(2 * LANES) for seed in range(32)]
    expected = hopper.run()
    with ThreadPoolExecutor(4) as pool:
        for lanes, result in zip(orders, pool.map(hopper.run, orders), strict=True):
            np.testing.assert_array_equal(result, expected[:, lanes])


def test_a_model_fits_if_only_its_parameters_differ(hopper):
    kernel, model = hopper.kernel, hopper.models[0]
    assert kernel.fits(model) and kernel.fits(heavier(model, 1.7))
    for name, value in ("timestep", 0.001), ("integrator", 0), ("cone", 1):
        other = copy.copy(model)
        setattr(other.opt, name, value)
        assert not kernel.fits(other)
    assert not kernel.fits(load("Ant"))


def test_one_model_has_one_unused_parameter():
    model = load("Swimmer")
    assert compile_kernel([model], 1).parameters(model).tolist() == [0]


def test_a_robot_needs_no_motors_limits_or_contacts():
    xml = '<mujoco><worldbody><body><freejoint/><geom size="1"/></body></worldbody></mujoco>'
    model = mujoco.MjModel.from_xml_string(xml)
    kernel = compile_kernel([model], 500, outputs.NAMES)
    state = advance(kernel, model, [mujoco.MjData(model)] * LANES)
    # A second of free fall, with up to 5e-7 of rounding in each timestep.
    np.testing.assert_allclose(kernel.read(state, "qvel")[2], -9.81, atol=3e-4)


def test_reading_gives_mujocos_shapes(hopper):
    data = mujoco.MjData(hopper.models[0])
    for name in "qpos", "qvel", *outputs.NAMES:
        shape = getattr(data, name).shape
        assert hopper.kernel.read(hopper.state, name).shape == (*shape, 2 * LANES)
        assert hopper.kernel.read(hopper.kernel.state(data.qpos, data.qvel), name).shape == shape


def test_wrong_shapes_never_reach_the_compiled_code(hopper):
    with pytest.raises(ValueError, match="multiple of 16"):
        hopper.run(slice(10))
    with pytest.raises(ValueError, match="ctrl has shape"):
        hopper.run(ctrl=hopper.ctrl[1:])


def test_bad_requests_are_refused():
    hopper, elliptic = load("Hopper"), copy.copy(load("Hopper"))
    elliptic.opt.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    with pytest.raises(KernelError, match="elliptic"):
        compile_kernel([hopper, elliptic], 1)
    with pytest.raises(KernelError, match="bodies differ"):
        compile_kernel([hopper, load("Ant")], 1)
    with pytest.raises(ValueError, match=r'unknown output "xmat".*xpos'):
        compile_kernel([hopper], 1, ["xmat"])
    with pytest.raises(ValueError, match="one timestep"):
        compile_kernel([hopper], 0)
