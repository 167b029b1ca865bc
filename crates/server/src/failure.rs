//! Every refusal is JSON with one key, `error`.

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde_json::json;

pub(crate) struct Failure(StatusCode, String);

pub(crate) type Answer<T> = Result<T, Failure>;

impl Failure {
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        Self(status, cause.to_string())
    }

    pub fn overloaded() -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "the server is busy: try again in a moment")
    }

    pub fn too_large(most_bytes: usize) -> Self {
        Self::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over {} KiB", most_bytes >> 10),
        )
    }
}

/// The whole body, unless it is too large or too slow.
pub(crate) async fn read_body(body: Body, most_bytes: usize) -> Answer<Bytes> {
    match tokio::time::timeout(crate::PATIENCE, Limited::new(body, most_bytes).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Failure::too_large(most_bytes)),
        Ok(Err(error)) => Err(Failure::new(StatusCode::BAD_REQUEST, error)),
        Err(_) => {
            Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive"))
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.0, Json(json!({ "error": self.1 }))).into_response();
        let advice = match self.0 {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                (header::RETRY_AFTER, "1")
            }
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Basic realm=\"patchsift\""),
            _ => return response,
        };
        response.headers_mut().insert(advice.0, HeaderValue::from_static(advice.1));
        response
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}
