//! Reading and changing findings. Unlike uploads, these fail while the server is down.
//!
//! Where a parameter is named `id`, a prefix of the id or the address of its page will do.

use std::collections::BTreeMap;

use mirfuzz_finding::{Build, Reproducer};
use ureq::http::Method;

use super::{Backend, Sink};
use crate::model::{Addition, BulkTriage, CausePage, Join, Page, Retest, Triaged, id};
use crate::store::Asker;
use crate::{
    Cause, Choice, Detail, Filter, Finding, Joined, Rejection, Result, RetestOutcome, Retested,
    Sort, StoredReproducer, Triage, report,
};

impl Sink {
    /// Every finding but the duplicates, newest first.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let filter = Filter {
            sort: Some(Sort::FirstSeen),
            ..Filter::default()
        };
        all_pages(filter, |filter| {
            let page: Page = match &*self.backend {
                Backend::File(file) => file.wait(file.store.findings(filter))?,
                Backend::Server(server) => server.client.get("findings", filter)?,
            };
            Ok((page.findings, page.next))
        })
    }

    /// The causes of the findings that match: all of them, or as many as the filter's `limit`.
    pub fn causes(&self, filter: &Filter) -> Result<Vec<Cause>> {
        all_pages(filter.clone(), |filter| {
            let page: CausePage = match &*self.backend {
                Backend::File(file) => file.wait(file.store.causes(filter))?,
                Backend::Server(server) => server.client.get("causes", filter)?,
            };
            Ok((page.causes, page.next))
        })
    }

    pub fn detail(&self, id: &str) -> Result<Detail> {
        self.detail_on(id, None)
    }

    /// As a list under a filter by `target` gives it.
    pub fn detail_on(&self, id: &str, target: Option<&str>) -> Result<Detail> {
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.detail(id, target)),
            Backend::Server(server) => server.client.get(&path(id, "")?, &[("target", target)]),
        }
    }

    pub fn triage(&self, id: &str, change: Triage) -> Result<Finding> {
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.triage(id, change, Asker::default())),
            Backend::Server(server) => server.client.send(Method::PATCH, &path(id, "")?, &change),
        }
    }

    /// Makes one change to all of these findings, or else to none.
    pub fn triage_all(&self, ids: &[String], change: Triage) -> Result<Vec<Finding>> {
        let bulk = BulkTriage {
            ids: ids.to_vec(),
            change,
        };
        match &*self.backend {
            Backend::File(file) => {
                file.wait(file.store.triage_all(bulk.changes(), Asker::default()))
            }
            Backend::Server(server) => {
                let triaged: Triaged = server.client.send(Method::PATCH, "findings", &bulk)?;
                Ok(triaged.findings)
            }
        }
    }

    /// Moves one target's crashes, past and future, to a finding of their own, and returns that.
    pub fn split(&self, id: &str, target: &str) -> Result<Finding> {
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.split(id, target, Asker::default())),
            Backend::Server(server) => {
                let body = BTreeMap::from([("target", target)]);
                server.client.post(&path(id, "/split")?, &body)
            }
        }
    }

    /// Records evidence that one fix would end these findings, and puts the others in the cause of
    /// the first. Those that a person has told apart stay apart.
    pub fn join(&self, ids: &[&str], evidence: &str) -> Result<Joined> {
        let join = Join {
            findings: ids.iter().map(|id| (*id).to_owned()).collect(),
            evidence: evidence.to_owned(),
        };
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.join(&join, None)),
            Backend::Server(server) => server.client.post("causes", &join),
        }
    }

    /// The reproducer that the finding's page leads with, of those that the choice leaves.
    pub fn reproducer(&self, id: &str, choice: &Choice) -> Result<StoredReproducer> {
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.reproducer(id, choice, None)),
            Backend::Server(server) => server.client.get(&path(id, "/reproducer")?, choice),
        }
    }

    /// Offers a reproducer that fails on `build`, for one of the finding's targets. It is IR if it
    /// starts with a `;` comment. A crash's own reproducers may be IR too.
    pub fn add_reproducer(
        &self,
        id: &str,
        target: &str,
        build: &Build,
        reproducer: Reproducer,
    ) -> Result<Finding> {
        let addition = Addition {
            target: target.to_owned(),
            build: build.clone(),
            reproducer,
        };
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.add_reproducer(id, addition)),
            Backend::Server(server) => server.client.post(&path(id, "/reproducers")?, &addition),
        }
    }

    /// A draft of a bug report for LLVM, in Markdown.
    pub fn report(&self, id: &str, choice: &Choice) -> Result<String> {
        match &*self.backend {
            Backend::File(file) => file.wait(report::of(&file.store, id, choice)),
            Backend::Server(server) => server.client.get_text(&path(id, "/report.md")?, choice),
        }
    }

    /// A finding's reproducers: MIR before IR, and smallest first.
    pub fn reproducers(&self, finding: &str) -> Result<Vec<StoredReproducer>> {
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.reproducers(finding)),
            Backend::Server(server) => server
                .client
                .get(&format!("findings/{finding}/reproducers"), &()),
        }
    }

    /// Records what a finding's reproducers, given by their ids, did on a build. That may fix the
    /// finding or reopen it.
    pub fn record_retest(
        &self,
        finding: &str,
        build: &Build,
        outcomes: BTreeMap<String, RetestOutcome>,
    ) -> Result<Retested> {
        let retest = Retest {
            build: build.clone(),
            outcomes,
        };
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.record_retest(finding, &retest)),
            Backend::Server(server) => server
                .client
                .post(&format!("findings/{finding}/retests"), &retest),
        }
    }
}

fn path(id: &str, rest: &str) -> Result<String> {
    let digits = id::prefix(id).ok_or_else(|| Rejection::no_finding(id))?;
    Ok(format!("findings/{digits}{rest}"))
}

/// `page` gives the rows of one, and the cursor of the next.
fn all_pages<T>(
    mut filter: Filter,
    page: impl Fn(&Filter) -> Result<(Vec<T>, Option<String>)>,
) -> Result<Vec<T>> {
    let wanted = filter.limit.unwrap_or(u32::MAX);
    filter.limit = Some(wanted.min(Filter::MAX_LIMIT));
    let mut all = Vec::new();
    loop {
        let (rows, next) = page(&filter)?;
        all.extend(rows);
        filter.cursor = next;
        if filter.cursor.is_none() || all.len() >= wanted as usize {
            all.truncate(wanted as usize);
            return Ok(all);
        }
    }
}
