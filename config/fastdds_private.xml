<?xml version="1.0" encoding="UTF-8"?>
<!-- For the second DDS participant of a process that publishes pictures or gaze. Its sockets are
     bound to loopback, so nothing of it leaves the machine, whoever asks. It uses no multicast, and
     announces itself to each port that a participant on this machine can have.
     girsdf_ros/nodes/dds/fastdds.py fills in the shared-memory settings from one of the other
     two profiles, and loads this. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>girsdf_private_memory</transport_id>
      <type>SHM</type>
      $memory
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>girsdf_private_loopback</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>120</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="girsdf_private" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
        <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
      <userTransports>
        <transport_id>girsdf_private_memory</transport_id>
        <transport_id>girsdf_private_loopback</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
