//! `mirfuzz serve` as a child process, and requests to it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::Agent;

use crate::support::{Folder, LLC, Ran};

pub(crate) const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

/// It fails under [`plant_crash`] for as long as it holds the addition of 42.
pub(crate) const FAILING: &str = "\
# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0
    %0:gpr32common = COPY $w0
    %1:gpr32common = SUBWri %0, 7, 0
    %2:gpr32sp = ADDWri %1, 42, 0
    $w0 = COPY %2
    RET_ReallyLR implicit $w0
...
";

/// Writes `./crashing-llc`. Before it crashes, it waits for as long as there is a file `hold`.
pub(crate) fn plant_crash(folder: &Folder) {
    let hold = folder.path("hold");
    let script = format!(
        r#"input=$(cat)
if echo "$*" | grep -q start-after && printf %s "$input" | grep -q 'ADDWri.*, 42,'; then
  while [ -e '{}' ]; do sleep 0.1; done
  kill -SEGV $$
fi
printf '%s\n' "$input" | "$LLC" "$@""#,
        hold.display()
    );
    folder.faulty_llc("crashing-llc", &script);
    // An LLVM without its headers, which also saves building the describer for each new wrapper.
    folder.write("llvm-config", "");
}

/// An upload with [`FAILING`] as its reproducer.
pub(crate) fn crash(key: &str, title: &str, target: &str) -> Value {
    json!({
        "key": key,
        "target": target,
        "build": { "id": "an earlier build", "version": "18.1.0" },
        "failure": {
            "signature": { "oracle": "verifier", "pass": "Register Coalescer", "title": title },
            "log": format!("*** Bad machine code: {title} ***"),
            "instruction": "%2:gpr32sp = ADDWri %1:gpr32common, 42, 0",
        },
        "reproducers": [{ "form": "reduced", "instructions": 5, "text": FAILING }],
    })
}

/// A client that hands back every status.
pub(crate) fn agent() -> Agent {
    let config = Agent::config_builder().proxy(None);
    config.http_status_as_error(false).build().into()
}

/// Killed with SIGKILL when it is dropped.
pub(crate) struct Process(pub(crate) Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub(crate) struct Server {
    process: Process,
    pub(crate) api: Api,
}

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) url: String,
    agent: Agent,
}

impl Server {
    /// Serves `mirfuzz.db` in the folder.
    pub(crate) fn start(folder: &Folder) -> Server {
        Server::of(folder, folder.command(&SERVE).arg("--llc").arg(&*LLC))
    }

    /// Its log goes to `server.log` in the folder.
    pub(crate) fn of(folder: &Folder, command: &mut Command) -> Server {
        let log = folder.path("server.log");
        let command = command.stderr(File::create(&log).unwrap());
        let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        let mut stdout = BufReader::new(process.0.stdout.take().unwrap());
        stdout.read_line(&mut line).unwrap();
        let Some((_, url)) = line.trim_end().rsplit_once(" at ") else {
            panic!("{}", std::fs::read_to_string(log).unwrap());
        };
        let (url, agent) = (url.to_owned(), agent());
        let api = Api { url, agent };
        Server { process, api }
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub(crate) fn stop(mut self) {
        let id = self.process.0.id().to_string();
        Ran::of(Command::new("sh").args(["-c", "kill $0", &id])).expect(0);
        assert!(self.process.0.wait().unwrap().success());
    }
}

impl Api {
    pub(crate) fn text(&self, path: &str) -> String {
        let response = self.agent.get(format!("{}/api/v1/{path}", self.url)).call();
        response.unwrap().body_mut().read_to_string().unwrap()
    }

    pub(crate) fn get(&self, path: &str) -> Value {
        self.text(path).parse().unwrap()
    }

    /// The status and the answer, unless the connection fails.
    pub(crate) fn try_post(&self, path: &str, body: &Value) -> Option<(u16, Value)> {
        let request = self.agent.post(format!("{}/api/v1/{path}", self.url));
        let request = request.content_type("application/json");
        let mut response = request.send(body.to_string()).ok()?;
        let text = response.body_mut().read_to_string().ok()?;
        Some((response.status().as_u16(), text.parse().unwrap()))
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: &Value) -> Value {
        let (status, answer) = self.try_post(path, body).unwrap();
        assert!(matches!(status, 200 | 201), "{status}: {answer}");
        answer
    }

    /// Returns the finding's id.
    pub(crate) fn submit(&self, crash: &Value) -> String {
        let receipt = self.post("crashes", crash);
        receipt["finding"].as_str().unwrap().to_owned()
    }
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    const PATIENCE: Duration = Duration::from_secs(180);
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
