-- Questions are chosen from a run's own files. The answers of earlier quick checks are judgements, and stay.
DROP TABLE quick_checks;
DELETE FROM leases WHERE desk = 'check';
