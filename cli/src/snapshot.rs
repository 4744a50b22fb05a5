//! `kubedelta snapshot`.

use std::io::{self, Write};

use kubedelta::{Differ, Options};
use serde_json::json;

use crate::arguments::SnapshotArguments;
use crate::cluster::Cluster;
use crate::files::Files;
use crate::kubectl::Kubectl;
use crate::{Trouble, options, output};

pub fn run(arguments: &SnapshotArguments) -> Result<(), Trouble> {
    let mask = options::mask_rules(&arguments.mask, false, &mut Files::default())?;
    let differ = Differ::new(Options::from_value(json!({"mask": mask}))?)?;
    let kubectl = Kubectl::new(&arguments.kubectl, &arguments.connection);
    let mut namespaces = arguments.namespace.clone();
    if namespaces.is_empty() && !arguments.all_namespaces {
        namespaces.push(kubectl.context()?.namespace.unwrap_or("default".into()));
    }
    let saved = Cluster::connect(&kubectl, false)?.snapshot(&differ, namespaces)?;
    for message in &saved.left_out {
        output::say(message);
    }
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(saved.yaml.as_bytes());
    let written = written.and_then(|()| stdout.flush());
    written.map_err(|error| format!("cannot write the snapshot: {error}").into())
}
