"""Scenes with large areas that show no detail, but hide nobody. The network must leave these alone."""

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Mask, Pixels
from people_bg_seg.training.cover.brush import HEIGHT, WIDTH, Brush, blended, blurred, polygon, rectangle, scaled

_WHITE = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)


def plain_room(brush: Brush, photo: Pixels) -> Pixels:
    """A bare wall and floor, or a simulator's flat shading."""
    colour, horizon = brush.colour(85, 240, brush.pick({0.06: 3, 0.3: 1})), HEIGHT * brush.between(0.35, 0.88)
    picture = brush.surface(colour, 0.15, brush.pick({0: 4, 0.01: 1}))
    tilt = brush.between(-20, 20) * brush.chance(0.25)
    floor = [(-1, horizon - tilt), (WIDTH, horizon + tilt), (WIDTH, HEIGHT), (-1, HEIGHT)]
    left, right, top = WIDTH * brush.between(0.05, 0.47), WIDTH * brush.between(0.53, 0.95), brush.between(-30, 70)
    is_corridor = brush.chance(0.35)
    ground = colour * brush.between(0.6, 0.93) if brush.chance(0.3) else brush.colour(55, 200, 0.2)
    picture = blended(picture, _floor(brush, brush.surface(ground), horizon), polygon(floor))
    if is_corridor:
        picture = blended(picture, brush.surface(brush.colour(90, 245)), rectangle(-1, -1, WIDTH, top))
        for corner, edge in (left, -1), (right, WIDTH):
            spread = abs(edge - corner) * brush.between(0.3, 1.1)
            wall = polygon([(corner, top), (corner, horizon), (edge, horizon + spread), (edge, top - spread)])
            picture = blended(picture, brush.surface(colour * brush.between(0.65, 1.1)), wall)
    if brush.chance(0.25):  # a skirting board
        picture = blended(picture, scaled(picture, brush.between(0.3, 1.3)), rectangle(0, horizon - 5, WIDTH, horizon))
    for _ in range(brush.pick({0: 4, 1: 3, 2: 2, 4: 1})):
        x, feet, height = brush.between(0, WIDTH), brush.between(horizon, HEIGHT + 20), brush.scale(30, 230)
        if brush.chance(0.55):
            shape = brush.figure(x, feet, height)
        else:
            width = min(height * brush.scale(0.1, 1.5), 8000 / height)
            shape = rectangle(x - width / 2, feet - height, x + width / 2, feet)
        filling = photo if brush.chance(0.45) else brush.surface(brush.colour(35, 220, 0.5))
        picture = blended(picture, filling, shape)
    return picture


def _floor(brush: Brush, floor: Pixels, horizon: float) -> Pixels:
    if brush.chance(0.55):
        return floor
    if brush.chance(0.5):
        return blurred(brush.noisy(floor, brush.scale(4, 30)), brush.between(0, 1.2))
    ys, xs = np.ogrid[:HEIGHT, :WIDTH]
    distance = brush.between(100, 400) / np.maximum(ys - horizon + brush.between(10, 40), 1)
    across = (xs - WIDTH / 2) * distance / 150
    tiles = (
        (np.floor(across) + np.floor(distance)) % 2 if brush.chance(0.5) else (across % 1 < 0.06) | (distance % 1 < 0.1)
    )
    return blended(floor, scaled(floor, brush.between(0.6, 0.95)), (255 * tiles).astype(np.uint8))


def under_sky(brush: Brush, photo: Pixels) -> Pixels:
    """The photograph as a skyline, by night or by day."""
    is_night, base = brush.chance(0.85), HEIGHT * brush.between(0.35, 0.85)
    day = brush.colour(190, 270, 0.02) * np.array([1, (blue := brush.between(0.7, 1)), blue**2], np.float32)
    sky = brush.surface(
        brush.colour(3, 35) * np.array([1.3, 0.9, 0.7], np.float32) if is_night else day, 0.5 if is_night else 0.2
    )
    stars = brush.whole(15, 250) if is_night and brush.chance(0.75) else 0
    points = brush.random.integers(HEIGHT, size=stars), brush.random.integers(WIDTH, size=stars)
    sky[points] = brush.random.integers(35, brush.whole(70, 256), (stars, 1))
    if stars and brush.chance(0.3):
        cv2.circle(sky, (brush.whole(0, WIDTH), brush.whole(0, base)), brush.whole(3, 12), (225, 235, 240), -1)
    xs = np.sort(np.r_[-1, brush.random.uniform(0, WIDTH, brush.whole(6, 40)), WIDTH])
    # Without stars, a straight horizon under a black sky cannot be told from tape.
    ys = base + brush.random.uniform(-1, 1, len(xs)) * brush.between(6, 35) * (not stars or brush.chance(0.6))
    if brush.chance(0.7):
        xs, ys = xs.repeat(2)[1:], ys.repeat(2)[:-1]
    ground = scaled(photo, brush.between(0.15, 0.9)) if is_night else photo
    return blended(ground, sky, polygon([(-1, -1), *zip(xs, ys, strict=True), (WIDTH, -1)]))


