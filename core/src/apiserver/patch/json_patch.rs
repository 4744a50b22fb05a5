//! A JSON patch (RFC 6902), as the server's library evanphx/json-patch v4 applies it. That takes a
//! negative index to count from the end, and replaces a key that is missing.

use crate::cel::{Evaluator, Failure, Outcome};
use crate::limits::MAX_DEPTH;
use crate::model::value::{Arena, Size, Value};

const MISSING: Failure<'static> =
    Failure::Error("its JSON patch names a path that the object lacks");

/// If a `test` fails, the object stays as it was. The work counts against the evaluator's budget.
pub fn apply<'a>(
    arena: &'a Arena,
    evaluator: &Evaluator<'a>,
    original: Value<'a>,
    patch: Value<'a>,
) -> Outcome<'a, Value<'a>> {
    let patcher = Patcher { arena, evaluator };
    let mut object = original;
    for operation in patch.items() {
        let path = patcher.keys(operation.field("path"))?;
        let value = operation.field("value");
        object = match operation.field("op").text() {
            "add" => patcher.write(object, &path, Edit::Add(value))?,
            "replace" => patcher.write(object, &path, Edit::Replace(value))?,
            "remove" => patcher.write(object, &path, Edit::Remove)?,
            op @ ("copy" | "move") => {
                let from = patcher.keys(operation.field("from"))?;
                let value = read(object, &from)?;
                if op == "move" {
                    object = patcher.write(object, &from, Edit::Remove)?;
                }
                patcher.write(object, &path, Edit::Add(value))?
            }
            "test" => match read(object, &path)? {
                Value::Unknown => return Err(Failure::Unknown),
                found if found == value => object,
                _ => return Ok(original),
            },
            _ => return Err(Failure::Error("its JSON patch has an unknown op")),
        };
    }
    Ok(object)
}

#[derive(Clone, Copy)]
enum Edit<'a> {
    Add(Value<'a>),
    Replace(Value<'a>),
    Remove,
}

struct Patcher<'e, 'a> {
    arena: &'a Arena,
    evaluator: &'e Evaluator<'a>,
}

impl<'a> Patcher<'_, 'a> {
    /// The parts of a JSON pointer. What the library does with the empty one depends on its version.
    fn keys(&self, pointer: Value<'a>) -> Outcome<'a, Vec<&'a str>> {
        let (_, parts) = pointer.text().split_once('/').ok_or(Failure::Unknown)?;
        let unescape = |key: &str| {
            &*self
                .arena
                .alloc_str(&key.replace("~1", "/").replace("~0", "~"))
        };
        Ok(parts.split('/').map(unescape).collect())
    }

    fn write(&self, object: Value<'a>, path: &[&'a str], edit: Edit<'a>) -> Outcome<'a, Value<'a>> {
        // A copy shares its value, so without this a short patch could make an endless object.
        if let Edit::Add(value) | Edit::Replace(value) = edit {
            let size = Size::of(value);
            self.evaluator.spend(size.cost())?;
            self.evaluator.spend_on_bytes(size.text_bytes())?;
            if path.len() + size.levels > MAX_DEPTH {
                return Err(Failure::Unknown);
            }
        }
        self.edit(object, path, edit)
    }

    fn edit(&self, parent: Value<'a>, path: &[&'a str], edit: Edit<'a>) -> Outcome<'a, Value<'a>> {
        let (&key, rest) = path.split_first().ok_or(MISSING)?;
        let edit = match rest {
            [] => edit,
            _ => Edit::Replace(self.edit(child(parent, key)?, rest, edit)?),
        };
        self.evaluator
            .spend_on_values(parent.items().len() + parent.entries().len())?;
        match (parent, edit) {
            (Value::Map(_), Edit::Add(value) | Edit::Replace(value)) => {
                Ok(parent.with(self.arena, key, value))
            }
            (Value::Map(_), Edit::Remove) => parent
                .get(key)
                .map(|_| parent.without(self.arena, key))
                .ok_or(MISSING),
            (Value::List(items), _) => {
                let mut items = items.to_vec();
                let count = items.len();
                match edit {
                    Edit::Add(value) if key == "-" => items.push(value),
                    Edit::Add(value) => items.insert(index(key, count + 1)?, value),
                    Edit::Replace(value) => {
                        *items.get_mut(index(key, count)?).ok_or(MISSING)? = value
                    }
                    Edit::Remove => drop(items.remove(index(key, count)?)),
                }
                Ok(Value::list(self.arena, items))
            }
            (Value::Unknown, _) => Err(Failure::Unknown),
            _ => Err(MISSING),
        }
    }
}

fn read<'a>(object: Value<'a>, path: &[&str]) -> Outcome<'a, Value<'a>> {
    path.iter()
        .try_fold(object, |parent, key| child(parent, key))
}

/// A key that a map lacks reads as null.
fn child<'a>(parent: Value<'a>, key: &str) -> Outcome<'a, Value<'a>> {
    match parent {
        Value::Map(_) => Ok(parent.field(key)),
        Value::List(items) => items.get(index(key, items.len())?).copied().ok_or(MISSING),
        Value::Unknown => Err(Failure::Unknown),
        _ => Err(MISSING),
    }
}

/// One of so many positions.
fn index(key: &str, count: usize) -> Outcome<'static, usize> {
    let index = key.parse::<isize>().map_err(|_| MISSING)?;
    let position = usize::try_from(index)
        .ok()
        .or(count.checked_add_signed(index));
    position.filter(|it| *it < count).ok_or(MISSING)
}
