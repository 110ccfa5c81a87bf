//! A short list of open findings, with a link to the whole.

use tokio::try_join;

use super::list;
use crate::store::{Store, Tally};
use crate::{Cause, Choice, Filter, Result, StateFilter};

const ROWS: u32 = 12;

pub(super) struct Selection {
    pub(super) causes: Vec<Cause>,
    pub(super) total: Tally,
    pub(super) link: String,
    /// The query of the links to findings.
    pub(super) choice: String,
}

impl Selection {
    pub(super) async fn of(store: &Store, mut filter: Filter) -> Result<Selection> {
        let link = list::link(&filter);
        filter.state.get_or_insert(StateFilter::Open);
        filter.limit = Some(ROWS);
        let (page, total) = try_join!(store.causes(&filter), store.tally(&filter))?;
        let choice = super::query(&Choice {
            target: filter.target,
            ..Choice::default()
        });
        Ok(Selection {
            causes: page.causes,
            total,
            link,
            choice,
        })
    }
}
