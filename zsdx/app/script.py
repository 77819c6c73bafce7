"""The script that `zsdx app` gives to Streamlit."""

from zsdx.app import main

main()
