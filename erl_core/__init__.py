"""Link records that describe the same person, product or paper."""
