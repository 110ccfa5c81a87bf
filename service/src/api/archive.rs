//! The reproducers that match a filter, as a test suite for `lit`.

use askama::Template;
use axum::body::Body;
use axum::extract::State;
use axum::response::Response;
use futures_util::stream;
use mirfuzz_finding::script::{EXECUTE_FEATURE, Script};
use mirfuzz_finding::words::visible;

use crate::model::back_end::is_among;
use crate::model::{Filter, file_name};
use crate::store::{Store, form_name};
use crate::units::now;
use crate::web::{Filtered, Shared, attachment};
use crate::{Language, Result};

const FOLDER: &str = "mirfuzz-reproducers";
/// Holds the files that are no tests, without their `RUN:` lines.
const NO_COMMAND: &str = "no-command";
/// Names each finding that has no test.
const LEFT_OUT: &str = "left-out.txt";
/// Two empty blocks end an archive.
const END: [u8; 1024] = [0; 1024];
const FILE_MODE: u32 = 0o644;

#[derive(Template)]
#[template(path = "lit.cfg", escape = "none")]
struct LitConfig;

/// Every reproducer of the findings that match, on all pages, as a tar archive that `lit` can run.
/// Its `left-out.txt` names the findings that have no test.
#[utoipa::path(get, path = "/reproducers.tar", params(Filter),
    responses((status = OK, body = Vec<u8>, content_type = "application/x-tar")))]
pub(super) async fn archive(
    State(app): Shared,
    Filtered(mut filter): Filtered,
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
    let suite = Suite {
        store: app.store.clone(),
        target: filter.target,
        ids: ids.into_iter(),
        left_out: String::new(),
    };
    let chunks = stream::try_unfold(Some(suite), async |suite| match suite {
        Some(suite) => suite.next_chunk().await.map(Some),
        None => Ok(None),
    });
    Ok(attachment(
        &format!("{FOLDER}.tar"),
        "application/x-tar",
        Body::from_stream(chunks),
    ))
}

/// One finding's files are in memory at a time.
struct Suite {
    store: Store,
    target: Option<String>,
    ids: std::vec::IntoIter<String>,
    left_out: String,
}

impl Suite {
    /// With the rest, unless this is the last.
    async fn next_chunk(mut self) -> Result<(Vec<u8>, Option<Suite>)> {
        if let Some(id) = self.ids.next() {
            let files = self.files_of(&id).await?;
            return Ok((entries(files)?, Some(self)));
        }
        let config = LitConfig.render().map_err(askama::Error::into_io_error)?;
        let mut files = vec![("lit.cfg".to_owned(), config)];
        files.extend((!self.left_out.is_empty()).then(|| (LEFT_OUT.to_owned(), self.left_out)));
        Ok(([entries(files)?, END.to_vec()].concat(), None))
    }

    /// Each is written afresh from its script, so it holds no other command.
    async fn files_of(&mut self, finding: &str) -> Result<Vec<(String, String)>> {
        let mut reproducers = self.store.reproducers(finding).await?;
        reproducers.retain(|one| {
            self.target
                .as_ref()
                .is_none_or(|only| is_among(&one.target, only))
        });
        let mut files = Vec::new();
        let (mut has_test, mut reason) = (false, "it has no reproducer".to_owned());
        for reproducer in reproducers {
            let (folder, script) = match (reproducer.script(), reproducer.language) {
                (Ok(script), Language::Ir) => ("ir", script),
                (Ok(script), _) => (form_name(reproducer.form), script),
                (Err(cause), _) => {
                    reason = cause.to_string();
                    let mut script = Script::read(&reproducer.text);
                    script.steps.clear();
                    (NO_COMMAND, script)
                }
            };
            has_test |= folder != NO_COMMAND;
            let name = file_name(finding, Some(&reproducer.id), &reproducer.text);
            files.push((
                format!("{folder}/{name}"),
                visible(&script.write(&reproducer.text)),
            ));
        }
        if !has_test {
            self.left_out += &format!("{finding}: {}\n", reason.replace(char::is_control, " "));
        }
        Ok(files)
    }
}

fn entries(files: Vec<(String, String)>) -> Result<Vec<u8>> {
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
