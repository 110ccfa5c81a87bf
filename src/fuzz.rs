//! `mirfuzz fuzz`: a campaign, from the command line to the table of findings.

mod recorder;
mod summary;
mod tested;

use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mirfuzz_cases::Needs;
use mirfuzz_finding::Oracle;
use mirfuzz_finding::words::counted;
use mirfuzz_generator::Target;
use mirfuzz_harness::{Campaign, Harness, Limit, Observer, Operations, Reach, Shard};
use mirfuzz_llvm::interrupt;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Contrast;
use mirfuzz_service::Sink;
use mirfuzz_triage::causes;
use parking_lot::Mutex;

use crate::output::{Status, say};
use crate::output_file::OutputFile;
use crate::toolchain::AnyScenario;
use crate::{corpus, focus, known, learn, reduce, serve, store, toolchain};
use recorder::Recorder;

/// How often a batch is made of mutants of the tests under --learn.
const TESTS_SHARE: f64 = 0.25;

/// The most of its time that a campaign spends on reducing what earlier ones have left.
const CATCHING_UP_SHARE: f64 = 0.1;
/// And after its end, on looking for findings of one cause.
const JOINING_SHARE: f64 = 0.02;
const LEAST_TIME_TO_CATCH_UP: Duration = Duration::from_secs(60);

const EXAMPLES: &str = "\
Examples:
  mirfuzz fuzz --time 2m --serve
  mirfuzz fuzz --llc build/bin/llc --target amdgpu --time 8h --fail-on-new
  mirfuzz fuzz --corpus my-test.ll --no-generate --time 5m --against llc-22 --regressions-only
  mirfuzz fuzz --oracle version --against llc-19";

/// Generate functions, run LLVM on them, and reduce and keep what fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// A name from `mirfuzz targets`, or any triple [default: one or more for each back end]
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',', value_parser = toolchain::target())]
    targets: Vec<Target>,
    /// [default: all that can run here]
    #[arg(long = "oracle", value_name = "ORACLE", value_delimiter = ',', value_parser = toolchain::oracle())]
    oracles: Vec<Oracle>,
    /// [default: all]
    #[arg(long = "scenario", value_name = "SCENARIO", value_delimiter = ',', value_parser = toolchain::scenario())]
    scenarios: Vec<AnyScenario>,
    /// How long the whole command may take. What is not reduced by then is left for the next run
    #[arg(long, default_value = "60s", value_parser = toolchain::duration)]
    time: Duration,
    /// Run exactly this many cases, the same ones for the same seed
    #[arg(long, value_name = "N", conflicts_with = "time")]
    cases: Option<u64>,
    /// [default: random, or 0 with --shard]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many llc run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run only this part of the seed's cases
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    against: toolchain::Against,
    /// Also mutate this .mir or .ll file, or those under this folder, each under its RUN: lines or the options after --
    #[arg(long, value_name = "FILE|DIR")]
    corpus: Option<PathBuf>,
    /// Fuzz the corpus alone
    #[arg(long, requires = "corpus", conflicts_with_all = ["learn", "scenarios"])]
    no_generate: bool,
    #[command(flatten)]
    tests: learn::Options,
    /// Write a Markdown report of how often each pass changed its input, and of the opcodes that no case had
    #[arg(long, value_name = "FILE")]
    activity: Option<PathBuf>,
    /// Make no mutants of the functions that reach the patch of --against or the pass of --pass
    #[arg(long)]
    unguided: bool,
    /// Say why each rejected or skipped case was
    #[arg(long, short)]
    verbose: bool,
    /// Keep failing cases as they were found
    #[arg(long)]
    no_reduce: bool,
    /// Exit with 1 if a finding is new, or is back after a fix. With --known, that file decides
    #[arg(long)]
    fail_on_new: bool,
    #[command(flatten)]
    known: known::Options,
    /// Serve the dashboard during the campaign, and after it until Ctrl-C
    #[arg(long, conflicts_with = "server")]
    serve: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: store::Options,
    #[command(flatten)]
    site: serve::Site,
    #[command(flatten)]
    focus: focus::Options,
}

