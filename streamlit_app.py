"""`streamlit run streamlit_app.py` starts the same app as `zsdx app`."""

import streamlit as st
from starlette.middleware import Middleware

from zsdx.app import main, server
from zsdx.app.signin.local import LocalGate

if st.runtime.exists():
    main()
else:  # Streamlit imports this file once before it listens, and then runs it for each page
    server.keep_private()
    app = st.App(__file__, middleware=[Middleware(LocalGate)])
