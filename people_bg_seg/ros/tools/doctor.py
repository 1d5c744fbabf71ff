"""`doctor`: from a survey of the graph to what is wrong, and how to fix it."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.messages.camera_info import base_topic
from people_bg_seg.messages.encodings import decode_image_message
from people_bg_seg.messages.health import DEPTH_REMAPPED_KEY, DEPTH_TOPIC_KEY, FAULT_KEY
from people_bg_seg.messages.topics import COMPRESSED, IMAGE
from people_bg_seg.ros.tools.survey import NodeObservation, Survey

_DEFAULT_SEGMENT_BYTES = 512 * 1024
_OF_TF = Fault.NO_TRANSFORM, Fault.STALE_TRANSFORM
_MAX_LOST_SHARE = 0.2
_MAX_CLOCK_SKEW_S = 2.0
_PROFILE = "start the camera's driver with FASTDDS_DEFAULT_PROFILES_FILE set to config/large_frames.xml (FASTRTPS_... "
_PROFILE += "on Humble and Jazzy), or make it publish reliably"


@dataclass(frozen=True)
class Finding:
    cause: str
    fix: str
    fatal: bool = True  # otherwise masks arrive and are right, but a consumer may suffer


def no_node(survey: Survey) -> Finding:
    domain = os.environ.get("ROS_DOMAIN_ID", "0")
    return Finding(
        f"no segmenter node reports on /diagnostics in ROS domain {domain}",
        f"start `segmenter_node` with the same ROS_DOMAIN_ID, and read its output if it exits. {_choices(survey)}",
    )


def findings(node: NodeObservation, survey: Survey) -> list[Finding]:
    found = list(_about_camera(node, survey))
    fault = Fault.__members__.get(node.value(FAULT_KEY))  # None too for one that only another release knows
    if fault is Fault.SEVERAL_CAMERAS:  # it explains their stamps too
        return [Finding(node.status.message, fault.remedy)]
    if not any(finding.fatal for finding in found):
        found += _about_depth(node, survey, fault)
    if fault is Fault.INACTIVE:
        found.insert(0, Finding("the node is not active", fault.remedy))
    elif fault is Fault.NO_VISION_MSGS:
        found.append(Finding("vision_msgs is missing, so there are masks but no detections", fault.remedy))
    elif fault in _OF_TF and not node.tf_is_needed:
        found.append(
            Finding(f"a subscriber to the scan or the tracks would get {node.status.message}", fault.remedy, False)
        )
    elif node.status.level != DiagnosticStatus.OK and not any(finding.fatal for finding in found):
        found.append(Finding(f"the node reports: {node.status.message}", fault.remedy if fault else "read its log"))
    if not node.masks and not any(finding.fatal for finding in found):
        found.append(Finding("images arrive, but no mask does", "check max_rate_hz, and listen longer with --seconds"))
    for name in node.latching_subscribers:
        cause = f"{name} asks for transient local durability (QoS), so it gets no mask"
        found.append(Finding(cause, "give its subscription volatile durability"))
    return found


def _about_camera(node: NodeObservation, survey: Survey) -> Iterator[Finding]:
    wanted = "sensor_msgs/msg/" + ("CompressedImage" if node.topic.endswith("/compressed") else "Image")
    if not node.camera_types:
        yield Finding(f"nothing publishes {node.topic}", f"start the camera, or remap the topic. {_choices(survey)}")
    elif wanted not in node.camera_types:
        cause = f"{node.topic} carries {', '.join(sorted(node.camera_types))}, not {wanted}"
        yield Finding(cause, f"remap the topic, or change image_transport. {_choices(survey)}")
    elif not node.stamps:
        fix = f"its QoS is best effort, so large frames may all be dropped: {_PROFILE}" if node.best_effort else ""
        yield Finding(
            f"{node.topic} has a publisher, but no frame arrives", fix or "check that the camera is streaming"
        )
    else:
        try:
            decode_image_message(node.last_image)
        except InputError as error:
            yield Finding(
                f"the images cannot be read: {error}", "choose the camera's colour topic, or another encoding"
            )
        yield from _about_delivery(node, survey)


def _about_delivery(node: NodeObservation, survey: Survey) -> Iterator[Finding]:
    steps = np.diff(node.stamps)
    if not any(node.stamps) or (len(steps) and not steps.any()):
        yield Finding(
            "the images' stamps are zero or do not advance", "set header.stamp: depth is matched by it", False
        )
    elif (steps < 0).sum() > 1:
        yield Finding("the images' stamps go backwards", f"let only one camera publish {node.topic}")
    elif not survey.has_clock and abs(skew := time.time() - node.stamps[-1]) > _MAX_CLOCK_SKEW_S + survey.seconds:
        fix = "Nav2 will discard the outputs; synchronise the clocks, or play the bag with --clock"
        yield Finding(f"the images' stamps are {abs(skew):.0f} s off this machine's clock", fix, False)
    if node.best_effort and len(node.last_image.data) > _DEFAULT_SEGMENT_BYTES:
        forward = steps[steps > 0]
        # The shortest steps between stamps show the camera's own rate.
        sent = survey.seconds / np.percentile(forward, 10) if len(forward) >= survey.seconds else np.inf
        if len(node.stamps) < (1 - _MAX_LOST_SHARE) * sent:
            yield Finding(f"frames are dropped on the way: {len(node.stamps)} came, with best-effort QoS", _PROFILE)


def _about_depth(node: NodeObservation, survey: Survey, fault: Fault | None) -> Iterator[Finding]:
    topic = node.value(DEPTH_TOPIC_KEY)
    if node.value(DEPTH_REMAPPED_KEY) != "true" and fault is not Fault.NO_DEPTH:
        return
    wanted = IMAGE if base_topic(topic) == topic else COMPRESSED
    offered = [
        f"-r depth:={base_topic(name)}"
        + (f" -p depth_transport:={name.rpartition('/')[2]}" if kind == COMPRESSED else "")
        for name, kind in sorted(survey.cameras.items())
        if "depth" in name.lower()
    ]
    choices = f" Depth in this graph: {'; '.join(offered)}" if offered else ""
    if not node.depth_types:
        yield Finding(f"nothing publishes {topic}", f"{Fault.NO_DEPTH.remedy}.{choices}")
    elif wanted not in node.depth_types:
        cause = f"{topic} carries {', '.join(sorted(node.depth_types))}, not {wanted}"
        yield Finding(cause, f"remap `depth` to the base topic, and set depth_transport.{choices}")


def _choices(survey: Survey) -> str:
    choices = [
        f"-r image:={topic.removesuffix('/compressed')} -p image_transport:=compressed"
        if kind.endswith("CompressedImage")
        else f"-r image:={topic}"
        for topic, kind in sorted(survey.cameras.items())
        if kind.endswith("/Image") or topic.endswith("/compressed")
    ]
    return f"Cameras in this graph: {'; '.join(choices)}" if choices else "No image topic is published in this graph."
