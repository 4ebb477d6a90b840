rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 3400000000
  files:
  - duration:
      nanoseconds: 3400000000
    message_count: 309
    path: objects-bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000000000000
  message_count: 309
  relative_file_paths:
  - objects-bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /recorded/start_time
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float64
      type_description_hash: 
        RIHS01_705ba9c3d1a09df43737eb67095534de36fd426c0587779bda2bc51fe790182a
  - message_count: 102
    topic_metadata:
      name: /gaze
      offered_qos_profiles: ''
      serialization_format: cdr
      type: girsdf/msg/Gaze
      type_description_hash: 
        RIHS01_f0b9b5ea18fb2efcd875715a0ebb6dad105a2ffd9fa9964c777428f98115bbb8
  - message_count: 103
    topic_metadata:
      name: /scene/camera_info
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CameraInfo
      type_description_hash: 
        RIHS01_b3dfd68ff46c9d56c80fd3bd4ed22c7a4ddce8c8348f2f59c299e73118e7e275
  - message_count: 103
    topic_metadata:
      name: /scene/objects
      offered_qos_profiles: ''
      serialization_format: cdr
      type: girsdf/msg/ScoredObjects
      type_description_hash: 
        RIHS01_8982cc0c2d9d571af864751e05c091c9330d2c86e883b1c584a7eb430d31f3b7
  version: 8
