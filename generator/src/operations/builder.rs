//! Grows a function outwards from its leading operation: back into its operands, and on from its result.

use mirfuzz_ir::{
    Attribute, Attributes, BinaryOp, Block, CastOp, Flags, Function, Instruction, Int, Item,
    Module, Name, Op, Operand, Parameter, Type, Value,
};

use super::catalogue::Operation;
use super::constants::Constants;
use super::template::Template;
use super::types::{self, Kind, MOST_BITS, ODD_WIDTHS, USUAL_WIDTHS};
use super::{Catalogue, Pair, Style};
use crate::Dice;

/// How many operations stand beside the leading one.
const COMPANIONS: [usize; 7] = [0, 0, 1, 1, 2, 2, 3];
/// How often something is drawn that may not fit, before the builder does without.
const ATTEMPTS: usize = 12;

// How often an operand is each of these, if it is none of those before.
const CONSTANT: f64 = 0.4;
const USED_AGAIN: f64 = 0.35;
const COMPUTED: f64 = 0.55;
const LOADED: f64 = 0.2;

const FLAGGED: f64 = 0.15;
const STORED: f64 = 0.2;
const SECOND_USER: f64 = 0.2;

pub(super) struct Builder<'a> {
    catalogue: &'a Catalogue,
    pub(super) style: &'a Style,
    pub(super) dice: Dice,
    pub(super) constants: Constants,
    is_bare: bool,
    is_strict: bool,
    draft: Draft,
}

/// What is taken back when an operation does not fit.
#[derive(Clone)]
struct Draft {
    function: Function,
    callees: Vec<Function>,
    /// Those that the next instruction may use.
    values: Vec<Operand>,
    /// A result that the next operation should use.
    unused: Option<Operand>,
    /// How many more operations there may be.
    budget: usize,
    names: usize,
}

fn word(word: &str) -> Attribute {
    Attribute::Word(word.into())
}

fn empty(name: &str) -> Function {
    let blocks = vec![Block {
        name: "entry".into(),
        instructions: Vec::new(),
    }];
    Function {
        name: name.into(),
        prefix: Attributes::default(),
        result: Type::Void,
        parameters: Vec::new(),
        is_variadic: false,
        attributes: Attributes::default(),
        blocks,
    }
}

/// A function that does only `instruction`, with a parameter for each value that it uses.
pub(super) fn wrapped(mut instruction: Instruction) -> Function {
    let mut function = Function {
        result: instruction.ty.clone(),
        ..empty("f")
    };
    for operand in instruction
        .operands
        .iter_mut()
        .filter(|operand| operand.local().is_some())
    {
        let name = Name::from(format!("a{}", function.parameters.len()));
        operand.value = Value::Local(name.clone());
        function.parameters.push(Parameter {
            name,
            ty: operand.ty.clone(),
            attributes: Attributes::default(),
        });
    }
    if let Op::Call(call) = &instruction.op {
        function.attributes = call.attributes.only(|key| key == "strictfp");
    }
    instruction.result = (instruction.ty != Type::Void).then(|| "r".into());
    let result = instruction
        .result
        .clone()
        .map(|name| Operand::new(instruction.ty.clone(), Value::Local(name)));
    function.blocks[0].instructions = vec![
        instruction,
        Instruction::new(Type::Void, Op::Ret, Vec::from_iter(result)),
    ];
    function
}

/// A function from `ty` to `ty`, with one or two operations of any kind. None if they do not fit.
pub(crate) fn filter(
    catalogue: &Catalogue,
    style: &Style,
    ty: &Type,
    is_strict: bool,
    dice: Dice,
) -> Option<Function> {
    let mut builder = Builder::new(catalogue, style, "f", dice);
    (builder.is_strict, builder.draft.budget) = (is_strict, 1);
    let value = builder.parameter(ty);
    let result = builder.user_of(&value, Some(ty))?;
    builder.draft.callees.is_empty().then_some(())?;
    builder.emit(Instruction::new(Type::Void, Op::Ret, vec![result]));
    Some(Function {
        result: ty.clone(),
        ..builder.draft.function
    })
}

