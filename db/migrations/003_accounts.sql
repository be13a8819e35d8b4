-- An account is disabled, never deleted, so that its name keeps its meaning in the history.
CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    password_hash TEXT,  -- Argon2id; NULL for an account that signs in through OIDC alone
    enabled BOOLEAN NOT NULL DEFAULT true,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE TABLE members (project_id TEXT NOT NULL, name TEXT NOT NULL);

CREATE TABLE sessions (
    token_hash TEXT NOT NULL,  -- SHA-256 of the cookie, so that a backup signs nobody in
    name TEXT NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE sign_in_attempts (
    key_hash TEXT NOT NULL,  -- of a name or an address; people type passwords into the name box
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);
