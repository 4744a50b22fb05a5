//! `DefaultIngressClass`: a new Ingress that names no class gets the cluster's default.

use super::plugin::{Plugin, default_class};
use crate::model::value::Editor;

const INGRESS_CLASS: (&str, &str) = ("networking.k8s.io", "IngressClass");

pub fn admit<'a>(plugin: &mut Plugin<'_, 'a>, ingress: &mut Editor<'a>) {
    let annotations = ingress.at("metadata.annotations");
    if !plugin.is_creation()
        || ingress.has("spec.ingressClassName")
        || annotations.get("kubernetes.io/ingress.class").is_some()
    {
        return;
    }
    let classes = plugin.find_all(INGRESS_CLASS, "", "the IngressClasses");
    if let Some(name) = default_class(&classes, &["ingressclass.kubernetes.io/is-default-class"]) {
        ingress.set("spec.ingressClassName", name);
    }
}
