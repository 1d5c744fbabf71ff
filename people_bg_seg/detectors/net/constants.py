"""What was fitted to a network, and is stored in its file."""

from pydantic import BaseModel, ConfigDict, Field

from people_bg_seg.settings import NET_INPUT_SIZES_PX


class NetworkConstants(BaseModel):
    """The defaults are those of every network of format 1, whose file holds none."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # The default of `net_input_px`.
    input_px: int = Field(448, ge=NET_INPUT_SIZES_PX[0], le=NET_INPUT_SIZES_PX[-1], multiple_of=NET_INPUT_SIZES_PX.step)
    # The long side of a second, small picture, in which a close-up has the size of an ordinary person. 0: none.
    coarse_pass_px: int = Field(128, ge=0, le=NET_INPUT_SIZES_PX[0])
    # Subtracted from that pass's logits. Its outlines are rough, so it should count only where it is sure.
    coarse_pass_penalty: float = 2.5
    # The box head predicts a box's quality. This logistic turns that into the chance that the box is right.
    box_slope: float = Field(2.7, gt=0)
    box_intercept: float = 1.0
    # The level of DEBP-P's confidence from which it overrules the network.
    veto_level: int = Field(240, ge=1, le=255)
    # The factor on the score of a box that only the part model found.
    part_box_weight: float = Field(0.55, gt=0, le=1)
