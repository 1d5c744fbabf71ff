"""What can go wrong with a camera or a frame. Diagnostics, `doctor`, reports and exit codes all go by these."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto, unique


class Severity(IntEnum):
    OK, WARN, ERROR = range(3)


class Effect(Enum):
    DEGRADED = auto()  # what is published is right, but something is missing
    WITHHELD = auto()  # the input was read, but does not tell where people are
    LOST = auto()  # the input could not be used, so `segment` fails


@unique
class Fault(Enum):
    """Each has an effect, and the remedy that `doctor` offers. Diagnostics give its name under the key `fault`."""

    INACTIVE = Effect.DEGRADED, "set autostart:=true, or configure and activate the node"
    NO_VISION_MSGS = Effect.DEGRADED, "install ros-$ROS_DISTRO-vision-msgs, or run `people-bg-seg install-vision-msgs`"
    NO_TF2_MSGS = Effect.DEGRADED, "install ros-$ROS_DISTRO-tf2-msgs, or run `people-bg-seg install-vision-msgs`"
    WORKER_DEAD = Effect.LOST, "restart the node, and report the traceback in its log"
    WORKER_STUCK = Effect.LOST, "free a core for the node, or lower net_input_px"
    INTERNAL_ERROR = Effect.LOST, "this is a bug or a broken model, not a bad message; the log has the traceback"

    NO_IMAGES = Effect.DEGRADED, "start the camera, or remap `image`"
    IMAGES_STOPPED = Effect.LOST, "check that the camera is still streaming"
    MALFORMED_IMAGE = Effect.LOST, "check the camera's link, and choose its colour topic in an encoding that we read"
    CORRUPT_MESSAGE = Effect.LOST, "copy or record the bag again"
    BLIND = Effect.WITHHELD, "check the lens, the light and the exposure"
    OBSCURED = Effect.DEGRADED, "clean or uncover the lens, and check the focus and the exposure"
    FROZEN_IMAGE = (
        Effect.WITHHELD,
        "restart the camera; for a simulator set use_sim_time:=true, or detect_frozen:=false",
    )
    IMAGE_TOO_SMALL = Effect.WITHHELD, "use a larger image, or lower min_person_height_px"

    NO_CAMERA_INFO = Effect.WITHHELD, "remap `camera_info` to the colour camera's"
    BAD_CAMERA_INFO = Effect.WITHHELD, "calibrate the colour camera, and remap `camera_info` to its own"
    RANGE_IGNORED = Effect.DEGRADED, "publish a calibrated camera_info, or set min_person_height_px"

    NO_DEPTH = Effect.DEGRADED, "start the camera's depth stream, or remap `depth` to it"
    DEPTH_STOPPED = Effect.LOST, "check that the camera is still streaming depth"
    DEPTH_UNPAIRED = Effect.LOST, "make the driver stamp colour and depth from one clock"
    MALFORMED_DEPTH = Effect.LOST, "remap `depth` to a 16UC1 or 32FC1 image, raw or as PNG"
    DEPTH_NOT_ALIGNED = (
        Effect.LOST,
        "remap `depth` to the camera's aligned depth, or publish the depth's own camera_info and tf",
    )
    EMPTY_DEPTH = Effect.WITHHELD, "uncover the depth sensor, and check that its projector is on"
    FROZEN_DEPTH = Effect.WITHHELD, "restart the camera's depth stream"
    TOO_NEAR = Effect.WITHHELD, "something is nearer than the sensor can measure; remove it, or add it to ignore_mask"
    VIEW_BLOCKED = Effect.WITHHELD, "uncover or clean the lens, since someone could be near behind what hides the view"
    WRONG_DEPTH_SCALE = Effect.LOST, "set depth_scale to the metres for each unit of the depth image"

    NO_TRANSFORM = Effect.DEGRADED, "publish tf between these frames, or set base_frame and fixed_frame to yours"
    STALE_TRANSFORM = Effect.WITHHELD, "check that odometry is still published, and on the camera's clock"
    BAD_TRANSFORM = Effect.WITHHELD, "correct the robot's description, or its static transforms"
    UNCLEAR_CAMERA_AXES = (
        Effect.WITHHELD,
        "set camera_axes to `optical` if its z points forward, or `body` if its x does",
    )
    SEVERAL_CAMERAS = Effect.LOST, "give each camera its own image topic and its own node"

    def __init__(self, effect: Effect, remedy: str) -> None:
        self.effect, self.remedy = effect, remedy

    @property
    def severity(self) -> Severity:
        return Severity.WARN if self.effect is Effect.DEGRADED else Severity.ERROR


@dataclass(frozen=True)
class Problem:
    """One occurrence of a fault. The text is for people to read, and never for code to branch on."""

    fault: Fault
    text: str

    def titled(self, title: str) -> "Problem":
        return Problem(self.fault, f"{title}: {self.text}")


class BlindFrame(Exception):
    """A stage raises this when it cannot examine the frame. `Segmenter` then returns a result that is all unknown."""

    def __init__(self, fault: Fault, text: str) -> None:
        super().__init__(text)
        self.problem = Problem(fault, text)
