"""From camera messages to result messages, without ROS, so that bags and live cameras go the same way."""
