//! A host's object as a flat list of tokens. A tape owns its text, so the host's runtime can go on
//! while the core works.

/// One value, written in document order. Each entry of a map is a `string` key and then a value.
#[derive(Clone, Default, PartialEq)]
pub struct Tape {
    pub(crate) tokens: Vec<Token>,
    pub(crate) text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Token {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// A string, which is the next bytes of `text`. The number is its length.
    Str(usize),
    List(usize),
    Map(usize),
}

/// The content may be a Secret, so only its size is printed.
impl std::fmt::Debug for Tape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tape")
            .field("tokens", &self.tokens.len())
            .field("bytes", &self.text.len())
            .finish()
    }
}

impl Tape {
    /// A tape with room for a typical object.
    pub fn new() -> Self {
        Self::with_capacity(512, 4096)
    }

    /// A tape with room for so many keys and values, and so many bytes of strings.
    pub fn with_capacity(tokens: usize, bytes: usize) -> Self {
        Self {
            tokens: Vec::with_capacity(tokens),
            text: String::with_capacity(bytes),
        }
    }

    #[inline]
    pub fn null(&mut self) {
        self.tokens.push(Token::Null);
    }

    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.tokens.push(Token::Bool(value));
    }

    #[inline]
    pub fn int(&mut self, value: i64) {
        self.tokens.push(Token::Int(value));
    }

    /// NaN and the infinities are refused when the tape is read.
    #[inline]
    pub fn float(&mut self, value: f64) {
        self.tokens.push(Token::Float(value));
    }

    #[inline]
    pub fn string(&mut self, value: &str) {
        self.text.push_str(value);
        self.tokens.push(Token::Str(value.len()));
    }

    /// Starts a list, whose `len` items follow.
    #[inline]
    pub fn list(&mut self, len: usize) {
        self.tokens.push(Token::List(len));
    }

    /// Starts a map, whose `len` entries follow.
    #[inline]
    pub fn map(&mut self, len: usize) {
        self.tokens.push(Token::Map(len));
    }
}
