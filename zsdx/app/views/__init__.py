"""One module for each page. They draw; what is drawn is worked out elsewhere."""
