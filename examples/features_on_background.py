"""A consumer of the mask: it finds corners for visual odometry only where no person can be.

python examples/features_on_background.py --ros-args -r image:=/camera/image_raw
"""

from collections import OrderedDict

import cv2
import rclpy
from cv_bridge import CvBridge
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import Image

WAITING_IMAGES = 30


class FeaturesOnBackground(Node):
    def __init__(self) -> None:
        super().__init__("features_on_background")
        self.bridge = CvBridge()
        self.images: OrderedDict[tuple[int, int], Image] = OrderedDict()
        self.create_subscription(Image, "image", self.on_image, 5)
        self.create_subscription(Image, "people_bg_seg/background_mask", self.on_mask, 5)

    def on_image(self, image: Image) -> None:
        self.images[image.header.stamp.sec, image.header.stamp.nanosec] = image
        if len(self.images) > WAITING_IMAGES:
            self.images.popitem(last=False)

    def on_mask(self, mask: Image) -> None:
        # A mask carries its image's header, so the stamps match exactly.
        if image := self.images.get((mask.header.stamp.sec, mask.header.stamp.nanosec)):
            grey = cv2.cvtColor(self.bridge.imgmsg_to_cv2(image, "bgr8"), cv2.COLOR_BGR2GRAY)
            corners = cv2.goodFeaturesToTrack(grey, 500, 0.01, 8, mask=self.bridge.imgmsg_to_cv2(mask))
            self.get_logger().info(f"{0 if corners is None else len(corners)} corners on safe background")


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(FeaturesOnBackground())
    except (KeyboardInterrupt, ExternalShutdownException):
        rclpy.try_shutdown()
