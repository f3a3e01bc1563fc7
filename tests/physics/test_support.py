import mujoco
import pytest

from metahebb.physics import unsupported
from metahebb.physics.support import MOST_DOFS, MOST_LINKS


def robot(top="", world="", joint="", geom="", link="", floor="", root="<freejoint name='root'/>"):
    return mujoco.MjModel.from_xml_string(f"""<mujoco>{top}<worldbody>{world}
        <geom name="floor" type="plane" size="1 1 1" {floor}/>
        <body name="torso">{root}<geom size=".1"/><site name="site"/>
          <body><joint name="hip" range="-9 9"/><geom size=".1"/>
            <body><joint name="knee" {joint}/>
              <geom name="foot" size=".1 .1 .1" {geom}/>{link}
            </body>
          </body>
        </body></worldbody></mujoco>""")


def option(attributes="", flags=""):
    return {"top": f"<option {attributes}><flag {flags}/></option>"}


def actuator(text):
    return {"top": f"<actuator><{text}/></actuator>"}


def equality(text):
    return {"top": f"<equality><{text}/></equality>"}


def tendon(attributes):
    return {"top": f'<tendon><fixed {attributes}><joint joint="hip" coef="1"/></fixed></tendon>'}


def test_the_shipped_robots_and_the_random_trees_are_covered(model):
    assert unsupported(model) is None


@pytest.mark.parametrize(
    "parts",
    [
        {},
        tendon(""),
        {"top": '<sensor><accelerometer site="site"/></sensor>'},
        {"geom": 'type="cylinder" contype="0" conaffinity="0"'},
        {"world": '<geom type="box" size="1 1 1" contype="0" conaffinity="0"/><light/><camera/>'},
        {"geom": 'type="ellipsoid"'} | option(flags='contact="disable"'),
        option('solver="CG"', 'energy="enable" warmstart="disable"'),
        actuator('position joint="hip" kp="3" dampratio="1"'),
    ],
    ids=str,
)
def test_what_has_no_effect_is_accepted(parts):
    assert unsupported(robot(**parts)) is None


FILTER = 'general joint="hip" dyntype="filter"'
SPATIAL = {
    "top": '<tendon><spatial name="t"><site site="site"/><site site="toe"/></spatial></tendon>',
    "link": '<site name="toe" pos="1 0 0"/>',
}
REFUSED = [
    ("ball joint", {"joint": 'type="ball"'}),
    ("not between joints", equality('connect body1="torso" anchor="0 0 0"')),
    ("not linear", equality('joint joint1="hip" joint2="knee" polycoef="0 1 1"')),
    ("not active", equality('joint joint1="hip" active="false"')),
    ("spatial tendon", SPATIAL | {"top": SPATIAL["top"] + actuator('motor tendon="t"')["top"]}),
    ("spatial tendon", SPATIAL | {"top": SPATIAL["top"] + equality('tendon tendon1="t"')["top"]}),
    ("under RK4", {"top": option('integrator="RK4"')["top"] + actuator(FILTER)["top"]}),
    ("actuator_actearly", actuator(f'{FILTER} actearly="true"')),
    ("explicit contact pair", {"top": '<contact><pair geom1="floor" geom2="foot"/></contact>'}),
    ("mocap", {"world": '<body mocap="true"/>'}),
    ("move separately", {"world": '<body><freejoint/><geom size="1"/></body>'}),
    ("degrees of freedom", {"link": '<body><joint/><geom size=".1"/></body>' * MOST_DOFS}),
    ("links", {"link": "<body/>" * MOST_LINKS}),
    ("pairs of geoms", {"link": '<geom size=".1"/>' * 600}),
    (
        "long and light",
        {"link": '<body pos=".2 0 0"><joint/><geom size=".02"/>' * 20 + "</body>" * 20},
    ),
    ("elliptic", option('cone="elliptic"')),
    ("noslip", option('noslip_iterations="3"')),
    ("fricmix", option('fricmix="min"')),
    ("solmix", option('solmix="series"')),
    ("disableactuator", option('actuatorgroupdisable="0"')),
    ("implicit integrator", option('integrator="implicit"')),
    ("discrete integrator", option('integrator="discrete"')),
    ("stop early", option('iterations="1"')),
    ("disables eulerdamp", option(flags='eulerdamp="disable"')),
    ("disables gravity", option(flags='gravity="disable"')),
    ("enables override", option(flags='override="enable"')),
    ("enables diagexact", option(flags='diagexact="enable"')),
    ("tendon_stiffness", tendon('stiffness="1"')),
    ("tendon_limited", tendon('range="0 1"')),
    ("tendon_armature", tendon('armature="1"')),
    ("own dynamics", actuator('general joint="hip" dyntype="integrator"')),
    ("not on a joint", actuator('motor site="site"')),
    ("neither a motor nor a servo", actuator('damper joint="hip" ctrlrange="0 1"')),
    ("on its free joint", actuator('motor joint="root"')),
    ("actuator_armature", actuator('motor joint="hip" armature="1"')),
    ("actuator_", actuator('motor joint="hip" delay=".01" nsample="5"')),
    ("dof_dampingpoly", {"joint": 'damping="1 2"'}),
    ("jnt_stiffnesspoly", {"joint": 'stiffness="1 2"'}),
    ("both of its limits", {"joint": 'range="0 1" margin="1"'}),
    ("power", {"joint": 'range="0 1" solimplimit=".9 .95 .001 .5 3"'}),
    ("free joint has a spring", {"root": '<joint type="free" stiffness="1"/>'}),
    ("gravity compensation", {"link": '<body gravcomp="1"><geom size=".1"/></body>'}),
    ("ellipsoid model", {"geom": 'fluidshape="ellipsoid"'}),
    ("geom_adhesion", {"geom": 'adhesion="1"'}),
    ("geom_surfacevel", {"floor": 'surfacevel="1 0 0 0 0 0"'}),
    ("cylinder", {"geom": 'type="cylinder"'}),
    ("box that can touch", {"geom": 'type="box"'}),
    ("rolling friction", {"geom": 'condim="6"'}),
    ("too slippery", {"geom": 'friction="0"', "floor": 'friction="0"'}),
    ("one floor", {"world": '<geom size="1"/>'}),
    ("one floor", {"world": '<geom type="plane" size="1 1 1"/>'}),
    ("not level", {"floor": 'euler="0 5 0"'}),
]


@pytest.mark.parametrize(("reason", "parts"), REFUSED, ids=[reason for reason, _ in REFUSED])
def test_anything_else_is_refused_with_its_reason(reason, parts):
    assert reason in (unsupported(robot(**parts)) or "")


def test_a_callback_is_refused():
    model = robot()
    mujoco.set_mjcb_passive(lambda *_: None)
    try:
        assert "callback" in unsupported(model)
    finally:
        mujoco.set_mjcb_passive(None)


def test_an_empty_world_is_refused():
    assert unsupported(mujoco.MjModel.from_xml_string("<mujoco/>")) == "it has no joints"
