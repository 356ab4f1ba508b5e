"""The dashboard. Run it with `turnkeep`, or with `streamlit run app.py` in a checkout.

Streamlit imports this file once for its server, and then runs it as a script to draw each page.
"""

import streamlit as st

from turnkeep import serving

if __name__ == "__main__":
    from turnkeep.ui import shell

    shell.run()
else:
    app = st.App(__file__, routes=serving.ROUTES, lifespan=serving.lifespan)
