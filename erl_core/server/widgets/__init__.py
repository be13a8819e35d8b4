"""The Streamlit parts that every feature's screens share."""
