//! A probe that calls one intrinsic.

use mirfuzz_generator::Probes;
use mirfuzz_llvm::{Parameter, Signature};

/// The table does not say which immediates are legal. These are tried in turn: a lane, a shift or a
/// scale; what is always there; x86's rounding mode; a rotation.
pub(super) const CONSTANTS: [u32; 4] = [1, 0, 4, 90];

pub(super) struct Call {
    pub(super) callee: String,
    pub(super) result: String,
    pub(super) parameters: Vec<String>,
    pub(super) body: String,
    pub(super) has_constants: bool,
    /// Whether it passes an integer that the intrinsic may take for a constant.
    pub(super) may_need_constants: bool,
}

fn integer_bits(ty: &str) -> Option<u32> {
    ty.strip_prefix('i')?.parse().ok()
}

impl Call {
    /// None if it takes or gives what is no value, or cannot be passed.
    ///
    /// Many intrinsics of targets need a constant, such as a lane, and do not say so. A release build
    /// then reads a register as one. So all their integers are constants, but for a first operand.
    pub(super) fn new(signature: &Signature, is_of_target: bool, constant: u32) -> Option<Call> {
        let Signature { name, result, .. } = signature;
        let mut types = signature
            .parameters
            .iter()
            .map(|parameter| &parameter.ty)
            .chain([result]);
        if types.any(|ty| {
            ["metadata", "token", "x86_amx", "label"]
                .iter()
                .any(|odd| ty.contains(odd))
        }) {
            return None;
        }
        let mut parameters = Vec::new();
        let mut argument = |(
            index,
            Parameter {
                ty, is_immediate, ..
            },
        ): (usize, &Parameter)| {
            let may_need_one = is_of_target && (index > 0 || result == "void");
            match integer_bits(ty).filter(|_| *is_immediate || may_need_one) {
                Some(1) => format!("i1 {}", constant % 2),
                Some(_) => format!("{ty} {constant}"),
                None if *is_immediate => format!("{ty} zeroinitializer"),
                None => {
                    parameters.push(ty.clone());
                    format!("{ty} {}", Probes::parameter(parameters.len() - 1))
                }
            }
        };
        let arguments = Vec::from_iter(signature.parameters.iter().enumerate().map(&mut argument));
        let assign = if result == "void" { "" } else { "%r = " };
        Some(Call {
            body: format!("{assign}call {result} @{name}({})", arguments.join(", ")),
            callee: name.clone(),
            result: result.clone(),
            has_constants: parameters.len() < arguments.len(),
            may_need_constants: is_of_target
                && parameters.iter().any(|ty| integer_bits(ty).is_some()),
            parameters,
        })
    }
}
