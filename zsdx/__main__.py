"""`python -m zsdx`."""

from zsdx.cli import main

main()
