"""The stages from records to links: block, compare, score, route, resolve."""
