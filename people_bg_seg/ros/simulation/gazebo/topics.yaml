# The topics between Gazebo and ROS, in ros_gz_bridge's format. `make sim`'s own bridge reads the same list.
# For a world of your own, give its rgbd_camera sensor the <topic> "camera", and see docs/simulation.md:
#   ros2 run ros_gz_bridge parameter_bridge --ros-args -p config_file:=gazebo_bridge.yaml
#   ros2 launch people_bg_seg simulation.launch.py simulator:=false image:=/camera/image depth:=/camera/depth_image
- {topic_name: /clock, ros_type_name: rosgraph_msgs/msg/Clock, gz_type_name: gz.msgs.Clock, direction: GZ_TO_ROS}
- {topic_name: /tf, ros_type_name: tf2_msgs/msg/TFMessage, gz_type_name: gz.msgs.Pose_V, direction: GZ_TO_ROS}
- {topic_name: /camera/camera_info, ros_type_name: sensor_msgs/msg/CameraInfo, gz_type_name: gz.msgs.CameraInfo, direction: GZ_TO_ROS}
- {topic_name: /camera/depth_image, ros_type_name: sensor_msgs/msg/Image, gz_type_name: gz.msgs.Image, direction: GZ_TO_ROS}
- {topic_name: /camera/image, ros_type_name: sensor_msgs/msg/Image, gz_type_name: gz.msgs.Image, direction: GZ_TO_ROS}
- {topic_name: /truth/labels_map, ros_type_name: sensor_msgs/msg/Image, gz_type_name: gz.msgs.Image, direction: GZ_TO_ROS}
- {topic_name: /cmd_vel, ros_type_name: geometry_msgs/msg/Twist, gz_type_name: gz.msgs.Twist, direction: ROS_TO_GZ}
