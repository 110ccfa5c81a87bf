//! Instructions and constant expressions.

use super::{Parsed, Parser};
use crate::lex::Token;
use crate::{Access, Call, Flags, Instruction, Op, Operand, Type};

const ORDERINGS: &[&str] = &[
    "unordered",
    "monotonic",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
];

impl Parser<'_, '_> {
    pub(super) fn instruction(&mut self) -> Parsed<Instruction> {
        if let Some(Token::Symbol('#', _)) = self.peek() {
            let text = self.spelling(|parser| {
                parser.skip(1);
                parser.skip_brackets()
            })?;
            return Ok(Instruction::new(
                Type::Void,
                Op::DebugRecord(text.into()),
                Vec::new(),
            ));
        }
        let name = self.symbol('%');
        if name.is_some() {
            self.expect('=')?;
        }
        let opcode = self.name()?;
        let mut instruction = match &*opcode {
            "tail" | "musttail" | "notail" => {
                self.expect_word("call")?;
                self.call(Call {
                    tail: Some(opcode),
                    ..Call::default()
                })?
            }
            "call" | "invoke" => self.call(Call {
                is_invoke: &*opcode == "invoke",
                ..Call::default()
            })?,
            opcode => {
                let _ = matches!(opcode, "load" | "store") && self.eat_word("atomic");
                let flags = self.flags();
                Instruction {
                    flags,
                    ..self.operation(opcode, false)?
                }
            }
        };
        instruction.result = (instruction.ty != Type::Void).then(|| self.defined(name));
        while self.eat(',') {
            let Some(kind) = self.symbol('!') else {
                return self.unexpected();
            };
            instruction
                .metadata
                .push((kind.into(), self.spelling(Self::metadata)?.into()));
        }
        Ok(instruction)
    }

    pub(super) fn expression(&mut self) -> Parsed<Instruction> {
        let (opcode, flags) = (self.name()?, self.flags());
        // It only tells where a table of virtual functions may be split.
        if self.eat_word("inrange") {
            self.skip_brackets()?;
        }
        self.expect('(')?;
        let expression = Instruction {
            flags,
            ..self.operation(&opcode, true)?
        };
        self.expect(')').map(|()| expression)
    }

    fn flags(&mut self) -> Flags {
        let flag = |token| match token {
            Token::Word(word) => Flags::from_name(&word.to_ascii_uppercase()),
            _ => None,
        };
        std::iter::from_fn(|| self.take(flag)).collect()
    }

    /// Passes a comma, unless what follows it is no operand.
    fn has_more(&mut self) -> bool {
        let ends = matches!(
            self.ahead(1),
            Some(Token::Symbol('!', _) | Token::Word("align" | "addrspace"))
        );
        !ends && self.eat(',')
    }

    fn operands(&mut self) -> Parsed<Vec<Operand>> {
        let mut operands = vec![self.operand()?];
        while self.has_more() {
            operands.push(self.operand()?);
        }
        Ok(operands)
    }

    fn exactly<const N: usize>(&mut self) -> Parsed<[Operand; N]> {
        let mut operands = vec![self.operand()?];
        while operands.len() < N {
            self.expect(',')?;
            operands.push(self.operand()?);
        }
        operands.try_into().or_else(|_| self.unexpected())
    }

    /// Two operands, of which an instruction writes the type once.
    fn pair(&mut self, is_constant: bool) -> Parsed<Vec<Operand>> {
        let left = self.operand()?;
        self.expect(',')?;
        let right = if is_constant {
            self.operand()?
        } else {
            self.operand_of(&left.ty)?
        };
        Ok(vec![left, right])
    }

    fn indices(&mut self) -> Parsed<Vec<u32>> {
        let mut indices = Vec::new();
        while self.has_more() {
            indices.push(self.word()?);
        }
        Ok(indices)
    }

    fn eat_option(&mut self, word: &str) -> bool {
        self.ahead(1) == Some(Token::Word(word)) && self.eat(',')
    }

    fn align(&mut self) -> Parsed<Option<u64>> {
        (self.eat_option("align") && self.eat_word("align"))
            .then(|| self.word())
            .transpose()
    }

