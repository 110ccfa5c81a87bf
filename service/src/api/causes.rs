//! Listing causes, and joining findings into one.

use axum::extract::State;
use axum::{Extension, Json};

use crate::model::{CausePage, Join};
use crate::web::{Caller, Filtered, Shared};
use crate::{Filter, Joined, Result};

/// A page of causes, each with those of its findings that match.
#[utoipa::path(get, path = "/causes", params(Filter), responses((status = OK, body = CausePage)))]
pub(super) async fn causes(
    State(app): Shared,
    Filtered(filter): Filtered,
) -> Result<Json<CausePage>> {
    app.store.causes(&filter).await.map(Json)
}

/// Records evidence that findings have one cause, and joins those that no person has told apart.
#[utoipa::path(post, path = "/causes", request_body = Join, responses((status = OK, body = Joined)))]
pub(super) async fn join(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Json(join): Json<Join>,
) -> Result<Json<Joined>> {
    app.store
        .join(&join, caller.token.as_deref())
        .await
        .map(Json)
}
