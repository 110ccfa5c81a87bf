//! Reduction as a service: `mirfuzz reduce` on an uploaded file, with the server's own `llc`.

mod arguments;
mod attempt;
mod worker;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mirfuzz_finding::Oracle;
use mirfuzz_finding::script::{self, Script};
use mirfuzz_llvm::Llvm;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;

use crate::model::{Job, JobRequest};
use crate::store::{Asker, Store};
use crate::{Language, Rejection, Result, limits};
pub use arguments::job_arguments;

/// Those that need one `llc`. What `execution` runs is confined.
pub(crate) const ORACLES: &[Oracle] = &[
    Oracle::Verifier,
    Oracle::ValueFlow,
    Oracle::Execution,
    Oracle::Roundtrip,
    Oracle::Split,
    Oracle::Debug,
    Oracle::Determinism,
];

/// How a server reduces uploads.
#[derive(Clone, Debug)]
pub struct Reducer {
    /// The `mirfuzz` binary.
    pub program: PathBuf,
    pub llc: PathBuf,
    /// After this a job is interrupted, and its smallest file so far is the result.
    pub time_limit: Duration,
}

impl Reducer {
    pub fn new(program: PathBuf, llc: PathBuf, time_limit: Duration) -> Reducer {
        Reducer {
            program,
            llc,
            time_limit,
        }
    }
}

pub(crate) struct Queue {
    store: Store,
    reducer: Reducer,
    pub(crate) llvm: Arc<Llvm>,
    /// Holds a folder for each running job.
    scratch: PathBuf,
    added: Notify,
}

impl Queue {
    pub(crate) fn new(store: Store, reducer: Reducer, scratch: PathBuf) -> Result<Queue> {
        let llvm = Arc::new(Llvm::locate(Some(&reducer.llc))?);
        Ok(Queue {
            store,
            reducer,
            llvm,
            scratch,
            added: Notify::new(),
        })
    }

    pub(crate) async fn add(&self, mut request: JobRequest, asker: Asker<'_>) -> Result<Job> {
        limits::name("the file's name", &request.name)?;
        let file = format!("{}: the file", request.name);
        limits::required(&file, &request.text, limits::FILE_BYTES)?;
        language(&request.name)?;
        if !holds_code(&request.text) {
            return Err(Rejection::NoCode { file: request.name }.into());
        }
        let oracle = request
            .oracle
            .or_else(|| Script::read(&request.text).oracle);
        let oracle = oracle.unwrap_or(Oracle::Verifier);
        if !ORACLES.contains(&oracle) {
            return Err(Rejection::OracleNotServed { oracle }.into());
        }
        limits::at_most("the arguments", &request.args.join(" "), limits::LINE_BYTES)?;
        let given = Some(request.args.clone()).filter(|words| !words.is_empty());
        let Some(mut words) = given.or_else(|| script::llc_commands(&request.text).next()) else {
            return Err(Rejection::ArgumentsNeeded { file: request.name }.into());
        };
        // That oracle chooses the kind of output itself.
        words.retain(|word| oracle != Oracle::Execution || word != "-filetype=obj");
        let llvm = self.llvm.clone();
        let checked = spawn_blocking(move || match llvm.ensure_unchanged() {
            Ok(()) => job_arguments(&llvm, &words),
            Err(_) => job_arguments(&Llvm::locate(Some(llvm.llc()))?, &words),
        });
        let args = checked.await.map_err(io::Error::other)??;
        request.args = args.words().to_vec();
        let job = self.store.add_job(&request, oracle, asker).await?;
        self.added.notify_one();
        Ok(job)
    }
}

fn language(name: &str) -> Result<Language> {
    let lower = name.to_ascii_lowercase();
    let fits = |language: &Language| lower.ends_with(&format!(".{}", language.extension()));
    let language = [Language::Mir, Language::Ir].into_iter().find(fits);
    Ok(language.ok_or_else(|| Rejection::BadExtension {
        file: name.to_owned(),
    })?)
}

/// Whether any line starts as only code does. The rest is for LLVM's parsers to say.
fn holds_code(text: &str) -> bool {
    const STARTS: [&str; 7] = [
        "name:",
        "body:",
        "--- |",
        "define ",
        "declare ",
        "module asm ",
        "@",
    ];
    script::lines(text).any(|line| {
        STARTS
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    })
}
