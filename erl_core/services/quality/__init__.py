"""Error rates, audits, reports and sign-offs."""
