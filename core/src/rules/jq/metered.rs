//! The values that a program works on. They are jaq's own, but each operation on them first pays
//! for its work, whichever filter asks for it.

use std::cell::Cell;
use std::cmp::Ordering;
use std::iter::once;
use std::{fmt, ops};

use jaq_core::box_iter::BoxIter;
use jaq_core::path::Opt;
use jaq_core::val::Range;
use jaq_core::{Error, Exn, ValR, ValT, ValX};
use jaq_json::{Rc, Val};
use jaq_std::ValT as _;

use super::builtins::sorted;
use super::fuel::{self, Paid};

const ITERABLE: &str = "iterable (array or object)";

#[derive(Clone)]
pub struct Metered(pub Val);

/// Takes over the result of an operation of jaq's.
fn adopt(result: ValR<Val>) -> ValR<Metered> {
    result.map(Metered).map_err(adopt_error)
}

/// An error's values are written into its message here, which is work too.
fn adopt_error(error: Error<Val>) -> Error<Metered> {
    let message = error.into_val();
    match fuel::spend_on_top(&message) {
        Ok(()) => Error::new(Metered(message)),
        Err(exhausted) => exhausted,
    }
}

impl Metered {
    /// As in jq, and unlike in jaq, only a string is a key.
    fn pay_as_key(&self) -> Paid {
        if !self.0.is_utf8_str() {
            return Err(Error::typ(self.clone(), "object key"));
        }
        fuel::spend_on_top(&self.0)
    }

    /// Pays for finding what an index stands for in this value.
    fn pay_for_index(&self, index: &Self) -> Paid {
        match (&self.0, &index.0) {
            (Val::Null, _) | (Val::Arr(_), Val::Num(_)) => fuel::spend(0),
            (Val::Obj(_), key) => fuel::weigh(key),
            // A map is the bounds of a slice, and a list is a run of items to look for.
            (Val::Arr(_) | Val::TStr(_), Val::Obj(_)) => fuel::spend_on_top(&self.0),
            (Val::Arr(items), Val::Arr(_)) => items.iter().try_for_each(|_| fuel::weigh(&index.0)),
            _ => Err(Error::index(self.clone(), index.clone())),
        }
    }

    /// Most comparisons are settled by the types alone, as those of `type` are.
    fn pay_for_comparison(&self, other: &Self) -> Paid {
        match (&self.0, &other.0) {
            (Val::TStr(left), Val::TStr(right)) => fuel::spend_on_text(left.len().min(right.len())),
            (Val::Arr(_), Val::Arr(right)) if !right.is_empty() => self.weigh_with(other),
            (Val::Obj(_), Val::Obj(right)) if !right.is_empty() => self.weigh_with(other),
            _ => Ok(()),
        }
    }

    fn weigh_with(&self, other: &Self) -> Paid {
        fuel::weigh(&self.0)?;
        fuel::weigh(&other.0)
    }

    /// Whether appending to it needs a copy, so that `add` and `join` need not pay for one.
    fn is_shared(&self) -> bool {
        match &self.0 {
            Val::TStr(text) => !text.is_unique(),
            Val::Arr(items) => Rc::strong_count(items) > 1,
            Val::Obj(map) => Rc::strong_count(map) > 1,
            _ => false,
        }
    }

    fn calculate(self, operator: fn(Val, Val) -> ValR<Val>, other: Self) -> ValR<Self> {
        self.weigh_with(&other)?;
        adopt(operator(self.0, other.0))
    }
}

/// Lets an update of jaq's values call a filter of metered ones. What the filter throws cannot be
/// converted, so it waits here.
#[derive(Default)]
struct Update<'a> {
    thrown: Cell<Option<Exn<'a, Metered>>>,
}

