//! Version 3 of cel-go's `ext.Lists`.

use super::Library;
use super::lists::order;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{self, Failure, NO_OVERLOAD, Outcome};

pub const LIBRARY: Library = Library {
    since: 34,
    functions: "lists.range .slice .flatten .distinct .reverse .sort",
    call,
};

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    let mut items = Vec::new();
    match (name, arguments) {
        ("lists.range", [Int(count)]) => {
            // Servers differ on a negative count.
            evaluator.spend_on_values((*count).try_into().or(Err(Failure::Unknown))?)?;
            items.extend((0..*count).map(Int));
        }
        (".slice", [List(list), Int(start), Int(end)]) => {
            let all = evaluator.items(*list)?;
            let bounds = usize::try_from(*start).ok().zip(usize::try_from(*end).ok());
            let part = bounds.and_then(|(start, end)| all.get(start..end));
            return evaluator.list(part.ok_or(Failure::Error("cannot slice: out of range"))?);
        }
        (".flatten", [List(list)]) => flatten(evaluator, *list, 1, &mut items)?,
        (".flatten", [List(_), Int(..0)]) => {
            return Err(Failure::Error("level must be non-negative"));
        }
        (".flatten", [List(list), Int(levels)]) => flatten(evaluator, *list, *levels, &mut items)?,
        (".distinct", [List(list)]) => {
            for item in evaluator.items(*list)? {
                let mut is_new = true;
                for earlier in &items {
                    is_new &= !evaluator.equal(item, *earlier)?;
                }
                items.extend(is_new.then_some(item));
            }
        }
        (".reverse", [List(list)]) => {
            items = evaluator.items(*list)?;
            items.reverse();
        }
        (".sort", [List(list)]) => {
            let keyed: Vec<_> = evaluator
                .items(*list)?
                .iter()
                .map(|it| (*it, *it))
                .collect();
            items = sorted_by_keys(evaluator, &keyed)?;
        }
        _ => return Err(NO_OVERLOAD),
    }
    evaluator.list(&items)
}

fn flatten<'a>(
    evaluator: &Evaluator<'a>,
    list: value::List<'a>,
    levels: i64,
    flat: &mut Vec<CelValue<'a>>,
) -> Outcome<'a, ()> {
    let _level = evaluator.descend()?;
    evaluator.spend_on_values(list.len())?;
    for item in evaluator.items(list)? {
        match item {
            List(inner) if levels > 0 => flatten(evaluator, inner, levels - 1, flat)?,
            _ => flat.push(item),
        }
    }
    Ok(())
}

/// The values of some pairs, in the order of their keys. This is a merge sort of our own, because
/// a comparison can fail or run out of steps, which the standard library's sort does not allow.
pub fn sorted_by_keys<'a>(
    evaluator: &Evaluator<'a>,
    pairs: &[(CelValue<'a>, CelValue<'a>)],
) -> Outcome<'a, Vec<CelValue<'a>>> {
    if let Some((first, _)) = pairs.first() {
        let is_comparable = evaluator.compare(*first, *first).err() != Some(NO_OVERLOAD);
        if !is_comparable || pairs.iter().any(|it| it.0.type_name() != first.type_name()) {
            return Err(Failure::Error(
                "list elements must be comparable and of one type",
            ));
        }
    }
    let sorted = merge_sort(evaluator, pairs)?;
    Ok(sorted.iter().map(|pair| pair.1).collect())
}

fn merge_sort<'a>(
    evaluator: &Evaluator<'a>,
    pairs: &[(CelValue<'a>, CelValue<'a>)],
) -> Outcome<'a, Vec<(CelValue<'a>, CelValue<'a>)>> {
    if pairs.len() < 2 {
        return Ok(pairs.to_vec());
    }
    evaluator.spend(pairs.len())?;
    let (left, right) = pairs.split_at(pairs.len() / 2);
    let mut right = merge_sort(evaluator, right)?.into_iter().peekable();
    let mut merged = Vec::with_capacity(pairs.len());
    for pair in merge_sort(evaluator, left)? {
        while let Some(other) = right.peek()
            && order(evaluator, other.0, pair.0)?.is_lt()
        {
            merged.extend(right.next());
        }
        merged.push(pair);
    }
    merged.extend(right);
    Ok(merged)
}
