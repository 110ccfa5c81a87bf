//! A campaign's view, which is the same of a file and of a server.

use std::thread;

use mirfuzz_finding::Form;
use mirfuzz_service::{Error, Server, ServerOptions, Sink, Statistics};
use serde_json::json;

use crate::support::{Site, Vary, build, crash};

#[test]
fn a_key_counts_once_and_may_bring_a_smaller_reproducer_later() {
    Site::on_both(|site, sink| {
        let found = crash(1, "bad").with(Form::Original, 90);
        let signature = &found.failure.signature;
        let first = sink.submit(&found).unwrap().unwrap();
        assert!(first.new && first.counted && !first.reopened);
        assert_eq!(first.finding, signature.id());
        assert_eq!(sink.smallest_reduced(signature, None).unwrap(), None);

        let reduced = found.clone().with(Form::Reduced, 4);
        let again = sink.submit(&reduced).unwrap().unwrap();
        assert!(!again.new && !again.counted);
        let other = sink.submit(&crash(2, "bad").on("thumb2")).unwrap().unwrap();
        assert!(!other.new && other.counted);

        let smallest = |target| sink.smallest_reduced(signature, target).unwrap();
        assert_eq!(
            [None, Some("aarch64"), Some("thumb2")].map(smallest),
            [Some(4), Some(4), None]
        );
        let [finding] = &sink.findings().unwrap()[..] else {
            panic!("not one finding")
        };
        assert_eq!((finding.count, finding.instructions), (2, Some(4)));
        assert_eq!(finding.targets, ["aarch64", "thumb2"]);
        assert_eq!(sink.reproducers(&finding.id).unwrap().len(), 2);
        let download = site.get(&format!("/api/v1/findings/{}/reproducer.mir", finding.id));
        assert_eq!(download.text, reduced.reproducers[1].text);
        for page in ["/", "/findings", &format!("/findings/{}", finding.id)] {
            assert!(site.get(page).text.contains("Register Coalescer"), "{page}");
        }
    });
}

#[test]
fn only_the_smallest_and_the_most_credible_reproducers_are_kept() {
    Site::on_both(|site, sink| {
        let mut credible = crash("credible", "bad").with(Form::Reduced, 50);
        credible.reproducers[0].text = "# RUN: llc -start-after=finalize-isel %s\n".to_owned();
        for size in [9, 30, 7, 0, 8, 3, 20] {
            let sized = crash(size, "bad").with(Form::Reduced, size);
            sink.submit(if size == 0 { &credible } else { &sized })
                .unwrap();
        }
        let id = credible.failure.signature.id();
        let held = sink.reproducers(&id).unwrap();
        assert_eq!(
            held.iter()
                .map(|held| held.instructions)
                .collect::<Vec<_>>(),
            [3, 7, 50]
        );
        let finding = site.finding(&id);
        assert_eq!(finding["count"], 7);
        assert_eq!(
            finding["reproducers"][2]["marks"],
            json!(["default-options", "reached-from-ssa", "free-of-undef"])
        );
    });
}

#[test]
fn a_late_report_does_not_undo_the_end_of_a_run() {
    Site::on_both(|site, sink| {
        let run = sink.start_run("mirfuzz fuzz", &build("22.1.8")).unwrap();
        let after = |cases| Statistics {
            cases,
            seconds: cases as f64,
            ..Statistics::default()
        };
        sink.update_run(&run, &after(5)).unwrap();
        assert!(site.get("/").text.contains("status running"));
        let mut found = crash(1, "bad");
        found.run = Some(run.id().to_owned());
        sink.submit(&found).unwrap();
        sink.end_run(&run, &after(9), mirfuzz_service::Ending::Completed)
            .unwrap();
        sink.update_run(&run, &after(7)).unwrap();

        let stored = &site.get("/api/v1/runs").json()[0];
        assert_eq!(stored["statistics"]["cases"], 9);
        assert_eq!(
            (&stored["finished"], &stored["new_findings"]),
            (&json!(true), &json!(1))
        );
        assert!(!site.get("/").text.contains("status running"));
    });
}

#[test]
fn writers_on_the_file_and_the_server_agree() {
    let site = Site::new();
    let sinks = [site.sink(), Sink::open(&site.database()).unwrap()];
    let new: usize = thread::scope(|scope| {
        let writers = [0, 1, 0, 1].map(|which| {
            let sink = &sinks[which];
            let is_new = move |key: &u32| sink.submit(&crash(key, "bad")).unwrap().unwrap().new;
            scope.spawn(move || (0..40).filter(is_new).count())
        });
        writers.map(|writer| writer.join().unwrap()).iter().sum()
    });
    assert_eq!((new, sinks[0].findings().unwrap()[0].count), (1, 40));
}

