//! The IR around a function: its caller, and the callees and variables that it only declares.
//!
//! Values come from and go to slots in memory. In a slot an integer is widened to a whole number
//! of bytes, so that the caller needs no load or store of an odd type, and so that the bits that the
//! calling convention leaves unspecified hold garbage.

use std::fmt::Write;
use std::ops::Range;

use mirfuzz_ir::eval::ARENA;
use mirfuzz_ir::{Attributes, Function, Layout, Parameter, Type};

/// Where things lie after the arena, by their addresses.
pub(crate) mod at {
    use super::ARENA;

    const MEBIBYTE: u64 = 1 << 20;
    /// The address of the function to call.
    pub(crate) const FUNCTION: u64 = ARENA.end;
    /// How many bytes of the log have been written, and of the answers read.
    pub(crate) const LOGGED: u64 = FUNCTION + 16;
    pub(crate) const ANSWERED: u64 = LOGGED + 4;
    /// Slots of 8 bytes: one unused, one that grows by what the stack pointer does, and one for
    /// each callee-saved register.
    pub(crate) const STATE: u64 = FUNCTION + 64;
    pub(crate) const ARGUMENTS: u64 = FUNCTION + 4096;
    pub(crate) const RESULT: u64 = FUNCTION + MEBIBYTE;
    pub(crate) const ANSWERS: u64 = RESULT + MEBIBYTE;
    pub(crate) const OUTPUT: u64 = ANSWERS + MEBIBYTE;
    pub(crate) const SCRIPT: u64 = OUTPUT + MEBIBYTE;
    /// It comes last, so that calls without end run out of memory and overwrite nothing.
    pub(crate) const LOG: u64 = SCRIPT + 16 * MEBIBYTE;
    pub(crate) const END: u64 = LOG + MEBIBYTE;
}

const SLOT_ALIGNMENT: u64 = 16;
/// No machine has a greater one.
const MOST_VSCALE: u64 = 16;
/// A value of more scalars and vectors than this is not passed.
pub(crate) const MOST_PARTS: usize = 512;

/// The attributes of a parameter or a result that decide how it is passed.
const PASSING: &[&str] = &[
    "zeroext",
    "signext",
    "noext",
    "inreg",
    "byval",
    "byref",
    "sret",
    "nest",
    "alignstack",
    "swiftself",
];

pub(crate) fn address(number: u64) -> String {
    format!("inttoptr (i32 {number} to ptr)")
}

/// A scalar or a vector within a value, and its slot.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    path: Vec<u64>,
    pub(crate) ty: Type,
    /// The type in the slot.
    pub(crate) wide: Type,
    pub(crate) is_signed: bool,
    pub(crate) offset: u64,
    /// Its lanes among those of the value.
    pub(crate) lanes: Range<usize>,
}

/// Gives out slots one after another.
pub(crate) struct Slots<'a> {
    layout: &'a Layout,
    pub(crate) end: u64,
}

