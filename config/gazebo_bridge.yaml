# ros_gz_bridge's topics for a Gazebo rgbd_camera sensor whose <topic> is "camera". It has not been run against Gazebo.
#   ros2 run ros_gz_bridge parameter_bridge --ros-args -p config_file:=gazebo_bridge.yaml
#   ros2 launch people_bg_seg simulation.launch.py simulator:=false image:=/camera/image depth:=/camera/depth_image
- {topic_name: /clock, ros_type_name: rosgraph_msgs/msg/Clock, gz_type_name: gz.msgs.Clock, direction: GZ_TO_ROS}
- {topic_name: /camera/image, ros_type_name: sensor_msgs/msg/Image, gz_type_name: gz.msgs.Image, direction: GZ_TO_ROS}
- {topic_name: /camera/depth_image, ros_type_name: sensor_msgs/msg/Image, gz_type_name: gz.msgs.Image, direction: GZ_TO_ROS}
- {topic_name: /camera/camera_info, ros_type_name: sensor_msgs/msg/CameraInfo, gz_type_name: gz.msgs.CameraInfo, direction: GZ_TO_ROS}
