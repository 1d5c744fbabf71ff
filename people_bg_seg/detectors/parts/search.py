"""Which sizes of person to look for in an image."""

from dataclasses import dataclass

from people_bg_seg.imaging.limits import MIN_PERSON_HEIGHT_PX


@dataclass(frozen=True)
class SearchRange:
    """An image's size and the heights of the people sought in it, all in pixels."""

    height: int
    width: int
    min_person: float
    max_person: float

    @classmethod
    def plan(
        cls, shape: tuple[int, ...], min_person: float | None = None, max_person: float | None = None
    ) -> "SearchRange":
        """By default, from a quarter of the image's height to all of it."""
        height, width = shape[:2]
        max_person = min(max_person or height, 2 * height)  # no window fits a taller person
        return cls(height, width, min_person or min(max(height / 4, MIN_PERSON_HEIGHT_PX), max_person), max_person)
