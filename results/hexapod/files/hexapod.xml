<!-- A six-legged robot that walks along +x. Each leg has a hip that swings and a knee that lifts. -->
<mujoco model="hexapod">
  <option timestep="0.01" integrator="implicitfast"/>

  <default>
    <geom type="capsule" size="0.035" density="400" conaffinity="0" rgba="0.85 0.45 0.1 1"/>
    <joint armature="0.2" damping="1.5" stiffness="4"/>
    <motor ctrlrange="-1 1" gear="16"/>
    <default class="hip"><joint range="-35 35"/></default>
    <default class="knee"><joint range="-30 30"/></default>
  </default>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.55 0.6 0.65" rgb2="0.8 0.83 0.86"/>
    <material name="floor" texture="tiles" texrepeat="20 20"/>
  </asset>

  <worldbody>
    <light directional="true" dir="0 0 -1"/>
    <geom name="floor" type="plane" size="20 20 1" conaffinity="1" material="floor" rgba="1 1 1 1"/>
    <body name="torso" pos="0 0 0.36">
      <freejoint name="root"/>
      <geom name="torso" fromto="-0.28 0 0 0.28 0 0" size="0.11" density="200"/>
      <body name="front_left_thigh" pos="0.28 0.12 0">
        <joint name="front_left_hip" class="hip" axis="0 0 -1"/>
        <geom name="front_left_thigh" fromto="0 0 0 0.084 0.18 0"/>
        <body name="front_left_shin" pos="0.084 0.18 0">
          <joint name="front_left_knee" class="knee" axis="1 0 0"/>
          <geom name="front_left_shin" fromto="0 0 0 0 0.2 -0.26"/>
        </body>
      </body>
      <body name="front_right_thigh" pos="0.28 -0.12 0">
        <joint name="front_right_hip" class="hip" axis="0 0 1"/>
        <geom name="front_right_thigh" fromto="0 0 0 0.084 -0.18 0"/>
        <body name="front_right_shin" pos="0.084 -0.18 0">
          <joint name="front_right_knee" class="knee" axis="-1 0 0"/>
          <geom name="front_right_shin" fromto="0 0 0 0 -0.2 -0.26"/>
        </body>
      </body>
      <body name="middle_left_thigh" pos="0 0.12 0">
        <joint name="middle_left_hip" class="hip" axis="0 0 -1"/>
        <geom name="middle_left_thigh" fromto="0 0 0 0 0.18 0"/>
        <body name="middle_left_shin" pos="0 0.18 0">
          <joint name="middle_left_knee" class="knee" axis="1 0 0"/>
          <geom name="middle_left_shin" fromto="0 0 0 0 0.2 -0.26"/>
        </body>
      </body>
      <body name="middle_right_thigh" pos="0 -0.12 0">
        <joint name="middle_right_hip" class="hip" axis="0 0 1"/>
        <geom name="middle_right_thigh" fromto="0 0 0 0 -0.18 0"/>
        <body name="middle_right_shin" pos="0 -0.18 0">
          <joint name="middle_right_knee" class="knee" axis="-1 0 0"/>
          <geom name="middle_right_shin" fromto="0 0 0 0 -0.2 -0.26"/>
        </body>
      </body>
      <body name="rear_left_thigh" pos="-0.28 0.12 0">
        <joint name="rear_left_hip" class="hip" axis="0 0 -1"/>
        <geom name="rear_left_thigh" fromto="0 0 0 -0.084 0.18 0"/>
        <body name="rear_left_shin" pos="-0.084 0.18 0">
          <joint name="rear_left_knee" class="knee" axis="1 0 0"/>
          <geom name="rear_left_shin" fromto="0 0 0 0 0.2 -0.26"/>
        </body>
      </body>
      <body name="rear_right_thigh" pos="-0.28 -0.12 0">
        <joint name="rear_right_hip" class="hip" axis="0 0 1"/>
        <geom name="rear_right_thigh" fromto="0 0 0 -0.084 -0.18 0"/>
        <body name="rear_right_shin" pos="-0.084 -0.18 0">
          <joint name="rear_right_knee" class="knee" axis="-1 0 0"/>
          <geom name="rear_right_shin" fromto="0 0 0 0 -0.2 -0.26"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="front_left_hip" joint="front_left_hip"/>
    <motor name="front_left_knee" joint="front_left_knee"/>
    <motor name="front_right_hip" joint="front_right_hip"/>
    <motor name="front_right_knee" joint="front_right_knee"/>
    <motor name="middle_left_hip" joint="middle_left_hip"/>
    <motor name="middle_left_knee" joint="middle_left_knee"/>
    <motor name="middle_right_hip" joint="middle_right_hip"/>
    <motor name="middle_right_knee" joint="middle_right_knee"/>
    <motor name="rear_left_hip" joint="rear_left_hip"/>
    <motor name="rear_left_knee" joint="rear_left_knee"/>
    <motor name="rear_right_hip" joint="rear_right_hip"/>
    <motor name="rear_right_knee" joint="rear_right_knee"/>
  </actuator>
</mujoco>
