//! A server under load, on loopback, with a million crashes in ten thousand findings.
//!
//! The server is a child process, so that its memory is its own. The peer of an upload is a bare
//! SQLite commit of the same bytes, and the peer of a page is `/healthz`.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use mirfuzz_finding::{
    Build, Comparison, Crash, Failure, Form, Oracle, Output, Reproducer, Signature,
};
use mirfuzz_service::{Server, ServerOptions, Sink, Statistics};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqliteConnection};

const CLIENTS: usize = 16;
const FINDINGS: usize = 10_000;
const CRASHES: usize = 1_000_000;
/// Crashes of known findings, of which one in ten has reproducers.
const REPEATS: usize = 10_000;
const PAGE_REQUESTS: usize = 200;
const PASSES: usize = 100;
const TARGETS: [&str; 5] = ["x86_64", "aarch64", "thumb2", "amdgpu", "riscv64"];
const SERVE: &str = "--serve";

fn main() {
    if let [_, flag, database] = &env::args().collect::<Vec<_>>()[..]
        && flag == SERVE
    {
        return serve(database.as_ref());
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let database = folder.path().join("load.db");
    let mut command = Command::new(env::current_exe().unwrap());
    let mut server = command
        .arg(SERVE)
        .arg(&database)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let url = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let connect = || Sink::connect_with(&url, None, folder.path()).unwrap();

    let sink = connect();
    let run = sink.start_run("load", &crash(0).build).unwrap();
    for (what, keys) in [
        ("new findings", 0..FINDINGS),
        ("known findings", FINDINGS..FINDINGS + REPEATS),
    ] {
        if keys.start > 0 {
            pad(&database, CRASHES - FINDINGS - REPEATS);
        }
        let (bare, bare_cpu) = bare_commits(&folder.path().join(what), keys.start);
        let cpu_before = cpu_time(server.id());
        let (next, start) = (AtomicUsize::new(keys.start), Instant::now());
        thread::scope(|scope| {
            for _ in 0..CLIENTS {
                scope.spawn(|| {
                    let sink = connect();
                    while let Some(key) =
                        Some(next.fetch_add(1, Ordering::Relaxed)).filter(|key| keys.contains(key))
                    {
                        assert!(sink.submit(&crash(key)).unwrap().unwrap().counted);
                    }
                });
            }
        });
        let rate = keys.len() as f64 / start.elapsed().as_secs_f64();
        println!(
            "crashes of {what}: {rate:.0} a second, {:.2} of bare commits ({bare:.0})",
            rate / bare
        );
        let cpu = (cpu_time(server.id()) - cpu_before) / keys.len() as u32;
        println!(
            "  the server's CPU time: {cpu:.0?} each, {:.1} times a bare commit's ({bare_cpu:.0?})",
            cpu.div_duration_f64(bare_cpu)
        );
    }
    sink.end_run(
        &run,
        &Statistics::default(),
        mirfuzz_service::Ending::Completed,
    )
    .unwrap();
    let findings = sink.findings().unwrap();
    let stored: u64 = findings.iter().map(|finding| finding.count).sum();
    assert_eq!((findings.len(), stored), (FINDINGS, CRASHES as u64));

    let floor = percentile_95(|_| format!("{url}/healthz"));
    for page in [
        "/",
        "/findings",
        "/findings?q=segment+77&target=amdgpu&sort=count",
        "/findings/{id}",
    ] {
        let time = percentile_95(|index| {
            url.clone() + &page.replace("{id}", &findings[index * (FINDINGS / PAGE_REQUESTS)].id)
        });
        println!(
            "{page}: {time:.1?} at the 95th percentile, {:.0} times /healthz",
            time.div_duration_f64(floor)
        );
    }
    let status = fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    println!("the server's peak memory: {}", peak.trim());
    assert!(server.wait().unwrap().success());
    println!(
        "the database: {} MB",
        fs::metadata(&database).unwrap().len() / 1_000_000
    );
}

/// Until standard input is closed.
fn serve(database: &Path) {
    let mut options = ServerOptions::new("127.0.0.1:0");
    options.rate_limit = std::num::NonZero::<u32>::MAX;
    let server = Server::start(database, options).unwrap();
    println!("{}", server.url());
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

fn crash(key: usize) -> Crash {
    let finding = key % FINDINGS;
    let code = |lines: usize, salt: usize| -> String {
        let line = |at| format!("    %{at}:gpr = ADDWri killed %{}, {key}, 0\n", at / salt);
        (0..lines).map(line).collect()
    };
    let side = |label: &str, salt| Output {
        label: label.to_owned(),
        text: code(20, salt),
    };
    let reproducer = |(form, lines)| Reproducer {
        form,
        text: format!(
            "# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s\n{}",
            code(lines, 2)
        ),
        instructions: lines as u32,
        failure: None,
    };
    let has_files = key < FINDINGS || key.is_multiple_of(10);
    let forms = [(Form::Original, 100), (Form::Reduced, 5 + key % 17)];
    Crash {
        key: key.to_string(),
        target: TARGETS[(finding / PASSES + key / FINDINGS) % TARGETS.len()].to_owned(),
        build: Build {
            id: "load".to_owned(),
            version: "22.1.8".to_owned(),
            assertions: false,
        },
        failure: Failure {
            signature: Signature {
                oracle: Oracle::Verifier,
                pass: format!("Machine pass number {}", finding % PASSES),
                title: format!("Live segment doesn't end at a valid instruction, kind {finding}"),
            },
            log: code(50, 3),
            instruction: None,
            comparison: has_files.then(|| Comparison {
                left: side("before", 2),
                right: side("after", 3),
            }),
        },
        origin: format!("seed {key}"),
        run: None,
        reproducers: forms
            .into_iter()
            .filter(|_| has_files)
            .map(reproducer)
            .collect(),
    }
}

fn with_sqlite<T>(
    path: &Path,
    work: impl AsyncFnOnce(&mut SqliteConnection) -> sqlx::Result<T>,
) -> T {
    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true);
    let options = options
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        let mut db = options.connect().await.unwrap();
        let result = work(&mut db).await.unwrap();
        db.close().await.unwrap();
        result
    })
}

