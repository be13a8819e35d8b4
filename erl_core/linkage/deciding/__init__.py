"""From scores to links: rules, resolving, and the labels laid on top."""