    fn access(&mut self) -> Parsed<Access> {
        let mut access = Access::default();
        if self.eat_word("syncscope") && self.eat('(') {
            access.scope = self.string().map(Into::into);
            self.expect(')')?;
        }
        access.ordering = self.take(|token| match token {
            Token::Word(word) if ORDERINGS.contains(&word) => Some(word.into()),
            _ => None,
        });
        access.align = self.align()?;
        Ok(access)
    }

    fn operation(&mut self, opcode: &str, is_constant: bool) -> Parsed<Instruction> {
        let like_first = |op, operands: Vec<Operand>| (operands[0].ty.clone(), op, operands);
        let test =
            |op, operands: Vec<Operand>| (operands[0].ty.with_scalar(Type::BOOL), op, operands);
        let (ty, op, operands) = match opcode {
            _ if let Ok(op) = opcode.parse() => like_first(Op::Binary(op), self.pair(is_constant)?),
            _ if let Ok(op) = opcode.parse() => like_first(Op::Float(op), self.pair(is_constant)?),
            _ if let Ok(op) = opcode.parse() => {
                let source = self.operand()?;
                self.expect_word("to")?;
                (self.ty()?, Op::Cast(op), vec![source])
            }
            "fneg" => like_first(Op::FNeg, vec![self.operand()?]),
            "freeze" => like_first(Op::Freeze, vec![self.operand()?]),
            "icmp" => test(Op::ICmp(self.word()?), self.pair(is_constant)?),
            "fcmp" => test(Op::FCmp(self.word()?), self.pair(is_constant)?),
            "select" => {
                let operands = self.exactly::<3>()?;
                (operands[1].ty.clone(), Op::Select, operands.into())
            }
            "phi" => self.phi()?,
            "extractelement" => {
                let operands = self.exactly::<2>()?;
                (
                    operands[0].ty.scalar().clone(),
                    Op::ExtractElement,
                    operands.into(),
                )
            }
            "insertelement" => like_first(Op::InsertElement, self.exactly::<3>()?.into()),
            "shufflevector" => {
                let operands = self.exactly::<3>()?;
                let ty = operands[2].ty.with_scalar(operands[0].ty.scalar().clone());
                (ty, Op::ShuffleVector, operands.into())
            }
            "extractvalue" => {
                let (whole, path) = (self.operand()?, self.indices()?);
                let ty = path
                    .iter()
                    .try_fold(&whole.ty, |ty, &index| ty.member(index.into()));
                (
                    ty.ok_or("an index is out of range")?.clone(),
                    Op::ExtractValue(path),
                    vec![whole],
                )
            }
            "insertvalue" => {
                let operands = self.exactly::<2>()?;
                like_first(Op::InsertValue(self.indices()?), operands.into())
            }
            "alloca" => {
                let element = self.ty()?;
                let count = self.has_more().then(|| self.operand()).transpose()?;
                let align = self.align()?;
                let space = if self.eat_option("addrspace") {
                    self.address_space()?
                } else {
                    0
                };
                (
                    Type::Pointer(space),
                    Op::Alloca { element, align },
                    count.into_iter().collect(),
                )
            }
            "load" => {
                let ty = self.ty()?;
                self.expect(',')?;
                let address = self.operand()?;
                (ty, Op::Load(self.access()?), vec![address])
            }
            "store" => {
                let operands = self.exactly::<2>()?;
                (Type::Void, Op::Store(self.access()?), operands.into())
            }
            "cmpxchg" => {
                let (operands, access, failure) =
                    (self.exactly::<3>()?, self.access()?, self.name()?);
                let access = Access {
                    align: self.align()?,
                    ..access
                };
                let ty = Type::structure([operands[1].ty.clone(), Type::BOOL]);
                (ty, Op::CmpXchg(access, failure), operands.into())
            }
            "atomicrmw" => {
                let (operation, operands) = (self.name()?, self.exactly::<2>()?);
                (
                    operands[1].ty.clone(),
                    Op::AtomicRmw(self.access()?, operation),
                    operands.into(),
                )
            }
            "fence" => (Type::Void, Op::Fence(self.access()?), Vec::new()),
            "getelementptr" => {
                let source = self.ty()?;
                self.expect(',')?;
                let operands = self.operands()?;
                let shape = operands.iter().find(|operand| operand.ty.is_vector());
                let ty = shape
                    .unwrap_or(&operands[0])
                    .ty
                    .with_scalar(operands[0].ty.scalar().clone());
                (ty, Op::GetElementPtr(source), operands)
            }
            "va_arg" => {
                let list = self.operand()?;
                self.expect(',')?;
                (self.ty()?, Op::VaArg, vec![list])
            }
            "landingpad" => {
                let (ty, is_cleanup, mut clauses) =
                    (self.ty()?, self.eat_word("cleanup"), Vec::new());
                while self.ahead(1) != Some(Token::Mark(':'))
                    && (self.eat_word("catch") || self.eat_word("filter"))
                {
                    clauses.push(self.operand()?);
                }
                (ty, Op::LandingPad { is_cleanup }, clauses)
            }
            "resume" => (Type::Void, Op::Resume, vec![self.operand()?]),
            "ret" if self.eat_word("void") => (Type::Void, Op::Ret, Vec::new()),
            "ret" => (Type::Void, Op::Ret, vec![self.operand()?]),
            "br" => {
                let operands = self.operands()?;
                if ![1, 3].contains(&operands.len()) {
                    return self.unexpected();
                }
                (Type::Void, Op::Br, operands)
            }
            "switch" => {
                let mut operands = Vec::from(self.exactly::<2>()?);
                self.expect('[')?;
                while !self.eat(']') {
                    operands.extend(self.exactly::<2>()?);
                }
                (Type::Void, Op::Switch, operands)
            }
            "indirectbr" => {
                let address = self.operand()?;
                self.expect(',').and_then(|()| self.expect('['))?;
                (
                    Type::Void,
                    Op::IndirectBr,
                    [vec![address], self.list(']', Self::operand)?].concat(),
                )
            }
            "unreachable" => (Type::Void, Op::Unreachable, Vec::new()),
            _ => return Err(format!("`{opcode}` is not understood")),
        };
        Ok(Instruction::new(ty, op, operands))
    }

