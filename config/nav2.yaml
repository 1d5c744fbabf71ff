# People as obstacles for Nav2 (Jazzy and later). Merge it into your own parameters.
# It has not been run against Nav2.
collision_monitor:
  ros__parameters:
    base_frame_id: base_footprint
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    # No cloud means "could not tell". The monitor stops the robot once the last one is this old.
    source_timeout: 0.3
    polygons: [stop_for_people]
    stop_for_people:
      type: polygon
      points: "[[1.2, 0.5], [1.2, -0.5], [0.0, -0.5], [0.0, 0.5]]"
      action_type: stop
      min_points: 20
    observation_sources: [people]
    people:
      type: pointcloud
      topic: /people_bg_seg/people_points
      # Up to head height, because a camera close to a person does not see their shins.
      min_height: 0.05
      max_height: 2.0

local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [obstacle_layer, inflation_layer]
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: people scan
        people:
          topic: /people_bg_seg/people_points
          data_type: PointCloud2
          marking: true
          # The cloud holds only people, so it cannot clear where they were. The second source does.
          clearing: false
          min_obstacle_height: 0.05
          max_obstacle_height: 2.0
          obstacle_max_range: 5.0
          expected_update_rate: 0.3
        scan:
          topic: /scan
          data_type: LaserScan
          marking: true
          clearing: true
          max_obstacle_height: 2.0
          raytrace_max_range: 6.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7
