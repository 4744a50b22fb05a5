//! The types that every other module uses: values, paths, schemas and managedFields.

pub mod address;
pub mod align;
pub mod budget;
pub mod bytes;
pub mod carry;
pub mod cel_source;
mod cluster_state;
pub mod difference;
pub mod duration;
mod finding;
pub mod formats;
mod identity;
pub mod invisible;
pub mod label_index;
pub mod label_selector;
pub mod managed_fields;
pub mod path;
pub mod pattern;
pub mod quantity;
pub mod readable_path;
pub mod regex_cost;
pub mod schema;
pub mod suggest;
pub mod time;
pub mod value;
pub mod workload;

pub use self::cluster_state::*;
pub use self::finding::{Finding, Quotation};
pub use self::identity::{Identity, ObjectKey};
pub use self::suggest::nearest;
