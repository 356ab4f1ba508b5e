"""A session's checks on the dashboard: green and red beside the sliders, and a dialog to edit and export them."""

from turnkeep.ui.checks.dialog import checks_dialog
from turnkeep.ui.checks.listing import check_list
from turnkeep.ui.checks.stored import add, outcomes, saved

__all__ = ["add", "check_list", "checks_dialog", "outcomes", "saved"]
