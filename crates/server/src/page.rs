//! The files of the triage page, which lie in the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";
const FILES: [(&str, &str, &str); 9] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/base.css", STYLE, patchsift::output::STYLE),
    ("/triage.css", STYLE, include_str!("../page/triage.css")),
    ("/triage.js", SCRIPT, include_str!("../page/triage.js")),
    ("/detail.js", SCRIPT, include_str!("../page/detail.js")),
    ("/chart.js", SCRIPT, include_str!("../page/chart.js")),
    ("/element.js", SCRIPT, include_str!("../page/element.js")),
    ("/icon.svg", "image/svg+xml", include_str!("../page/icon.svg")),
    ("/openapi.json", "application/json", include_str!("../page/openapi.json")),
];

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.into_iter().fold(Router::new(), |routes, (path, kind, text)| {
        routes.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], text)))
    })
}