/// Whether it asks for more code than any compiler could make, as a copy of a gigabyte in line does.
pub(crate) fn is_boundless(instruction: &Instruction) -> bool {
    const MOST_BYTES: u64 = 2048;
    let is_huge = |operand: &Operand| matches!(&operand.value, Value::Bits(length) if length.to_u64().is_none_or(|length| length > MOST_BYTES));
    instruction
        .callee()
        .is_some_and(|name| name.contains(".inline."))
        && instruction.arguments().iter().any(is_huge)
}

/// The flags that an instruction may have.
pub(crate) fn possible_flags(instruction: &Instruction) -> &'static [Flags] {
    use BinaryOp::*;
    const FAST_MATH: &[Flags] = &[
        Flags::NNAN,
        Flags::NSZ,
        Flags::NINF,
        Flags::CONTRACT,
        Flags::FAST,
    ];
    match instruction.op {
        Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => &[Flags::NSW, Flags::NUW],
        Op::Binary(UDiv | SDiv | LShr | AShr) => &[Flags::EXACT],
        Op::Binary(Or) => &[Flags::DISJOINT],
        Op::Cast(CastOp::ZExt | CastOp::UiToFp) => &[Flags::NNEG],
        Op::GetElementPtr(_) => &[Flags::INBOUNDS],
        Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => &[Flags::VOLATILE],
        Op::Float(_) | Op::FNeg | Op::FCmp(_) => FAST_MATH,
        Op::Select | Op::Call(_) if Kind::of(&instruction.ty) == Some(Kind::Float) => FAST_MATH,
        _ => &[],
    }
}

