//! Web addresses of repositories and commits.

pub(crate) fn home_page_of(repository: &patchsift_git::Repository) -> Option<String> {
    home_page(&repository.origin()?)
}

/// The web page of a remote, where its address is a plain host and path.
fn home_page(remote: &str) -> Option<String> {
    let place = match remote.split_once("://") {
        Some(("https" | "http" | "git", place)) => place.to_owned(),
        Some(("ssh", place)) => {
            let (host, path) = place.split_once('/')?;
            format!("{}/{path}", host.split(':').next()?)
        }
        Some(_) => return None,
        None => remote.split_once('@')?.1.replacen(':', "/", 1),
    };
    let is_plain = place.contains('/')
        && place.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~/:".contains(&byte));
    is_plain.then(|| format!("https://{}", place.trim_end_matches('/').trim_end_matches(".git")))
}

/// GitHub, GitLab, Gitea and sourcehut all answer at this address.
pub(crate) fn commit_page(home_page: &str, commit: &str) -> String {
    let folder = if home_page.starts_with("https://bitbucket.org/") { "commits" } else { "commit" };
    format!("{home_page}/{folder}/{commit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_remotes_become_links() {
        for remote in
            ["git@example.org:a/b.git", "ssh://example.org:22/a/b", "https://example.org/a/b.git/"]
        {
            assert_eq!(home_page(remote).as_deref(), Some("https://example.org/a/b"));
        }
        for remote in [
            "javascript://a/%0aalert(1)",
            "file:///a/b",
            "/a/b",
            "https://example.org/a\"onclick=\"x",
        ] {
            assert_eq!(home_page(remote), None);
        }
    }
}
