"""Painted things that hide the scene. Each painter returns the picture, and how hidden each pixel is."""

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Floats, Mask, Pixels
from people_bg_seg.training.cover.brush import ASPECT, HEIGHT, WIDTH, XS, YS, Brush, blended, blurred, enlarged, scaled
from people_bg_seg.visibility.cover_features import CLIPPED_LEVEL

Painted = tuple[Pixels, Pixels]
SEEN, HIDDEN = 50, 125  # a pixel is seen below the first level, hidden from the second, and otherwise not judged
_UNJUDGED = (SEEN + HIDDEN) // 2
_EVERYWHERE = np.full((HEIGHT, WIDTH), 255, np.uint8)


def cover(brush: Brush, picture: Pixels) -> Painted:
    """Tape, a finger, paper, cloth or frosted film."""
    opacity = _outline(brush, brush.scale(0.8, 20) if brush.chance(0.6) else 0)
    red, green = brush.between(70, 255), brush.between(0.15, 0.85)
    skin = np.array([red * green * brush.between(0.55, 1.05), red * green, red], np.float32)
    colours = brush.colour(0, 48, 0.2), skin, brush.colour(150, 255, 0.05), brush.colour(40, 200, 0.5)
    colour = colours[brush.pick({0: 3, 1: 2.5, 2: 2.5, 3: 2})]
    material = brush.surface(colour, brush.pick({0.15: 3, 0.6: 1}), brush.scale(0.005, 0.07) * brush.chance(0.3))
    if brush.chance(0.2):  # some light comes through
        through = brush.scale(0.03, 0.35)
        behind = picture if through < 0.12 and brush.chance(0.5) else blurred(picture, brush.scale(4, 30))
        material = cv2.addWeighted(material, 1 - through, behind, through, 0)
    if brush.chance(0.4):
        material = brush.noisy(material, brush.scale(0.4, 5))
    return blended(picture, material, opacity), opacity


def plain_cover(brush: Brush, picture: Pixels) -> Painted:
    """For a plain room, in which only darkness or a blurred edge tells a cover from a wall."""
    is_dark = brush.chance(0.6)
    opacity = _outline(brush, 0 if is_dark and brush.chance(0.6) else brush.scale(3, 16))
    colour = brush.colour(0, 40, 0.2) if is_dark else brush.colour(30, 130, 0.5)
    return blended(picture, brush.surface(colour), opacity), opacity


def grease(brush: Brush, picture: Pixels) -> Painted:
    opacity = _outline(brush, brush.scale(0.8, 16) if brush.chance(0.6) else 0)
    haze = brush.between(0, 0.5) * brush.chance(0.5)
    smear = scaled(blurred(picture, brush.scale(4, 28)), 1 - haze, haze * brush.between(120, 255))
    return blended(picture, smear, opacity), opacity


def mud(brush: Brush, picture: Pixels) -> Painted:
    field = brush.waves(brush.scale(3, 10)) + 0.25 * brush.waves(14)
    opacity = blurred(_lowest(field, brush.between(0.08, 0.5)), brush.scale(1, 7))
    brown = brush.between(30, 170) * np.array([brush.between(0.1, 0.7), brush.between(0.55, 0.85), 1], np.float32)
    picture = blended(picture, brush.surface(brown), scaled(opacity, 1.5))
    if brush.chance(0.6):  # against the light, only its thin rim has a colour
        picture = blended(picture, brush.surface(brush.colour(0, 30)), scaled(opacity, 1.6, -150))
    return picture, scaled(opacity, 1.5)


def drops(brush: Brush, picture: Pixels) -> Painted:
    """Each is a small, blurred lens that shows the sky in its lower half."""
    size, opacity, sky = brush.scale(2, 6), np.zeros((HEIGHT, WIDTH), np.uint8), np.zeros((HEIGHT, WIDTH), np.uint8)
    shine = brush.between(80, 240)
    for _ in range(round(brush.between(0.1, 0.45) * WIDTH * HEIGHT / (4 * size**2))):
        x, y, radius = brush.whole(0, WIDTH), brush.whole(0, HEIGHT), size * brush.scale(0.5, 1.6)
        radii = round(radius), round(radius * brush.between(1, 1.4))
        cv2.ellipse(opacity, (x, y), radii, 0, 0, 360, brush.whole(130, 256), -1)
        cv2.circle(sky, (x, y + round(0.4 * radius)), round(0.65 * radius), round(shine * brush.between(0.2, 1)), -1)
    softness = brush.scale(0.5, 2)
    inside = cv2.addWeighted(blurred(picture, 4), 0.65, blurred(picture[::-1].copy(), 12), brush.between(0.15, 0.35), 0)
    inside = blended(inside, brush.surface(brush.colour(160, 245, 0.03)), blurred(sky, softness + 0.5))
    if brush.chance(0.5):  # far out of focus, a drop is a pale disc with the brightness of the whole scene
        inside = cv2.addWeighted(inside, 0.4, brush.surface(brush.colour(110, 220, 0.04), mottle=0.2), 0.6, 0)
        opacity = scaled(opacity, brush.between(0.55, 1))
    return blended(picture, inside, blurred(opacity, softness)), scaled(blurred(opacity, 8), 6)