impl<'a> Update<'a> {
    fn output(&self, output: ValX<'a, Metered>) -> ValX<'a, Val> {
        let weighed = output.and_then(|value| {
            fuel::weigh(&value.0)?;
            Ok(value.0)
        });
        weighed.map_err(|thrown| {
            self.thrown.set(Some(thrown));
            Exn::halt(0)
        })
    }

    fn finish(&self, updated: ValX<'a, Val>) -> ValX<'a, Metered> {
        updated.map(Metered).map_err(|exception| {
            let own = exception.get_err().ok().map(|it| adopt_error(it).into());
            own.or(self.thrown.take()).unwrap_or(Exn::halt(0))
        })
    }
}

impl ValT for Metered {
    fn from_num(digits: &str) -> ValR<Self> {
        fuel::spend_on_text(digits.len())?;
        // jaq would keep a fraction's digits, however many, and read them again at each use.
        let number = match digits.parse::<f64>() {
            Ok(number) if digits.len() > 32 => Self::from(number),
            _ => adopt(Val::from_num(digits))?,
        };
        Ok(number)
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(entries: I) -> ValR<Self> {
        let mut map = jaq_json::Map::default();
        for (key, value) in entries {
            key.pay_as_key()?;
            fuel::weigh(&value.0)?;
            map.insert(key.0, value.0);
        }
        Ok(Self(Val::obj(map)))
    }

    fn key_values(self) -> BoxIter<'static, ValR<(Self, Self), Self>> {
        if !matches!(self.0, Val::Arr(_) | Val::Obj(_)) {
            return Box::new(once(Err(Error::typ(self, ITERABLE))));
        }
        if let Err(exhausted) = fuel::spend_on_top(&self.0) {
            return Box::new(once(Err(exhausted)));
        }
        let entries = self.0.key_values().flatten();
        Box::new(entries.map(|(key, value)| Ok((Self(key), Self(value)))))
    }

    fn values(self) -> BoxIter<'static, ValR<Self>> {
        Box::new(self.key_values().map(|entry| Ok(entry?.1)))
    }

    fn index(self, index: &Self) -> ValR<Self> {
        self.pay_for_index(index)?;
        adopt(self.0.index(&index.0))
    }

    fn range(self, range: Range<&Self>) -> ValR<Self> {
        fuel::spend_on_top(&self.0)?;
        adopt(self.0.range(bounds(range)))
    }

    fn map_values<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        optional: Opt,
        filter: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        // `..` recurses through here when it is updated.
        fuel::tick()?;
        fuel::spend_on_top(&self.0)?;
        let update = Update::default();
        let outputs = |value| filter(Self(value)).map(|output| update.output(output));
        update.finish(self.0.map_values(optional, outputs))
    }

    fn map_index<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        index: &Self,
        optional: Opt,
        filter: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        fuel::spend_on_top(&self.0)?;
        if let Val::Obj(_) = self.0
            && let Err(error) = index.pay_as_key()
        {
            return optional.fail(self, |_| error.into());
        }
        let update = Update::default();
        let outputs = |value| filter(Self(value)).map(|output| update.output(output));
        update.finish(self.0.map_index(&index.0, optional, outputs))
    }

    fn map_range<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        range: Range<&Self>,
        optional: Opt,
        filter: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        fuel::spend_on_top(&self.0)?;
        let update = Update::default();
        let outputs = |value| filter(Self(value)).map(|output| update.output(output));
        update.finish(self.0.map_range(bounds(range), optional, outputs))
    }

    fn as_bool(&self) -> bool {
        self.0.as_bool()
    }

    fn into_string(self) -> Self {
        if self.0.is_utf8_str() {
            return self;
        }
        self.to_string().into()
    }
}

fn bounds(range: Range<&Metered>) -> Range<&Val> {
    range.start.map(|it| &it.0)..range.end.map(|it| &it.0)
}

impl jaq_std::ValT for Metered {
    fn into_seq<S: FromIterator<Self>>(self) -> Result<S, Self> {
        match &self.0 {
            Val::Arr(items) if fuel::spend_on_top(&self.0).is_ok() => {
                Ok(items.iter().cloned().map(Self).collect())
            }
            _ => Err(self),
        }
    }

    fn is_int(&self) -> bool {
        self.0.is_int()
    }

    /// `implode` negates what it gets, which the least integer would not survive.
    fn as_isize(&self) -> Option<isize> {
        self.0.as_isize().filter(|number| *number != isize::MIN)
    }

    fn as_f64(&self) -> Option<f64> {
        self.0.as_f64()
    }