    fn phi(&mut self) -> Parsed<(Type, Op, Vec<Operand>)> {
        let (ty, mut operands) = (self.ty()?, Vec::new());
        while (operands.is_empty() || self.has_more()) && self.eat('[') {
            operands.push(self.operand_of(&ty)?);
            self.expect(',')?;
            operands.push(self.operand_of(&Type::Label)?);
            self.expect(']')?;
        }
        Ok((ty, Op::Phi, operands))
    }

    fn call(&mut self, mut call: Call) -> Parsed<Instruction> {
        let flags = self.flags();
        call.prefix = self.attributes_before_type()?;
        let ty = self.ty()?;
        if self.eat('(') {
            let are_named = self.list(')', |parser| {
                Ok(!parser.eat_word("...") && parser.ty().map(|_| true)?)
            })?;
            call.fixed = are_named.iter().position(|is_named| !is_named);
        }
        let mut operands = vec![self.operand_of(&Type::POINTER)?];
        self.expect('(')?;
        let arguments = self.list(')', |parser| {
            let ty = parser.ty()?;
            let attributes = match ty {
                Type::Metadata => Default::default(),
                _ => parser.attributes_before_value()?,
            };
            Ok((parser.operand_of(&ty)?, attributes))
        })?;
        for (operand, attributes) in arguments {
            operands.push(operand);
            call.arguments.push(attributes);
        }
        if call.fixed.is_some_and(|fixed| fixed > call.arguments.len()) {
            return Err("a call has too few arguments".to_owned());
        }
        call.attributes = self.attributes_of_call()?;
        if self.eat('[') {
            call.bundles = self.list(']', |parser| {
                let tag = parser.string().unwrap_or_default().into();
                parser.expect('(')?;
                let own = parser.list(')', Self::operand)?;
                let count = own.len();
                operands.extend(own);
                Ok((tag, count))
            })?;
        }
        for word in ["to", "unwind"].iter().filter(|_| call.is_invoke) {
            self.expect_word(word)?;
            operands.push(self.operand()?);
        }
        Ok(Instruction {
            flags,
            ..Instruction::new(ty, Op::Call(call.into()), operands)
        })
    }
}
