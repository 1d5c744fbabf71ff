"""A robot among people in Gazebo, in a closed loop with the node."""
