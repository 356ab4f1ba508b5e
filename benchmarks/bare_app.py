"""The least that Streamlit can do, for `dashboard.py` to measure against: a fragment, or a slider with one chart."""

import streamlit as st


@st.fragment
def counter() -> None:
    st.session_state["count"] = st.session_state.get("count", 0) + st.button("Next turn")
    st.text(f"Turn {st.session_state['count']}")


if "chart" in st.query_params:
    import plotly.graph_objects as go

    window = st.slider("Window", 1, 1000, 500)
    bars = go.Bar(y=[(turn * window) % 97 for turn in range(200)])
    st.plotly_chart(go.Figure(bars))
    st.text(f"Window {window}")
else:
    counter()
