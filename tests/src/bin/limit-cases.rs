//! Prints the inputs at and past the limits as JSON, for the tests of the other hosts.

fn main() -> serde_json::Result<()> {
    println!(
        "{}",
        serde_json::to_string(&kubedelta_tests::limits::cases())?
    );
    Ok(())
}
