"""The values that settings, requests and the commands' options share."""

from typing import Literal

MAX_TREES = 16
DtypeName = Literal["auto", "float32", "bfloat16", "float16"]
TokenizerName = Literal["segmenter", "model"]