impl Options {
    fn campaign(&self, harness: &mut Harness) -> Result<Campaign> {
        let of_mir = AnyScenario::of_mir(&self.scenarios);
        let mut menu =
            toolchain::menu(&harness.llvm, &self.focus.targets(&self.targets)?, &of_mir)?;
        self.focus.apply(harness, &menu, of_mir.is_empty())?;
        let operations = match &harness.aim {
            Some(aim) if aim.needs_ir() => {
                let mut targets = menu.targets();
                targets
                    .retain(|&target| aim.dialects.iter().any(|dialect| dialect.target == target));
                menu = toolchain::menu(&harness.llvm, &targets, &[])?;
                Operations::Always
            }
            _ if self.scenarios.contains(&AnyScenario::Operations) => {
                if of_mir.is_empty() {
                    Operations::Always
                } else {
                    Operations::Sometimes
                }
            }
            None if self.scenarios.is_empty() => Operations::Sometimes,
            _ => Operations::Never,
        };
        let mut campaign = Campaign::new(
            menu,
            self.cases.map_or(Limit::Time(self.time), Limit::Cases),
        );
        self.oracles
            .iter()
            .try_for_each(|&oracle| oracle::require(harness.context(), oracle))?;
        campaign.oracles = match &self.oracles[..] {
            [] if harness.contrast == Contrast::Code => vec![Oracle::Version],
            [] => oracle::available(harness.context()),
            chosen => chosen.to_vec(),
        };
        campaign.operations = operations;
        if operations == Operations::Always {
            campaign
                .oracles
                .retain(|&oracle| Needs::of(oracle).typed_share > 0);
            ensure!(
                !campaign.oracles.is_empty(),
                "cases in IR are for the verifier, execution, emission and version oracles"
            );
        }
        // Short enough to type again. Shards are disjoint only under one seed.
        let random = || u64::from(RandomState::new().hash_one(()) as u32);
        campaign.seed = self
            .seed
            .unwrap_or_else(|| if self.shard.is_some() { 0 } else { random() });
        campaign.shard = self.shard.unwrap_or_default();
        toolchain::work_on(self.jobs)?;
        campaign.reduce = !self.no_reduce;
        campaign.generate = !self.no_generate;
        campaign.guided = !self.unguided;
        campaign.activity = self.activity.is_some();
        if let Some(folder) = &self.corpus {
            campaign.corpus = corpus::read(folder, &self.targets, &harness.options)?;
        } else if let Some(folder) = &self.tests.learn {
            (campaign.corpus, campaign.corpus_share) = (
                corpus::of_tests(folder, &campaign.menu.targets())?,
                TESTS_SHARE,
            );
        }
        if let Some(aim) = &harness.aim {
            campaign.corpus.prefer(&aim.pass);
        }
        Ok(campaign)
    }
}

