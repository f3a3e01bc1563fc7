import mujoco
import numpy as np

from metahebb.physics.collision import Contact
from metahebb.physics.constraints import Surfaces, contact_rows, friction_rows, limit_rows
from metahebb.physics.kinematics import moves
from metahebb.physics.records import take
from tests.physics.models import NAMES, assert_equal_in_double, load, posed, states

Kind = mujoco.mjtConstraint


def assert_rows_match(model, now, rows, first):
    """`first` is the place of these rows among MuJoCo's."""
    data, own = now.data, slice(first, first + len(rows.target))
    assert_equal_in_double(np.full(len(rows.target), rows.gain), data.efc_D[own])
    assert_equal_in_double(rows.target, data.efc_aref[own])
    probe, theirs = np.random.default_rng(0).normal(size=model.nv), np.zeros(data.nefc)
    mujoco.mj_mulJacVec(model, data, theirs, probe)
    assert_equal_in_double(rows.edges @ rows.jacobian @ now.to_world @ probe, theirs[own])
    # MuJoCo's forces are only as exact as its solver.
    force = np.float64(rows.clip(rows.demand(now.to_world @ data.qacc)))
    np.testing.assert_allclose(force, data.efc_force[own], rtol=1e-6, atol=1e-6)


def test_limits_and_friction_loss_match(model):
    for now in posed(model):
        structure, numbers, data = now.structure, now.numbers, now.data
        rows = friction_rows(now.tree, structure.rubbing, numbers.friction_loss, data.qvel)
        rows += limit_rows(now.tree, structure.limited, numbers.limits, data.qpos, data.qvel)
        present = [row for row in rows if row.gain > 0]
        assert len(present) == data.nf + data.nl
        for place, row in enumerate(present):
            assert_rows_match(model, now, row, place)


def test_contacts_match(model):
    for now in posed(model):
        for theirs in (contact for contact in now.data.contact if not contact.exclude):
            links = model.geom_bodyid[theirs.geom]
            first, second = (moves(now.tree, now.tree.carriers[link]) for link in links)
            depth, point = theirs.includemargin - theirs.dist, theirs.pos - now.pose.origin
            contact = Contact(depth, point, theirs.frame.reshape(3, 3), second - first, links)
            surface = take(Surfaces.of(model, theirs.geom[None]), 0)
            rows = contact_rows(now.pose, now.speeds, contact, surface).rows
            assert_rows_match(model, now, rows, theirs.efc_address)


def test_the_states_reach_every_kind_of_constraint():
    kinds, shapes = set(), set()
    for model in map(load, NAMES):
        for data in states(model)[1::2]:
            kinds.update(data.efc_type.tolist())
            shapes.update(tuple(model.geom_type[contact.geom]) for contact in data.contact)
    assert kinds == {
        Kind.mjCNSTR_FRICTION_DOF.value,
        Kind.mjCNSTR_LIMIT_JOINT.value,
        Kind.mjCNSTR_CONTACT_FRICTIONLESS.value,
        Kind.mjCNSTR_CONTACT_PYRAMIDAL.value,
    }
    plane, sphere, capsule, box = 0, 2, 3, 6
    on_floor = {(plane, sphere), (plane, capsule), (plane, box)}
    assert shapes == on_floor | {(sphere, sphere), (sphere, capsule), (capsule, capsule)}
