-- name: any
SELECT count(*) > 0 FROM accounts;

-- name: all
SELECT name, role, enabled FROM accounts ORDER BY name;

-- name: get
SELECT name, role, enabled, password_hash FROM accounts WHERE name = $name;

-- name: add
INSERT INTO accounts (name, role, password_hash, created_by) VALUES ($name, $role, $password_hash, $user);

-- name: change
UPDATE accounts
SET role = coalesce($role, role), enabled = coalesce($enabled, enabled), password_hash = coalesce($password_hash, password_hash)
WHERE name = $name;

-- name: managers
SELECT count(*) FROM accounts WHERE enabled AND role = 'manager';

-- name: members
SELECT project_id, name FROM members ORDER BY name;

-- name: add_member
INSERT INTO members SELECT $project_id, name FROM accounts WHERE name = $name EXCEPT FROM members;

-- name: remove_member
DELETE FROM members WHERE project_id = $project_id AND name = $name;
DELETE FROM leases WHERE project_id = $project_id AND clerk = $name;

-- name: sessions
SELECT token_hash, name, role, expires_at FROM sessions JOIN accounts USING (name) WHERE enabled;

-- name: start_session
DELETE FROM sessions WHERE expires_at <= now();
INSERT INTO sessions VALUES ($token_hash, $name, now() + to_seconds($seconds));

-- name: end_session
DELETE FROM leases WHERE clerk IN (SELECT name FROM sessions WHERE token_hash = $token_hash);
DELETE FROM sessions WHERE token_hash = $token_hash;

-- name: end_sessions
DELETE FROM sessions WHERE name = $name AND token_hash IS DISTINCT FROM $keep;
DELETE FROM leases WHERE clerk = $name AND $keep IS NULL;

-- name: attempts
SELECT count(*) FROM sign_in_attempts WHERE key_hash = $key_hash AND created_at > now() - to_seconds($seconds);

-- name: add_attempt
DELETE FROM sign_in_attempts WHERE created_at <= now() - to_seconds($seconds);
INSERT INTO sign_in_attempts (key_hash) VALUES ($key_hash);

-- name: clear_attempts
DELETE FROM sign_in_attempts WHERE key_hash = $key_hash;
