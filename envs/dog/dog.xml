<!-- A dog of 10 kg with position servos. It has no floor: the task adds one. -->
<mujoco model="dog">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>

  <default>
    <joint axis="0 1 0" damping="0.3" armature="0.01"/>
    <!-- Its parts touch the floor, and not each other. -->
    <geom type="capsule" contype="1" conaffinity="0" rgba="0.76 0.52 0.27 1"/>
    <position kp="45" kv="1" forcerange="-18 18" inheritrange="1"/>
    <default class="spread"><joint axis="1 0 0" range="-0.5 0.5"/></default>
    <default class="hip"><joint range="-0.6 2.2"/></default>
    <default class="knee"><joint range="-2.6 -0.4"/></default>
    <default class="shoulder"><geom type="sphere" size="0.04" mass="0.45"/></default>
    <default class="thigh"><geom fromto="0 0 0 0 0 -0.18" size="0.025" mass="0.55"/></default>
    <default class="shin"><geom fromto="0 0 0 0 0 -0.17" size="0.015" mass="0.15"/></default>
    <default class="paw">
      <geom type="sphere" pos="0 0 -0.18" size="0.024" mass="0.05" rgba="0.2 0.15 0.1 1"/>
    </default>
  </default>

  <worldbody>
    <body name="trunk" pos="0 0 0.4">
      <freejoint/>
      <geom name="trunk" fromto="-0.17 0 0.01 0.17 0 0.01" size="0.07" mass="4.6"/>
      <geom name="head" type="sphere" pos="0.27 0 0.09" size="0.055" mass="0.45"/>
      <geom name="snout" fromto="0.29 0 0.075 0.35 0 0.065" size="0.025" mass="0.1"/>
      <geom name="tail" fromto="-0.23 0 0.04 -0.31 0 0.13" size="0.012" mass="0.05"/>
      <body name="front_left_shoulder" pos="0.18 0.06 0">
        <joint name="front_left_spread" class="spread"/>
        <geom name="front_left_shoulder" class="shoulder"/>
        <body name="front_left_thigh" pos="0 0.045 0">
          <joint name="front_left_hip" class="hip"/>
          <geom name="front_left_thigh" class="thigh"/>
          <body name="front_left_shin" pos="0 0 -0.18">
            <joint name="front_left_knee" class="knee"/>
            <geom name="front_left_shin" class="shin"/>
            <geom name="front_left_paw" class="paw"/>
          </body>
        </body>
      </body>
      <body name="front_right_shoulder" pos="0.18 -0.06 0">
        <joint name="front_right_spread" class="spread"/>
        <geom name="front_right_shoulder" class="shoulder"/>
        <body name="front_right_thigh" pos="0 -0.045 0">
          <joint name="front_right_hip" class="hip"/>
          <geom name="front_right_thigh" class="thigh"/>
          <body name="front_right_shin" pos="0 0 -0.18">
            <joint name="front_right_knee" class="knee"/>
            <geom name="front_right_shin" class="shin"/>
            <geom name="front_right_paw" class="paw"/>
          </body>
        </body>
      </body>
      <body name="rear_left_shoulder" pos="-0.18 0.06 0">
        <joint name="rear_left_spread" class="spread"/>
        <geom name="rear_left_shoulder" class="shoulder"/>
        <body name="rear_left_thigh" pos="0 0.045 0">
          <joint name="rear_left_hip" class="hip"/>
          <geom name="rear_left_thigh" class="thigh"/>
          <body name="rear_left_shin" pos="0 0 -0.18">
            <joint name="rear_left_knee" class="knee"/>
            <geom name="rear_left_shin" class="shin"/>
            <geom name="rear_left_paw" class="paw"/>
          </body>
        </body>
      </body>
      <body name="rear_right_shoulder" pos="-0.18 -0.06 0">
        <joint name="rear_right_spread" class="spread"/>
        <geom name="rear_right_shoulder" class="shoulder"/>
        <body name="rear_right_thigh" pos="0 -0.045 0">
          <joint name="rear_right_hip" class="hip"/>
          <geom name="rear_right_thigh" class="thigh"/>
          <body name="rear_right_shin" pos="0 0 -0.18">
            <joint name="rear_right_knee" class="knee"/>
            <geom name="rear_right_shin" class="shin"/>
            <geom name="rear_right_paw" class="paw"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="front_left_spread" joint="front_left_spread"/>
    <position name="front_left_hip" joint="front_left_hip"/>
    <position name="front_left_knee" joint="front_left_knee"/>
    <position name="front_right_spread" joint="front_right_spread"/>
    <position name="front_right_hip" joint="front_right_hip"/>
    <position name="front_right_knee" joint="front_right_knee"/>
    <position name="rear_left_spread" joint="rear_left_spread"/>
    <position name="rear_left_hip" joint="rear_left_hip"/>
    <position name="rear_left_knee" joint="rear_left_knee"/>
    <position name="rear_right_spread" joint="rear_right_spread"/>
    <position name="rear_right_hip" joint="rear_right_hip"/>
    <position name="rear_right_knee" joint="rear_right_knee"/>
  </actuator>

  <!-- With straight legs, as above, the knees are outside their range. This is how it stands. -->
  <keyframe>
    <key name="stand" qpos="0 0 0.29 1 0 0 0  0 0.75 -1.5  0 0.75 -1.5  0 0.75 -1.5  0 0.75 -1.5"/>
  </keyframe>
</mujoco>