impl<'a> Builder<'a> {
    pub(super) fn new(
        catalogue: &'a Catalogue,
        style: &'a Style,
        name: &str,
        dice: Dice,
    ) -> Builder<'a> {
        let function = Function {
            prefix: style.prefix(),
            attributes: style.attributes(),
            ..empty(name)
        };
        let draft = Draft {
            function,
            callees: Vec::new(),
            values: Vec::new(),
            unused: None,
            budget: 0,
            names: 0,
        };
        Builder {
            catalogue,
            style,
            dice,
            constants: Constants::default(),
            is_bare: false,
            is_strict: false,
            draft,
        }
    }

    /// One that adds nothing to the leading operation.
    pub(super) fn bare(self) -> Builder<'a> {
        Builder {
            is_bare: true,
            ..self
        }
    }

    pub(super) fn varies(&mut self, chance: f64) -> bool {
        !self.is_bare && self.dice.chance(chance)
    }

    pub(super) fn around(mut self, pair: &Pair) -> Option<Module> {
        let operation = &self.catalogue.operations[pair.operation];
        self.is_strict = operation.is_strict();
        self.draft.budget = if self.is_bare {
            0
        } else {
            *self.dice.pick(&COMPANIONS)?
        };
        let mut result = self.apply(operation, &pair.ty)?;
        while self.draft.budget > 0 {
            self.draft.budget -= 1;
            result = self.member(result);
            result = self.user_of(&result, None).unwrap_or(result);
        }
        Some(self.finish(result)).filter(|module| {
            !module
                .functions()
                .flat_map(Function::instructions)
                .any(is_boundless)
        })
    }

    fn finish(mut self, mut result: Operand) -> Module {
        if self.varies(0.7) {
            result = self.member(result);
        }
        let computed = Vec::from_iter(
            self.draft
                .values
                .iter()
                .filter(|value| value.local().is_some_and(|name| name.starts_with('v')))
                .cloned(),
        );
        if let Some(value) = self
            .dice
            .pick(&computed)
            .filter(|_| self.varies(SECOND_USER))
        {
            self.store(value.clone());
        }
        if Kind::of(&result.ty).is_some() && self.varies(STORED) {
            result = self.store(result);
        }
        let extension = self
            .described(&result.ty)
            .attributes
            .only(|key| key.ends_with("ext"));
        self.draft.function.result = result.ty.clone();
        for early in self
            .draft
            .function
            .instructions_mut()
            .filter(|one| one.op == Op::Ret && result.ty != Type::Void)
        {
            early.operands = vec![Operand::new(result.ty.clone(), Value::Zero)];
        }
        self.emit(Instruction::new(
            Type::Void,
            Op::Ret,
            Vec::from_iter(Some(result).filter(|result| result.ty != Type::Void)),
        ));
        let Draft {
            mut function,
            callees,
            ..
        } = self.draft;
        function.prefix.0.extend(extension.0);
        function
            .attributes
            .0
            .extend(self.is_strict.then(|| word("strictfp")));
        Module {
            items: callees
                .into_iter()
                .chain([function])
                .map(Item::Function)
                .collect(),
            ..Module::default()
        }
    }

    /// One field of a structure, and any other value as it is.
    fn member(&mut self, value: Operand) -> Operand {
        let Type::Struct { fields, .. } = &value.ty else {
            return value;
        };
        let index = self.dice.below(fields.len());
        self.emit(Instruction::new(
            fields[index].clone(),
            Op::ExtractValue(vec![index as u32]),
            vec![value.clone()],
        ))
    }

    fn apply(&mut self, operation: &Operation, lead: &Type) -> Option<Operand> {
        let forms = match operation {
            Operation::Irregular(build) => return build(self, lead),
            Operation::Forms(forms) => forms
                .iter()
                .filter(|form| form.suits_strictness(self.is_strict)),
        };
        let places =
            Vec::from_iter(forms.flat_map(|form| form.places(lead).map(move |slot| (form, slot))));
        let (form, slots) = match operation.forms() {
            // It is overloaded on nothing, so one type of each sweep stands for all.
            [form] if form.slots.is_empty() && *lead == Type::Int(32) => (form, Vec::new()),
            _ => (0..ATTEMPTS).find_map(|_| {
                let &(form, slot) = self.dice.pick(&places)?;
                Some((form, self.slots(form, slot, lead)?))
            })?,
        };
        let lanes = slots.iter().map(types::lanes).max().unwrap_or(1);
        let operand = |(index, ty): (usize, &Type)| match index {
            0 if !self.varies(0.08) => self.value(ty),
            // Beside vectors it is an index or a length.
            _ if *ty == Type::Int(32) && form.shape != types::Shape::Scalar && self.varies(0.6) => {
                Operand::int(Int::new(32, self.dice.below(lanes as usize)))
            }
            _ => self.operand(ty),
        };
        let values = form
            .value_types(&slots)
            .iter()
            .enumerate()
            .map(operand)
            .collect();
        let mut instruction = form.instance(&slots, values, &[], &mut self.dice);
        for &flags in possible_flags(&instruction)
            .iter()
            .filter(|&&flags| flags != Flags::FAST)
        {
            instruction.flags.set(flags, self.varies(FLAGGED));
        }
        Some(self.emit(instruction))
    }

    /// With `lead` in one slot, or a vector that has as many lanes in each of its parts.
    fn slots(&mut self, form: &Template, place: usize, lead: &Type) -> Option<Vec<Type>> {
        let (lanes, factor) = (types::lanes(lead), form.slots[place].factor.max(1));
        let lanes = if lanes.is_multiple_of(factor) && self.dice.chance(0.5) {
            lanes / factor
        } else {
            lanes
        };
        let element = |(index, slot): (usize, &super::template::Slot)| match slot.kind {
            _ if index == place => lead.scalar().clone(),
            _ if form.order == [std::cmp::Ordering::Equal] => lead.scalar().clone(),
            // A length, a stride or an exponent is nearly always a word.
            Kind::Integer
                if slot.factor == 0 && form.shape != types::Shape::Scalar && !self.varies(0.2) =>
            {
                Type::Int(32)
            }
            kind => self.scalar(kind, lead),
        };
        let slots = form.types(
            lanes,
            Vec::from_iter(form.slots.iter().enumerate().map(element)),
        );
        (form.admits(&slots) && slots.iter().all(|ty| types::bits(ty) <= 2 * MOST_BITS))
            .then_some(slots)
    }

    /// A scalar to stand beside `lead`, or to be the element of a vector of its shape.
    pub(super) fn scalar(&mut self, kind: Kind, lead: &Type) -> Type {
        let (width, is_usual) = (
            types::width(lead),
            lead.is_scalable() || !self.varies(if lead.is_vector() { 0.15 } else { 0.45 }),
        );
        let choices = match kind {
            Kind::Pointer => vec![self.style.pointer.clone()],
            Kind::Float => self
                .style
                .floats
                .iter()
                .filter(|ty| types::width(ty) <= 64 || !lead.is_vector())
                .cloned()
                .collect(),
            Kind::Integer if is_usual => USUAL_WIDTHS
                .into_iter()
                .chain([1, width])
                .map(Type::Int)
                .collect(),
            Kind::Integer => ODD_WIDTHS
                .into_iter()
                .chain([2 * width, width.div_ceil(2)])
                .map(Type::Int)
                .collect(),
        };
        self.dice
            .pick(&choices)
            .cloned()
            .unwrap_or_else(|| kind.ordinary()[0].clone())
    }

    /// Any operation around `lead` for which `fits` holds. It is mostly an instruction.
    fn companion(
        &mut self,
        lead: &Type,
        fits: impl Fn(&Draft, &Operand) -> bool,
    ) -> Option<Operand> {
        let (catalogue, before) = (self.catalogue, self.draft.clone());
        (0..ATTEMPTS).find_map(|_| {
            let of_turn = self.dice.pick(&self.style.pairs).filter(|pair| {
                types::Shape::of(&pair.ty) == types::Shape::of(lead) && self.dice.chance(0.5)
            });
            let index = of_turn.map_or_else(
                || self.dice.below(catalogue.instructions),
                |pair| pair.operation,
            );
            let result = self
                .apply(&catalogue.operations[index], lead)
                .filter(|result| fits(&self.draft, result));
            if result.is_none() {
                self.draft.clone_from(&before);
            }
            result
        })
    }

    fn user_of(&mut self, value: &Operand, result: Option<&Type>) -> Option<Operand> {
        Kind::of(&value.ty)?;
        let outer = self.draft.unused.replace(value.clone());
        let user = self.companion(&value.ty, |draft, own| {
            draft.unused.is_none() && own.ty != Type::Void && result.is_none_or(|ty| own.ty == *ty)
        });
        self.draft.unused = outer;
        user
    }

    /// The result of an operation on `value` that keeps its type, or else another value of that type.
    pub(super) fn altered(&mut self, value: &Operand) -> Operand {
        let altered = self
            .varies(1.0)
            .then(|| self.user_of(value, Some(&value.ty)))
            .flatten();
        altered.unwrap_or_else(|| self.load(&value.ty))
    }

    pub(super) fn operand(&mut self, ty: &Type) -> Operand {
        let is_awaited = self
            .draft
            .unused
            .as_ref()
            .is_some_and(|unused| unused.ty == *ty);
        match !is_awaited && Kind::of(ty) != Some(Kind::Pointer) && self.varies(CONSTANT) {
            true if self.dice.chance(0.03) => self.emit(Instruction::new(
                ty.clone(),
                Op::Freeze,
                vec![Operand::new(ty.clone(), Value::Poison)],
            )),
            true => self.constants.draw(ty, &mut self.dice),
            false => self.value(ty),
        }
    }

    /// An operand that is no constant.
    pub(super) fn value(&mut self, ty: &Type) -> Operand {
        if let Some(unused) = self
            .draft
            .unused
            .take_if(|unused| unused.ty == *ty && self.dice.chance(0.7))
        {
            return unused;
        }
        let earlier = Vec::from_iter(
            self.draft
                .values
                .iter()
                .filter(|value| value.ty == *ty)
                .cloned(),
        );
        if let Some(value) = self.dice.pick(&earlier).filter(|_| self.varies(USED_AGAIN)) {
            return value.clone();
        }
        if self.draft.budget > 0 && Kind::of(ty) != Some(Kind::Pointer) && self.varies(COMPUTED) {
            self.draft.budget -= 1;
            // A mask comes of comparing something else.
            let kind = if self.dice.chance(0.6) {
                Kind::Integer
            } else {
                Kind::Float
            };
            let lead = if *ty.scalar() == Type::BOOL {
                ty.with_scalar(self.scalar(kind, ty))
            } else {
                ty.clone()
            };
            if let Some(value) = self.companion(&lead, |_, result| result.ty == *ty) {
                return value;
            }
        }
        if self.varies(LOADED) {
            self.load(ty)
        } else {
            self.parameter(ty)
        }
    }

    pub(super) fn parameter(&mut self, ty: &Type) -> Operand {
        let parameter = self.described(ty);
        let value = Operand::new(ty.clone(), Value::Local(parameter.name.clone()));
        self.draft.function.parameters.push(parameter);
        self.draft.values.push_mut(value).clone()
    }

    /// A parameter, with attributes that suit its type.
    pub(super) fn described(&mut self, ty: &Type) -> Parameter {
        let mut attributes = Vec::new();
        match ty {
            Type::Int(..64) if self.varies(0.3) => {
                attributes.push(word(if self.dice.chance(0.5) {
                    "signext"
                } else {
                    "zeroext"
                }))
            }
            Type::Int(width @ 4..) if self.varies(0.05) => attributes.push(Attribute::Applied(
                "range".into(),
                format!(
                    "{ty} 0, {}",
                    Int::power(*width, 1 + self.dice.below(*width as usize - 2) as u32)
                )
                .into(),
            )),
            _ if Kind::of(ty) == Some(Kind::Float) && self.varies(0.08) => {
                attributes.extend(
                    self.dice
                        .pick(&["nan", "inf", "nan inf", "zero", "nzero sub"])
                        .map(|&classes| Attribute::Applied("nofpclass".into(), classes.into())),
                );
            }
            _ => {}
        }
        attributes.extend(self.varies(0.1).then(|| word("noundef")));
        Parameter {
            name: self.fresh_name("a"),
            ty: ty.clone(),
            attributes: Attributes(attributes),
        }
    }

    pub(super) fn emit(&mut self, mut instruction: Instruction) -> Operand {
        instruction.result = (instruction.ty != Type::Void).then(|| self.fresh_name("v"));
        if let (Op::Call(call), true) = (&mut instruction.op, self.is_strict) {
            call.attributes = Attributes(vec![word("strictfp")]);
        }
        let value = Operand::new(
            instruction.ty.clone(),
            instruction
                .result
                .clone()
                .map_or(Value::Poison, Value::Local),
        );
        self.draft
            .values
            .extend(Kind::of(&value.ty).map(|_| value.clone()));
        self.draft
            .function
            .blocks
            .last_mut()
            .into_iter()
            .for_each(|block| block.instructions.push(instruction.clone()));
        value
    }

    pub(super) fn fresh_name(&mut self, stem: &str) -> Name {
        self.draft.names += 1;
        format!("{stem}{}", self.draft.names).into()
    }

    pub(super) fn function(&mut self) -> &mut Function {
        &mut self.draft.function
    }

    pub(super) fn declare(&mut self, callee: Function) {
        self.draft.callees.push(callee);
    }

    /// The block that instructions go to.
    pub(super) fn block(&self) -> Name {
        self.draft
            .function
            .blocks
            .last()
            .map(|block| block.name.clone())
            .unwrap_or_default()
    }

    pub(super) fn begin(&mut self, name: Name) {
        self.draft.function.blocks.push(Block {
            name,
            instructions: Vec::new(),
        });
    }

    /// Nothing after `build` uses the values that it makes.
    pub(super) fn in_scope<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.draft.values.len();
        let built = build(self);
        self.draft.values.truncate(outer);
        built
    }
}
