pub use crate::model::schema::node::Node;
