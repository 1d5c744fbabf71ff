<?xml version="1.0" encoding="UTF-8"?>
<!--
  For every process that publishes images. Fast DDS's default 512 KB of shared memory is smaller than one frame.

  Name no network transport here. ROS_LOCALHOST_ONLY and ROS_AUTOMATIC_DISCOVERY_RANGE replace only the built-in
  transports, so one that is named here would stay open to the network.
-->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_frames" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
