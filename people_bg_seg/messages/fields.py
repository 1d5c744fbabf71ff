"""Results as the fields of ROS messages: plain dictionaries, which rclpy's and rosbags' classes are filled from."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.results import Detection, Detection3D, Result

Fields = dict[str, Any]

_ENCODINGS = {"uint8": "mono8", "uint16": "16UC1", "float32": "32FC1"}
_CLASSES = {0: "background", 1: "person", 255: "unknown"}
_MAX_NAME = 200
UPRIGHT = {"w": 1.0}


def seconds_of(header: Any) -> float:
    return header.stamp.sec + header.stamp.nanosec / 1e9


def frame_name(frame_id: str) -> str:
    """ROS 1 allowed a leading slash."""
    return frame_id.lstrip("/")[:_MAX_NAME]


def header_of(message: Any) -> Fields:
    stamp = message.header.stamp
    return {"stamp": {"sec": stamp.sec, "nanosec": stamp.nanosec}, "frame_id": message.header.frame_id}


def header_at(nanoseconds: int, frame_id: str = "") -> Fields:
    return {"stamp": dict(zip(("sec", "nanosec"), divmod(nanoseconds, 10**9), strict=True)), "frame_id": frame_id}


def bytes_of(values: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def image(header: Fields, pixels: NDArray[Any]) -> Fields:
    """bgr8 for (H, W, 3); for (H, W) mono8, or a depth encoding."""
    height, width = pixels.shape[:2]
    encoding = _ENCODINGS[pixels.dtype.name] if pixels.ndim == 2 else "bgr8"
    layout = {"height": height, "width": width, "encoding": encoding, "step": pixels.nbytes // height}
    return {"header": header, **layout, "data": bytes_of(pixels)}


def background_depth(header: Fields, sent: Any, result: Result) -> Fields | None:
    """In the units and with the very values that the camera sent."""
    if (metres := result.background_depth) is None:
        return None
    return image(
        header, sent * np.isfinite(metres) if sent.dtype == np.uint16 else np.where(np.isnan(metres), metres, sent)
    )


def camera_info(header: Fields, info: Any) -> Fields | None:
    if info is None:
        return None
    roi = {name: getattr(info.roi, name) for name in ("x_offset", "y_offset", "height", "width", "do_rectify")}
    plain = {name: getattr(info, name) for name in ("height", "width", "distortion_model", "binning_x", "binning_y")}
    return {"header": header, "roi": roi, **plain, **{name: list(map(float, getattr(info, name))) for name in "dkrp"}}


def detection(header: Fields, detection: Detection | Detection3D, box: Fields, pose: Fields) -> Fields:
    result = {"hypothesis": {"class_id": "person", "score": detection.score}, "pose": {"pose": pose}}
    return {"header": header, "bbox": box, "results": [result], "id": str(detection.track_id or "")}


def detections(header: Fields, found: list[Detection]) -> Fields:
    def box(x0: float, y0: float, x1: float, y1: float) -> Fields:
        return {"center": {"position": {"x": (x0 + x1) / 2, "y": (y0 + y1) / 2}}, "size_x": x1 - x0, "size_y": y1 - y0}

    listed = [detection(header, one, box(*one.box), {"orientation": UPRIGHT}) for one in found]
    return {"header": header, "detections": listed}


def transforms(stamp_ns: int, links: list[tuple[str, str, NDArray[np.float64]]]) -> Fields:
    """A TFMessage, from each link's parent frame, child frame, and 4x4 pose of the child in the parent."""
    from scipy.spatial.transform import Rotation  # it takes long to import

    def transform(pose: NDArray[np.float64]) -> Fields:
        rotation = Rotation.from_matrix(pose[:3, :3]).as_quat()
        return {"translation": named("xyz", pose[:3, 3]), "rotation": named("xyzw", rotation)}

    return {
        "transforms": [
            {"header": header_at(stamp_ns, parent), "child_frame_id": child, "transform": transform(pose)}
            for parent, child, pose in links
        ]
    }


def transform_stamped(link: Any) -> Fields:
    shift, turn = link.transform.translation, link.transform.rotation
    transform = {
        "translation": named("xyz", (shift.x, shift.y, shift.z)),
        "rotation": named("xyzw", (turn.x, turn.y, turn.z, turn.w)),
    }
    return {"header": header_of(link), "child_frame_id": link.child_frame_id, "transform": transform}


def named(axes: str, values: Iterable[float]) -> Fields:
    return dict(zip(axes, map(float, values), strict=True))


def label_info(header: Fields, threshold: float) -> Fields:
    classes = [{"class_id": number, "class_name": name} for number, name in _CLASSES.items()]
    return {"header": header, "class_map": classes, "threshold": threshold}
