//! The flags of `kubedelta snapshot`.

use std::ffi::OsString;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::ConnectionFlags;

#[derive(Args)]
pub struct SnapshotArguments {
    /// The namespaces to save, besides the cluster scope. Repeatable [default: the context's]
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub namespace: Vec<String>,
    /// Save every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    pub all_namespaces: bool,
    /// Mask a further field on every object, or the fields that rules select. Repeatable
    #[arg(long, value_name = "FIELD|YAML|FILE")]
    pub mask: Vec<String>,
    /// The kubectl to run
    #[arg(long, value_name = "PROGRAM", default_value = "kubectl")]
    pub kubectl: OsString,
    #[command(flatten)]
    pub connection: ConnectionFlags,
}
