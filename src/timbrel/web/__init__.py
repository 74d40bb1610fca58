"""The page: a local web server and the static files that it serves."""
