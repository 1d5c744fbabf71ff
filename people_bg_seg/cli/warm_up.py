from people_bg_seg.cli.console import out


def warm_up() -> None:
    """Compile the kernels for this CPU now. Run it when building an image, so that the first start is quick."""
    from people_bg_seg.imaging.simd.target import PATH
    from people_bg_seg.segmenter import Segmenter

    Segmenter().warm_up()
    out.print(f"The {PATH} kernels are compiled")