def glare(brush: Brush, picture: Pixels) -> Painted:
    """A burnt-out core that is larger than a lamp, in a veil."""
    x, y = brush.between(0, ASPECT), brush.between(0.1, 0.9)
    radius, stretch = brush.scale(0.13 if y < 0.35 else 0.09, 0.6), brush.scale(1, 1.9)
    along, across = brush.axes(x, y, 0.7)
    distance = np.hypot(along / stretch, across * stretch) / radius
    if brush.chance(0.45):
        peak = brush.scale(1, 3.5)
        veil = peak * (0.7 / peak) ** (distance**2)
    else:
        veil = np.exp(np.minimum(1 - distance, 0) / brush.scale(0.03, 0.6)) + np.maximum(1 - distance, 0)
    light = enlarged(np.clip(255 * veil, 0, 255).astype(np.uint8))
    colour = np.minimum(brush.colour(255, 290, 0.05), 255)
    if brush.chance(0.5):
        return blended(picture, brush.surface(colour, 0), light), light
    return cv2.add(picture, cv2.merge([scaled(light, channel / 255) for channel in colour])), light


def over_exposure(brush: Brush, picture: Pixels) -> Painted:
    gain, offset = (brush.scale(2.5, 12), 0) if brush.chance(0.65) else (brush.scale(1, 3), brush.between(90, 210))
    picture = scaled(picture, gain, offset)
    clipped = cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), CLIPPED_LEVEL - 10, 255)
    if cv2.countNonZero(clipped) < 0.25 * clipped.size:
        return picture, np.full_like(clipped, _UNJUDGED)
    return picture, scaled(blurred(clipped, 10), 1.5, _UNJUDGED)


def fog(brush: Brush, picture: Pixels) -> Painted:
    contrast = brush.scale(0.03, 0.22)
    air = brush.surface(brush.colour(90, 250, 0.03), 0.08)
    return cv2.addWeighted(picture, contrast, air, 1 - contrast, 0), _EVERYWHERE


def defocus(brush: Brush, picture: Pixels) -> Painted:
    return blurred(picture, brush.scale(3.3, 12)), _EVERYWHERE


def _outline(brush: Brush, softness_px: float) -> Mask:
    """Of a cover that takes from a tenth of the picture to nearly all of it."""
    share = brush.between(0.1, 0.8) if brush.chance(0.72) else brush.between(0.8, 0.97)
    x, y = brush.between(0, ASPECT), brush.between(0, 1)
    along, across = brush.axes(x, y, 0.5)
    across *= brush.scale(0.5, 2)
    fields = [
        along,  # an edge
        abs(along),  # a strip
        np.hypot(along, across),  # a blob
        np.hypot(np.maximum(along, 0), across),  # a finger
        np.maximum(along, across),  # a corner
        np.maximum(abs(along), abs(across)),  # a patch
        brush.waves(brush.between(2, 5)) / 4,
        -abs(along),  # a slit
        -np.hypot(XS - x, YS - y),  # a hole
    ]
    field = fields[brush.pick(dict(enumerate([9, 2, 3, 2, 2, 1.5, 2, 0.7, 0.7])))]
    if brush.chance(0.15):  # a second piece
        field = np.minimum(
            field - field.min(), abs(brush.axes(ASPECT - x, brush.between(0, 1), 0.5)[0]) * brush.scale(1, 3)
        )
    if brush.chance(0.4):
        field = field + brush.scale(0.005, 0.07) * brush.waves(brush.scale(3, 14))
    return blurred(_lowest(field, share), softness_px or brush.between(0, 0.6))


def _lowest(field: Floats, share: float) -> Mask:
    rank = int(share * field.size)
    return cv2.compare(enlarged(field), float(np.partition(field, rank, axis=None)[rank]), cv2.CMP_LT)
