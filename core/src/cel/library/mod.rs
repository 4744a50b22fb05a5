//! The functions, in one file for each library. `pkg/cel/environment/base.go` in k8s.io/apiserver
//! says which libraries a server has.

mod authorizer;
mod extended_lists;
mod formats;
mod json_patch;
mod lists;
mod network;
mod optionals;
mod printf;
mod quantity;
mod regex;
mod semver;
mod sets;
mod standard;
mod strings;
mod time;
mod url;

pub use self::extended_lists::sorted_by_keys;
pub use self::quantity::Amount;
pub use self::semver::Semver;
pub use self::standard::to_text;
pub use self::time::Timestamp;
pub use self::url::Url;
use super::Evaluator;
use super::value::{CelValue, Failure, NO_OVERLOAD, Outcome};
use crate::model::pattern::Pattern;

struct Library {
    /// The minor version of Kubernetes that first has it, or 0 if all that we model have it.
    since: u8,
    /// The names of its functions, with spaces between them. A method's name starts with a dot.
    functions: &'static str,
    /// Fails with [`NO_OVERLOAD`] for arguments that it does not take.
    call: for<'a> fn(&Evaluator<'a>, &str, &[CelValue<'a>]) -> Outcome<'a>,
}

static LIBRARIES: [Library; 18] = [
    standard::LIBRARY,
    time::LIBRARY,
    optionals::LIBRARY,
    optionals::OF_LISTS,
    strings::LIBRARY,
    printf::LIBRARY,
    regex::LIBRARY,
    lists::LIBRARY,
    url::LIBRARY,
    quantity::LIBRARY,
    authorizer::LIBRARY,
    json_patch::LIBRARY,
    sets::LIBRARY,
    network::LIBRARY,
    formats::LIBRARY,
    semver::LIBRARY,
    extended_lists::LIBRARY,
    lists::INCLUDES,
];

/// A function's name, with the libraries that have an overload of it.
#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// One bit for each of [`LIBRARIES`].
    libraries: u32,
}

impl Function {
    pub fn named(name: String) -> Self {
        let mut libraries = 0;
        for (bit, library) in LIBRARIES.iter().enumerate() {
            let has_it = library.functions.split(' ').any(|it| it == name);
            libraries |= u32::from(has_it) << bit;
        }
        Self { name, libraries }
    }

    fn libraries(&self) -> impl Iterator<Item = &'static Library> {
        let numbered = LIBRARIES.iter().enumerate();
        numbered.filter_map(|(bit, it)| (self.libraries >> bit & 1 == 1).then_some(it))
    }

    pub fn exists(&self) -> bool {
        self.libraries != 0
    }

    /// The minor version of Kubernetes that first has a function of this name.
    pub fn since(&self) -> Option<u8> {
        self.libraries().map(|library| library.since).min()
    }

    /// Whether its second argument is a regular expression.
    pub fn takes_pattern(&self) -> bool {
        regex::LIBRARY
            .functions
            .split(' ')
            .any(|it| it == self.name)
    }

    /// `pattern` is the second argument, if that was compiled beforehand.
    pub fn call<'a>(
        &self,
        evaluator: &Evaluator<'a>,
        arguments: &[CelValue<'a>],
        pattern: Option<&Pattern>,
    ) -> Outcome<'a> {
        if let Some(pattern) = pattern {
            return regex::search(evaluator, &self.name, arguments, pattern);
        }
        // Any function may read its strings through.
        for argument in arguments {
            match argument {
                CelValue::Str(text) => evaluator.spend_on_bytes(text.len())?,
                CelValue::Bytes(bytes) => evaluator.spend_on_bytes(bytes.len())?,
                _ => {}
            }
        }
        let mut result = Err(Failure::Unknown);
        for library in self.libraries() {
            result = (library.call)(evaluator, &self.name, arguments);
            if result.err() != Some(NO_OVERLOAD) {
                break;
            }
        }
        result
    }
}

/// The methods that quantities and versions share.
fn comparison(method: &str, order: std::cmp::Ordering) -> Outcome<'static> {
    match method {
        ".isLessThan" => Ok(CelValue::Bool(order.is_lt())),
        ".isGreaterThan" => Ok(CelValue::Bool(order.is_gt())),
        ".compareTo" => Ok(CelValue::Int(order as i64)),
        _ => Err(NO_OVERLOAD),
    }
}
