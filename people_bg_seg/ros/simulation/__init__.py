"""Simulated robots that drive by the node: in Gazebo, or in a small built-in room."""
