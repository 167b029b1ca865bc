//! The routes that read and write the database. `page/openapi.json` describes them.

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State as With};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use patchsift::output::write_csv;
use patchsift_watch::{Filter, Month, Page, Store, Summary, Verdict};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::State;
use crate::diff::Full;
use crate::failure::{Answer, Failure, read_body};

const MOST_CHANGE_BYTES: usize = 16 << 10;
const MOST_TEXT_BYTES: usize = 1000;

type Id = Result<Path<i64>, PathRejection>;
type Filtered = Result<Query<Filter>, QueryRejection>;

/// What is left out stays as it is, so that a verdict cannot wipe a colleague's note.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    #[serde(default, deserialize_with = "given")]
    verdict: Option<Option<Verdict>>,
    #[serde(default, deserialize_with = "given")]
    note: Option<String>,
}

fn given<'a, D: Deserializer<'a>, T: Deserialize<'a>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

fn no_such_finding() -> Failure {
    Failure::new(StatusCode::NOT_FOUND, "there is no such finding")
}

fn checked(filter: Filtered) -> Answer<Filter> {
    let too_long =
        || Failure::new(StatusCode::BAD_REQUEST, format!("`text` is over {MOST_TEXT_BYTES} bytes"));
    Some(filter?.0).filter(|filter| filter.text.len() <= MOST_TEXT_BYTES).ok_or_else(too_long)
}

pub(crate) async fn health(With(app): State) -> Answer<Json<Value>> {
    let unwell = |_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the database does not answer");
    app.stores.with(Store::check).await.map_err(unwell)?;
    Ok(Json(json!({ "status": "ok" })))
}

pub(crate) async fn repositories(With(app): State) -> Answer<Json<Vec<Summary>>> {
    app.stores.with(Store::repositories).await.map(Json)
}

pub(crate) async fn findings(With(app): State, filter: Filtered) -> Answer<Json<Page>> {
    let filter = checked(filter)?;
    app.stores.with(move |store| store.page(&filter)).await.map(Json)
}

pub(crate) async fn timeline(With(app): State, filter: Filtered) -> Answer<Json<Vec<Month>>> {
    let filter = checked(filter)?;
    app.stores.with(move |store| store.months(&filter)).await.map(Json)
}

pub(crate) async fn finding(With(app): State, id: Id) -> Answer<Json<Full>> {
    let Path(id) = id?;
    let full = app.stores.with(move |store| Ok(store.detail(id)?.map(Full::from))).await?;
    full.map(Json).ok_or_else(no_such_finding)
}

pub(crate) async fn decide(With(app): State, id: Id, body: Body) -> Answer<Json<Value>> {
    let (Path(id), body) = (id?, read_body(body, MOST_CHANGE_BYTES).await?);
    // By way of a map, since serde would also take a list for a struct.
    let change =
        serde_json::from_slice(&body).and_then(|map| Change::deserialize(Value::Object(map)));
    let Change { verdict, note } =
        change.map_err(|error| Failure::new(StatusCode::UNPROCESSABLE_ENTITY, error))?;
    let decided = app.stores.with(move |store| store.decide(id, verdict, note)).await?;
    let [before, after] = decided.ok_or_else(no_such_finding)?;
    Ok(Json(json!({ "verdict": after.verdict, "note": after.note, "before": before })))
}

pub(crate) async fn verdicts(With(app): State) -> Answer<impl IntoResponse> {
    let list = |store: &Store| {
        let mut list = Vec::new();
        write_csv(&mut list, Store::LABEL_COLUMNS, store.labels()?)?;
        Ok(list)
    };
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], app.stores.with(list).await?))
}

pub(crate) async fn feed(With(app): State) -> Answer<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "application/atom+xml")],
        app.stores.with(patchsift_watch::feed).await?,
    ))
}
