<?xml version="1.0" encoding="UTF-8"?>
<!-- For the nodes that publish no large images. A new process often learns of the others only from
     their announcements, which by default are 3 s apart. fastdds.xml has the same setting. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>small_segment</transport_id>
      <type>SHM</type>
      <segment_size>524288</segment_size>
      <!-- What was sent to a reader that died or stalled stays in the segment. Fast DDS evicts it only
           until enough bytes are free, even if they lie in gaps that are each too small, and then
           drops every message of that size for good, to all readers. Spare room prevents that, and
           the one way to get it is this queue: each place adds 32 bytes. This leaves room for six
           of the largest fragments. The segment in fastdds.xml has more, from its size alone. -->
      <port_queue_capacity>12288</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="girsdf" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>small_segment</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
