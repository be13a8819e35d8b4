"""Scripts for a release. Run each from the checkout as `python -m scripts.NAME`."""
