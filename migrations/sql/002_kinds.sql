-- The kinds that some web has offered, so that SQL can refuse a misspelt one.
CREATE TABLE kinds (name TEXT PRIMARY KEY);