    fn is_utf8_str(&self) -> bool {
        self.0.is_utf8_str()
    }

    /// Every filter of strings gets at them through this.
    fn as_bytes(&self) -> Option<&[u8]> {
        let bytes = self.0.as_bytes()?;
        fuel::spend_on_text(bytes.len()).ok()?;
        Some(bytes)
    }

    fn as_sub_str(&self, part: &[u8]) -> Self {
        Self(self.0.as_sub_str(part))
    }

    fn from_utf8_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self(Val::from_utf8_bytes(bytes))
    }
}

// Writing, collecting and comparing cannot fail. Without fuel they quickly give any answer.

impl fmt::Display for Metered {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match fuel::weigh(&self.0) {
            Ok(()) => self.0.fmt(formatter),
            Err(_) => Ok(()),
        }
    }
}

impl FromIterator<Self> for Metered {
    fn from_iter<T: IntoIterator<Item = Self>>(items: T) -> Self {
        let items = items.into_iter().map(|item| item.0);
        Self(items.take_while(|it| fuel::weigh(it).is_ok()).collect())
    }
}

impl From<String> for Metered {
    fn from(text: String) -> Self {
        fuel::spend_on_text(text.len()).ok();
        Self(text.into())
    }
}

impl From<Range<Self>> for Metered {
    fn from(range: Range<Self>) -> Self {
        Self((range.start.map(|it| it.0)..range.end.map(|it| it.0)).into())
    }
}

macro_rules! from_scalars {
    ($($scalar:ty),*) => {$(
        impl From<$scalar> for Metered {
            fn from(scalar: $scalar) -> Self {
                Self(scalar.into())
            }
        }
    )*};
}
from_scalars!(bool, isize, usize, f64);

impl PartialEq for Metered {
    fn eq(&self, other: &Self) -> bool {
        self.pay_for_comparison(other).is_ok() && self.0 == other.0
    }
}

impl Eq for Metered {}

impl Ord for Metered {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.pay_for_comparison(other) {
            Ok(()) => self.0.cmp(&other.0),
            Err(_) => Ordering::Equal,
        }
    }
}

impl PartialOrd for Metered {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl ops::Add for Metered {
    type Output = ValR<Self>;

    fn add(self, other: Self) -> ValR<Self> {
        if self.is_shared() {
            fuel::spend_on_top(&self.0)?;
        }
        fuel::weigh(&other.0)?;
        adopt(self.0 + other.0)
    }
}

impl ops::Sub for Metered {
    type Output = ValR<Self>;

    fn sub(self, other: Self) -> ValR<Self> {
        let (Val::Arr(_), Val::Arr(_)) = (&self.0, &other.0) else {
            return self.calculate(Val::sub, other);
        };
        let unwanted = sorted(other.values().collect::<Result<_, _>>()?);
        let is_wanted = |item: &Self| unwanted.binary_search(item).is_err();
        Ok(self.values().flatten().filter(is_wanted).collect())
    }
}

impl ops::Mul for Metered {
    type Output = ValR<Self>;

    fn mul(self, other: Self) -> ValR<Self> {
        // A string times a number is the string repeated.
        for (text, times) in [(&self.0, &other.0), (&other.0, &self.0)] {
            if let (Some(text), Some(times)) = (text.as_bytes(), times.as_f64()) {
                fuel::spend_on_text((text.len() as f64 * times) as usize)?;
            }
        }
        self.calculate(Val::mul, other)
    }
}

impl ops::Div for Metered {
    type Output = ValR<Self>;

    fn div(self, other: Self) -> ValR<Self> {
        // A string divided by a string is split, and each piece is a value.
        if let (Some(text), Some(separator)) = (self.as_bytes(), other.as_bytes()) {
            fuel::spend(memchr::memmem::find_iter(text, separator).count())?;
        }
        self.calculate(Val::div, other)
    }
}

impl ops::Rem for Metered {
    type Output = ValR<Self>;

    fn rem(self, other: Self) -> ValR<Self> {
        self.calculate(Val::rem, other)
    }
}

impl ops::Neg for Metered {
    type Output = ValR<Self>;

    fn neg(self) -> ValR<Self> {
        adopt(-self.0)
    }
}
