"""`streamlit run streamlit_app.py` starts the same app as `zsdx app`."""

from zsdx.app import main

main()
