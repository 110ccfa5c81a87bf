//! The dashboard as several people use it at once, on flaky networks and on phones.

use serde_json::json;

use crate::browser::ENTER;
use crate::dashboard::Visit;
use crate::server::{FAILING, crash, eventually};

const LINK: &str = "https://example.org/issues/1";
const PHONE_WIDTH: u32 = 360;
const TARGETS: [&str; 20] = [
    "aarch64",
    "amdgpu",
    "armv7-unknown-linux-gnueabihf",
    "avr",
    "bpfel",
    "hexagon",
    "i686-unknown-linux-gnu",
    "loongarch64",
    "m68k",
    "mips64el-unknown-linux-gnuabi64",
    "msp430",
    "nvptx64-nvidia-cuda",
    "powerpc64le-unknown-linux-gnu",
    "riscv32",
    "riscv64",
    "s390x-unknown-linux-gnu",
    "sparcv9",
    "thumb2",
    "wasm32",
    "x86_64",
];

#[test]
fn nothing_is_lost_and_no_page_misleads() {
    let visit = Visit::start();
    let api = &visit.server.api;
    let [wide, narrow] = &["Wide", "Narrow"].map(|title| api.submit(&crash(title, title, "avr")));
    for target in TARGETS {
        api.submit(&crash(target, "Wide", target));
    }
    api.submit(&crash("again", "Wide", "thumb2"));
    let build = &crash("", "", "")["build"];
    let targets = serde_json::Map::from_iter(TARGETS.map(|name| (name.to_owned(), json!({}))));
    let run = json!({ "id": "run", "elapsed": 3600, "build": build, "statistics": { "progress": 0.5, "targets": targets } });
    api.post("runs", &run);

    visit.watch_with_a_link_in_focus();
    visit.keep_the_filters_in_step();
    visit.save_from_a_stale_page(narrow);
    visit.merge_by_address_and_undo(narrow, wide);
    visit.keep_the_reproducer_and_the_draft(wide);
    visit.split_with_a_double_click(wide);
    visit.ignore_several_for_one_back_end();
    visit.upload_what_cannot_be_reduced();
    visit.find_everything_on_a_phone(wide);

    visit.open("/runs");
    let token = |args: &[&str]| visit.folder.mirfuzz(&[&["token"], args].concat()).expect(0);
    token(&["create", "mine"]);
    token(&["revoke", "mine"]);
    eventually("a word on the token", || {
        let notice = visit
            .browser
            .evaluate("document.getElementById('paused').textContent");
        notice
            .to_string()
            .contains("no longer accepts your token")
            .then_some(())
    });
    token(&["open"]);

    api.post("runs", &run);
    visit.open("/runs");
    let Visit {
        browser, server, ..
    } = visit;
    browser.expect("td .status", &["running"]);
    drop(server);
    browser.expect("td .status", &["unknown"]);
    assert!(browser.shows("#paused"));
}

impl Visit {
    fn watch_with_a_link_in_focus(&self) {
        let browser = &self.browser;
        self.open("/");
        browser.press("j");
        let focus = || browser.evaluate("document.activeElement.href");
        let before = focus();
        assert!(before.is_string());
        self.server.api.submit(&crash("late", "Late", "thumb2"));
        browser.expect(".tile:nth-child(3) strong", &["3"]);
        assert_eq!(focus(), before);
    }

    fn keep_the_filters_in_step(&self) {
        let browser = &self.browser;
        self.open("/findings");
        // From the keyboard, since WebDriver's click on an option sends no `input` event.
        browser.fill("[name=target]", "thumb2");
        browser.click("[data-sets=sort][href*=count]");
        browser.expect("a.title", &["Wide", "Late"]);
        assert_eq!(browser.value("[name=target]"), "thumb2");
        assert_eq!(browser.value("[name=sort]"), "count");

        browser.back();
        browser.expect("h1", &["3 findings"]);
        assert_eq!(browser.value("[name=target]"), "");
        browser.fill("[name=q]", &format!("thumb2 verifier late{ENTER}"));
        browser.expect("a.title", &["Late"]);
        browser.back();
        browser.expect("h1", &["3 findings"]);
        assert_eq!(browser.value("[name=q]"), "");
    }

    fn save_from_a_stale_page(&self, id: &str) {
        let browser = &self.browser;
        let colleague = |args: &[&str]| self.folder.mirfuzz(&[&["mark", id], args].concat());
        self.open(&format!("/findings/{id}"));
        assert!(browser.shows("[name=link]"));
        colleague(&["reported", "--link", LINK]).expect(0);
        browser.fill("[name=note]", "Only a note");
        browser.click_twice(".triage button");
        browser.expect(".note", &["Only a note"]);
        browser.expect(".finding-head .status", &["reported"]);
        assert_eq!(browser.value("[name=link]"), LINK);

        colleague(&["confirmed"]).expect(0);
        browser.click("[value=ignored]");
        browser.fill("[name=note]", "My reasons");
        browser.click(".triage button");
        let conflict =
            "Nothing was changed: someone else has marked it as confirmed since you loaded it.";
        browser.expect("[role=alert]", &[conflict]);
        assert_eq!(browser.value("[name=note]"), "My reasons");
    }

