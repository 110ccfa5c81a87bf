//! What a function of IR is made of, as hashes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use mirfuzz_ir::{Module, Type};
use mirfuzz_oracle::Unit;

#[derive(Clone, Default)]
pub(crate) struct Ingredients {
    /// Each operation with the shape and with the element of each of its types, and each of those types.
    pub(super) parts: Vec<u64>,
}

fn hashed(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl Ingredients {
    pub(crate) fn of(unit: &Unit) -> Ingredients {
        let (module, mut all) = (Module::parse(&unit.ir), Ingredients::default());
        for instruction in module.functions().flat_map(|one| one.instructions()) {
            let (operation, arguments) = (instruction.operation(), instruction.arguments());
            let operands = arguments.iter().chain(instruction.operands.first());
            for ty in operands.map(|operand| &operand.ty).chain([&instruction.ty]) {
                if !matches!(ty, Type::Void | Type::Label | Type::Pointer(_)) {
                    let (shape, element) = ((ty.is_vector(), ty.is_scalable()), ty.scalar());
                    let with_shape = hashed((&operation, shape));
                    (all.parts).extend([with_shape, hashed((&operation, element)), hashed(ty)]);
                }
            }
        }
        all.parts.sort_unstable();
        all.parts.dedup();
        all
    }
}