impl<'a> Slots<'a> {
    pub(crate) fn new(layout: &'a Layout) -> Slots<'a> {
        Slots { layout, end: 0 }
    }

    /// After the number of the callee, with which an entry of the log starts.
    pub(crate) fn of_log(layout: &'a Layout) -> Slots<'a> {
        Slots {
            layout,
            end: SLOT_ALIGNMENT,
        }
    }

    pub(crate) fn take(&mut self, ty: &Type, attributes: &Attributes) -> Vec<Part> {
        let mut parts = Vec::new();
        self.add(ty, attributes.has("signext"), Vec::new(), &mut parts);
        parts
    }

    /// What a callee records of a parameter: the bytes of one that is `byval`.
    pub(crate) fn take_recorded(&mut self, parameter: &Parameter) -> Vec<Part> {
        match parameter
            .attributes
            .ty("byval")
            .map(|ty| self.layout.store_size(ty))
        {
            Some(0) => Vec::new(),
            Some(size) => self.take(
                &Type::vector(size as u32, Type::Int(8)),
                &Attributes::default(),
            ),
            None => self.take(&parameter.ty, &parameter.attributes),
        }
    }

    fn add(&mut self, ty: &Type, is_signed: bool, path: Vec<u64>, parts: &mut Vec<Part>) {
        let count = match ty {
            Type::Void => 0,
            Type::Array(length, _) => (*length).min(MOST_PARTS as u64 + 1),
            Type::Struct { fields, .. } => fields.len() as u64,
            _ => {
                let least = if ty.is_vector() {
                    8
                } else {
                    self.layout.pointer_width()
                };
                let wide = match *ty.scalar() {
                    Type::Int(width @ ..=64) => {
                        ty.with_scalar(Type::Int(width.next_power_of_two().max(least)))
                    }
                    Type::Int(width) => ty.with_scalar(Type::Int(width.next_multiple_of(64))),
                    _ => ty.clone(),
                };
                let (offset, first) = (self.end, parts.last().map_or(0, |last| last.lanes.end));
                // The same slots serve every vector length.
                let size = match ty.is_scalable() {
                    true => {
                        self.layout.store_size(&wide) / u64::from(self.layout.vscale) * MOST_VSCALE
                    }
                    false => self.layout.store_size(&wide),
                };
                self.end += size.next_multiple_of(SLOT_ALIGNMENT);
                let lanes = first..first + self.layout.lanes(ty) as usize;
                return parts.push(Part {
                    path,
                    ty: ty.clone(),
                    wide,
                    is_signed,
                    offset,
                    lanes,
                });
            }
        };
        for index in 0..count {
            if let Some(member) = ty.member(index).filter(|_| parts.len() <= MOST_PARTS) {
                self.add(member, is_signed, [&path[..], &[index]].concat(), parts);
            }
        }
    }
}

/// The instructions of one function.
#[derive(Default)]
struct Body {
    text: String,
    values: usize,
}

impl Body {
    fn value(&mut self, operation: std::fmt::Arguments<'_>) -> String {
        self.values += 1;
        let _ = writeln!(self.text, "  %v{} = {operation}", self.values);
        format!("%v{}", self.values)
    }

    fn effect(&mut self, operation: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.text, "  {operation}");
    }

    fn place(&mut self, base: &str, offset: u64) -> String {
        if offset == 0 {
            base.to_owned()
        } else {
            self.value(format_args!("getelementptr i8, ptr {base}, i32 {offset}"))
        }
    }

    /// Volatile, so that the load is not narrowed and the garbage reaches the register.
    fn load(&mut self, base: &str, ty: &Type, parts: &[Part]) -> String {
        let mut whole = "poison".to_owned();
        for Part {
            path,
            ty: own,
            wide,
            offset,
            ..
        } in parts
        {
            let place = self.place(base, *offset);
            let mut value = self.value(format_args!(
                "load volatile {wide}, ptr {place}, align {SLOT_ALIGNMENT}"
            ));
            if wide != own {
                value = self.value(format_args!("trunc {wide} {value} to {own}"));
            }
            whole = if path.is_empty() {
                value
            } else {
                self.value(format_args!(
                    "insertvalue {ty} {whole}, {own} {value}{}",
                    indices(path)
                ))
            };
        }
        whole
    }

    fn store(&mut self, base: &str, ty: &Type, whole: &str, parts: &[Part]) {
        for Part {
            path,
            ty: own,
            wide,
            offset,
            is_signed,
            ..
        } in parts
        {
            let mut value = whole.to_owned();
            if !path.is_empty() {
                value = self.value(format_args!("extractvalue {ty} {whole}{}", indices(path)));
            }
            if wide != own {
                value = self.value(format_args!(
                    "{} {own} {value} to {wide}",
                    if *is_signed { "sext" } else { "zext" }
                ));
            }
            let place = self.place(base, *offset);
            self.effect(format_args!(
                "store {wide} {value}, ptr {place}, align {SLOT_ALIGNMENT}"
            ));
        }
    }

    /// The place in the region at `start` that the count at `counter` has reached, which then grows.
    fn advance(&mut self, start: u64, counter: u64, by: u64) -> String {
        let count = self.value(format_args!("load i32, ptr {}", address(counter)));
        let next = self.value(format_args!("add i32 {count}, {by}"));
        self.effect(format_args!("store i32 {next}, ptr {}", address(counter)));
        self.value(format_args!(
            "getelementptr i8, ptr {}, i32 {count}",
            address(start)
        ))
    }
}

fn indices(path: &[u64]) -> String {
    path.iter().map(|index| format!(", {index}")).collect()
}

fn passing(attributes: &Attributes) -> Attributes {
    attributes.only(|key| PASSING.contains(&key) || key == "align" && attributes.has("byval"))
}

/// The convention and the attributes of the result.
fn prefix(function: &Function) -> String {
    let convention = function
        .convention()
        .map(|convention| format!(" {convention}"));
    format!(
        "{}{}",
        convention.unwrap_or_default(),
        passing(&function.prefix)
    )
}

/// The attributes that choose the subtarget of `function`, on which its calling convention depends.
pub(crate) fn subtarget(function: &Function) -> Attributes {
    const KEYS: &[&str] = &[
        "target-cpu",
        "target-features",
        "target-abi",
        "min-legal-vector-width",
        "prefer-vector-width",
        "use-soft-float",
        "vscale_range",
    ];
    function.attributes.only(|key| KEYS.contains(&key))
}

/// The attributes that a caller and its callee must both know.
fn interface(function: &Function) -> Attributes {
    let is_internal = |key: &str| key.ends_with("_sm_body") || key.starts_with("aarch64_new");
    function.attributes.only(|key| {
        key.starts_with("aarch64_") && !is_internal(key) || key.ends_with("_saved_registers")
    })
}

/// All of the definition of a caller of `function` that follows its name. It calls the function
/// whose address is at [`at::FUNCTION`].
pub(crate) fn caller(layout: &Layout, function: &Function) -> String {
    let (mut body, mut slots) = (Body::default(), Slots::new(layout));
    let arguments = Vec::from_iter(function.parameters.iter().map(
        |Parameter { ty, attributes, .. }| {
            let value = body.load(&address(at::ARGUMENTS), ty, &slots.take(ty, attributes));
            format!("{ty}{} {value}", passing(attributes))
        },
    ));
    let callee = body.value(format_args!("load ptr, ptr {}", address(at::FUNCTION)));
    let named = function
        .parameters
        .iter()
        .map(|parameter| format!("{}, ", parameter.ty));
    let variadic = if function.is_variadic {
        format!("({}...) ", String::from_iter(named))
    } else {
        String::new()
    };
    let call = format!(
        "call{} {} {variadic}{callee}({}){}",
        prefix(function),
        function.result,
        arguments.join(", "),
        interface(function)
    );
    if function.result == Type::Void {
        body.effect(format_args!("{call}"));
    } else {
        let result = body.value(format_args!("{call}"));
        body.store(
            &address(at::RESULT),
            &function.result,
            &result,
            &Slots::new(layout).take(&function.result, &function.prefix),
        );
    }
    format!(
        "() nounwind{} {{\n{}  ret void\n}}\n",
        subtarget(function),
        body.text
    )
}

/// What a function that is only declared does.
pub(crate) struct Stub<'a> {
    pub(crate) name: &'a str,
    pub(crate) declared: &'a Function,
    /// What it logs as its number. Without one it logs nothing, and returns zero.
    pub(crate) number: Option<usize>,
    /// The instruction with which it spoils the registers that it may.
    pub(crate) clobber: &'a str,
}

