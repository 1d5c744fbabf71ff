"""What the launch files hand on, checked without `launch`: the DDS profile, the Nav2 recipe and the RViz layout."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from people_bg_seg.ros.launch_environment import PROFILE_VARIABLES, dds_variables

CONFIG = Path(__file__).parents[2] / "config"
RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
OURS = dict.fromkeys(PROFILE_VARIABLES, "ours.xml")
RECIPE = yaml.safe_load((CONFIG / "nav2.yaml").read_text())
MONITOR = RECIPE["collision_monitor"]["ros__parameters"]
COSTMAP = RECIPE["local_costmap"]["local_costmap"]["ros__parameters"]


@pytest.mark.parametrize(
    ("environment", "added"),
    [
        ({}, OURS),
        ({"FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml"}, {}),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}, {}),
        ({RANGE: "LOCALHOST"}, OURS),
        ({"ROS_LOCALHOST_ONLY": "0"}, OURS),
        ({"ROS_LOCALHOST_ONLY": "1"}, OURS | {RANGE: "LOCALHOST"}),
        ({"ROS_LOCALHOST_ONLY": "1", RANGE: "SUBNET"}, OURS | {RANGE: "LOCALHOST"}),
        ({"ROS_LOCALHOST_ONLY": "1", RANGE: "OFF"}, OURS),
        ({"ROS_LOCALHOST_ONLY": "1", "FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml"}, {RANGE: "LOCALHOST"}),
    ],
)
def test_the_users_profile_wins_and_discovery_is_never_widened(environment, added):
    assert dds_variables(environment, "ours.xml") == added


def test_the_profile_adds_shared_memory_and_leaves_the_network_to_ros():
    profile = ElementTree.parse(CONFIG / "large_frames.xml")
    assert [kind.text for kind in profile.iterfind(".//{*}transport_descriptor/{*}type")] == ["SHM"]
    assert int(profile.findtext(".//{*}segment_size")) >= 2 * 1920 * 1080 * 3
    assert profile.findtext(".//{*}useBuiltinTransports") == "true"
    assert profile.find(".//{*}builtin") is None  # the discovery settings


def test_the_recipe_adds_to_the_stock_parameters_and_changes_none():
    assert MONITOR["polygons"] == ["FootprintApproach", "people_stop", "people_slow"]
    assert MONITOR["observation_sources"] == ["scan", "people"]
    assert COSTMAP["plugins"] == ["voxel_layer", "people_layer", "inflation_layer"]
    assert set(MONITOR) == {"polygons", "observation_sources", "people_stop", "people_slow", "people"}
    assert set(COSTMAP) == {"plugins", "people_layer"}


def test_the_zones_react_to_people_alone_and_hold_someone_too_close_to_measure():
    reach = {}
    for zone in MONITOR["people_stop"], MONITOR["people_slow"]:
        xs, ys = zip(*json.loads(zone["points"]), strict=True)
        assert zone["sources_names"] == ["people"]
        assert max(min(xs), min(ys)) < 0 < min(max(xs), max(ys))
        reach[zone["action_type"]] = max(xs)
    assert 1.0 < reach["stop"] < reach["slowdown"]


def test_a_withheld_scan_stops_the_robot_and_does_not_abort_the_goal():
    assert 0 < MONITOR["people"]["source_timeout"] <= 0.5  # 0 switches the timeout off
    assert "expected_update_rate" not in COSTMAP["people_layer"]["people"]


def test_the_people_layer_clears_itself():
    layer = COSTMAP["people_layer"]
    source = layer[layer["observation_sources"]]
    assert source["topic"] == MONITOR["people"]["topic"] == "/people_bg_seg/people_scan"
    assert source["marking"] is source["clearing"] is source["inf_is_valid"] is True
    assert source["obstacle_max_range"] < source["raytrace_max_range"] < 10  # the scan's range_max
    for limits in layer, source:
        assert limits["min_obstacle_height"] < 0 < limits["max_obstacle_height"]


def test_the_rviz_layout_shows_the_scan_and_the_tracks():
    displays = yaml.safe_load((CONFIG / "people_bg_seg.rviz").read_text())["Visualization Manager"]["Displays"]
    kinds = {display["Topic"]["Value"]: display["Class"] for display in displays if display["Enabled"]}
    assert kinds["/people_bg_seg/people_scan"] == "rviz_default_plugins/LaserScan"
    assert kinds["/people_bg_seg/tracks"] == "rviz_default_plugins/PointCloud2"
