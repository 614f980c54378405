"""Why a search stopped. status.pxd declares the values, and this module gives them to Python."""
