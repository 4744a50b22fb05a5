//! The commit that a pull request is compared with.

use super::git::{Repository, output_of};
use crate::Trouble;

const UNSHALLOW: &str = "`git fetch --unshallow` (in GitHub Actions, set fetch-depth: 0; in GitLab \
    CI, GIT_DEPTH: 0)";

/// The merge base of a revision and the checkout.
pub fn find(repository: &Repository, revision: &str) -> Result<String, Trouble> {
    // A shallow clone lists here the commits whose parents it lacks.
    let cut_off = std::fs::read_to_string(repository.path_of("shallow")?).unwrap_or_default();
    let is_shallow = !cut_off.is_empty();
    let Some(target) = repository.commit(revision) else {
        return Err(unknown_revision(repository, revision, is_shallow).into());
    };
    let head = repository
        .commit("HEAD")
        .ok_or("the checkout has no commit")?;
    // During a merge the checkout already holds the changes of the other side.
    let mut heads = vec![head];
    heads.extend(repository.commit("MERGE_HEAD"));

    let found = output_of(
        repository
            .command()
            .arg("merge-base")
            .arg(&target)
            .args(&heads),
    );
    let too_shallow = || {
        format!(
            "this clone is too shallow to show where {revision} and HEAD parted; run {UNSHALLOW}"
        )
    };
    let base = match found {
        Ok(base) => base.trim().to_owned(),
        Err(_) if is_shallow => return Err(too_shallow().into()),
        Err(_) => return Err(format!("{revision} and HEAD have no commit in common").into()),
    };
    // A nearer common commit may lie behind a cut, unless one side contains the other.
    if is_shallow && base != target && !heads.contains(&base) {
        let mut command = repository.command();
        command.arg("rev-list").arg(&target).args(&heads);
        let since_base = output_of(command.arg(format!("^{base}")))?;
        if since_base.lines().any(|commit| cut_off.contains(commit)) {
            return Err(too_shallow().into());
        }
    }
    Ok(base)
}

fn unknown_revision(repository: &Repository, revision: &str, is_shallow: bool) -> String {
    if let Some((target, _)) = revision.split_once("..") {
        return format!(
            "{revision} is a range; give only the branch to merge into, as in --base {}",
            if target.is_empty() { "main" } else { target }
        );
    }
    let unknown = format!("this clone has no revision {revision}");
    if repository.commit(&format!("origin/{revision}")).is_some() {
        return format!("{unknown}; did you mean origin/{revision}?");
    }
    let is_commit =
        revision.contains(['~', '^']) || revision.bytes().all(|it| it.is_ascii_hexdigit());
    if is_commit && is_shallow {
        return format!("{unknown}, and is shallow; run {UNSHALLOW}");
    }
    if is_commit {
        return format!("{unknown}; check it, or fetch it with `git fetch`");
    }
    // A clone of one branch fetches another only into the ref that is named for it.
    let branch = revision.strip_prefix("origin/").unwrap_or(revision);
    let local_ref = if branch == revision {
        branch.to_owned()
    } else {
        format!("refs/remotes/{revision}")
    };
    if is_shallow {
        return format!(
            "{unknown}, and is shallow; run `git fetch --unshallow origin {branch}:{local_ref}`"
        );
    }
    format!("{unknown}; run `git fetch origin {branch}:{local_ref}`")
}
