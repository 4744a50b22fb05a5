//! Builds the syntax tree, with macros recognised and functions looked up.

use super::CompileError;
use super::expression::{Access, Expression, Kind, Literal, Macro, Operator};
use super::lexer::{Lexer, Token};
use super::library::Function;
use crate::limits::{MAX_CEL_BYTES, MAX_CEL_DEPTH};
use crate::model::pattern::Pattern;

/// These can be fields, but neither variables nor functions.
const RESERVED_WORDS: &str = "as break const continue else for function if import let loop package \
    namespace return var void while";

/// No variable or type has a name of more parts than `google.protobuf.Duration`.
const MAX_NAME_PARTS: usize = 3;

type Parsed<T = Expression> = Result<T, CompileError>;

pub fn parse(source: &str) -> Parsed {
    if source.len() > MAX_CEL_BYTES {
        return Err(CompileError::TooLarge);
    }
    let mut lexer = Lexer::new(source);
    let mut parser = Parser {
        token: lexer.next_token()?,
        lexer,
        depth: 0,
    };
    let root = parser.expression()?;
    match parser.token {
        Token::End => Ok(root),
        _ => Err(parser.lexer.error("a missing operator")),
    }
}

struct Parser<'s> {
    lexer: Lexer<'s>,
    /// The next token, which has not been consumed.
    token: Token<'s>,
    depth: usize,
}

impl<'s> Parser<'s> {
    fn advance(&mut self) -> Parsed<Token<'s>> {
        let next = self.lexer.next_token()?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn is_at(&self, symbol: &str) -> bool {
        matches!(self.token, Token::Symbol(next) if next == symbol)
    }

