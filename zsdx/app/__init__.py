"""The Streamlit app."""


def main() -> None:
    """Draw the page. Streamlit calls this on every interaction."""
    from zsdx.app import frame

    frame.show()
