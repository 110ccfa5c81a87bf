//! `mirfuzz serve`: the dashboard and the API over a database file.

mod idle;

use std::num::NonZero;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use mirfuzz_llvm::interrupt;
use mirfuzz_service::{Reducer, Server, ServerOptions};
use tracing_subscriber::filter::LevelFilter;

use crate::output::{self, Status, say};
use crate::{store, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz serve
  mirfuzz token create nightly && mirfuzz serve --listen 0.0.0.0:8642";

/// Serve the dashboard and the API
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    file: store::File,

    #[command(flatten)]
    site: Site,

    /// How often to look for stored crashes that no campaign has reduced
    #[arg(long, default_value = "5m", value_name = "TIME", value_parser = toolchain::duration)]
    reduce_every: Duration,

    /// Log only warnings and errors, not each request
    #[arg(long, short)]
    quiet: bool,
}

/// How a server is set up, apart from its database.
#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct Site {
    /// The address to listen on. Any but a loopback address needs tokens
    #[arg(long, default_value = ServerOptions::DEFAULT_LISTEN, value_name = "ADDR")]
    listen: String,

    /// The address that people reach the server at, for links in the feed and the webhook
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,

    /// POST each new or reopened finding here, as JSON
    #[arg(
        long,
        env = "MIRFUZZ_WEBHOOK",
        hide_env_values = true,
        value_name = "URL"
    )]
    webhook: Option<String>,

    /// Requests a second from one address
    #[arg(long, default_value_t = ServerOptions::DEFAULT_RATE_LIMIT, value_name = "N")]
    rate_limit: NonZero<u32>,

    /// The time that the reduction of an upload may take
    #[arg(long, default_value = "10m", value_name = "TIME", value_parser = toolchain::duration)]
    job_time: Duration,
}

impl Site {
    /// Without any LLVM the server still does everything but reduce.
    pub(crate) fn start(&self, database: &Path, toolchain: &toolchain::Options) -> Result<Server> {
        let mut options = ServerOptions::new(&self.listen);
        options.public_url.clone_from(&self.public_url);
        options.webhook.clone_from(&self.webhook);
        options.rate_limit = self.rate_limit;
        options.reducer = match toolchain.llvm() {
            Ok(llvm) => {
                let llc = std::path::absolute(llvm.llc())?;
                Some(Reducer::new(std::env::current_exe()?, llc, self.job_time))
            }
            Err(error) if toolchain.llc.is_some() => return Err(error),
            Err(_) => None,
        };
        Ok(Server::start(database, options)?)
    }
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    store::log(if options.quiet {
        LevelFilter::WARN
    } else {
        LevelFilter::INFO
    });
    let server = options.site.start(&options.file.db, toolchain)?;
    output::print(format_args!(
        "Serving {} at {}\n",
        options.file.db.display(),
        server.url()
    ))?;
    let (serving, end) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            match idle::reduce(&options.file.db, toolchain, options.reduce_every, &end) {
                Err(error) if !interrupt::requested() => {
                    say!("warning: stored crashes are no longer reduced: {error}")
                }
                _ => {}
            }
        });
        let served = server.wait();
        interrupt::request();
        drop(serving);
        served
    })?;
    Ok(Status::Clean)
}
