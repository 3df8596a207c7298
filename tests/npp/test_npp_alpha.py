"""The mode of compositing that NPP's recorded calls leave out."""

import numpy as np
import pytest
from npp_binding import FUNCTIONS, HostMemory, our_npp
from npp_samples import make_sample

ALPHA_PREMUL = 12


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("nppiAlphaComp_8u_AC4R", [51, 20, 0, 51]),
        ("nppiAlphaCompC_8u_AC4R", [102, 40, 0, 102]),
        ("nppiAlphaCompC_8u_C4R", [102, 40, 0, 20]),
    ],
)
def test_the_last_mode_premultiplies_the_first_image(name: str, wanted: list[int]) -> None:
    sample = make_sample(FUNCTIONS[name], HostMemory())
    top = np.array([255, 100, 0, 51], "u1")
    changes = {"pSrc1": top, "oSizeROI": (1, 1), "nAlpha1": 102, "eAlphaOp": ALPHA_PREMUL}
    assert sample.run(our_npp(), **changes) == 0
    assert sample.destination()[0, 0, 0].tolist() == wanted
