//! Cuts an expression into tokens, as cel-go's grammar `CEL.g4` does.

use super::CompileError;
use super::expression::Literal;

/// A longer symbol comes before one that it starts with.
const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "(", ")", "[", "]", "{", "}", ".", ",", "?", ":",
    "+", "-", "*", "/", "%", "!",
];

#[derive(Debug)]
pub enum Token<'s> {
    /// Any literal but an `int`.
    Literal(Literal),
    /// The digits of an `int`, whose range depends on the sign before them.
    Magnitude(u64),
    Identifier(&'s str),
    /// A field's name between backticks.
    Quoted(&'s str),
    /// Punctuation, an operator or `in`.
    Symbol(&'static str),
    End,
}

pub struct Lexer<'s> {
    source: &'s str,
    rest: &'s str,
    /// Where the last token starts.
    start: usize,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str) -> Self {
        Self {
            source,
            rest: source,
            start: 0,
        }
    }

    /// An error at the last token.
    pub fn error(&self, problem: &'static str) -> CompileError {
        CompileError::Syntax {
            problem,
            offset: self.start,
        }
    }

    pub fn next_token(&mut self) -> Result<Token<'s>, CompileError> {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if !self.eat("//") {
                break;
            }
            self.take_while(|byte| byte != b'\n');
        }
        self.start = self.offset();
        match self.rest.as_bytes() {
            [] => Ok(Token::End),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [b'"' | b'\'', ..] => self.text(false, false),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.word(),
            [b'`', ..] => self.quoted_field(),
            _ => match SYMBOLS.into_iter().find(|symbol| self.eat(symbol)) {
                Some(symbol) => Ok(Token::Symbol(symbol)),
                None => Err(self.error("an unexpected character")),
            },
        }
    }

    fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take(&mut self, bytes: usize) -> Option<&'s str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }

    fn take_while(&mut self, accepts: fn(u8) -> bool) -> &'s str {
        let length = self.rest.bytes().take_while(|byte| accepts(*byte)).count();
        self.take(length).unwrap_or_default()
    }

    fn next_character(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn word(&mut self) -> Result<Token<'s>, CompileError> {
        let word = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if self.rest.starts_with(['"', '\'']) {
            match word.as_bytes() {
                [b'r' | b'R'] => return self.text(true, false),
                [b'b' | b'B'] => return self.text(false, true),
                [b'b' | b'B', b'r' | b'R'] => return self.text(true, true),
                _ => {}
            }
        }
        Ok(match word {
            "true" => Token::Literal(Literal::Bool(true)),
            "false" => Token::Literal(Literal::Bool(false)),
            "null" => Token::Literal(Literal::Null),
            "in" => Token::Symbol("in"),
            _ => Token::Identifier(word),
        })
    }

    fn quoted_field(&mut self) -> Result<Token<'s>, CompileError> {
        self.eat("`");
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-/ ".contains(&byte));
        if name.is_empty() || !self.eat("`") {
            return Err(self.error("an invalid name between backticks"));
        }
        Ok(Token::Quoted(name))
    }

    fn number(&mut self) -> Result<Token<'s>, CompileError> {
        if self.eat("0x") {
            let digits = self.take_while(|byte| byte.is_ascii_hexdigit());
            return self.integer(digits, 16);
        }
        let whole = self.take_while(|byte| byte.is_ascii_digit());
        if let [b'.', b'0'..=b'9', ..] = self.rest.as_bytes() {
            self.take(1);
            self.take_while(|byte| byte.is_ascii_digit());
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
            self.rest.as_bytes()
        {
            self.take(2);
            self.take_while(|byte| byte.is_ascii_digit());
        }
        let written = self.source.get(self.start..self.offset()).unwrap_or("");
        if written.len() == whole.len() {
            return self.integer(whole, 10);
        }
        match written.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(Token::Literal(Literal::Double(number))),
            _ => Err(self.error("a number that is out of range")),
        }
    }

    fn integer(&mut self, digits: &str, radix: u32) -> Result<Token<'s>, CompileError> {
        let Ok(number) = u64::from_str_radix(digits, radix) else {
            return Err(self.error("a number that is out of range"));
        };
        if self.eat("u") || self.eat("U") {
            return Ok(Token::Literal(Literal::Uint(number)));
        }
        Ok(Token::Magnitude(number))
    }

    /// A string or bytes, from the opening quote on.
    fn text(&mut self, is_raw: bool, is_bytes: bool) -> Result<Token<'s>, CompileError> {
        let quotes = ["\"\"\"", "'''", "\"", "'"];
        let quote = quotes.into_iter().find(|quote| self.eat(quote));
        let quote = quote.unwrap_or_default();
        let mut content = Vec::new();
        while !self.eat(quote) {
            let character = match self.next_character() {
                Some('\r') if quote.len() == 3 => {
                    self.eat("\n");
                    '\n'
                }
                Some('\n') if quote.len() == 3 => '\n',
                None | Some('\r' | '\n') => return Err(self.error("a string that is not closed")),
                Some('\\') if !is_raw => match self.escape(is_bytes) {
                    Some(byte) if is_bytes => {
                        content.push(byte as u8);
                        continue;
                    }
                    Some(character) => character,
                    None => return Err(self.error("an invalid escape in a string")),
                },
                Some(character) => character,
            };
            content.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Ok(Token::Literal(if is_bytes {
            Literal::Bytes(content)
        } else {
            Literal::String(String::from_utf8(content).unwrap_or_default())
        }))
    }

    /// What follows a backslash. In bytes, its code is below 256.
    fn escape(&mut self, is_bytes: bool) -> Option<char> {
        if self.rest.starts_with(['0', '1', '2', '3']) {
            return self.code_point(3, 8);
        }
        match self.next_character()? {
            'a' => Some('\x07'),
            'b' => Some('\x08'),
            'f' => Some('\x0c'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'v' => Some('\x0b'),
            'x' | 'X' => self.code_point(2, 16),
            'u' if !is_bytes => self.code_point(4, 16),
            'U' if !is_bytes => self.code_point(8, 16),
            plain @ ('\\' | '\'' | '"' | '`' | '?') => Some(plain),
            _ => None,
        }
    }

    fn code_point(&mut self, digits: usize, radix: u32) -> Option<char> {
        let digits = self.take(digits).filter(|it| !it.starts_with('+'))?;
        char::from_u32(u32::from_str_radix(digits, radix).ok()?)
    }
}
