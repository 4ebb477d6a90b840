<!-- A six-joint arm with a parallel gripper. At zero angles it points straight up.
     config/arms/sim.yaml tells the server these sizes, so change both together. -->
<mujoco model="girsdf simulated arm">
  <compiler angle="radian"/>
  <!-- Elliptic cones and a high impratio keep a gripped object from creeping out of the fingers. -->
  <option timestep="0.005" integrator="implicitfast" cone="elliptic" impratio="10" tolerance="1e-6"/>

  <default>
    <geom friction="0.5 0.005 0.0001" solref="0.01 1"/>
    <default class="arm">
      <joint armature="1" damping="1"/>
      <!-- The arm collides with the table and the objects, and not with itself. -->
      <geom type="capsule" contype="0" density="600" rgba="0.9 0.91 0.93 1"/>
      <position kp="20000" kv="600" forcerange="-150 150"/>
      <default class="hub">
        <geom type="cylinder" rgba="0.16 0.42 0.62 1"/>
      </default>
      <default class="finger">
        <joint type="slide" range="-0.002 0.092" armature="2" damping="20"/>
        <geom type="box" size="0.004 0.015 0.06" priority="1" condim="4" friction="1 0.02 0.0001"
              solimp="0.95 0.99 0.001" rgba="0.95 0.55 0.12 1"/>
      </default>
    </default>
  </default>

  <worldbody>
    <body name="base_link" childclass="arm">
      <geom class="hub" fromto="0 0 0 0 0 0.03" size="0.085" rgba="0.2 0.21 0.24 1"/>
      <body name="column" pos="0 0 0.03" gravcomp="1">
        <joint name="base_turn" axis="0 0 1" range="-2.6 2.6"/>
        <geom type="cylinder" fromto="0 0 0.002 0 0 0.24" size="0.052"/>
        <body name="upper_arm" pos="0 0 0.27" gravcomp="1">
          <joint name="shoulder" axis="0 1 0" range="-1.2 1.7"/>
          <geom class="hub" fromto="0 -0.05 0 0 0.05 0" size="0.055"/>
          <geom type="cylinder" fromto="0 0 0.04 0 0 0.49" size="0.036"/>
          <body name="forearm" pos="0 0 0.52" gravcomp="1">
            <joint name="elbow" axis="0 1 0" range="0.1 2.8"/>
            <geom class="hub" fromto="0 -0.04 0 0 0.04 0" size="0.044"/>
            <geom type="cylinder" fromto="0 0 0.035 0 0 0.3" size="0.031"/>
            <body name="wrist" pos="0 0 0.3" gravcomp="1">
              <joint name="forearm_turn" axis="0 0 1" range="-3 3"/>
              <geom type="cylinder" fromto="0 0 0 0 0 0.2" size="0.025"/>
              <body name="hand" pos="0 0 0.22" gravcomp="1">
                <joint name="wrist_bend" axis="0 1 0" range="-2.3 2.3"/>
                <geom class="hub" fromto="0 -0.025 0 0 0.025 0" size="0.028"/>
                <body name="tool" pos="0 0 0.04" gravcomp="1">
                  <joint name="wrist_turn" axis="0 0 1" range="-6.2 6.2"/>
                  <geom type="cylinder" fromto="0 0 -0.018 0 0 0.19" size="0.018"/>
                  <geom type="box" pos="0 0 0.205" size="0.1 0.018 0.015" rgba="0.2 0.21 0.24 1"/>
                  <body name="left_finger" pos="0 0 0.28" gravcomp="1">
                    <joint name="finger" class="finger" axis="1 0 0"/>
                    <geom class="finger" pos="0.004 0 0"/>
                  </body>
                  <body name="right_finger" pos="0 0 0.28" gravcomp="1">
                    <joint name="other_finger" class="finger" axis="-1 0 0"/>
                    <geom class="finger" pos="-0.004 0 0"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="other_finger" joint2="finger" solref="0.01 1" solimp="0.99 0.999 0.001"/>
  </equality>

  <actuator>
    <position class="arm" joint="base_turn"/>
    <position class="arm" joint="shoulder"/>
    <position class="arm" joint="elbow"/>
    <position class="arm" joint="forearm_turn" kp="5000" kv="150" forcerange="-40 40"/>
    <position class="arm" joint="wrist_bend" kp="5000" kv="150" forcerange="-40 40"/>
    <position class="arm" joint="wrist_turn" kp="5000" kv="150" forcerange="-40 40"/>
    <!-- The force is shared: 25 N at each finger. -->
    <position joint="finger" kp="8000" kv="300" forcerange="-50 50"/>
  </actuator>
</mujoco>
