//! The options that say where findings are kept, shared by the subcommands that use them.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mirfuzz_llvm::Llvm;
use mirfuzz_service::{Choice, Database, Ending, Language, Sink};
use strum::VariantNames;
use tracing_subscriber::filter::LevelFilter;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct File {
    /// The database file
    #[arg(long, global = true, default_value = "mirfuzz.db", value_name = "FILE")]
    pub(crate) db: PathBuf,
}

impl File {
    /// For commands that have no use for a new database, where a missing one is a mistyped name.
    pub(crate) fn existing(&self) -> Result<Database> {
        self.require()?;
        Ok(Database::open(&self.db)?)
    }

    fn require(&self) -> Result<()> {
        let path = self.db.display();
        ensure!(
            self.db.exists(),
            "there is no database {path}: name one with --db"
        );
        Ok(())
    }
}

/// A database file or a server.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    #[command(flatten)]
    pub(crate) file: File,

    /// A server to use in place of a file, with the token in MIRFUZZ_TOKEN
    #[arg(long, value_name = "URL", conflicts_with = "db")]
    pub(crate) server: Option<String>,
}

impl Options {
    /// Creates the file if there is none.
    pub(crate) fn sink(&self) -> Result<Sink> {
        log(LevelFilter::WARN);
        Ok(match &self.server {
            Some(url) => Sink::connect(url)?,
            None => Sink::open(&self.file.db)?,
        })
    }

    /// For commands that upload nothing, to which a server that is down is an error and no warning.
    pub(crate) fn for_triage(&self) -> Result<Sink> {
        log(LevelFilter::ERROR);
        self.existing()
    }

    pub(crate) fn existing(&self) -> Result<Sink> {
        if self.server.is_none() {
            self.file.require()?;
        }
        self.sink()
    }
}

/// A finding, and where it is kept.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Finding {
    /// The finding's id, a prefix of that, or the address of its page
    pub(crate) id: String,

    #[command(flatten)]
    pub(crate) store: Options,
}

/// One of a finding's reproducers.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Reproducer {
    /// Only the reproducers of these targets or back ends
    #[arg(long)]
    target: Option<String>,

    /// [default: ir, unless the MIR is much smaller]
    #[arg(long, value_parser = keyword::<Language>())]
    language: Option<Language>,

    /// One that `mirfuzz show` lists [default: the best small one]
    #[arg(long, value_name = "ID")]
    reproducer: Option<String>,
}

impl Reproducer {
    pub(crate) fn choice(&self) -> Choice {
        let mut choice = Choice::default();
        choice.target.clone_from(&self.target);
        choice.language = self.language;
        choice.reproducer.clone_from(&self.reproducer);
        choice
    }
}

/// Parses one of the words that the API takes, and lists them in the help.
pub(crate) fn keyword<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse::<T>())
}

/// Tells the store when the LLVM's source was committed, if that is known.
pub(crate) fn date_build(sink: &Sink, llvm: &Llvm) -> Result<()> {
    const VARIABLE: &str = "MIRFUZZ_LLVM_COMMITTED";
    let given = std::env::var(VARIABLE).ok().filter(|time| !time.is_empty());
    let given = given.map(|time| time.trim().parse()).transpose();
    let given = given.with_context(|| format!("{VARIABLE} must be in seconds since 1970"))?;
    if let Some(committed) = given.or_else(|| llvm.committed()) {
        sink.date_build(llvm.build(), committed)?;
    }
    Ok(())
}

/// How a run that came to this result ended.
pub(crate) fn ending<T>(result: &Result<T>) -> Ending {
    match result {
        _ if mirfuzz_llvm::interrupt::requested() => Ending::Stopped,
        Ok(_) => Ending::Completed,
        Err(error) => Ending::Failed(format!("{error:#}")),
    }
}

/// Sends the service's log to standard error. The first call decides the level.
pub(crate) fn log(level: LevelFilter) {
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr);
    let _ = log.with_max_level(level).with_target(false).try_init();
}
