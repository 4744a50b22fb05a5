//! The core through its public interface.

mod annotations;
mod bad_input;
mod canary;
mod cel;
mod changes;
mod cluster;
mod cluster_state;
mod config;
mod credentials;
mod deployers;
mod driver;
mod dry_runs;
mod effects;
mod evidence;
mod jq;
mod limits;
mod masking;
mod plugins;
mod properties;
mod reading;
mod refusals;
mod rendering;
mod rules;
mod session;
mod support;
mod unchecked;
