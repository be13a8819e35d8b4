"""What every feature stands on: the database, roles, jobs, backups, and a project's versions and runs."""
