//! Headless Chromium, driven over WebDriver. `chromedriver` must be on `PATH`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::server::{Process, agent, eventually};
use crate::support::Folder;

pub(crate) const ENTER: &str = "\u{e007}";
/// How WebDriver's JSON names an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
    // Anything that a page fetched from elsewhere would fail, with an error on the console.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub(crate) struct Browser {
    session: String,
    _driver: Process,
}

fn call(url: &str, body: &Value) -> Result<Value, Value> {
    let request = agent().post(url).content_type("application/json");
    let mut response = request.send(body.to_string()).unwrap();
    let text = response.body_mut().read_to_string().unwrap();
    let value = text.parse::<Value>().unwrap()["value"].take();
    match response.status().is_success() {
        true => Ok(value),
        false => Err(value),
    }
}

impl Browser {
    /// Downloads go to `downloads` in the folder.
    pub(crate) fn start(folder: &Folder) -> Browser {
        let mut command = Command::new("chromedriver");
        let spawned = command.arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Process(spawned.expect("chromedriver is needed: run scripts/setup.sh"));
        let lines = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines();
        let port = lines.map(Result::unwrap).find_map(|line| {
            let (_, port) = line.split_once("successfully on port ")?;
            Some(port.trim_end_matches('.').to_owned())
        });

        let mut flags = FLAGS.map(str::to_owned).to_vec();
        let profile = folder.path("profile");
        flags.push(format!("--user-data-dir={}", profile.display()));
        let is_root = fs::metadata(folder.path(".")).unwrap().uid() == 0;
        flags.extend(is_root.then(|| "--no-sandbox".to_owned()));
        let preferences = json!({ "download.default_directory": folder.path("downloads") });
        let wanted = json!({ "capabilities": { "alwaysMatch": {
            "goog:chromeOptions": { "args": flags, "prefs": preferences },
            "goog:loggingPrefs": { "browser": "WARNING" },
        }}});
        let sessions = format!("http://127.0.0.1:{}/session", port.unwrap());
        let session = call(&sessions, &wanted).unwrap();
        Browser {
            session: format!("{sessions}/{}", session["sessionId"].as_str().unwrap()),
            _driver: driver,
        }
    }

    fn try_send(&self, path: &str, body: Value) -> Result<Value, Value> {
        call(&format!("{}/{path}", self.session), &body)
    }

    #[track_caller]
    fn send(&self, path: &str, body: Value) -> Value {
        self.try_send(path, body).unwrap()
    }

    /// Waits for an element, and acts on it. A live page may replace it in between.
    #[track_caller]
    fn act(&self, selector: &str, action: &str, body: Value) {
        let query = json!({ "using": "css selector", "value": selector });
        eventually(selector, || {
            let found = self.try_send("element", query.clone()).ok()?;
            let path = format!("element/{}/{action}", found[ELEMENT].as_str()?);
            self.try_send(&path, body.clone()).ok()
        });
    }

    pub(crate) fn open(&self, url: &str) {
        self.send("url", json!({ "url": url }));
    }

    pub(crate) fn back(&self) {
        self.send("back", json!({}));
    }

    /// Sends a button's form twice, as a double click does when the first answer is slow.
    #[track_caller]
    pub(crate) fn click_twice(&self, selector: &str) {
        const SEND: &str = "const form = document.querySelector(arguments[0]).form;
            const fields = new FormData(form);
            const body = form.enctype.startsWith('multipart') ? fields : new URLSearchParams(fields);
            return fetch(form.action, { method: 'POST', body }).then((answer) => answer.ok)";
        let script = json!({ "script": SEND, "args": [selector] });
        assert_eq!(self.send("execute/sync", script), true);
        self.click(selector);
    }

    #[track_caller]
    pub(crate) fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    /// A file field takes the file's path.
    #[track_caller]
    pub(crate) fn fill(&self, selector: &str, text: &str) {
        self.act(selector, "value", json!({ "text": text }));
    }

    /// Presses each key, wherever the focus is.
    pub(crate) fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        let keyboard = json!({ "type": "key", "id": "keys", "actions": Vec::from_iter(strokes) });
        self.send("actions", json!({ "actions": [keyboard] }));
    }

    /// The value of a JavaScript expression.
    pub(crate) fn evaluate(&self, expression: &str) -> Value {
        let script = json!({ "script": format!("return {expression}"), "args": [] });
        self.send("execute/sync", script)
    }

    /// Waits until the page has loaded, and the elements that match hold exactly these texts.
    #[track_caller]
    pub(crate) fn expect(&self, selector: &str, texts: &[&str]) {
        let script = json!({ "args": [selector], "script": "return document.readyState == 'complete'
            && [...document.querySelectorAll(arguments[0])].map((one) => one.textContent.trim())" });
        eventually(&format!("{texts:?} in {selector}"), || {
            let found = self.try_send("execute/sync", script.clone()).ok()?;
            (found == json!(texts)).then_some(())
        });
    }

    /// The `value` of a control.
    pub(crate) fn value(&self, selector: &str) -> Value {
        self.evaluate(&format!("document.querySelector({selector:?}).value"))
    }

    /// Whether the first element that matches is drawn, and within the window's width.
    pub(crate) fn shows(&self, selector: &str) -> bool {
        let element = format!("document.querySelector({selector:?})");
        let fits = format!("{element}.getBoundingClientRect().right <= innerWidth");
        self.evaluate(&format!("{element}?.checkVisibility() && {fits}")) == true
    }

    /// From now on the window is this many pixels wide.
    pub(crate) fn become_a_phone(&self, width: u32) {
        let phone =
            json!({ "width": width, "height": 740, "deviceScaleFactor": 1, "mobile": true });
        self.emulate("setDeviceMetricsOverride", phone);
    }

    pub(crate) fn clipboard(&self) -> Value {
        let permission = json!({ "descriptor": { "name": "clipboard-read" }, "state": "granted" });
        self.send("permissions", permission);
        self.evaluate("navigator.clipboard.readText()")
    }

    /// Sends a command of the `Emulation` domain of Chromium's own protocol.
    pub(crate) fn emulate(&self, command: &str, params: Value) {
        let command = format!("Emulation.{command}");
        self.send(
            "goog/cdp/execute",
            json!({ "cmd": command, "params": params }),
        );
    }

    /// The errors and warnings on the console since the last call.
    pub(crate) fn complaints(&self) -> Value {
        self.send("se/log", json!({ "type": "browser" }))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium outlives a driver that is only killed.
        let _ = agent().delete(&self.session).call();
    }
}
