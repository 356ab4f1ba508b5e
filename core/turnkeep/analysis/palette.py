"""Each section's colour, on every page and in exported files.

The hues are Okabe and Ito's, which stay apart without colour vision.
"""

from collections.abc import Mapping

from turnkeep.trace import Section

SECTION_COLOURS: Mapping[Section, str] = {
    "system": "#737D91",
    "tools": "#AAB2C2",
    "examples": "#96714F",
    "memory": "#CC79A7",
    "summary": "#E69F00",
    "recent": "#3579C8",
    "knowledge": "#CFC233",
    "retrieved": "#009E73",
    "scratch": "#6CC0EE",
    "task": "#D55E00",
}
