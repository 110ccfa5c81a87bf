//! The reproducers that match a filter, as a test suite for `lit`.

use std::iter;

use axum::body::Body;
use axum::extract::State;
use axum::response::Response;
use futures_util::{StreamExt, stream};

use super::file_name;
use crate::model::{Filter, now};
use crate::server::{Params, Shared, attachment};
use crate::store::{Store, form_name};
use crate::{Language, Result, run_lines};

const FOLDER: &str = "mirfuzz-reproducers";
const LIT_CONFIG: &str = "\
# A test fails for as long as its bug is there. Run: lit --path LLVM_BIN_DIR .
import lit.formats

config.name = 'mirfuzz'
config.suffixes = ['.mir', '.ll']
# The RUN: lines of these do more than run LLVM's tools. Read them first.
config.excludes = ['unchecked']
config.test_format = lit.formats.ShTest()
";
/// Two empty blocks end an archive.
const END: [u8; 1024] = [0; 1024];
const FILE_MODE: u32 = 0o644;

/// Every reproducer of the findings that match, on all pages, as a tar archive that `lit` can run.
#[utoipa::path(get, path = "/reproducers.tar", params(Filter),
    responses((status = OK, body = Vec<u8>, content_type = "application/x-tar")))]
pub(super) async fn archive(
    State(app): Shared,
    Params(mut filter): Params<Filter>,
) -> Result<Response> {
    let mut ids = Vec::new();
    filter.limit = Some(Filter::MAX_LIMIT);
    loop {
        let page = app.store.findings(&filter).await?;
        ids.extend(page.findings.into_iter().map(|finding| finding.id));
        filter.cursor = page.next;
        if filter.cursor.is_none() {
            break;
        }
    }
    // One finding's files are in memory at a time.
    let config = entries(iter::once(("lit.cfg".to_owned(), LIT_CONFIG.to_owned())));
    let findings =
        stream::iter(ids).then(move |id| entries_of(app.store.clone(), id, filter.target.clone()));
    let chunks = stream::iter([config])
        .chain(findings)
        .chain(stream::iter([Ok(END.to_vec())]));
    Ok(attachment(
        &format!("{FOLDER}.tar"),
        "application/x-tar",
        Body::from_stream(chunks),
    ))
}

async fn entries_of(store: Store, finding: String, target: Option<String>) -> Result<Vec<u8>> {
    let reproducers = store.reproducers(&finding).await?.into_iter();
    let reproducers =
        reproducers.filter(|one| target.as_ref().is_none_or(|only| one.target == *only));
    entries(reproducers.map(|reproducer| {
        let name = file_name(&finding, Some(&reproducer.id), &reproducer.text);
        let folder = match run_lines::are_safe_for_lit(&reproducer.text) {
            true if reproducer.language == Language::Ir => "ir",
            true => form_name(reproducer.form),
            false => "unchecked",
        };
        (format!("{folder}/{name}"), reproducer.text)
    }))
}

fn entries(files: impl Iterator<Item = (String, String)>) -> Result<Vec<u8>> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(FILE_MODE);
        header.set_mtime(now().cast_unsigned());
        builder.append_data(&mut header, format!("{FOLDER}/{path}"), text.as_bytes())?;
    }
    // Taken before the builder can end the archive.
    Ok(std::mem::take(builder.get_mut()))
}
