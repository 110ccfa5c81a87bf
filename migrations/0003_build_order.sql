-- Builds are ordered by what is known of their source: the version, and within one version the time
-- of the commit. When the database first saw one says nothing.
ALTER TABLE builds ADD COLUMN committed INTEGER;

-- While a finding is fixed: the build whose retest fixed it, or else the latest that it had failed on.
ALTER TABLE findings ADD COLUMN fixed_on TEXT REFERENCES builds;
ALTER TABLE findings ADD COLUMN fixed_after TEXT REFERENCES builds;
UPDATE findings SET fixed_on = (SELECT id FROM builds WHERE rank = reopens_from),
                    fixed_after = (SELECT id FROM builds WHERE rank || '+' = reopens_from);
ALTER TABLE findings DROP COLUMN reopens_from;

-- From here on, the version alone.
UPDATE builds SET rank = substr(rank, 1, instr(rank, '#') - 1);

-- Two builds of one version have no row unless both commits are known.
CREATE VIEW build_order AS
SELECT a.id AS earlier, b.id AS later FROM builds AS a, builds AS b
WHERE (a.rank, a.committed) < (b.rank, b.committed);
