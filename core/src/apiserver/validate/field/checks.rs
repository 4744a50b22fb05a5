//! The checks that rules are written with.
//!
//! A check passes over a place that holds nothing, so that only `required` and `must_exist` ask
//! for a value. No message quotes a value of the object, since a mask may cover any.

use super::Field;
use crate::apiserver::validate::declared::INT64_FIELDS;
use crate::model::formats::Format;
use crate::model::value::Value;

impl<'a> Field<'a> {
    /// Refuses an absent or a zero value. Later checks of the result then have nothing to add.
    pub fn required(self) -> Self {
        if self.is_empty() {
            self.refuse(if self.exists() {
                "is required and may not be empty"
            } else {
                REQUIRED
            });
        }
        self.optional()
    }

    /// Refuses an absent value, but not a zero one.
    pub fn must_exist(self) -> Self {
        if !self.exists() {
            self.refuse(REQUIRED);
        }
        self
    }

    /// Refuses each of these fields that is absent or zero.
    pub fn require(self, names: &[&'a str]) {
        if self.exists() {
            for name in names {
                self.at(name).required();
            }
        }
    }

    /// Refuses any value. `when` ends the sentence "may not be set".
    pub fn forbidden(self, when: &str) {
        if self.exists() {
            self.refuse_with(&format!("may not be set {when}"), "Remove the field.");
        }
    }

    pub fn forbid(self, names: &[&'a str], when: &str) {
        for name in names {
            self.at(name).forbidden(when);
        }
    }

    pub fn is(self, format: &Format) -> Self {
        if let Value::Str(text) = self.0.value
            && !(format.accepts)(text)
        {
            self.refuse_with(&format!("is not {}", format.name), format.help);
        }
        self
    }

    pub fn each_is(self, format: &Format) -> Self {
        for item in self.items() {
            item.is(format);
        }
        self
    }

    /// Checks the key under which this place lies.
    pub fn key_is(self, format: &Format) -> Self {
        if !(format.accepts)(self.0.name) {
            self.refuse_with(
                &format!("has a key that is not {}", format.name),
                format.help,
            );
        }
        self
    }

    pub fn one_of(self, values: &[&str]) -> Self {
        if let Value::Str(text) = self.0.value
            && !values.contains(&text)
        {
            self.refuse_with(
                "is not a supported value",
                &format!("Use {}.", either(values)),
            );
        }
        self
    }

    pub fn each_one_of(self, values: &[&str]) -> Self {
        for item in self.items() {
            item.one_of(values);
        }
        self
    }

    pub fn between(self, least: i64, most: i64) -> Self {
        if self
            .stored_int()
            .is_some_and(|number| !(least..=most).contains(&number))
        {
            self.refuse(&format!("must be between {least} and {most}"));
        }
        self
    }

    pub fn at_least(self, least: i64) -> Self {
        match self.stored_int() {
            Some(number) if number >= least => {}
            Some(number) if number != self.int() => self.refuse("does not fit in 32 bits"),
            Some(_) => self.refuse(&format!("must be at least {least}")),
            None => {}
        }
        self
    }

    /// The server keeps the low 32 bits of a number that is too large for its field.
    fn stored_int(self) -> Option<i64> {
        let number = self.0.value.as_int()?;
        let low_bits = i64::from(number as i32);
        if low_bits == number {
            return Some(number);
        }
        let holder = if self.0.index.is_some() {
            self.0.parent?
        } else {
            self
        };
        Some(if INT64_FIELDS.contains(&holder.0.name) {
            number
        } else {
            low_bits
        })
    }

    /// Refuses a negative number or quantity.
    pub fn not_negative(self) -> Self {
        if self.amount().is_some_and(i128::is_negative) {
            self.refuse("may not be negative");
        }
        self
    }

    /// Refuses a number or a quantity of zero or less.
    pub fn positive(self) -> Self {
        if self.amount().is_some_and(|amount| amount <= 0) {
            self.refuse("must be greater than zero");
        }
        self
    }

    pub fn max_bytes(self, most: usize) -> Self {
        if self.text().len() > most {
            self.refuse(&format!("is longer than {most} bytes"));
        }
        self
    }

    pub fn max_items(self, most: usize) -> Self {
        if self.count() > most {
            self.refuse(&format!("has too many items: the limit is {most}"));
        }
        self
    }

    pub fn duplicate(self) {
        self.refuse_with(
            "is the same as in an earlier item",
            "Change or remove one of the two.",
        );
    }

    /// Refuses each item that equals an earlier one.
    pub fn unique(self) -> Self {
        self.unique_items_by(&[])
    }

    /// Refuses each item that has the same `fields` as an earlier one.
    pub fn unique_items_by(self, fields: &[&str]) -> Self {
        for item in self.repeats(fields) {
            item.duplicate();
        }
        self
    }

    /// Refuses a field wherever it is set and an earlier item has the same.
    pub fn unique_by(self, field: &'a str) -> Self {
        for item in self.repeats(&[field]) {
            if !item.at(field).is_empty() {
                item.at(field).duplicate();
            }
        }
        self
    }

    /// How many of these fields are set.
    pub fn count_of(self, names: &[&str]) -> usize {
        names.iter().filter(|name| self.has(name)).count()
    }

    pub fn exactly_one_of(self, names: &[&str]) {
        if self.exists() && self.count_of(names) != 1 {
            self.refuse(&format!("must have exactly one of {}", either(names)));
        }
    }

    pub fn at_most_one_of(self, names: &[&str]) {
        if self.count_of(names) > 1 {
            self.refuse(&format!("may have only one of {}", either(names)));
        }
    }

    /// The member of a union that is set. As the server does, this refuses every later one.
    pub fn member_of(self, names: &[&'a str], what: &str) -> Option<Self> {
        let mut members = names.iter().filter(|name| self.has(name));
        let Some(first) = members.next() else {
            self.refuse(&format!("must have {what}"));
            return None;
        };
        for other in members {
            // Two of the server's causes are misspelt.
            let spelt = match *other {
                "cephfs" => "cephFS",
                "downwardAPI" => "downwarAPI",
                name => name,
            };
            self.at(other)
                .spelt(spelt)
                .forbidden(&format!("beside {first}"));
        }
        Some(self.at(first))
    }
}

const REQUIRED: &str = "is required";

/// Lists choices as "a, b or c".
pub fn either(choices: &[&str]) -> String {
    let named: Vec<_> = choices
        .iter()
        .copied()
        .filter(|choice| !choice.is_empty())
        .collect();
    match named.split_last() {
        Some((last, [])) => (*last).to_owned(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "an empty value".to_owned(),
    }
}
