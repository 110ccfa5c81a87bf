//! Parsing what was printed gives the model back.

use mirfuzz_mir::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// Every function has this many blocks and of each kind of object, so any id below it resolves.
const IDS: u32 = 2;

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(128)
    }
}

fn word() -> impl Strategy<Value = Name> {
    select(&["r0", "sub_32", "x", "gr32_abcd", "lo16"][..]).prop_map(Name::from)
}

/// Text with all that YAML or MIR must quote.
fn text() -> impl Strategy<Value = Name> {
    let pieces = [
        "a", "0", " ", "\"", "'", "\\", "\n", ": ", " #", ";", ",", "{", "]", "-", "!", "é", "\0",
        "%", ".",
    ];
    vec(select(pieces.to_vec()), 1..5).prop_map(|pieces| pieces.concat().into())
}

fn ir_name() -> impl Strategy<Value = IrName> {
    prop_oneof![
        text().prop_map(IrName::Named),
        any::<u32>().prop_map(IrName::Slot)
    ]
}

fn ty() -> impl Strategy<Value = Type> {
    let element = || {
        prop_oneof![
            (1..1024_u32).prop_map(Element::Scalar),
            (0..300_u32).prop_map(Element::Pointer)
        ]
    };
    let vector = (1..=u16::MAX, any::<bool>(), element());
    prop_oneof![
        element().prop_map_into(),
        vector.prop_map(|(lanes, scalable, element)| Type::Vector {
            lanes,
            scalable,
            element
        })
    ]
}

fn slot() -> impl Strategy<Value = StackSlot> {
    prop_oneof![
        (0..IDS).prop_map(StackSlot::Ordinary),
        (0..IDS).prop_map(StackSlot::Fixed)
    ]
}

prop_compose! {
    fn register()(
        register in prop_oneof![
            Just(Register::None),
            any::<u32>().prop_map(Register::Virtual),
            word().prop_map(Register::Named),
            word().prop_map(Register::Physical),
        ],
        flags in any::<u16>().prop_map(RegisterFlags::from_bits_truncate),
        details in (option::of(word()), option::of(word()), option::of(ty())),
    ) -> RegisterOperand {
        let (subregister, class, ty) = if register.is_virtual() { details } else { (None, None, None) };
        let forbidden = if flags.contains(RegisterFlags::DEF) { RegisterFlags::KILLED } else { RegisterFlags::DEAD };
        RegisterOperand { register, flags: flags - forbidden, subregister, class, ty, tied_def: None }
    }
}

fn operand() -> impl Strategy<Value = Operand> {
    let offset = || prop_oneof![Just(0), Just(i64::MIN), any::<i64>()];
    let global =
        || (ir_name(), offset()).prop_map(|(name, offset)| Operand::Global { name, offset });
    prop_oneof![
        8 => register().prop_map_into(),
        1 => any::<i64>().prop_map_into(),
        1 => (1..200_u32, any::<i128>()).prop_map(|(bits, value)| Operand::TypedInteger { bits, value: value.to_string().into() }),
        1 => (0..IDS).prop_map(Operand::Block),
        1 => slot().prop_map_into(),
        1 => (0..IDS, offset()).prop_map(|(id, offset)| Operand::Constant { id, offset }),
        1 => (0..IDS).prop_map(Operand::JumpTable),
        1 => word().prop_map(Operand::SubregisterIndex),
        1 => global(),
        1 => (text(), offset()).prop_map(|(name, offset)| Operand::ExternalSymbol { name, offset }),
        1 => (text(), offset()).prop_map(|(name, offset)| Operand::McSymbol { name, offset }),
        1 => (ir_name(), ir_name(), offset()).prop_map(|(function, block, offset)| Operand::BlockAddress { function, block, offset }),
        1 => word().prop_map(Operand::RegisterMask),
        1 => vec(word(), 0..3).prop_map(Operand::CustomRegisterMask),
        1 => vec(word(), 1..3).prop_map(Operand::LiveOut),
        1 => any::<u64>().prop_map(Operand::LaneMask),
        1 => any::<u32>().prop_map(|id| Operand::Metadata(Metadata::Node(id))),
        1 => vec(option::of(any::<u32>()), 1..4).prop_map(Operand::ShuffleMask),
        1 => text().prop_map(Operand::Intrinsic),
        1 => (vec(word(), 1..3), global()).prop_map(|(flags, operand)| Operand::TargetFlags { flags, operand: operand.into() }),
    ]
}

