-- `store/rating.rs` fills these in for what is stored already.

-- How many classes of harm it drops in the list, for a stress option and an experimental target.
ALTER TABLE reproducers ADD COLUMN demotion INTEGER NOT NULL DEFAULT 0;
-- The least is handed out.
ALTER TABLE reproducers ADD COLUMN preference INTEGER NOT NULL DEFAULT 0;
DROP INDEX reproducers_by_size;
CREATE INDEX reproducers_by_size ON reproducers (
    variant, language, form, instructions, bytes, credibility, unconfirmed, preference, demotion, marks, id);

-- Its harm is known from further runs, and not from how the failure looks.
ALTER TABLE variants ADD COLUMN harm_is_tried INTEGER NOT NULL DEFAULT 0;
-- The owner of its target has set it aside.
ALTER TABLE variants ADD COLUMN ignored INTEGER NOT NULL DEFAULT 0;
-- Marks are those of a file.
ALTER TABLE variants DROP COLUMN marks;
ALTER TABLE variants DROP COLUMN credibility;
CREATE INDEX variants_by_target ON variants (target);

-- Its class in the list: its harm, less the demotion of the reproducer that is handed out.
ALTER TABLE findings ADD COLUMN standing INTEGER NOT NULL DEFAULT 0;
-- Of that reproducer.
ALTER TABLE findings ADD COLUMN file_target TEXT;
ALTER TABLE findings ADD COLUMN flaky INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN ignored_on TEXT NOT NULL DEFAULT '[]'; -- JSON
-- While it is ignored only because each of its variants is: the state that another target brings back.
ALTER TABLE findings ADD COLUMN state_before_ignoring TEXT;
DROP INDEX findings_by_pass;
CREATE INDEX findings_by_pass ON findings (pass, targets, ignored_on, state);

-- The result in IR. `output` is the one in MIR.
ALTER TABLE jobs ADD COLUMN ir TEXT;
ALTER TABLE jobs ADD COLUMN input_instructions INTEGER;
ALTER TABLE jobs ADD COLUMN instructions INTEGER;
