//! The dashboard's forms, sent as a browser sends them.

use std::collections::BTreeMap;
use std::thread;

use serde_json::json;

use crate::support::{Answer, Site, Vary, crash};

const LINK: &str = "https://example.org/1";

/// A finding's page, as it was when someone opened it.
struct Tab<'a> {
    site: &'a Site,
    path: String,
    fields: BTreeMap<&'static str, String>,
}

impl<'a> Tab<'a> {
    fn open(site: &'a Site, id: &str) -> Tab<'a> {
        let path = format!("/findings/{id}");
        let page = site.get(&path).text;
        let value = |name: &str| {
            let (_, rest) = page
                .split_once(&format!("name=\"{name}\" value=\""))
                .unwrap();
            rest.split_once('"').unwrap().0.to_owned()
        };
        let names = [
            "nonce",
            "seen_state",
            "seen_link",
            "seen_duplicate_of",
            "link",
            "duplicate_of",
        ];
        let mut fields = BTreeMap::from(names.map(|name| (name, value(name))));
        fields.insert("state", value("seen_state"));
        Tab { site, path, fields }
    }

    fn send(&self, edits: &[(&'static str, &str)]) -> Answer {
        let mut fields = self.fields.clone();
        fields.extend(
            edits
                .iter()
                .map(|(name, value)| (*name, (*value).to_owned())),
        );
        let form = [("content-type", "application/x-www-form-urlencoded")];
        let body = serde_urlencoded::to_string(fields).unwrap();
        self.site.request("POST", &self.path, &form, &body)
    }
}

#[test]
fn a_note_from_a_stale_page_undoes_nothing() {
    let site = Site::new();
    let [id, other] = &["a", "b"].map(|title| site.submit(&crash(title, title)));
    let stale = Tab::open(&site, id);
    Tab::open(&site, id).send(&[("state", "reported"), ("link", LINK)]);
    assert_eq!(stale.send(&[("note", "first")]).status, 303);
    assert_eq!(
        [&site.finding(id)["state"], &site.finding(id)["link"]],
        ["reported", LINK]
    );

    let address = format!("{}/findings/{other}?target=aarch64", site.server.url());
    Tab::open(&site, id).send(&[("state", "duplicate"), ("duplicate_of", &address)]);
    assert_eq!(stale.send(&[("note", "second")]).status, 303);
    assert_eq!(site.finding(id)["duplicate_of"], json!(other));
    assert_eq!(site.history(id).last().unwrap(), "second");
}

#[test]
fn two_changes_to_one_field_conflict_and_the_second_is_kept_in_its_form() {
    let site = Site::new();
    let id = &site.submit(&crash(0, "bad"));
    let stale = Tab::open(&site, id);
    site.triage(id, json!({ "state": "reported", "link": LINK }));
    let before = site.finding(id);

    let refused = stale.send(&[("state", "ignored"), ("note", "my reasons")]);
    assert_eq!(refused.status, 409);
    for part in [
        "has marked it as reported",
        "value=\"ignored\" checked",
        ">my reasons</textarea>",
        "name=\"seen_state\" value=\"reported\"",
    ] {
        assert!(refused.text.contains(part), "{part}");
    }
    assert!(
        stale
            .send(&[("link", "https://example.org/2")])
            .text
            .contains("has set its link to")
    );
    assert_eq!(
        site.triage(id, json!({ "state": "fixed", "seen": { "state": "new" } }))
            .status,
        409
    );
    // To want what is so already is no conflict.
    assert_eq!(
        stale.send(&[("state", "reported"), ("link", LINK)]).status,
        303
    );
    assert_eq!(site.finding(id), before);
}

#[test]
fn a_form_that_is_sent_twice_acts_once() {
    let site = Site::new();
    let id = &site.submit(&crash(0, "bad"));
    site.submit(&crash(1, "bad").on("amdgpu"));
    let tab = Tab::open(&site, id);
    for edit in [("note", "once"), ("split", "amdgpu")] {
        let [first, second] = thread::scope(|scope| {
            [(); 2]
                .map(|()| scope.spawn(|| tab.send(&[edit])))
                .map(|one| one.join().unwrap())
        });
        assert_eq!([first.status, second.status], [303; 2]);
        assert_eq!(first.headers["location"], second.headers["location"]);
    }
    // After Back, the same page may send something else; and a new page may send the same.
    tab.send(&[("note", "other")]);
    Tab::open(&site, id).send(&[("note", "once")]);
    let history = site.history(id);
    assert_eq!(
        (
            history.len(),
            history.iter().filter(|text| *text == "once").count()
        ),
        (5, 2)
    );
}

#[test]
fn a_conflict_names_both_fields_and_saving_again_keeps_their_link() {
    let site = Site::new();
    let id = &site.submit(&crash(0, "bad"));
    let stale = Tab::open(&site, id);
    site.triage(id, json!({ "state": "reported", "link": LINK }));
    let refused = stale.send(&[("state", "confirmed"), ("link", "https://example.org/mine")]);
    for part in [
        &format!("marked it as reported and set its link to {LINK}"),
        &format!("name=\"link\" value=\"{LINK}\""),
        "Yours was <code>https://example.org/mine",
    ] {
        assert!(refused.text.contains(part), "{part}");
    }
}

#[test]
fn a_merge_shows_the_duplicates_link_and_is_undone_without_it() {
    let site = Site::new();
    let [id, original] = &["a", "b"].map(|title| site.submit(&crash(title, title)));
    site.triage(id, json!({ "state": "reported", "link": LINK }));
    site.triage(id, json!({ "duplicate_of": original }));
    assert!(
        site.get(&format!("/findings/{original}"))
            .text
            .contains(LINK)
    );
    site.triage(id, json!({ "link": "" }));
    assert_eq!(
        Tab::open(&site, id).send(&[("state", "reported")]).status,
        303
    );
    assert_eq!(site.finding(id)["state"], "confirmed");
}
