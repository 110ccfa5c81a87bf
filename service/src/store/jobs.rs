//! The queue of reductions.

use mirfuzz_finding::Oracle;
use sqlx::FromRow;
use sqlx::types::Json;

use super::rows::{Query, sql};
use super::{Asker, Store};
use crate::model::{Job, JobOutput, JobRequest, JobState, Word};
use crate::{Rejection, Result};

const MAX_WAITING: u32 = 32;
const FINISHED_KEPT: u32 = 100;
/// A running job that has shown no life for this long has lost its worker.
const LEASE_SECONDS: u32 = 5;

macro_rules! select_jobs {
    ($rest:literal) => {
        concat!(
            "SELECT id, name, args, oracle, state, created, started, finished, log,
                    state = 'failed' AND instr(log, ': there is nothing to reduce') AS passes,
                    octet_length(input) AS input_bytes, octet_length(output) AS output_bytes,
                    octet_length(single_pass) AS single_pass_bytes, octet_length(ir) AS ir_bytes,
                    input_instructions, instructions
             FROM jobs ",
            $rest
        )
    };
}

#[derive(FromRow)]
pub(crate) struct ClaimedJob {
    pub(crate) id: i64,
    pub(crate) name: String,
    #[sqlx(json)]
    pub(crate) args: Vec<String>,
    #[sqlx(try_from = "Word<Oracle>")]
    pub(crate) oracle: Oracle,
    pub(crate) attempts: u32,
    pub(crate) input: String,
}

impl Store {
    pub(crate) async fn add_job(
        &self,
        request: &JobRequest,
        oracle: Oracle,
        asker: Asker<'_>,
    ) -> Result<Job> {
        let mut db = self.write().await?;
        if let Some(id) = asker.earlier(&mut db).await? {
            return sql!(select_jobs!("WHERE id = ?"), id).one(&mut db).await;
        }
        let waiting: u32 = sql!("SELECT count(*) FROM jobs WHERE state = 'queued'")
            .value(&mut db)
            .await?;
        if waiting >= MAX_WAITING {
            return Err(Rejection::QueueFull { limit: MAX_WAITING }.into());
        }
        sql!(
            "DELETE FROM jobs WHERE id IN (
               SELECT id FROM jobs WHERE state IN ('done', 'failed') ORDER BY id DESC LIMIT -1 OFFSET ?)",
            FINISHED_KEPT
        )
        .run(&mut db)
        .await?;
        sql!(
            "INSERT INTO jobs (name, args, oracle, input, created) VALUES (?, ?, ?, ?, unixepoch())",
            &request.name,
            Json(&request.args),
            oracle.name(),
            &request.text,
        )
        .run(&mut db)
        .await?;
        let job: Job = sql!(select_jobs!("WHERE id = last_insert_rowid()"))
            .one(&mut db)
            .await?;
        asker.remember(&mut db, &job.id.to_string()).await?;
        db.commit().await?;
        Ok(job)
    }

    /// Newest first.
    pub(crate) async fn jobs(&self) -> Result<Vec<Job>> {
        sql!(select_jobs!("ORDER BY id DESC"))
            .all(&mut *self.read().await?)
            .await
    }

    /// `id` is as it stands in an address.
    pub(crate) async fn job(&self, id: &str) -> Result<Job> {
        let job = sql!(select_jobs!("WHERE id = ?"), id)
            .optional(&mut *self.read().await?)
            .await?;
        Ok(job.ok_or_else(|| Rejection::NoJob { id: id.to_owned() })?)
    }

    /// It is empty unless the job is done.
    pub(crate) async fn job_output(&self, job: &Job) -> Result<JobOutput> {
        let statement = "SELECT ir, output AS mir, single_pass, input_instructions, instructions FROM jobs WHERE id = ?";
        let output = sql!(statement, job.id)
            .optional(&mut *self.read().await?)
            .await?;
        Ok(output.unwrap_or_default())
    }

    pub(crate) async fn job_counts(&self) -> Result<Vec<(JobState, u64)>> {
        sql!("SELECT state, count(*) FROM jobs GROUP BY state")
            .all(&mut *self.read().await?)
            .await
    }

    /// Takes the oldest job that no worker has.
    pub(crate) async fn claim_job(&self) -> Result<Option<ClaimedJob>> {
        let mut db = self.write().await?;
        let job = sql!(
            "UPDATE jobs
             SET state = 'running', attempts = attempts + 1, started = unixepoch(), alive = unixepoch()
             WHERE id = (SELECT min(id) FROM jobs
                         WHERE state = 'queued' OR (state = 'running' AND alive < unixepoch() - ?))
             RETURNING *",
            LEASE_SECONDS
        )
        .optional(&mut db)
        .await?;
        db.commit().await?;
        Ok(job)
    }

    pub(crate) async fn renew_job(&self, job: &ClaimedJob, log: &str) -> Result<()> {
        let statement =
            "UPDATE jobs SET log = ?, alive = unixepoch() WHERE (id, attempts) = (?, ?)";
        self.update_job(sql!(statement, log, job.id, job.attempts))
            .await
    }

    /// Puts a job back as if it had not been claimed.
    pub(crate) async fn release_job(&self, job: &ClaimedJob) -> Result<()> {
        self.update_job(sql!(
            "UPDATE jobs SET state = 'queued', attempts = attempts - 1, started = NULL, log = ''
             WHERE (id, attempts) = (?, ?)",
            job.id,
            job.attempts,
        ))
        .await
    }

    pub(crate) async fn finish_job(
        &self,
        job: &ClaimedJob,
        log: &str,
        output: &JobOutput,
    ) -> Result<()> {
        let state = if output.is_empty() {
            JobState::Failed
        } else {
            JobState::Done
        };
        self.update_job(sql!(
            "UPDATE jobs SET state = ?, log = ?, output = ?, single_pass = ?, ir = ?,
                             input_instructions = ?, instructions = ?, finished = unixepoch()
             WHERE (id, attempts) = (?, ?)",
            state,
            log,
            &output.mir,
            &output.single_pass,
            &output.ir,
            output.input_instructions,
            output.instructions,
            job.id,
            job.attempts,
        ))
        .await
    }

    /// Each update names the attempt, so a worker that has lost its lease changes nothing.
    async fn update_job(&self, update: Query<'_>) -> Result<()> {
        let mut db = self.write().await?;
        update.run(&mut db).await?;
        Ok(db.commit().await?)
    }
}
