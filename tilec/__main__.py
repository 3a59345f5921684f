"""`python -m tilec`, for a checkout that is not installed."""

from tilec.cli.main import app

app(prog_name="tilec")
