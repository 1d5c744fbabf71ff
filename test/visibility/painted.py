"""Covers, glare and harmless plain scenes, drawn independently of those that the cover network trains on."""

import cv2
import numpy as np

from support import street

SHAPES = "side", "diagonal", "fingertip", "torn", "strips"
MATERIALS = "tape", "finger", "paper", "grease"


def noisy(image, random, deviation=2.0):
    return (
        (image + np.float32(deviation) * random.standard_normal(image.shape, np.float32))
        .round()
        .clip(0, 255)
        .astype(np.uint8)
    )


def gaussian(image, sigma):
    """Done at a quarter of the size, to be quick."""
    small = cv2.resize(image.astype(np.float32), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / 4), image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def covered(image, random, material, shape, share, edge_px):
    """The image, and where the cover is more than half opaque."""
    height, width = image.shape[:2]
    ys, xs = np.ogrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    xs, ys = (axis if random.random() < 0.5 else 1 - axis for axis in (xs, ys))
    xs, ys = (xs, ys) if random.random() < 0.5 else (ys, xs)
    order = {
        "side": lambda: xs + 0 * ys,
        "diagonal": lambda: xs + 0.7 * ys,
        "fingertip": lambda: xs**2 + 2 * (ys - 0.6) ** 2,
        "torn": lambda: xs + 0.05 * np.sin(11 * ys) + 0.03 * abs(ys * 9 % 2 - 1),
        "strips": lambda: np.minimum(abs(xs - 0.3 - 0.2 * ys), abs(ys - 0.8) + 0.1),
    }[shape]()
    region = order <= np.quantile(order[::4, ::4], share)
    opacity = (gaussian(region, edge_px) if edge_px else region.astype(np.float32))[..., None]
    lamp = np.exp(-((xs - 0.3) ** 2 + (ys - 0.5) ** 2))[..., None].astype(np.float32)
    surface = {
        "tape": lambda: np.float32([[(14, 12, 12), (32, 32, 30), (160, 90, 30), (70, 125, 165)][random.integers(4)]]),
        "finger": lambda: lamp * np.float32([(45, 60, 190), (120, 150, 215)][random.integers(2)]),
        "paper": lambda: (0.9 + 0.1 * lamp) * np.float32([(205, 210, 212), (240, 240, 240)][random.integers(2)]),
        "grease": lambda: 0.9 * gaussian(image, random.uniform(14, 40)) + 15,
    }[material]()
    return noisy(image + opacity * (surface - image), random, random.choice([0, 1, 2, 3])), region


def with_glare(image, box, kind):
    """A light that hides the person in this box."""
    x0, y0, x1, y1 = box
    ys, xs = np.ogrid[: image.shape[0], : image.shape[1]]
    squared = ((2 * xs - x0 - x1) / (x1 - x0)) ** 2 + ((2 * ys - y0 - y1) / (y1 - y0)) ** 2
    light = {
        "bloom": lambda: 500 * np.exp(-squared / 1.5),
        "sun": lambda: (
            400 / (1 + (np.hypot(xs - (x0 + x1) / 2, ys - (y0 + y1) / 2) / (0.6 * max(x1 - x0, y1 - y0))) ** 4)
        ),
        "disc": lambda: 300 * gaussian(squared < 1.7, 8),
    }[kind]()
    return (image + light[..., None].astype(np.float32)).clip(0, 255).astype(np.uint8)


def over_exposed(image, gain, offset=0):
    return cv2.convertScaleAbs(image, alpha=gain, beta=offset)


def foggy(image, random, contrast, air=200):
    return noisy(np.float32(contrast) * image + (1 - contrast) * air, random, random.choice([0, 1, 2]))


def defocused(image, random, sigma=12):
    return noisy(gaussian(image, sigma), random, random.choice([0, 1, 2]))


def wall_and_floor(_, random):
    image = np.empty((480, 640, 3), np.float32)
    image[:] = (
        random.uniform(150, 225) + random.uniform(-8, 8, 3) + np.linspace(0, random.uniform(-15, 15), 640)[:, None]
    )
    image[random.integers(240, 380) :] = random.uniform(70, 130) + random.uniform(-15, 15, 3)
    return noisy(image, random, random.choice([0, 1, 2, 3]))


def night_sky(photo, random):
    image = 0.4 * cv2.resize(photo, (640, 480)).astype(np.float32)
    sky = np.linspace((14, 6, 4), (34, 20, 16), 480, dtype=np.float32)[:, None].repeat(640, axis=1)
    for x, y in random.integers(640, size=(120, 2)).tolist():
        cv2.circle(sky, (x, y), 1, (220, 220, 220), -1)
    roofs = random.integers(220, 340, 10).repeat(64)
    return noisy(np.where((np.arange(480)[:, None] < roofs)[..., None], sky, image), random)


def white_background(photo, random):
    image = np.full((480, 640, 3), random.choice([255, 250, 245]), np.uint8)
    width, height = random.integers(160, 330, 2)
    image[90 : 90 + height, 170 : 170 + width] = cv2.resize(photo, (width, height))
    return image


def flat_shaded(_, random):
    """A simulator's room, without noise."""
    image = np.full((480, 640, 3), random.integers(150, 215), np.uint8)
    image[random.integers(220, 260) :] = random.integers(80, 135)
    cv2.fillPoly(image, [np.array([(0, 0), (130, 0), (130, 262), (0, 400)])], (140, 140, 145))
    for x in random.integers(150, 560, 2).tolist():
        cv2.rectangle(image, (x, 200), (x + 80, 330), random.integers(40, 220, 3).tolist(), -1)
    return image


def drawn_person(_, random):
    return street([(random.uniform(150, 500), 260, random.uniform(150, 420))], seed=1)[0]


def bright_window(photo, random):
    x, y = random.integers(20, 400), random.integers(10, 90)
    return cv2.rectangle(cv2.resize(photo, (640, 480)), (x, y), (x + 200, y + 170), (255, 255, 255), -1)


def lamp(photo, random):
    ys, xs = np.ogrid[:480, :640]
    light = 600 * np.exp(-((xs - random.uniform(60, 580)) ** 2 + (ys - random.uniform(30, 140)) ** 2) / (2 * 24**2))
    return (cv2.resize(photo, (640, 480)) + light[..., None]).clip(0, 255).astype(np.uint8)


HARMLESS = wall_and_floor, night_sky, white_background, flat_shaded, drawn_person, bright_window, lamp
