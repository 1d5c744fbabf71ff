"""What the node publishes and how it gets there, without ROS, so that bags go the same way."""
