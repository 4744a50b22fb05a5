//! The macros that bind variables, such as `all` and `map`.

use super::compare::Logic;
use super::evaluate::Scope;
use super::expression::{Expression, Macro};
use super::library::sorted_by_keys;
use super::value::{CelValue, Failure, NO_OVERLOAD, Outcome};

/// One item of a list with its index, or one value of a map with its key.
#[derive(Clone, Copy)]
struct Element<'a> {
    key: CelValue<'a>,
    /// What a macro with one variable binds: a list's item, or a map's key.
    single: Outcome<'a>,
    value: Outcome<'a>,
}

impl<'a> Scope<'_, 'a> {
    pub fn comprehension(
        &mut self,
        form: Macro,
        variables: &'a [String],
        operands: &'a [Expression],
    ) -> Outcome<'a> {
        let (receiver, filter, body) = match operands {
            [receiver, body] => (receiver, None, body),
            [receiver, filter, body] => (receiver, Some(filter), body),
            _ => return Err(Failure::Unknown),
        };
        let range = self.evaluate(receiver)?;
        match (form, range) {
            (Macro::OptMap | Macro::OptFlatMap, _) => {
                self.map_optional(form, variables, range, body)
            }
            (Macro::All, CelValue::List(_) | CelValue::Map(_)) => {
                self.quantify(Logic::all(), variables, range, body)
            }
            (Macro::Exists, CelValue::List(_) | CelValue::Map(_)) => {
                self.quantify(Logic::any(), variables, range, body)
            }
            (_, CelValue::List(_) | CelValue::Map(_)) => {
                let mut results = Vec::new();
                let mut index = 0;
                while let Some(element) = self.element_at(range, index) {
                    let is_wanted = match filter {
                        Some(filter) => self.with(variables, element, filter)?.as_bool()?,
                        None => true,
                    };
                    if is_wanted {
                        results.push((element, self.with(variables, element, body)?));
                    }
                    index += 1;
                }
                self.gather(form, &results)
            }
            _ => Err(NO_OVERLOAD),
        }
    }

    /// A map is walked in the order of its keys. The server's order is random.
    fn element_at(&self, range: CelValue<'a>, index: usize) -> Option<Element<'a>> {
        let (key, single, value) = match range {
            CelValue::List(list) => {
                let item = self.evaluator.item(list, index)?;
                (CelValue::count(index), item, item)
            }
            CelValue::Map(map) => {
                let (key, value) = self.evaluator.entry(map, index)?;
                (key, Ok(key), value)
            }
            _ => return None,
        };
        Some(Element { key, single, value })
    }

    /// Evaluates an expression with a macro's variables bound to an element.
    fn with(
        &mut self,
        variables: &'a [String],
        element: Element<'a>,
        body: &'a Expression,
    ) -> Outcome<'a> {
        let outer = self.locals.len();
        match variables {
            [single] => self.locals.push((single, element.single)),
            [key, value] => {
                self.locals.push((key, Ok(element.key)));
                self.locals.push((value, element.value));
            }
            _ => {}
        }
        let result = self.evaluate(body);
        self.locals.truncate(outer);
        result
    }

    fn map_optional(
        &mut self,
        form: Macro,
        variables: &'a [String],
        optional: CelValue<'a>,
        body: &'a Expression,
    ) -> Outcome<'a> {
        let content = match optional {
            CelValue::Optional(Some(content)) => Ok(*content),
            CelValue::Optional(None) => return Ok(optional),
            _ => return Err(NO_OVERLOAD),
        };
        let element = Element {
            key: CelValue::Null,
            single: content,
            value: content,
        };
        let result = self.with(variables, element, body)?;
        match form {
            Macro::OptMap => self.evaluator.optional(Some(result)),
            _ => Ok(result),
        }
    }

    fn quantify(
        &mut self,
        mut logic: Logic<'a>,
        variables: &'a [String],
        range: CelValue<'a>,
        body: &'a Expression,
    ) -> Outcome<'a> {
        let mut index = 0;
        while let Some(element) = self.element_at(range, index) {
            self.evaluator.spend(0)?;
            let result = self.with(variables, element, body);
            if logic.is_settled_by(result.and_then(CelValue::as_bool)) {
                break;
            }
            index += 1;
        }
        logic.result().map(CelValue::Bool)
    }

    /// Makes a macro's result from what its body gave for each element.
    fn gather(&self, form: Macro, results: &[(Element<'a>, CelValue<'a>)]) -> Outcome<'a> {
        let evaluator = self.evaluator;
        let mut items = Vec::new();
        let mut entries = Vec::new();
        for &(element, result) in results {
            match (form, result) {
                (Macro::ExistsOne, _) => items.extend(result.as_bool()?.then_some(result)),
                (Macro::Filter, _) if result.as_bool()? => items.push(element.single?),
                (Macro::Filter, _) => {}
                (Macro::SortBy, _) => entries.push((result, element.single?)),
                (Macro::TransformMap, _) => entries.push((element.key, result)),
                (Macro::TransformMapEntry, CelValue::Map(added)) => {
                    for (key, value) in (0..).map_while(|at| evaluator.entry(added, at)) {
                        if evaluator.position_of_key(&entries, key)?.is_some() {
                            return Err(evaluator.error_about("a key is inserted twice", key));
                        }
                        entries.push((key, value?));
                    }
                }
                (Macro::TransformMapEntry, _) => return Err(NO_OVERLOAD),
                _ => items.push(result),
            }
        }
        match form {
            Macro::ExistsOne => Ok(CelValue::Bool(items.len() == 1)),
            Macro::SortBy => evaluator.list(&sorted_by_keys(evaluator, &entries)?),
            Macro::TransformMap | Macro::TransformMapEntry => evaluator.map(&entries),
            _ => evaluator.list(&items),
        }
    }
}