    fn merge_by_address_and_undo(&self, id: &str, original: &str) {
        let browser = &self.browser;
        let address = format!("{}/findings/{original}#main", self.server.api.url);
        self.open(&format!("/findings/{id}"));
        browser.click("[value=duplicate]");
        browser.fill("[name=duplicate_of]", &format!("{address}{ENTER}"));
        browser.expect(".finding-head .status", &["duplicate"]);
        browser.expect(".history a", &[original]);
        browser.click("#undo button");
        browser.expect(".finding-head .status", &["confirmed"]);
    }

    fn keep_the_reproducer_and_the_draft(&self, id: &str) {
        let browser = &self.browser;
        let chosen = "#reproducers [aria-current] .target";
        self.open(&format!("/findings/{id}"));
        browser.click("#reproducers tbody tr:last-child a");
        browser.expect("h1", &["Wide"]);
        let target = browser.evaluate(&format!("document.querySelector('{chosen}').textContent"));
        browser.click("details.card summary");
        browser.fill("#draft", "My own words");
        browser.click("[value=confirmed]");
        browser.click(".triage button");
        browser.expect(".finding-head .status", &["confirmed"]);
        browser.expect(
            "#reproducers tr:last-child[aria-current] .target",
            &[target.as_str().unwrap()],
        );
        assert!(browser.value("#draft").to_string().contains("My own words"));
    }

    fn split_with_a_double_click(&self, id: &str) {
        let browser = &self.browser;
        self.open(&format!("/findings/{id}"));
        browser.fill("[name=note]", "Half a th");
        browser.click("#reproducers tbody tr:first-child a");
        browser.expect(
            "#reproducers tr:first-child[aria-current] td.number:last-child",
            &["↓"],
        );
        assert_eq!(browser.value("[name=note]"), "Half a th");
        browser.click(".triage + details summary");
        browser.click_twice(".inline button");
        browser.expect(".finding-head .target", &[TARGETS[0]]);
        browser.expect("[role=alert]", &[]);
        assert_eq!(browser.value("[name=note]"), "Half a th");
    }

    fn ignore_several_for_one_back_end(&self) {
        let browser = &self.browser;
        self.open("/findings?target=ARM&sort=count");
        browser.expect("a.title", &["Wide", "Late"]);
        assert!(!browser.shows("#bulk"));
        browser.click("#tick-all");
        browser.expect("#bulk output", &["2 selected"]);
        browser.click("#bulk [value=ignored]");
        browser.click("#bulk button");
        browser.expect("h1", &["0 findings"]);

        self.open("/findings?target=riscv");
        browser.expect("a.title", &["Wide"]);
        browser.click("a.title");
        browser.click("[value=new]");
        browser.click(".triage button");
        browser.expect(".finding-head .status", &["new"]);
        while browser.evaluate("location.pathname") != "/findings" {
            browser.back();
        }
        browser.expect("td.wide .status", &["new"]);
    }

    fn upload_what_cannot_be_reduced(&self) {
        let browser = &self.browser;
        let choose = |name: &str, text: &str| {
            self.open("/reduce");
            let file = self.folder.write(name, text);
            browser.fill("[type=file]", file.to_str().unwrap());
        };
        choose("big.mir", &"#".repeat(9 << 20));
        let refusal = browser.evaluate("document.querySelector('[type=file]').validationMessage");
        assert_eq!(refusal, "big.mir is over the limit of 8 MiB.");

        let passing = FAILING.replace("42", "43");
        choose("mine.mir", &format!("# ORACLE: determinism\n{passing}"));
        browser.click_twice("[enctype] button");
        browser.expect(".finding-head .tag", &["determinism"]);
        browser.expect(".finding-head .status", &["passes"]);
        let jobs = self.server.api.get("jobs");
        assert_eq!(jobs.as_array().unwrap().len(), 1);
        assert!(jobs[0]["log"].to_string().contains("mine.mir"), "{jobs}");
    }

    fn find_everything_on_a_phone(&self, id: &str) {
        let browser = &self.browser;
        browser.become_a_phone(PHONE_WIDTH);
        for (path, wanted) in [
            ("/", &["[type=search]", "a.title"][..]),
            ("/runs", &["td .status"]),
            ("/runs/run", &["progress", ".tested"]),
            ("/findings", &[".summary .status", "[name=sort]"]),
            (&format!("/findings/{id}"), &["#download", ".triage button"]),
            ("/reduce/1", &[".log"]),
        ] {
            self.open(path);
            for selector in wanted {
                assert!(browser.shows(selector), "no {selector} on {path}");
            }
            let width = browser.evaluate("document.documentElement.scrollWidth");
            assert_eq!(width, PHONE_WIDTH, "{path} scrolls sideways");
        }
    }
}
