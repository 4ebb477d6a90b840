<?xml version="1.0" encoding="UTF-8"?>
<!-- For the nodes that publish no large images. A new process often learns of the others only from
     their announcements, which by default are 3 s apart. fastdds.xml has the same setting. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>small_segment</transport_id>
      <type>SHM</type>
      <segment_size>524288</segment_size>
      <!-- Messages to a dead or stalled reader stay in the segment and fragment it. Fast DDS evicts
           them only until enough bytes are free in total, even if no single gap is large enough, and
           from then on drops every message of that size, to all readers. Spare room prevents this.
           Only the queue's capacity adds spare room, at 32 bytes an entry: this is enough for six of
           the largest fragments. The larger segment in fastdds.xml has enough already. -->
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
