"""The pictures that `evaluate` draws."""

from pathlib import Path

import cv2
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from people_bg_seg.evaluation.evaluate import Evaluation
from people_bg_seg.imaging.drawing import bgr_copy, tint
from people_bg_seg.imaging.overlay import PERSON_BGR
from people_bg_seg.io.outputs import atomic_output

_WORST_FRAMES = 6
_LEAK_BGR = 0, 255, 255


def plot_curves(evaluations: list[Evaluation], path: Path) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    figure.suptitle("Background kept against leak; a dot marks the threshold in use")
    for axes, scale in zip(figure.subplots(1, 2), ("linear", "log"), strict=True):
        for evaluation in evaluations:
            (line,) = axes.plot(*evaluation.curve.points(), label=evaluation.name)
            leak, kept = evaluation.operating_point()
            axes.plot(max(leak, 1e-4), kept, "o", color=line.get_color(), clip_on=False)
        axes.set(xscale=scale, xlim=(1e-4, 1), ylim=(0, 1), xlabel="Leak", ylabel="Background kept")
        axes.xaxis.set_major_formatter(lambda leak, _: f"{100 * leak:g}%")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    _save(figure, path)


def plot_worst_frames(evaluation: Evaluation, path: Path) -> None:
    """The frames that leak the most person pixels."""
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    figure.suptitle(f"{evaluation.name}: violet is not background, yellow is leaked person")
    worst = sorted(evaluation.frames, key=lambda frame: (-frame.leaked, frame.kept))[:_WORST_FRAMES]
    for number, frame in enumerate(worst, 1):
        scene = evaluation.seen(frame.sample.load())
        result = evaluation.segmenter.process(scene.image)
        picture = bgr_copy(scene.image)
        tint(picture, result.person, PERSON_BGR)
        tint(picture, result.background * scene.classes()[0], _LEAK_BGR, opacity=0.8)
        axes = figure.add_subplot(2, _WORST_FRAMES // 2, number)
        axes.imshow(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        name = frame.sample.path.name.encode(errors="replace").decode()
        axes.set_title(f"{name}: {frame.leaked:,} px leaked", fontsize=9, parse_math=False)
        axes.set_axis_off()
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with atomic_output(path) as partial:
        figure.savefig(partial, dpi=100)