impl Stub<'_> {
    /// It has the subtarget of `caller`, as the calling convention takes for granted.
    pub(crate) fn definition(&self, layout: &Layout, caller: &Function) -> String {
        let Function {
            parameters, result, ..
        } = self.declared;
        let mut body = Body::default();
        let mut value = "zeroinitializer".to_owned();
        if let Some(number) = self.number {
            let mut slots = Slots::of_log(layout);
            let recorded = Vec::from_iter(
                parameters
                    .iter()
                    .map(|parameter| slots.take_recorded(parameter)),
            );
            let entry = body.advance(at::LOG, at::LOGGED, slots.end);
            body.effect(format_args!("store i32 {number}, ptr {entry}"));
            for (index, (parameter, parts)) in parameters.iter().zip(&recorded).enumerate() {
                match (parameter.attributes.has("byval"), parts.first()) {
                    (true, Some(bytes)) => {
                        let place = body.place(&entry, bytes.offset);
                        body.value(format_args!(
                            "call ptr @driver.copy(ptr {place}, ptr %p{index}, i32 {})",
                            bytes.lanes.len()
                        ));
                    }
                    _ => body.store(&entry, &parameter.ty, &format!("%p{index}"), parts),
                }
            }
            body.text += self.clobber;
            let mut slots = Slots::new(layout);
            let parts = slots.take(result, &self.declared.prefix);
            let answer = body.advance(at::ANSWERS, at::ANSWERED, slots.end);
            value = body.load(&answer, result, &parts);
        }
        if let Some(index) = parameters
            .iter()
            .position(|parameter| parameter.attributes.has("returned"))
        {
            value = format!("%p{index}");
        }
        let list = parameters.iter().enumerate().map(|(index, one)| {
            let returned = if one.attributes.has("returned") {
                " returned"
            } else {
                ""
            };
            format!("{}{}{returned} %p{index}", one.ty, passing(&one.attributes))
        });
        let list = Vec::from_iter(list.chain(self.declared.is_variadic.then(|| "...".to_owned())))
            .join(", ");
        let value = if *result == Type::Void { "" } else { &value };
        let (prefix, own, subtarget) = (
            prefix(self.declared),
            interface(self.declared),
            subtarget(caller),
        );
        format!(
            "define{prefix} {result} @{}({list}) nounwind{own}{subtarget} {{\n{}  ret {result} {value}\n}}\n",
            self.name, body.text
        )
    }
}
