"""A workspace as a company would have it after some time, built through the API."""
