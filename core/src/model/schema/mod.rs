//! What is known of a kind's structure: from the built-in table, a CRD, an OpenAPI document or
//! managedFields.

#[rustfmt::skip]
pub mod builtin;
mod catalog;
mod compile;
pub mod constraints;
mod documents;
pub mod node;
pub mod releases;
mod rows;
mod table;
mod types;
mod validation_rule;

pub use self::catalog::{Catalog, group_of};
pub use self::documents::{add_document, add_manifest_crd, defined_kind, is_crd};
pub use self::rows::builtin_table;
pub use self::table::{
    Field, Kind, Shape, TypeDef, TypeId, TypeTable, Zero, add_object_fields, flag,
};
pub use self::types::Type;
pub use self::validation_rule::ValidationRule;
