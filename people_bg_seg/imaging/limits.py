"""Limits on the size of a job."""

from people_bg_seg.errors import InputError

MAX_IMAGE_PIXELS = 64_000_000
MAX_SEARCH_PIXELS = 32_000_000  # after scaling the smallest person to the model's size
MAX_NET_PIXELS = 8_000_000  # after scaling to net_input_px
MIN_IMAGE_SIDE_PX = 32
MIN_PERSON_HEIGHT_PX = 24


def check_image_size(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(f"{width}x{height} is over the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels")
