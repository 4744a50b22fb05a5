//! The types that every other module uses: values, paths, schemas and managedFields.

pub mod align;
pub mod budget;
pub mod bytes;
pub mod carry;
mod cluster_state;
pub mod difference;
mod finding;
mod identity;
pub mod invisible;
pub mod label_selector;
pub mod managed_fields;
pub mod path;
pub mod readable_path;
pub mod regex_cost;
pub mod schema;
pub mod suggest;
pub mod value;
pub mod workload;

pub use self::cluster_state::{ClusterState, Lookup, Query};
pub use self::finding::Finding;
pub use self::identity::{Identity, ObjectKey};
pub use self::suggest::nearest;
