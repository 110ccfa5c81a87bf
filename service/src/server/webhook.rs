//! Telling another service of new and reopened findings, in order and at least once.
//!
//! It follows the history in the database, so it also hears of what other processes write there.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::oneshot;
use ureq::Agent;

use crate::model::News;
use crate::shutdown::Shutdown;
use crate::web::App;
use crate::{Error, Result, http};

const POLL: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(super) async fn deliver(app: Arc<App>, url: String, shutdown: Shutdown) {
    let agent = http::agent();
    let forever = async {
        let mut pause = POLL;
        loop {
            pause = match deliver_all(&app, &agent, &url).await {
                Ok(()) => POLL,
                Err(error) => {
                    tracing::warn!("{error}; it will be tried again");
                    LONGEST_PAUSE.min(pause * 2)
                }
            };
            tokio::time::sleep(pause).await;
        }
    };
    tokio::select! {
        () = forever => {}
        () = shutdown.begun() => {}
    }
}

async fn deliver_all(app: &App, agent: &Agent, url: &str) -> Result<()> {
    while let Some(news) = app.store.next_undelivered(url).await? {
        let request = agent.post(url).content_type("application/json");
        let body = payload(app, &news);
        // Not `spawn_blocking`, for which a shutdown would wait.
        let (sender, answer) = oneshot::channel();
        std::thread::spawn(move || sender.send(request.send(body)));
        let cause = match answer.await {
            Ok(Ok(response)) if response.status().is_success() => {
                app.store.mark_delivered(url, news.id).await?;
                continue;
            }
            Ok(Ok(response)) => response.status().to_string(),
            Ok(Err(error)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        // The URL may hold a secret.
        return Err(Error::Unreachable {
            url: "the webhook".to_owned(),
            cause,
        });
    }
    Ok(())
}

/// Chat services show `text`, so it holds no uploaded words, which they would read as markup.
fn payload(app: &App, News { id, event, finding }: &News) -> String {
    let url = format!("{}/findings/{}", app.base_url(None), finding.id);
    let text = format!("mirfuzz {} a {} failure: {url}", event.kind, finding.oracle);
    json!({ "id": id, "event": event.kind, "text": text, "url": url, "finding": finding })
        .to_string()
}
