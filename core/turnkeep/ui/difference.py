"""The difference between two requests."""

from markupsafe import Markup

from turnkeep.analysis.diff import request_diff
from turnkeep.messages import Json
from turnkeep.ui import view


def request_difference(before: Json, after: Json) -> Markup:
    return view.render("assets/difference.html", lines=request_diff(before, after))
