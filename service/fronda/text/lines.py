"""Line breaks and paragraph breaks."""

import re
from typing import Literal

LineBreaks = Literal["auto", "space", "end"]
"""What a single line break is: whichever the segmenter finds, always a space, or always a sentence's end."""

LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*+\n|\r[^\S\r\n]*+\r|\u2029")
"""A blank line."""


def certain_ends(line_breaks: LineBreaks) -> re.Pattern[str]:
    """The breaks that always end a sentence."""
    return LINE_BREAK if line_breaks == "end" else PARAGRAPH_BREAK
