//! Which maps of a live object the parsers leave unread: its status, and the fields that its
//! managedFields list. An unchanged object needs little of either.

/// How far ahead an entry's `operation` is looked for. With sorted keys it follows the fields.
const LOOK_AHEAD_BYTES: usize = 8 << 10;

/// Where a parser is in its input. The items of a list are at the place of the list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// An object from a cluster, or a `List` of them.
    LiveObject,
    Metadata,
    ManagedFields,
    FieldSet,
    /// A map here is left unread.
    Unread,
    /// Nothing here or below is left unread.
    Elsewhere,
}

impl Place {
    #[inline]
    pub fn below(self, key: &str) -> Self {
        match self {
            Self::Elsewhere => self,
            _ => self.of_child(key),
        }
    }

    /// The place of a map, given the text from its start on. An apply always asks what it owned,
    /// so its entry is read at once. A wrong guess here costs only time.
    #[inline]
    pub fn of_map(self, text: &[u8]) -> Self {
        match self {
            Self::ManagedFields if is_entry_of_an_apply(text) => Self::Elsewhere,
            _ => self,
        }
    }

    #[inline(never)]
    fn of_child(self, key: &str) -> Self {
        match (self, key) {
            (Self::LiveObject, "items") => Self::LiveObject,
            (Self::LiveObject, "metadata") => Self::Metadata,
            (Self::Metadata, "managedFields") => Self::ManagedFields,
            (Self::ManagedFields, "fieldsV1") => Self::FieldSet,
            // This shows who has applied the object, which every resource asks.
            (Self::FieldSet, "f:metadata") => Self::Elsewhere,
            (Self::LiveObject, "status") | (Self::FieldSet, _) => Self::Unread,
            _ => Self::Elsewhere,
        }
    }
}

#[inline(never)]
fn is_entry_of_an_apply(text: &[u8]) -> bool {
    const KEY: &[u8] = b"operation";
    let ahead = text.get(..LOOK_AHEAD_BYTES).unwrap_or(text);
    let after_key = memchr::memmem::find(ahead, KEY).and_then(|at| text.get(at + KEY.len()..));
    let mut letters = after_key.into_iter().flatten().take(8);
    letters.find(|byte| byte.is_ascii_alphabetic()) == Some(&b'A')
}
