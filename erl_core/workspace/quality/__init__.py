"""Error rates, the truth, audits, reports and sign-offs."""