    fn eat(&mut self, symbol: &str) -> Parsed<bool> {
        let is_next = self.is_at(symbol);
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol)? {
            return Ok(());
        }
        Err(self.lexer.error(match symbol {
            ":" => "a missing colon",
            _ => "a missing comma or closing bracket",
        }))
    }

    /// Every recursion of the parser passes through here, which bounds its stack.
    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_CEL_DEPTH {
            return Err(CompileError::TooLarge);
        }
        Ok(())
    }

    fn expression(&mut self) -> Parsed {
        self.descend()?;
        let mut expression = self.binary(0)?;
        if self.eat("?")? {
            let then = self.binary(0)?;
            self.expect(":")?;
            let otherwise = self.expression()?;
            expression = node(Kind::Conditional, vec![expression, then, otherwise])?;
        }
        self.depth -= 1;
        Ok(expression)
    }

    /// Operands joined by operators that bind at least so tightly.
    fn binary(&mut self, least_precedence: u8) -> Parsed {
        let mut left = self.unary()?;
        while let Some((precedence, kind)) = binary_operator(&self.token)
            && precedence >= least_precedence
        {
            self.advance()?;
            self.descend()?;
            let right = self.binary(precedence + 1)?;
            self.depth -= 1;
            left = join(kind, left, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let (symbol, kind) = if self.is_at("!") {
            ("!", Kind::Not)
        } else {
            ("-", Kind::Negate)
        };
        let mut is_applied = false;
        while self.eat(symbol)? {
            is_applied = !is_applied;
        }
        // The sign belongs to a number, so that the least int can be written.
        let is_number = matches!(
            self.token,
            Token::Magnitude(_) | Token::Literal(Literal::Double(_))
        );
        let is_sign = is_applied && is_number && symbol == "-";
        let mut operand = if is_sign || self.eat("-")? {
            self.number(true)?
        } else {
            self.primary()?
        };
        while self.is_at(".") || self.is_at("[") || self.is_at("{") {
            operand = self.suffix(operand)?;
        }
        if is_applied && !is_sign {
            return node(kind, vec![operand]);
        }
        Ok(operand)
    }

    fn number(&mut self, is_negative: bool) -> Parsed {
        let literal = match self.token {
            Token::Magnitude(size) if is_negative => {
                0i64.checked_sub_unsigned(size).map(Literal::Int)
            }
            Token::Magnitude(size) => i64::try_from(size).ok().map(Literal::Int),
            Token::Literal(Literal::Double(size)) if is_negative => Some(Literal::Double(-size)),
            _ => return Err(self.lexer.error("a missing operand")),
        };
        let literal = literal.ok_or_else(|| self.lexer.error("a number that is out of range"))?;
        self.advance()?;
        node(Kind::Literal(literal), Vec::new())
    }

    fn primary(&mut self) -> Parsed {
        if let Token::Magnitude(_) = self.token {
            return self.number(false);
        }
        let missing = self.lexer.error("a missing operand");
        match self.advance()? {
            Token::Literal(literal) => node(Kind::Literal(literal), Vec::new()),
            Token::Identifier(name) => self.name_or_call(name, false),
            Token::Symbol(".") => match self.advance()? {
                Token::Identifier(name) => self.name_or_call(name, true),
                _ => Err(missing),
            },
            Token::Symbol("(") => {
                let inner = self.expression()?;
                self.expect(")")?;
                Ok(inner)
            }
            Token::Symbol("[") => self.aggregate(Kind::List, "]"),
            Token::Symbol("{") => self.aggregate(Kind::Map, "}"),
            _ => Err(missing),
        }
    }

    /// A name that `is_global` has a leading dot, which keeps a macro's variable from hiding it.
    fn name_or_call(&mut self, name: &str, is_global: bool) -> Parsed {
        if RESERVED_WORDS.split(' ').any(|word| word == name) {
            return Err(self.lexer.error("a reserved word as a name"));
        }
        if !self.is_at("(") {
            let dot = if is_global { "." } else { "" };
            return node(Kind::Name([dot, name].concat()), Vec::new());
        }
        let mut arguments = self.arguments()?;
        if name != "has" || is_global || arguments.len() != 1 {
            return call(Function::named(name.to_owned()), arguments);
        }
        if let Some(mut tested) = arguments.pop()
            && let Kind::Select { access, .. } = &mut tested.kind
            && *access == Access::Required
        {
            *access = Access::Presence;
            return Ok(tested);
        }
        Err(self.lexer.error("has() of something other than a field"))
    }

    fn arguments(&mut self) -> Parsed<Vec<Expression>> {
        self.advance()?;
        let mut arguments = Vec::new();
        while !self.eat(")")? {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        Ok(arguments)
    }

    /// A field, a method call, an index or the body of an object literal.
    fn suffix(&mut self, target: Expression) -> Parsed {
        if self.is_at("{") {
            let name = dotted_name(&target).ok_or(self.lexer.error("a missing operator"))?;
            self.advance()?;
            return self.aggregate(Kind::Object(name), "}");
        }
        let is_index = matches!(self.advance()?, Token::Symbol("["));
        let access = if self.eat("?")? {
            Access::Optional
        } else {
            Access::Required
        };
        if is_index {
            let index = self.expression()?;
            self.expect("]")?;
            return node(Kind::Index(access), vec![target, index]);
        }
        let field = self.field_name()?;
        if access == Access::Required && self.is_at("(") {
            let arguments = self.arguments()?;
            return self.method(target, field, arguments);
        }
        select(target, field, access)
    }

    fn field_name(&mut self) -> Parsed<&'s str> {
        let (Token::Identifier(name) | Token::Quoted(name)) = self.token else {
            return Err(self.lexer.error("a missing field name"));
        };
        self.advance()?;
        Ok(name)
    }

    fn method(&self, receiver: Expression, name: &str, mut operands: Vec<Expression>) -> Parsed {
        if let Some((form, count)) = Macro::named(name, operands.len()) {
            let mut variables = Vec::new();
            for _ in 0..count {
                match operands.remove(0).kind {
                    Kind::Name(name) if !variables.contains(&name) => variables.push(name),
                    _ => return Err(self.lexer.error("a macro whose variable is not a new name")),
                }
            }
            operands.insert(0, receiver);
            return node(Kind::Comprehension { form, variables }, operands);
        }
        if let Kind::Name(namespace) = &receiver.kind {
            let function = Function::named([namespace.trim_start_matches('.'), ".", name].concat());
            if function.exists() {
                return call(function, operands);
            }
        }
        operands.insert(0, receiver);
        call(Function::named([".", name].concat()), operands)
    }

    /// A list, map or object literal, after its opening bracket.
    fn aggregate(&mut self, kind: Kind, closing: &str) -> Parsed {
        let mut operands = Vec::new();
        // The grammar allows a trailing comma even with nothing before it.
        if !self.eat(",")? {
            while !self.is_at(closing) {
                self.element(&kind, &mut operands)?;
                if !self.eat(",")? {
                    break;
                }
            }
        }
        self.expect(closing)?;
        node(kind, operands)
    }

    fn element(&mut self, kind: &Kind, operands: &mut Vec<Expression>) -> Parsed<()> {
        let is_optional = self.eat("?")?;
        if !matches!(kind, Kind::List) {
            operands.push(match kind {
                Kind::Map => self.expression()?,
                _ => {
                    let name = Literal::String(self.field_name()?.to_owned());
                    node(Kind::Literal(name), Vec::new())?
                }
            });
            self.expect(":")?;
        }
        let mut value = self.expression()?;
        if is_optional {
            value = node(Kind::OptionalElement, vec![value])?;
        }
        operands.push(value);
        Ok(())
    }
}

fn node(kind: Kind, operands: Vec<Expression>) -> Parsed {
    let height = 1 + operands.iter().map(|it| it.height).max().unwrap_or(0);
    if height > MAX_CEL_DEPTH {
        return Err(CompileError::TooLarge);
    }
    Ok(Expression {
        kind,
        operands,
        height,
    })
}

/// A chain of `&&` or of `||` is one node, so that it may be of any length.
fn join(kind: Kind, mut left: Expression, right: Expression) -> Parsed {
    match (&kind, &left.kind) {
        (Kind::And, Kind::And) | (Kind::Or, Kind::Or) if right.height < MAX_CEL_DEPTH => {
            left.height = left.height.max(right.height + 1);
            left.operands.push(right);
            Ok(left)
        }
        _ => node(kind, vec![left, right]),
    }
}

fn select(target: Expression, field: &str, access: Access) -> Parsed {
    let prefix = (target.height < MAX_NAME_PARTS).then(|| dotted_name(&target));
    let kind = Kind::Select {
        field: field.to_owned(),
        access,
        dotted_name: prefix.flatten().map(|it| [&it, ".", field].concat()),
    };
    node(kind, vec![target])
}

fn call(function: Function, operands: Vec<Expression>) -> Parsed {
    let pattern = match operands.get(1).map(|it| &it.kind) {
        Some(Kind::Literal(Literal::String(source))) if function.takes_pattern() => {
            Some(Box::new(Pattern::new(source)))
        }
        _ => None,
    };
    node(Kind::Call { function, pattern }, operands)
}

/// The text of an expression such as `a.b.c`, which has only names and dots.
fn dotted_name(expression: &Expression) -> Option<String> {
    match &expression.kind {
        Kind::Name(name) => Some(name.clone()),
        Kind::Select {
            field,
            access: Access::Required,
            ..
        } => Some([&dotted_name(expression.operands.first()?)?, ".", field].concat()),
        _ => None,
    }
}

/// The operator that a token is, with its precedence.
fn binary_operator(token: &Token<'_>) -> Option<(u8, Kind)> {
    let Token::Symbol(symbol) = token else {
        return None;
    };
    let (precedence, operator) = match *symbol {
        "||" => return Some((0, Kind::Or)),
        "&&" => return Some((1, Kind::And)),
        "==" => (2, Operator::Equal),
        "!=" => (2, Operator::NotEqual),
        "<" => (2, Operator::Less),
        "<=" => (2, Operator::LessOrEqual),
        ">" => (2, Operator::Greater),
        ">=" => (2, Operator::GreaterOrEqual),
        "in" => (2, Operator::In),
        "+" => (3, Operator::Add),
        "-" => (3, Operator::Subtract),
        "*" => (4, Operator::Multiply),
        "/" => (4, Operator::Divide),
        "%" => (4, Operator::Remainder),
        _ => return None,
    };
    Some((precedence, Kind::Binary(operator)))
}
