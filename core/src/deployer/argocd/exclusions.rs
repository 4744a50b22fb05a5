//! The kinds that Argo CD neither applies nor prunes. See `ResourcesFilter`.

use serde::Deserialize;

use crate::model::Identity;
use crate::rules::Matcher;

/// `resource.exclusions` and `resource.inclusions` of `argocd-cm`.
#[derive(Clone, Default, Hash)]
pub struct KindFilter {
    pub exclusions: Vec<FilterEntry>,
    pub inclusions: Vec<FilterEntry>,
}

/// An empty list matches everything. Groups and clusters are globs.
#[derive(Clone, Deserialize, Hash)]
#[serde(rename_all = "camelCase")]
pub struct FilterEntry {
    api_groups: Option<Vec<String>>,
    kinds: Option<Vec<String>>,
    clusters: Option<Vec<String>>,
}

impl KindFilter {
    /// `cluster` is the destination's URL. Where that is unknown and it would decide, the object
    /// is not excluded, so that its changes show.
    pub fn excludes(&self, id: &Identity<'_>, cluster: Option<&str>) -> bool {
        let is_always_excluded = matches!(
            (id.group(), id.kind),
            ("events.k8s.io" | "metrics.k8s.io", _)
                | ("", "Event")
                | ("coordination.k8s.io", "Lease")
        );
        let applies_here = |entry: &FilterEntry| entry.is_for(cluster) == Some(true);
        let is_excluded = |entry: &FilterEntry| entry.has_kind(id) && applies_here(entry);
        if is_always_excluded || self.exclusions.iter().any(is_excluded) {
            return true;
        }
        let may_include =
            |entry: &FilterEntry| entry.has_kind(id) && entry.is_for(cluster) != Some(false);
        self.inclusions.iter().any(applies_here) && !self.inclusions.iter().any(may_include)
    }
}

impl FilterEntry {
    fn has_kind(&self, id: &Identity<'_>) -> bool {
        matches_any(&self.kinds, |kind| kind == "*" || kind == id.kind)
            && matches_any(&self.api_groups, |group| glob_matches(group, id.group()))
    }

    /// This is `None` if the entry is for some clusters only, and the cluster is unknown.
    fn is_for(&self, cluster: Option<&str>) -> Option<bool> {
        if matches_any(&self.clusters, |pattern| pattern == "*") {
            return Some(true);
        }
        cluster.map(|url| matches_any(&self.clusters, |pattern| glob_matches(pattern, url)))
    }
}

fn matches_any(patterns: &Option<Vec<String>>, matches: impl Fn(&str) -> bool) -> bool {
    let patterns = patterns.as_deref().unwrap_or_default();
    patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern))
}

/// In Argo CD's globs a `*` also matches a slash.
fn glob_matches(pattern: &str, text: &str) -> bool {
    Matcher::checked_glob(&pattern.replace('/', " "))
        .is_ok_and(|glob| glob.matches(&text.replace('/', " ")))
}
