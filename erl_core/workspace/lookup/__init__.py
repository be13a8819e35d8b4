"""Looking single records up in a project: tokens, answers, additions, and the reconciliation protocol."""
