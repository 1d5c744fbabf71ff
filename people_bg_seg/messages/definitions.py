"""The field lists of the message packages that have no wheel. rosbags does not know `vision_msgs` either."""

_HEADER = "std_msgs/Header header"
TF2_MSGS = {"TFMessage": ["geometry_msgs/TransformStamped[] transforms"]}
VISION_MSGS = {
    "Point2D": ["float64 x", "float64 y"],
    "Pose2D": ["Point2D position", "float64 theta"],
    "BoundingBox2D": ["Pose2D center", "float64 size_x", "float64 size_y"],
    "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "ObjectHypothesisWithPose": ["ObjectHypothesis hypothesis", "geometry_msgs/PoseWithCovariance pose"],
    "Detection2D": [_HEADER, "ObjectHypothesisWithPose[] results", "BoundingBox2D bbox", "string id"],
    "Detection3D": [_HEADER, "ObjectHypothesisWithPose[] results", "BoundingBox3D bbox", "string id"],
    "Detection2DArray": [_HEADER, "Detection2D[] detections"],
    "Detection3DArray": [_HEADER, "Detection3D[] detections"],
    "VisionClass": ["uint16 class_id", "string class_name"],
    "LabelInfo": [_HEADER, "VisionClass[] class_map", "float32 threshold"],
}
