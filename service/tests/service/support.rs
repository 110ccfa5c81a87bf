//! A server in a scratch folder, and crashes to fill it with.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use mirfuzz_finding::{Build, Crash, Failure, Form, Oracle, Reproducer, Signature};
use mirfuzz_llvm::Llvm;
use mirfuzz_service::{Server, ServerOptions, Sink};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

pub(crate) const ANY_PORT: &str = "127.0.0.1:0";

pub(crate) struct Site {
    pub(crate) server: Server,
    pub(crate) folder: TempDir,
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
}

impl Answer {
    pub(crate) fn json(&self) -> Value {
        self.text
            .parse()
            .unwrap_or_else(|_| panic!("{}: {}", self.status, self.text))
    }
}

impl Site {
    pub(crate) fn new() -> Site {
        Site::with(ServerOptions::new(ANY_PORT))
    }

    pub(crate) fn with(options: ServerOptions) -> Site {
        let folder = TempDir::new().unwrap();
        let server = Server::start(&folder.path().join("a b.db"), options).unwrap();
        Site { server, folder }
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.folder.path().join("a b.db")
    }

    pub(crate) fn sink(&self) -> Sink {
        Sink::connect_with(&self.server.url(), None, self.folder.path()).unwrap()
    }

    /// Returns the finding's id.
    pub(crate) fn submit(&self, crash: &Crash) -> String {
        self.sink().submit(crash).unwrap().unwrap().finding
    }

    pub(crate) fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Answer {
        let agent: Agent = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .build()
            .into();
        let request = Request::builder()
            .method(method)
            .uri(self.server.url() + path);
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        let (parts, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        Answer {
            status: parts.status.as_u16(),
            headers: parts.headers,
            text: body.read_to_string().unwrap(),
        }
    }

    pub(crate) fn get(&self, path: &str) -> Answer {
        self.request("GET", path, &[], "")
    }

    pub(crate) fn send(&self, method: &str, path: &str, body: Value) -> Answer {
        self.request(
            method,
            path,
            &[("content-type", "application/json")],
            &body.to_string(),
        )
    }

    pub(crate) fn finding(&self, id: &str) -> Value {
        self.get(&format!("/api/v1/findings/{id}")).json()
    }

    pub(crate) fn split(&self, id: &str, target: &str) -> Answer {
        let path = format!("/api/v1/findings/{id}/split");
        self.send("POST", &path, json!({ "target": target }))
    }

    /// Runs a test on a server's sink, and on a file's.
    pub(crate) fn on_both(test: impl Fn(&Site, &Sink)) {
        let site = Site::new();
        test(&site, &site.sink());
        let site = Site::new();
        test(&site, &Sink::open(&site.database()).unwrap());
    }

    pub(crate) fn history(&self, id: &str) -> Vec<String> {
        let history = self.sink().detail(id).unwrap().history;
        history.into_iter().map(|event| event.text).collect()
    }

    pub(crate) fn triage(&self, id: &str, change: Value) -> Answer {
        self.send("PATCH", &format!("/api/v1/findings/{id}"), change)
    }
}

pub(crate) fn llvm() -> Llvm {
    let chosen = std::env::var_os("MIRFUZZ_LLC").map(PathBuf::from);
    Llvm::locate(chosen.as_deref()).unwrap()
}

pub(crate) fn build(version: &str) -> Build {
    Build {
        id: format!("build-{version}"),
        version: version.to_owned(),
        assertions: false,
    }
}

/// On aarch64 and LLVM 22.1.8, without a reproducer.
pub(crate) fn crash(key: impl ToString, title: &str) -> Crash {
    let signature = Signature {
        oracle: Oracle::Verifier,
        pass: "Register Coalescer".to_owned(),
        title: title.to_owned(),
    };
    Crash {
        key: key.to_string(),
        target: "aarch64".to_owned(),
        build: build("22.1.8"),
        failure: Failure {
            signature,
            log: String::new(),
            instruction: None,
            comparison: None,
        },
        origin: String::new(),
        run: None,
        reproducers: Vec::new(),
    }
}

/// Changes a crash.
pub(crate) trait Vary {
    fn on(self, target: &str) -> Crash;
    fn under(self, version: &str) -> Crash;
    fn with(self, form: Form, instructions: u32) -> Crash;
    fn holding(self, reproducer: Reproducer) -> Crash;
    fn saying(self, oracle: Oracle, log: &str) -> Crash;
}

impl Vary for Crash {
    fn on(self, target: &str) -> Crash {
        Crash {
            target: target.to_owned(),
            ..self
        }
    }

    fn under(self, version: &str) -> Crash {
        Crash {
            build: build(version),
            ..self
        }
    }

    fn holding(mut self, reproducer: Reproducer) -> Crash {
        self.reproducers.push(reproducer);
        self
    }

    fn saying(mut self, oracle: Oracle, log: &str) -> Crash {
        (self.failure.signature.oracle, self.failure.log) = (oracle, log.to_owned());
        self
    }

    fn with(mut self, form: Form, instructions: u32) -> Crash {
        let body = "    %0:gpr = IMPLICIT_DEF\n".repeat(instructions as usize);
        let text = format!("# RUN: llc -stress-regalloc=2 %s\n{body}");
        self.reproducers.push(Reproducer {
            form,
            text,
            instructions,
            failure: None,
        });
        self
    }
}

/// Reduced, under these options. It is IR unless they start it somewhere.
pub(crate) fn file(options: &str, instructions: u32) -> Reproducer {
    let sign = if options.contains("-start-") {
        '#'
    } else {
        ';'
    };
    let body = if sign == '#' {
        "---\nname: f"
    } else {
        "declare void @f()"
    };
    Reproducer {
        form: Form::Reduced,
        text: format!(
            "{sign} RUN: llc {options} -o /dev/null %s\n{sign} size {instructions}\n{body}\n"
        ),
        instructions,
        failure: None,
    }
}

pub(crate) fn ir_reproducer() -> Reproducer {
    let text =
        "; RUN: llc -mtriple=aarch64 -O2 -o /dev/null %s\ndefine void @é() {\n  ret void\n}\n";
    Reproducer {
        form: Form::Reduced,
        text: text.to_owned(),
        instructions: 1,
        failure: None,
    }
}

/// As a browser shows it.
pub(crate) fn unescaped(html: &str) -> String {
    ['<', '>', '"', '\'', '&']
        .iter()
        .fold(html.to_owned(), |text, c| {
            text.replace(&format!("&#{};", u32::from(*c)), &c.to_string())
        })
}

pub(crate) fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(50));
    }
}
