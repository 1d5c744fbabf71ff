"""The DDS variables that the launch files give their processes."""

from collections.abc import Mapping

# Fast DDS 3 renamed the variable.
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def dds_variables(environment: Mapping[str, str], profile: str) -> dict[str, str]:
    """What to add to the user's `environment`. `profile` is the path of ours, which gives way to one of their own."""
    added = {}
    if not any(name in environment for name in PROFILE_VARIABLES):
        added = dict.fromkeys(PROFILE_VARIABLES, profile)
    # Kilted no longer reads ROS_LOCALHOST_ONLY, and whoever sets it does not want their camera on the network.
    if environment.get("ROS_LOCALHOST_ONLY") == "1" and environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "OFF":
        added["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    return added
