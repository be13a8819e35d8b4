"""Error rates from truth, and their estimates from audits."""
