<?xml version="1.0" encoding="UTF-8"?>
<!-- For the nodes that publish no large images. A new process often learns of the others only from
     their announcements, which by default are 3 s apart. fastdds.xml has the same setting. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="girsdf" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
