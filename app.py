"""The dashboard. Run it with `turnkeep`, or with `streamlit run app.py` in a checkout."""

from turnkeep.ui import shell

shell.run()
