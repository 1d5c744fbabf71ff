# Slow down near people, and stop for them and for a camera that cannot see. For Nav2 on Jazzy and later.
# Humble's collision monitor does not stop for a silent source. See docs/navigation.md.
#
# Copy the four blocks whose names start with "people" to the same places in your Nav2 parameters, and add their names
# to your three lists. The other names in the lists below are those of Nav2's stock parameters: keep your own.
collision_monitor:
  ros__parameters:
    polygons: [FootprintApproach, people_stop, people_slow]
    observation_sources: [scan, people]

    # The zones are in metres from the base frame, and suit Nav2's stock robot: 0.22 m in radius, at 0.5 m/s.
    # They must contain the origin, because that is where someone who is too close to measure is reported.
    people_stop:
      type: polygon
      points: "[[1.2, 0.5], [1.2, -0.5], [-0.3, -0.5], [-0.3, 0.5]]"
      action_type: stop
      min_points: 3
      sources_names: [people]  # or the zone would react to the lidar's walls too
    people_slow:
      type: polygon
      points: "[[2.5, 0.9], [2.5, -0.9], [-0.3, -0.9], [-0.3, 0.9]]"
      action_type: slowdown
      slowdown_ratio: 0.5
      min_points: 3
      sources_names: [people]
    people:
      type: scan
      topic: /people_bg_seg/people_scan
      # No scan means "could not tell". The robot stops while the last one is older than this, in seconds.
      source_timeout: 0.5

local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [voxel_layer, people_layer, inflation_layer]  # people_layer goes just before the inflation

      # In a layer of their own, people and the lidar's obstacles cannot clear each other.
      people_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1  # keep the higher of this layer's cost and the others'
        min_obstacle_height: -1.0  # the scan lies on the floor, so any tilt puts part of it below zero
        max_obstacle_height: 2.0
        observation_sources: people
        # Do not add expected_update_rate: it would abort the goal whenever the scan is withheld.
        people:
          topic: /people_bg_seg/people_scan
          data_type: LaserScan
          marking: true
          clearing: true
          inf_is_valid: true  # a beam with nobody on it clears
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_max_range: 5.0  # keep it below the scan's 10 m, or the empty beams draw a wall
          raytrace_max_range: 5.5
