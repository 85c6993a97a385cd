-- The memory behind flow rules. Each name starts with a hash of its member: see package flow, and journals.go.
CREATE TABLE conversations (id {id} PRIMARY KEY, version INTEGER NOT NULL, due BIGINT, data TEXT NOT NULL) {clustered};
CREATE TABLE transcripts (id {id} PRIMARY KEY, version INTEGER NOT NULL, due BIGINT, data TEXT NOT NULL);
CREATE INDEX transcripts_due ON transcripts (due) WHERE due IS NOT NULL;
CREATE TABLE journals (id {id} PRIMARY KEY, version INTEGER NOT NULL, due BIGINT, data TEXT NOT NULL) {clustered};
CREATE TABLE journal_records (
    seq {rowid} PRIMARY KEY,
    journal TEXT NOT NULL,
    previous BIGINT NOT NULL,
    version INTEGER NOT NULL,
    due BIGINT,
    data TEXT NOT NULL
);
CREATE INDEX journal_records_due ON journal_records (due) WHERE due IS NOT NULL;