#[test]
fn uploads_wait_on_disk_while_the_server_is_down() {
    let site = Site::new();
    let (sink, database, address) = (site.sink(), site.database(), site.server.address());
    sink.submit(&crash(0, "bad")).unwrap().unwrap();
    let Site { server, folder } = site;
    drop(server);

    let run = sink.start_run("offline", &build("22.1.8")).unwrap();
    for key in [0, 1, 1, 2] {
        assert_eq!(sink.submit(&crash(key, "bad")).unwrap(), None);
    }
    sink.submit(&crash(3, "worse")).unwrap();
    sink.end_run(
        &run,
        &Statistics::default(),
        mirfuzz_service::Ending::Completed,
    )
    .unwrap();
    assert_eq!(
        sink.smallest_reduced(&crash(0, "bad").failure.signature, None)
            .unwrap(),
        None
    );
    assert!(sink.flush().unwrap().waiting > 0);
    assert!(matches!(sink.findings(), Err(Error::Unreachable { .. })));
    drop(sink);

    let server = Server::start(&database, ServerOptions::new(&address.to_string())).unwrap();
    let site = Site { server, folder };
    let flushed = site.sink().flush().unwrap();
    assert_eq!(flushed.waiting, 0);
    assert_eq!(
        flushed
            .receipts
            .iter()
            .filter(|receipt| receipt.new)
            .count(),
        1
    );
    assert_eq!(
        site.sink()
            .findings()
            .unwrap()
            .iter()
            .map(|finding| finding.count)
            .sum::<u64>(),
        4
    );
    assert_eq!(site.get("/api/v1/runs").json()[0]["finished"], true);
}

#[test]
fn a_long_log_keeps_both_its_ends() {
    Site::on_both(|site, sink| {
        let mut found = crash(1, "bad");
        found.failure.log = format!("start{}end", "é".repeat(300_000));
        let id = sink.submit(&found).unwrap().unwrap().finding;
        let finding = site.finding(&id);
        let log = finding["failure"]["log"].as_str().unwrap();
        assert!(log.len() <= 256 * 1024 && log.starts_with("starté") && log.ends_with("éend"));
    });
}

#[test]
fn a_port_in_use_is_found_before_a_database_is_made() {
    let site = Site::new();
    let database = site.folder.path().join("other.db");
    let taken = ServerOptions::new(&site.server.address().to_string());
    let error = Server::start(&database, taken).err().unwrap().to_string();
    assert!(
        error.starts_with("cannot listen on 127.0.0.1:") && error.contains("in use"),
        "{error}"
    );
    assert!(!database.exists());
}

#[test]
fn crashes_that_share_a_commit_are_each_recorded_as_if_alone() {
    const CLIENTS: u32 = 12;
    let site = Site::new();
    let sink = &Sink::open(&site.database()).unwrap();
    let receipts: Vec<_> = thread::scope(|scope| {
        // Each key comes from two clients, and each round has a new finding on two targets.
        let upload = |client: u32, round: u32| {
            let (case, title) = (client / 2, format!("bad \0 \"{round}\""));
            let found = crash(format!("{round}-{case}"), &title).with(Form::Reduced, 1 + case);
            sink.submit(&found.on(["aarch64", "thumb2"][case as usize % 2]))
                .unwrap()
                .unwrap()
        };
        let clients = (0..CLIENTS).map(|client| {
            scope.spawn(move || Vec::from_iter((0..10).map(|round| upload(client, round))))
        });
        Vec::from_iter(clients)
            .into_iter()
            .flat_map(|one| one.join().unwrap())
            .collect()
    });
    let counted = receipts.iter().filter(|receipt| receipt.counted);
    assert_eq!(
        (
            counted.clone().count(),
            counted.filter(|receipt| receipt.new).count()
        ),
        (60, 10)
    );
    let findings = sink.findings().unwrap();
    assert_eq!(findings.len(), 10);
    for finding in findings {
        let detail = sink.detail(&finding.id).unwrap();
        assert!(finding.title.starts_with("bad \0 \""));
        assert_eq!(detail.failure.unwrap().signature.id(), finding.id);
        assert_eq!(
            (finding.count, finding.targets.len(), detail.history.len()),
            (6, 2, 1)
        );
        let sizes = detail.reproducers.iter().map(|one| one.instructions);
        assert_eq!(Vec::from_iter(sizes), [1, 2, 3, 4]);
    }
}
