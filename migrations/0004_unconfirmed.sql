-- Its RUN lines are not known to show the failure, so any other reproducer comes before it.
ALTER TABLE reproducers ADD COLUMN unconfirmed INTEGER NOT NULL DEFAULT 0;
DROP INDEX reproducers_by_size;
CREATE INDEX reproducers_by_size
    ON reproducers (variant, language, form, instructions, bytes, credibility, unconfirmed, id);
