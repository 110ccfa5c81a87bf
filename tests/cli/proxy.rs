//! A server on loopback behind nginx, which ends TLS and makes every visitor look local.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

use crate::server::{Process, SERVE, Server, crash, eventually};
use crate::support::{Folder, Ran};

/// Debian puts it outside an ordinary user's `PATH`.
const DEBIANS_NGINX: &str = "/usr/sbin/nginx";
/// The one that Debian's `python3-feedparser` is for.
const DEBIANS_PYTHON: &str = "/usr/bin/python3";
/// `bozo` is true for a feed that is not well formed.
const READ_FEED: &str = "import feedparser, sys
feed = feedparser.parse(sys.argv[1])
print(feed.version, bool(feed.bozo), feed.entries[0].title, feed.entries[0].link)";
const CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
    -subj /CN=proxy -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem";

fn nginx(folder: &Folder, address: &str, upstream: &str) -> Process {
    let mut openssl = Command::new("openssl");
    openssl.args(CERTIFICATE.split_whitespace());
    Ran::of(openssl.current_dir(folder.path("."))).expect(0);
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let scratch = String::from_iter(scratch.map(|kind| format!("{kind}_temp_path {kind}; ")));
    let configuration = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
         http {{
           access_log off; {scratch}
           server {{
             listen {address} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
             location / {{ proxy_pass {upstream}; }}
           }}
         }}"
    );
    folder.write("nginx.conf", &configuration);
    let program = Some(DEBIANS_NGINX).filter(|path| Path::new(path).exists());
    let mut command = Command::new(program.unwrap_or("nginx"));
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]);
    let spawned = command.arg(folder.path("")).spawn();
    let mut process = Process(spawned.expect("nginx is needed: run scripts/setup.sh"));
    eventually("nginx", || {
        assert_eq!(process.0.try_wait().unwrap(), None);
        TcpStream::connect(address).ok()
    });
    process
}

#[test]
fn revoking_the_last_token_opens_nothing() {
    let folder = Folder::new();
    let token = |args: &[&str]| folder.mirfuzz(&[&["token"], args].concat());
    let login = |args: &[&str]| format!("anyone:{}", token(args).expect(0).stdout.trim());
    let writer = login(&["create", "writer"]);
    let visitor = login(&["create", "visitor", "--read-only"]);

    let free = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = free.local_addr().unwrap().to_string();
    let public = format!("https://{address}");
    let start = || {
        Server::of(
            &folder,
            folder.command(&SERVE).args(["--public-url", &public]),
        )
    };
    let server = start();
    drop(free);
    let proxy = nginx(&folder, &address, &server.api.url);
    let curl = |path: &str, args: &[&str]| {
        let mut curl = Command::new("curl");
        curl.args("-sS --noproxy * --cacert certificate.pem -o answer -w %{http_code}".split(' '));
        curl.args(args).arg(format!("{public}{path}"));
        Ran::of(curl.current_dir(folder.path("."))).expect(0).stdout
    };
    let upload = crash("a", "bad", "aarch64").to_string();
    let read_and_write = |login: &str| {
        let json = "Content-Type: application/json";
        [
            curl("/findings", &["-u", login]),
            curl("/api/v1/crashes", &["-u", login, "-H", json, "-d", &upload]),
        ]
    };

    assert_eq!(read_and_write(&writer), ["200", "200"]);
    assert_eq!(read_and_write(&visitor), ["200", "403"]);
    assert_eq!(curl("/feed.atom?target=AArch64", &["-u", &visitor]), "200");
    let feed = std::fs::read_to_string(folder.path("answer")).unwrap();
    let parsed = Ran::of(Command::new(DEBIANS_PYTHON).args(["-c", READ_FEED, &feed])).expect(0);
    let entry = format!("atom10 False Register Coalescer: bad {public}/findings/");
    assert!(parsed.stdout.starts_with(&entry), "{parsed:?}");

    token(&["revoke", "writer"]).expect(0);
    token(&["open"]).expect_error("revoke its tokens first: visitor");
    let last = token(&["revoke", "visitor"]).expect(0);
    assert!(last.stderr.contains("Nobody gets in"));
    assert_eq!(read_and_write(&visitor), ["401", "401"]);

    drop(proxy);
    server.stop();
    let server = start();
    let _proxy = nginx(&folder, &address, &server.api.url);
    assert_eq!(read_and_write(&visitor), ["401", "401"]);
    assert_eq!(curl("/", &[]), "401");
    token(&["open"]).expect(0);
    assert_eq!(curl("/", &[]), "200");
}