prop_compose! {
    fn memory()(
        flags in any::<u8>().prop_map(MemoryFlags::from_bits_truncate),
        target_flags in vec(text(), 0..2),
        sync_scope in option::of(text()),
        ordering in option::of(select(&[AtomicOrdering::Unordered, AtomicOrdering::AcquireRelease][..])),
        size in prop_oneof![Just(MemorySize::Unknown), ty().prop_map(MemorySize::Type), any::<u64>().prop_map(MemorySize::Bytes)],
        pointer in option::of(prop_oneof![
            ir_name().prop_map(Pointer::IrValue),
            ir_name().prop_map(Pointer::GlobalCallEntry),
            slot().prop_map(Pointer::StackObject),
            text().prop_map(Pointer::Custom),
            Just(Pointer::Got),
        ]),
        offset in any::<i64>(),
        attributes in vec(prop_oneof![
            (0..64_u32).prop_map(|shift| MemoryAttribute::Align(1 << shift)),
            any::<u32>().prop_map(MemoryAttribute::AddressSpace),
        ], 0..3),
    ) -> MemoryOperand {
        let flags = if flags.contains(MemoryFlags::STORE) { flags } else { flags | MemoryFlags::LOAD };
        let offset = if pointer.is_some() { offset } else { 0 };
        MemoryOperand { flags, target_flags, sync_scope, ordering, failure_ordering: None, size, pointer, offset, attributes }
    }
}

prop_compose! {
    fn instruction()(
        flags in any::<u32>().prop_map(InstructionFlags::from_bits_truncate),
        operands in vec(operand(), 0..5),
        attachments in vec(prop_oneof![
            text().prop_map(Attachment::PreInstrSymbol),
            any::<u32>().prop_map(Attachment::DebugInstrNumber),
            any::<u32>().prop_map(|id| Attachment::DebugLocation(Metadata::Node(id))),
        ], 0..2),
        memory in vec(memory(), 0..2),
        bundled in any::<bool>(),
        comments in prop::sample::subsequence(vec![Comment::Before("; CHECK: {".into()), Comment::After("; }".into())], 0..=2),
    ) -> Instruction {
        Instruction { flags, attachments, memory, bundled, comments, ..Instruction::new("OP", operands) }
    }
}

prop_compose! {
    fn block()(
        name in option::of(word()),
        attributes in vec(prop_oneof![
            ir_name().prop_map(BlockAttribute::IrBlock),
            Just(BlockAttribute::LandingPad),
            any::<(u32, Option<u32>)>().prop_map(|(base, clone)| BlockAttribute::Id(base, clone)),
        ], 0..3),
        successors in option::of(vec((0..IDS, any::<Option<u32>>()).prop_map(|(block, probability)| Successor { block, probability }), 0..3)),
        live_ins in vec((word(), any::<Option<u64>>()).prop_map(|(register, lanes)| LiveIn { register, lanes }), 0..3),
        mut instructions in vec(instruction(), 0..4),
    ) -> Block {
        if let Some(first) = instructions.first_mut() {
            first.bundled = false;
        }
        Block { name, attributes, successors, live_ins, instructions, ..Block::default() }
    }
}

fn mapping(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Mapping> {
    vec((text(), value), 0..3).prop_map(|entries| {
        let mut mapping = Mapping::default();
        entries
            .into_iter()
            .for_each(|(key, value)| mapping.set(&key, value));
        mapping
    })
}

fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![any::<i64>().prop_map_into(), text().prop_map(Value::Quoted)];
    scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::Sequence),
            mapping(inner).prop_map_into()
        ]
    })
}

prop_compose! {
    fn function()(
        name in text(),
        properties in mapping(value()),
        object in (option::of(text()), any::<(Option<i64>, Option<u64>)>(), mapping(value())),
        constant in text(),
        blocks in vec(block(), IDS as usize),
    ) -> Function {
        let (object_name, (offset, size), other) = object;
        let object = |id| StackObject { id, name: object_name.clone(), offset, size, other: other.clone(), ..StackObject::default() };
        let tables = (0..IDS).map(|id| JumpTable { id, blocks: (0..id).collect(), ..JumpTable::default() });
        Function {
            properties,
            stack: (0..IDS).map(object).collect(),
            fixed_stack: (0..IDS).map(|id| StackObject::new(id, 8, 8)).collect(),
            constants: (0..IDS).map(|id| Constant { id, value: constant.clone(), ..Constant::default() }).collect(),
            jump_tables: Some(JumpTables { kind: "inline".into(), tables: tables.collect() }),
            blocks: (0..).zip(blocks).map(|(number, block)| Block { number, ..block }).collect(),
            ..Function::new(name)
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn parsing_undoes_printing(functions in vec(function(), 1..3)) {
        let module = Module::new(functions);
        let text = module.to_string();
        prop_assert_eq!(Module::parse(&text), Ok(module), "{}", text);
    }
}