fn join_causes(harness: &Harness, sink: &Sink, deadline: Option<Instant>) -> Result<()> {
    for link in causes::links_across_targets(harness.context(), sink, deadline)? {
        sink.join(
            &link.findings.each_ref().map(String::as_str),
            &link.evidence,
        )?;
    }
    Ok(())
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let (began, known) = (Instant::now(), options.known.read()?);
    let inputs = [
        Some(&*options.store.file.db),
        options.known.path(),
        options.corpus.as_deref(),
    ];
    let inputs = Vec::from_iter(inputs.into_iter().flatten());
    let report = options
        .activity
        .as_deref()
        .map(|path| OutputFile::new(path, &inputs))
        .transpose()?;
    let mut harness = toolchain.comparing(&options.against)?;
    let mut campaign = options.campaign(&mut harness)?;
    options.tests.apply(&mut harness, &campaign.menu)?;
    let sink = options.store.sink()?;
    store::date_build(&sink, &harness.llvm)?;
    let server = options
        .serve
        .then(|| options.site.start(&options.store.file.db, toolchain))
        .transpose()?;
    harness.llvm.describer()?;

    let (llc, build) = (harness.llvm.llc().display(), harness.llvm.build());
    say!(
        "Fuzzing LLVM {} ({llc}) with seed {}",
        build.version,
        campaign.seed
    );
    if options.oracles.is_empty() {
        toolchain::oracles_off(&harness).for_each(|reason| say!("note: {reason}"));
    }
    if options.targets.is_empty() && options.scenarios.is_empty() {
        toolchain::scenarios_off(&harness.llvm).for_each(|reason| say!("note: {reason}"));
    }
    if let Limit::Time(time) = campaign.limit {
        if campaign.reduce && time >= LEAST_TIME_TO_CATCH_UP {
            // A store that cannot be read yet is no reason not to fuzz.
            let reduced = reduce::stored::catch_up(
                &harness,
                &sink,
                Instant::now() + time.mul_f64(CATCHING_UP_SHARE),
                &Mutex::default(),
            );
            reduced
                .into_iter()
                .filter(|&count| count > 0)
                .for_each(|count| say!("Reduced {} of earlier runs", counted(count, "crash")));
        }
        campaign.limit = Limit::Time(time.saturating_sub(began.elapsed()).max(time / 2));
    }
    if options.scenarios.is_empty() && campaign.generate && campaign.is_brief() {
        say!(
            "note: in so short a time, only the built-in subtargets are tested, and no operations in IR"
        );
    }
    options.tests.offer(&harness);
    if let Some(server) = &server {
        say!("The dashboard is at {}", server.url());
    }

    let recorder = Recorder::start(&sink, &campaign, build, options.verbose)?;
    if let Some(aim) = &harness.aim {
        recorder.reached(&aim.pass, Reach::default());
    }
    let result = campaign.run(&harness, &recorder);
    let tested = match &result {
        Ok((activity, goals)) => tested::of(&harness, activity, goals.as_ref()),
        Err(_) => Default::default(),
    };
    let summary = recorder.finish(store::ending(&result), tested);
    let ((activity, _), summary) = (result?, summary?);
    if summary.findings.len() > 1 && !interrupt::requested() {
        let deadline = options
            .cases
            .is_none()
            .then(|| Instant::now() + options.time.mul_f64(JOINING_SHARE));
        // A store that is down, or takes only uploads, has the findings all the same.
        if let Err(error) = join_causes(&harness, &sink, deadline) {
            say!("note: findings of one cause were not joined: {error}");
        }
    }
    summary.print(options.json)?;
    if !interrupt::requested() {
        tested::left_out(&campaign, &harness, &activity, &summary.totals).inspect(|kinds| {
            say!("note: nothing was judged for {kinds}; a longer run would get to that")
        });
    }
    let has_news = match known {
        Some(known) => {
            let (seen, tested) = (summary.bad_news(), summary.targets());
            options
                .known
                .settle(&known, &seen, &tested, "not seen in this run")?
        }
        None => {
            let is_unsure = options.fail_on_new && summary.undelivered > 0 && !summary.has_news();
            ensure!(
                !is_unsure,
                "the server is down, so nobody knows whether the findings are new"
            );
            summary.has_news()
        }
    };
    if let Some(report) = report {
        report.write(&activity.as_markdown(&summary.tested.targets))?;
    }
    let is_whole = !interrupt::requested();
    if is_whole && !(options.fail_on_new && has_news) {
        summary.require_judged(options)?;
    }

    match server {
        Some(server) if !interrupt::requested() => {
            say!(
                "Serving {} at {} until Ctrl-C",
                options.store.file.db.display(),
                server.url()
            );
            server.wait()?;
        }
        None if options.store.server.is_none() && !options.json && !summary.findings.is_empty() => {
            let database = mirfuzz_llvm::Args::quote(&options.store.file.db.to_string_lossy());
            say!("To see them: mirfuzz serve --db {database}");
        }
        _ => {}
    }
    Ok(match (options.fail_on_new, has_news, is_whole) {
        (true, true, _) => Status::Found,
        (true, false, false) => Status::Interrupted,
        _ => Status::Clean,
    })
}
