//! MultiSEM: token, line and description embedding.
