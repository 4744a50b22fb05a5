//! Prints Rust's report on each fixture, for the Node and Python tests to compare theirs with.

use std::collections::BTreeMap;

fn main() -> serde_json::Result<()> {
    let fixtures = kubedelta_tests::fixtures::all();
    let reports: BTreeMap<_, _> = fixtures
        .iter()
        .map(|(name, fixture)| (name, fixture.report()))
        .collect();
    serde_json::to_writer(std::io::stdout().lock(), &reports)
}
