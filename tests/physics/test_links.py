import numpy as np

from metahebb.physics.links import Tree
from metahebb.physics.robot import Numbers, Structure
from tests.physics.models import assert_equal_in_double, load


def test_the_tree_has_mujocos_addresses_and_ancestors(model):
    tree = Tree.of(model)
    assert (tree.nq, tree.nv) == (model.nq, model.nv)
    for joint in range(tree.floating, model.njnt):
        assert tree.coordinate(joint) == model.jnt_qposadr[joint]
        chain = tree.chain(joint)
        assert chain[-1] == model.jnt_dofadr[joint]
        assert model.dof_parentid[chain].tolist() == [-1, *chain[:-1]]


def test_segments_hold_all_the_mass_that_moves(model):
    segments = Numbers.of(model, Structure.of(model)).segments
    assert_equal_in_double(segments.mass.sum(), model.body_mass[model.body_weldid > 0].sum())


def test_the_ants_frames_only_permute_axes_and_its_capsules_have_one_odd_moment():
    ant = load("Ant")
    segments = Numbers.of(ant, Structure.of(ant)).segments
    shins = slice(2, None, 2)
    assert np.count_nonzero(segments.rotation[shins].round(12), axis=(1, 2)).tolist() == [3] * 4
    assert np.count_nonzero(segments.anisotropic[1:].round(12), axis=(1, 2)).tolist() == [1] * 8