/// User and system time, of all of a process's threads.
fn cpu_time(process: u32) -> Duration {
    /// Linux's `USER_HZ`.
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    TICK * fields
        .skip(11)
        .take(2)
        .map(|ticks| ticks.parse::<u32>().unwrap())
        .sum::<u32>()
}

/// Commits a second, one row each, and the CPU time of one.
fn bare_commits(path: &Path, first_key: usize) -> (f64, Duration) {
    const COMMITS: usize = 3000;
    with_sqlite(path, async |db| {
        sqlx::query("CREATE TABLE crashes (json TEXT)")
            .execute(&mut *db)
            .await?;
        let (start, cpu_before) = (Instant::now(), cpu_time(std::process::id()));
        for key in first_key..first_key + COMMITS {
            let json = serde_json::to_string(&crash(key)).unwrap();
            sqlx::query("INSERT INTO crashes VALUES (?)")
                .bind(json)
                .execute(&mut *db)
                .await?;
        }
        let cpu = cpu_time(std::process::id()) - cpu_before;
        Ok((
            COMMITS as f64 / start.elapsed().as_secs_f64(),
            cpu / COMMITS as u32,
        ))
    })
}

/// Writes the rows that this many more crashes of the known findings would have left.
fn pad(database: &Path, crashes: usize) {
    let statements = "
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
        INSERT INTO crashes SELECT randomblob(16), variants.id FROM variants, n ORDER BY 1;
        UPDATE results SET crashes = crashes + ?1;
        UPDATE findings SET count = count + ?1";
    let each = (crashes / FINDINGS) as i64;
    with_sqlite(database, async |db| {
        sqlx::query(statements).bind(each).execute(db).await
    });
}

fn percentile_95(url: impl Fn(usize) -> String) -> Duration {
    let agent = ureq::agent();
    let time = |index| {
        let start = Instant::now();
        agent
            .get(url(index))
            .call()
            .unwrap()
            .body_mut()
            .read_to_vec()
            .unwrap();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..PAGE_REQUESTS).map(time).collect();
    times.sort();
    times[PAGE_REQUESTS * 95 / 100]
}
