//! A morning's triage, in a real browser.

use std::fs;

use serde_json::json;

use crate::browser::{Browser, ENTER};
use crate::server::{FAILING, SERVE, Server, crash, eventually, plant_crash};
use crate::support::Folder;

const ODD: &str = r#"<img src=x onerror="alert('1')"> & $(true)"#;
const LINK: &str = "https://example.org/issues/1";

pub(crate) struct Visit {
    pub(crate) browser: Browser,
    pub(crate) server: Server,
    pub(crate) folder: Folder,
}

/// One browser serves all the steps, since starting it is most of the cost.
#[test]
fn list_filter_finding_download_triage_and_upload() {
    let visit = Visit::start();
    let id = visit.watch_a_campaign_begin();
    visit.filter_the_list();
    visit.take_the_reproducer(&id);
    visit.triage(&id);
    visit.reduce_an_upload();
    visit.read_on_a_phone_in_the_dark(&id);
    assert_eq!(visit.browser.complaints(), json!([]));

    visit.browser.evaluate("console.error('planted')");
    assert_ne!(visit.browser.complaints(), json!([]));
}

impl Visit {
    pub(crate) fn start() -> Visit {
        let folder = Folder::new();
        plant_crash(&folder);
        let mut serve = folder.command(&SERVE);
        Visit {
            server: Server::of(&folder, serve.args(["--llc", "./crashing-llc"])),
            browser: Browser::start(&folder),
            folder,
        }
    }

    pub(crate) fn open(&self, path: &str) {
        self.browser.open(&format!("{}{path}", self.server.api.url));
    }

    fn download(&self, name: &str) -> String {
        self.browser.click("#download");
        let path = self.folder.path("downloads").join(name);
        eventually(name, || {
            fs::read_to_string(&path)
                .ok()
                .filter(|text| !text.is_empty())
        })
    }

    /// Returns the id of the finding named [`ODD`].
    fn watch_a_campaign_begin(&self) -> String {
        let (browser, api) = (&self.browser, &self.server.api);
        self.open("/");
        browser.expect("h1", &["No findings yet"]);

        let odd = crash("a", ODD, "aarch64");
        let run = json!({ "id": "run", "description": ODD, "build": odd["build"] });
        api.post("runs", &run);
        let id = api.submit(&odd);
        let mut stressed = crash("b", "Stressed", "amdgpu");
        let text = FAILING.replace("-o ", "-stress-regalloc=2 -o ");
        stressed["reproducers"][0]["text"] = text.into();
        api.submit(&stressed);
        browser.expect(".live-run code", &[ODD]);
        browser.expect("a.title", &[ODD, "Stressed"]);
        id
    }

    fn filter_the_list(&self) {
        let browser = &self.browser;
        browser.click(".to-findings");
        browser.expect("h1", &["2 findings"]);
        browser.click("[name=target] [value=amdgpu]");
        browser.click(".filters button");
        browser.expect("a.title", &["Stressed"]);
        browser.expect(".tabs small", &["1", "1", "0", "0", "0", "0", "0", "1"]);
        let query = browser.evaluate("location.search");
        assert!(query.as_str().unwrap().contains("target=amdgpu"));

        browser.click(".to-findings");
        browser.expect("h1", &["2 findings"]);
        browser.press(&format!("/onerror{ENTER}"));
        browser.expect("a.title", &[ODD]);
        browser.press(&format!("j{ENTER}"));
        browser.expect("h1", &[ODD]);
    }

    fn take_the_reproducer(&self, id: &str) {
        let browser = &self.browser;
        browser.expect("mark", &["%2:gpr32sp = ADDWri %1, 42, 0"]);
        assert_eq!(self.download(&format!("{id}.mir")), FAILING);
        browser.click("[data-copy=command]");
        let command =
            r#""${LLC:-llc-18}" -mtriple=aarch64 -start-after=finalize-isel -o /dev/null"#;
        let command = json!(format!("{command} {id}.mir"));
        eventually("a copy", || (browser.clipboard() == command).then_some(()));
        let draft = browser.value("#draft");
        let draft = draft.as_str().unwrap();
        assert!(draft.contains("found by a fuzzer") && draft.contains(FAILING));
    }

    fn triage(&self, id: &str) {
        let browser = &self.browser;
        browser.click("[value=reported]");
        browser.fill("[name=link]", LINK);
        browser.fill("[name=note]", ODD);
        browser.click(".triage button");
        browser.expect(".finding-head .status", &["reported"]);
        browser.expect(".note", &[ODD]);
        assert_eq!(self.server.api.get(&format!("findings/{id}"))["link"], LINK);
    }

    fn reduce_an_upload(&self) {
        let browser = &self.browser;
        let file = self.folder.write("<b> it's.mir", FAILING);
        browser.click(".to-reduce");
        browser.fill("[type=file]", file.to_str().unwrap());
        browser.click("[enctype] button");
        browser.expect("h1", &["<b> it's.mir"]);
        browser.expect(".finding-head .status", &["done"]);
        let reduced = self.download("reduced-1.mir");
        assert!(reduced.contains("ADDWri") && !reduced.contains("SUBWri"));
    }

    fn read_on_a_phone_in_the_dark(&self, id: &str) {
        const WIDTH: u32 = 360;
        let browser = &self.browser;
        let background = |scheme| {
            let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
            browser.emulate("setEmulatedMedia", json!({ "features": features }));
            browser.evaluate("getComputedStyle(document.body).backgroundColor")
        };
        assert_ne!(background("light"), background("dark"));

        browser.become_a_phone(WIDTH);
        let finding = format!("/findings/{id}");
        for path in ["/", "/findings", &finding, "/runs", "/reduce", "/reduce/1"] {
            self.open(path);
            let width = browser.evaluate("document.documentElement.scrollWidth");
            assert_eq!(width, WIDTH, "{path} scrolls sideways");
        }
    }
}