def on_white(brush: Brush, photo: Pixels) -> Pixels:
    """A product or a model in a studio."""
    picture = _WHITE if brush.chance(0.65) else brush.surface(brush.colour(225, 255, 0.01), 0.05)
    for _ in range(brush.pick({1: 4, 2: 1, 3: 1})):
        x, y = WIDTH * brush.between(0.3, 0.7), HEIGHT * brush.between(0.42, 0.58)
        across, down = brush.between(20, 75), brush.between(30, 78)
        if brush.chance(0.35):
            shape = brush.figure(x, y + 1.2 * down, 2.4 * down)
        elif brush.chance(0.45):
            shape = rectangle(x - across, y - down, x + across, y + down)
        else:
            angles = np.linspace(0, 2 * np.pi, brush.whole(6, 30), endpoint=False)
            radii = 1 - brush.between(0, 0.5) * brush.random.random(len(angles))
            shape = polygon(np.c_[x + across * radii * np.cos(angles), y + down * radii * np.sin(angles)])
        picture = blended(
            picture, photo if brush.chance(0.7) else brush.surface(brush.colour(20, 200, 0.5), 0.5), shape
        )
    return picture


def with_window(brush: Brush, picture: Pixels) -> Pixels:
    width, height = WIDTH * brush.between(0.1, 0.5), HEIGHT * brush.between(0.15, 0.55)
    x, y = brush.between(-8, WIDTH - width + 8), brush.between(-8, 0.7 * HEIGHT - height)
    slant = brush.between(-0.15, 0.15) * height * brush.chance(0.3)
    panes = polygon([(x, y - slant), (x + width, y + slant), (x + width, y + height - slant), (x, y + height + slant)])
    if brush.chance(0.4):
        panes[:, round(x + width / 2) :][:, :2] = panes[round(y + height / 2) :][:2] = 0
    return _lit(picture, blurred(panes, brush.scale(0.2, 2)), brush.between(3, 10), brush.pick({0: 1, 0.5: 1}))


def with_lamps(brush: Brush, picture: Pixels) -> Pixels:
    lamps = np.zeros((HEIGHT, WIDTH), np.uint8)
    for _ in range(brush.pick({1: 3, 2: 1, 4: 1})):
        radius = brush.whole(3, 0.1 * HEIGHT)
        centre, radii = (
            (brush.whole(0, WIDTH), brush.whole(0, 0.45 * HEIGHT)),
            (radius * brush.pick({1: 4, 2: 1}), radius),
        )
        cv2.ellipse(lamps, centre, radii, 0, 0, 360, 255, -1, cv2.LINE_AA)
    return _lit(picture, blurred(lamps, brush.scale(0.3, 4)), brush.between(3, 12), brush.between(0, 1.3))


def _lit(picture: Pixels, source: Mask, halo_px: float, halo: float) -> Pixels:
    return blended(picture, _WHITE, cv2.max(source, scaled(blurred(source, halo_px), halo)))


def with_border(brush: Brush, picture: Pixels) -> Pixels:
    """Letterboxing, a bonnet or a shelf: a strip along the edge that is too thin to hide anybody."""
    depth, strips = brush.between(3, 0.09 * HEIGHT), np.zeros((HEIGHT, WIDTH), np.uint8)
    sides = strips, strips[::-1], strips.T, strips.T[::-1]
    for side in brush.pick({(0, 1): 2, (2, 3): 1, (1,): 2, (0,): 1, (2,): 1, (3,): 1, (1, 2): 0.5, (1, 3): 0.5}):
        sides[side][: round(depth)] = 255
    colour = brush.colour(*brush.pick({(0, 15): 2, (250, 280): 2, (20, 240): 1}))
    return blended(picture, brush.surface(colour), blurred(strips, brush.scale(0.1, 4)))
