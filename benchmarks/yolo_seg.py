"""The peer for `make bench`: YOLOv8n-seg as an int8 TFLite file. It prints the median seconds from image to mask."""

import argparse
import statistics
import sys
import time

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

MIN_SCORE, MAX_OVERLAP = 0.25, 0.7  # Ultralytics' defaults
PERSON_ROW, FIRST_MASK_ROW = 4, 84


def person_mask(model: Interpreter, image: np.ndarray) -> np.ndarray:
    (entry,), outputs = model.get_input_details(), model.get_output_details()
    side, zoom = entry["shape"][1], entry["shape"][1] / max(image.shape)
    small = cv2.cvtColor(cv2.resize(image, None, fx=zoom, fy=zoom), cv2.COLOR_BGR2RGB)
    padded = cv2.copyMakeBorder(small, 0, side - len(small), 0, side - small.shape[1], 0, value=(114,) * 3)
    model.set_tensor(entry["index"], (padded[None] ^ 128).view(np.int8))
    model.invoke()
    (rows, row_steps), (prototypes, prototype_steps) = (
        (model.get_tensor(output["index"])[0], output["quantization"]) for output in outputs
    )
    rows = real(rows[:, real(rows[PERSON_ROW], row_steps) > MIN_SCORE], row_steps)
    cells = len(prototypes)
    boxes = cells * np.vstack([rows[:2] - rows[2:4] / 2, rows[2:4]]).T.clip(0)
    logits = np.full((cells, cells), -9, np.float32)
    for kept in cv2.dnn.NMSBoxes(boxes.tolist(), rows[PERSON_ROW].tolist(), 0, MAX_OVERLAP):
        x, y, width, height = boxes[kept]
        box = np.s_[int(y) : int(y + height) + 1, int(x) : int(x + width) + 1]
        logits[box] = np.maximum(logits[box], real(prototypes[box], prototype_steps) @ rows[FIRST_MASK_ROW:, kept])
    return cv2.resize(logits, (max(image.shape),) * 2)[: image.shape[0], : image.shape[1]] > 0


def real(values: np.ndarray, steps: tuple[float, int]) -> np.ndarray:
    return (values.astype(np.float32) - steps[1]) * steps[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("model")
    parser.add_argument("images", nargs="+")
    arguments = parser.parse_intermixed_args()
    cv2.setNumThreads(1)
    interpreter, seconds = Interpreter(arguments.model, num_threads=arguments.threads), []
    interpreter.allocate_tensors()
    for frame in list(map(cv2.imread, arguments.images)) * 3:
        started = time.perf_counter()
        person_mask(interpreter, frame)
        seconds.append(time.perf_counter() - started)
    sys.stdout.write(f"{statistics.median(seconds)}\n")
