//! The store as the owner of one back end sees it.

use mirfuzz_finding::Form;
use serde_json::{Value, json};

use crate::api::titles;
use crate::support::{Site, Vary, crash, file};

#[test]
fn a_back_end_or_several_targets_can_be_chosen() {
    let site = Site::new();
    let targets = [
        "aarch64",
        "arm",
        "arm64-macos",
        "riscv32",
        "riscv64-unknown-elf",
        "thumb2",
    ];
    for (target, size) in targets.into_iter().zip(1..) {
        site.submit(&crash(target, target).on(target).with(Form::Reduced, size));
    }
    for (names, expected) in [
        ("riscv", &["riscv32", "riscv64-unknown-elf"][..]),
        ("RISC-V", &["riscv32", "riscv64-unknown-elf"]),
        ("riscv32,+thumb2", &["riscv32", "thumb2"]),
        ("arm", &["arm"]),
        ("ARM", &["arm", "thumb2"]),
        ("AArch64", &["aarch64", "arm64-macos"]),
    ] {
        assert_eq!(titles(&site, &format!("target={names}")), expected);
        let feed = site.get(&format!("/feed.atom?target={names}")).text;
        assert_eq!(feed.matches("<entry>").count(), expected.len());
        let overview = site.get(&format!("/?target={names}")).text;
        assert_eq!(overview.matches("class=\"title\"").count(), expected.len());
    }
}

#[test]
fn under_a_target_nothing_is_another_targets() {
    let site = Site::new();
    for key in 0..3 {
        site.submit(&crash(key, "shared").holding(file("-O2", 2)));
    }
    let id = site.submit(&crash(3, "shared").on("riscv32").with(Form::Reduced, 30));
    site.submit(
        &crash(4, "own")
            .on("riscv64")
            .holding(file("-start-after=finalize-isel", 35)),
    );
    assert_eq!(titles(&site, ""), ["shared", "own"]);
    assert_eq!(titles(&site, "target=riscv"), ["own", "shared"]);
    assert!(titles(&site, "target=riscv&ir=true").is_empty());

    let listed = site.get("/api/v1/findings?target=riscv&q=shared").json()["findings"][0].take();
    let detail = site
        .get(&format!("/api/v1/findings/{id}?target=riscv"))
        .json();
    for finding in [listed, detail] {
        let fields =
            ["count", "from_ir", "marks", "target", "instructions"].map(|field| &finding[field]);
        assert_eq!(json!(fields), json!([1, false, [], "riscv32", 30]));
    }
    let page = site.get(&format!("/findings/{id}?target=riscv")).text;
    assert!(page.contains("30 instructions · riscv32") && page.contains("<span>1 crash</span>"));
    let archive = site
        .get("/api/v1/reproducers.tar?q=shared&target=riscv")
        .text;
    assert!(archive.contains("IMPLICIT_DEF") && !archive.contains("declare"));
    assert!(
        site.get("/feed.atom?target=riscv")
            .text
            .contains("Found on riscv32")
    );
}

#[test]
fn ignoring_for_one_target_hides_nothing_from_another() {
    let site = Site::new();
    let id = &site.submit(&crash(0, "bad").on("riscv64"));
    let states = || {
        ["", "riscv", "aarch64"].map(|target| {
            let page = site
                .get(&format!("/api/v1/findings?target={target}"))
                .json();
            page["findings"][0]["state"]
                .as_str()
                .unwrap_or("-")
                .to_owned()
        })
    };
    let mark = |state, target: Value| {
        let answer = site.triage(id, json!({ "state": state, "target": target }));
        assert_eq!(answer.json()["state"], state);
        states()
    };
    mark("confirmed", json!(null));
    assert_eq!(mark("ignored", json!("riscv")), ["ignored", "ignored", "-"]);
    site.submit(&crash(1, "bad").on("riscv64"));
    assert_eq!(states(), ["ignored", "ignored", "-"]);
    site.submit(&crash(2, "bad"));
    assert_eq!(states(), ["confirmed", "ignored", "confirmed"]);
    assert_eq!(mark("new", json!("aarch64")), ["new", "ignored", "new"]);
    assert_eq!(mark("ignored", json!("aarch64")), ["ignored"; 3]);
    assert_eq!(mark("new", json!("riscv")), ["new", "new", "ignored"]);

    mark("ignored", json!(null));
    site.submit(&crash(3, "bad").on("avr"));
    assert_eq!(states(), ["ignored"; 3]);
    assert_eq!(mark("new", json!(null)), ["new"; 3]);
    assert_eq!(
        site.triage(id, json!({ "state": "ignored", "target": "x86" }))
            .status,
        400
    );
}

#[test]
fn several_findings_are_triaged_together_or_not_at_all() {
    let site = Site::new();
    let [a, b, c] = &["a", "b", "c"].map(|title| site.submit(&crash(title, title)));
    let send = |ids: &[&str], change| {
        site.send(
            "PATCH",
            "/api/v1/findings",
            json!({ "ids": ids, "change": change }),
        )
    };
    let refused = send(&[a, b], json!({ "duplicate_of": b }));
    assert!(refused.status == 409 && refused.text.contains(b));
    assert_eq!(
        send(&[a, "0123456789ab"], json!({ "state": "ignored" })).status,
        404
    );
    assert_eq!(send(&[], json!({})).status, 400);
    assert_eq!(titles(&site, "state=new").len(), 3);

    send(
        &[a, c, &a[..6]],
        json!({ "state": "ignored", "note": "Debug only" }),
    );
    assert_eq!(titles(&site, "state=open"), ["b"]);
    assert_eq!(site.history(a)[1..], ["Marked as ignored", "Debug only"]);
}
