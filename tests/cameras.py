"""Thermal pictures of made-up cameras. Their font is OpenCV's, which the reader's model has never seen."""

import cv2
import numpy as np

PALETTES = cv2.COLORMAP_INFERNO, cv2.COLORMAP_JET, cv2.COLORMAP_BONE, cv2.COLORMAP_HOT


def thermal_picture(high, low, lines=(), bar="right", style="dark box", palette=0, size=(320, 240), seed=0):
    """RGB, with `lines` of text in a corner and the two ends of a scale."""
    rng, (width, height), zoom = np.random.default_rng(seed), size, size[0] / 320
    heat = cv2.resize(rng.uniform(20, 235, (5, 6)), size, interpolation=cv2.INTER_CUBIC)
    heat += rng.normal(0, 2, heat.shape)
    if bar == "bottom":
        box = np.s_[height - round(20 * zoom) : height - round(10 * zoom), width // 5 : width - width // 5]
        heat[box] = np.linspace(0, 255, heat[box].shape[1])
        places = (0.9, 1 - 15 * zoom / height), (0.1, 1 - 15 * zoom / height)
    elif bar:
        x = 0.92 if bar == "right" else 0.08
        box = np.s_[
            height // 4 : height - height // 6, round(x * width - 5 * zoom) : round(x * width + 5 * zoom)
        ]
        heat[box] = np.linspace(255, 0, len(heat[box]))[:, None]
        places = (x, 0.25 - 13 * zoom / height), (x, 5 / 6 + 13 * zoom / height)
    image = cv2.applyColorMap(heat.clip(0, 255).astype(np.uint8), PALETTES[palette])[..., ::-1].copy()
    if bar:
        cv2.rectangle(image, (box[1].start - 1, box[0].start - 1), (box[1].stop, box[0].stop), (0, 0, 0))
        for text, (x, y) in zip((high, low), places, strict=True):
            _write(image, text, x * width, y * height, zoom, style, centred=True)
    for number, text in enumerate(lines):
        _write(image, text, width * (0.25 if bar == "left" else 0.02), (13 + 20 * number) * zoom, zoom, style)
    return image


def _write(image, text, x, y, zoom, style, centred=False):
    font, size, ink = cv2.FontFace("sans"), round(14 * zoom), np.zeros(image.shape[:2], np.uint8)
    length = cv2.getTextSize((0, 0), text, (0, 0), font, size)[2]
    left = round(x - length / 2 * centred)
    cv2.putText(ink, text, (left, round(y + 5 * zoom)), (255,), font, size)
    light = style != "light box"
    behind = cv2.dilate(ink, np.ones((2 * round(zoom) + 1,) * 2)) / 255
    if style != "outline":
        behind[round(y - 8 * zoom) : round(y + 9 * zoom), max(0, left - 2) : left + length + 2] = 0.7
    for share, colour in ((behind, 0 if light else 230), (ink / 255, 255 if light else 0)):
        image[:] = image + share[..., None] * (colour - image.astype(float))
