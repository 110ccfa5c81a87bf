//! The meaning of each instruction that is no terminator.

use num_bigint::BigInt;
use smallvec::smallvec;

use super::machine::{Machine, required};
use super::memory::is_in_arena;
use super::real::Real;
use super::{Evaluated, Event, Lane, Lanes, Stop, integer, intrinsics, unsupported};
use crate::{
    Access, Attribute, Attributes, BinaryOp, CastOp, Flags, Instruction, Int, IntPredicate, Op,
    Type,
};

/// The lane `index` of an operand. A scalar stands for itself in every lane.
pub(super) fn lane(lanes: &[Lane], index: usize) -> &Lane {
    lanes
        .get(if lanes.len() == 1 { 0 } else { index })
        .unwrap_or(&Lane::Poison)
}

impl<'r, 'm> Machine<'r, 'm> {
    pub(super) fn real_of(&self, ty: &Type, flags: Flags) -> Evaluated<Real<'r>> {
        match ty.format() {
            Some(format) => Ok(self.real(format, flags)),
            None => unsupported(format_args!("floating-point operations on {ty}")),
        }
    }

    /// The width of a scalar or of a lane.
    pub(super) fn width(&self, ty: &Type) -> Evaluated<u32> {
        match self.layout().width(ty) {
            0 => unsupported(format_args!("arithmetic on {ty}")),
            width => Ok(width),
        }
    }

    pub(super) fn step(&mut self, instruction: &'m Instruction) -> Evaluated<Lanes> {
        let Instruction {
            ty, op, operands, ..
        } = instruction;
        if let Op::Call(call) = op {
            return self.call(instruction, call);
        }
        let (flags, count) = (instruction.flags, self.lanes(ty)?);
        let mut values = smallvec::SmallVec::<[Lanes; 3]>::new();
        for operand in operands {
            values.push(self.operand(operand)?);
        }
        let first = operands.first().map_or(ty, |operand| &operand.ty);
        if matches!(op, Op::Binary(BinaryOp::Sub | BinaryOp::Xor) | Op::ICmp(_))
            && self.are_one_frozen_value(instruction)
        {
            values.fill(smallvec![Int::zero(self.width(first)?).into()]);
        }
        let each = |operation: &dyn Fn(usize) -> Lane| Ok((0..count).map(operation).collect());
        match (op, &values[..]) {
            (Op::Binary(op), [a, b]) => {
                let width = self.width(ty)?;
                (0..count)
                    .map(|i| integer::binary(*op, flags, width, lane(a, i), lane(b, i)))
                    .collect()
            }
            (Op::Float(op), [a, b]) => {
                let real = self.real_of(ty, flags)?;
                each(&|i| real.binary(*op, lane(a, i), lane(b, i)))
            }
            (Op::FNeg, [a]) => {
                let real = self.real_of(ty, flags)?;
                each(&|i| real.with_sign(lane(a, i), lane(a, i), true))
            }
            (Op::Cast(CastOp::BitCast), [a]) => Ok(Lane::regroup(
                a,
                self.width(first)?,
                self.width(ty)?,
                self.layout().is_big_endian,
            )),
            (Op::Cast(op), [a]) => a
                .iter()
                .map(|one| self.cast(*op, flags, (first, ty), one))
                .collect(),
            (Op::ICmp(_) | Op::FCmp(_), [a, b]) => self.comparison(instruction, count, a, b),
            (Op::Select, [condition, a, b]) => {
                let widths = self
                    .layout()
                    .lane_types(ty)
                    .into_iter()
                    .map(|ty| self.layout().width(ty));
                let choose =
                    |(i, width)| integer::select(width, lane(condition, i), lane(a, i), lane(b, i));
                let mut lanes = widths.enumerate().map(choose).collect();
                if !flags.is_empty() {
                    // LLVM's back ends take these flags to speak of both arms.
                    let mut arms = [a.clone(), b.clone()];
                    arms.iter_mut().for_each(|arm| self.relax(ty, flags, arm));
                    self.relax(ty, flags, &mut lanes);
                    for (i, own) in lanes.iter_mut().enumerate() {
                        if (0..2).any(|arm| *lane(&arms[arm], i) == Lane::Poison) {
                            *own = Lane::Poison;
                        }
                    }
                }
                Ok(lanes)
            }
            (Op::Freeze, [a]) => {
                let types = self.layout().lane_types(ty);
                each(&|i| integer::freeze(self.layout().width(types[i]), &a[i]))
            }
            (Op::ExtractElement, [vector, index]) => {
                let found = index_of(lane(index, 0)).and_then(|index| vector.get(index));
                Ok(smallvec![found.cloned().unwrap_or(Lane::Poison)])
            }
            (Op::InsertElement, [vector, element, index]) => {
                let index = index_of(lane(index, 0)).filter(|&index| index < count);
                each(&|i| {
                    index.map_or(Lane::Poison, |index| {
                        lane(if i == index { element } else { vector }, i).clone()
                    })
                })
            }
            (Op::ShuffleVector, [a, b, mask]) => each(&|i| {
                let found = index_of(lane(mask, i))
                    .and_then(|index| a.get(index).or_else(|| b.get(index - a.len())));
                found.cloned().unwrap_or(Lane::Poison)
            }),
            (Op::ExtractValue(path), [whole]) => Ok(whole
                .iter()
                .skip(self.first_lane(first, path))
                .take(count)
                .cloned()
                .collect()),
            (Op::InsertValue(path), [whole, part]) => {
                let start = self.first_lane(ty, path);
                each(&|i| {
                    i.checked_sub(start)
                        .and_then(|index| part.get(index))
                        .unwrap_or(&whole[i])
                        .clone()
                })
            }
            (Op::Alloca { element, align }, number) => {
                let number = number
                    .first()
                    .map(|number| required(number.first(), "an alloca of an undefined size"));
                let number = number
                    .transpose()?
                    .map_or(Some(1), Int::to_u64)
                    .unwrap_or(u64::MAX);
                let alignment = align.unwrap_or_else(|| self.layout().alignment(element));
                let is_scoped = instruction
                    .result
                    .as_deref()
                    .is_some_and(|name| self.program.scoped.contains(name));
                let size = self.layout().size(element).saturating_mul(number);
                let address = self.memory.allocate(size, alignment, !is_scoped);
                if self.memory.has_room() {
                    Ok(smallvec![address])
                } else {
                    Err(Stop::TooLong)
                }
            }
            (Op::Load(access), [address]) => {
                let alignment = self.begin_access(instruction, access, ty);
                let mut lanes = self.load(
                    ty,
                    lane(address, 0),
                    alignment,
                    instruction.result.as_deref(),
                )?;
                self.constrain_by_metadata(instruction, &mut lanes)?;
                Ok(lanes)
            }
            (Op::Store(access), [value, address]) => {
                let alignment = self.begin_access(instruction, access, first);
                self.store(first, value, lane(address, 0), alignment)
                    .map(|()| Lanes::new())
            }
            (Op::CmpXchg(access, _), [address, expected, new]) => {
                let (ty, address) = (&operands[1].ty, lane(address, 0));
                let alignment = self.begin_access(instruction, access, ty);
                let old = lane(&self.load(ty, address, alignment, None)?, 0).clone();
                self.hint(&old);
                let equal = integer::compare(
                    IntPredicate::Eq,
                    Flags::empty(),
                    self.width(ty)?,
                    &old,
                    lane(expected, 0),
                );
                let is_equal = !required(Some(&equal), "a cmpxchg of undefined values")?.is_zero();
                self.note(instruction, is_equal.into());
                // A weak one may fail all the same.
                let success = if is_equal && flags.contains(Flags::WEAK) {
                    Lane::any(1)
                } else {
                    equal
                };
                let stored = integer::select(self.width(ty)?, &success, lane(new, 0), &old);
                self.store(ty, &[stored], address, alignment)
                    .map(|()| smallvec![old, success])
            }
            (Op::AtomicRmw(access, operation), [address, value]) => {
                let alignment = self.begin_access(instruction, access, ty);
                let old = self.load(ty, lane(address, 0), alignment, None)?;
                let new = (0..count).map(|i| {
                    intrinsics::updated(self, operation, ty, lane(&old, i), lane(value, i))
                });
                let new = new.collect::<Evaluated<Lanes>>()?;
                self.store(ty, &new, lane(address, 0), alignment)
                    .map(|()| old)
            }
            (Op::GetElementPtr(source), [base, indices @ ..]) => {
                let own = |i| {
                    self.element_address(
                        instruction,
                        source,
                        lane(base, i),
                        indices.iter().map(move |index| lane(index, i)),
                    )
                };
                (0..count).map(own).collect()
            }
            (Op::Fence(_) | Op::DebugRecord(_), _) => Ok(Lanes::new()),
            _ => unsupported(format_args!("`{}`", instruction.opcode())),
        }
    }

    fn comparison(
        &mut self,
        instruction: &Instruction,
        count: usize,
        a: &[Lane],
        b: &[Lane],
    ) -> Evaluated<Lanes> {
        let (ty, flags) = (&instruction.operands[0].ty, instruction.flags);
        let lanes = (0..count).map(|i| match instruction.op {
            Op::FCmp(predicate) => {
                Ok(self
                    .real_of(ty, flags)?
                    .compare(predicate, lane(a, i), lane(b, i)))
            }
            Op::ICmp(predicate) => Ok(integer::compare(
                predicate,
                flags,
                self.width(ty)?,
                lane(a, i),
                lane(b, i),
            )),
            _ => Ok(Lane::Poison),
        });
        let lanes = lanes.collect::<Evaluated<Lanes>>()?;
        for (way, truth) in [false, true].into_iter().enumerate() {
            if lanes.contains(&truth.into()) {
                self.note(instruction, way);
            }
        }
        [a, b]
            .into_iter()
            .for_each(|operand| self.hint(lane(operand, 0)));
        Ok(lanes)
    }

    pub(super) fn cast(
        &self,
        op: CastOp,
        flags: Flags,
        (from, to): (&Type, &Type),
        lane: &Lane,
    ) -> Evaluated<Lane> {
        use CastOp::*;
        let widths = (self.width(from)?, self.width(to)?);
        Ok(match op {
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr | BitCast => {
                integer::resize(flags, widths, op == SExt, lane)
            }
            FpTrunc | FpExt => self
                .real_of(from, flags)?
                .converted(self.real_of(to, flags)?.format, lane),
            FpToUi | FpToSi => {
                self.real_of(from, flags)?
                    .to_integer(widths.1, op == FpToSi, false, lane)
            }
            UiToFp | SiToFp => self.real_of(to, flags)?.of_integer(op == SiToFp, lane),
            AddrSpaceCast => return unsupported("`addrspacecast`"),
        })
    }

    /// Where the lanes of a member start among those of the whole.
    fn first_lane(&self, mut ty: &Type, path: &[u32]) -> usize {
        let (layout, mut start) = (self.layout(), 0u64);
        for &index in path {
            start = start.saturating_add(match ty {
                Type::Struct { fields, .. } => fields
                    .iter()
                    .take(index as usize)
                    .map(|field| layout.lanes(field))
                    .sum(),
                _ => ty.member(0).map_or(0, |element| {
                    layout.lanes(element).saturating_mul(index.into())
                }),
            });
            ty = ty.member(index.into()).unwrap_or(ty);
        }
        start as usize
    }

    /// Notes the access if it is an event, and gives its alignment.
    fn begin_access(&mut self, instruction: &Instruction, access: &Access, ty: &Type) -> u64 {
        let bytes = self.layout().store_size(ty);
        if instruction.is_ordered() {
            let (reads, writes) = (
                !matches!(instruction.op, Op::Store(_)),
                !matches!(instruction.op, Op::Load(_)),
            );
            self.events.push(Event::Access {
                reads,
                writes,
                bytes,
            });
        }
        access.align.unwrap_or_else(|| match instruction.op {
            Op::Load(_) | Op::Store(_) => self.layout().alignment(ty),
            _ => bytes,
        })
    }

    fn element_address<'a>(
        &self,
        instruction: &Instruction,
        source: &Type,
        base: &Lane,
        indices: impl Iterator<Item = &'a Lane>,
    ) -> Evaluated<Lane> {
        let (flags, layout, width) = (
            instruction.flags,
            self.layout(),
            self.width(&instruction.ty)?,
        );
        let is_signed = flags.intersects(Flags::INBOUNDS | Flags::NUSW);
        let (mut ty, mut address) = (None::<&Type>, base.clone());
        for index in indices {
            let Some(index) = index.known() else {
                let is_total = flags.is_empty() && *index != Lane::Poison && *base != Lane::Poison;
                return Ok(if is_total {
                    Lane::any(width)
                } else {
                    Lane::Poison
                });
            };
            let number = index.resized(width, true).value(true);
            let (inner, distance) = match ty {
                Some(whole @ Type::Struct { .. }) => {
                    let field = index.to_u64().unwrap_or(u64::MAX);
                    (
                        whole.member(field),
                        BigInt::from(layout.offset(whole, field)),
                    )
                }
                Some(whole) => (Type::member(whole, 0), &number * layout.offset(whole, 1)),
                None => (Some(source), &number * layout.size(source)),
            };
            ty = Some(inner.unwrap_or(&Type::Void));
            let step = Int::wrapping(width, distance.clone());
            let wraps = step.value(true) != distance || number != index.value(true);
            if !flags.is_empty() && wraps || flags.contains(Flags::NUW) && step.is_negative() {
                return Ok(Lane::Poison);
            }
            let moved = match (&address, step.to_i64()) {
                _ if step.is_zero() => continue,
                (Lane::Address(_) | Lane::Bits(_), Some(step)) => self.displaced(&address, step)?,
                _ if flags.is_empty() && address != Lane::Poison => Lane::any(width),
                _ => Lane::Poison,
            };
            let is_inside = |lane: &Lane| match lane {
                Lane::Address(pointer) => {
                    (0..=self.extent(pointer.place.object).end).contains(&pointer.place.offset)
                }
                _ => lane.known().is_some_and(is_in_arena),
            };
            // Inside an object nothing wraps, and outside it the flags are taken to be broken.
            if (is_signed || flags.contains(Flags::NUW))
                && !(is_inside(&address) && is_inside(&moved))
            {
                return Ok(Lane::Poison);
            }
            address = moved;
        }
        Ok(address)
    }

    /// `!range` and its relatives say what the attributes of those names do.
    pub(super) fn constrain_by_metadata(
        &mut self,
        instruction: &'m Instruction,
        lanes: &mut Lanes,
    ) -> Evaluated<()> {
        let mut attributes = Attributes::default();
        for (kind, node) in &instruction.metadata {
            if [
                "range",
                "align",
                "nonnull",
                "noundef",
                "dereferenceable",
                "nofpclass",
            ]
            .contains(&&**kind)
            {
                let numbers =
                    Vec::from_iter(self.program.numbers(node).iter().map(BigInt::to_string));
                attributes
                    .0
                    .push(Attribute::Applied(kind.clone(), numbers.join(" ").into()));
            }
        }
        self.constrain(&instruction.ty, &attributes, lanes)
    }
}

pub(super) fn index_of(lane: &Lane) -> Option<usize> {
    lane.known()?.to_u64()?.try_into().ok()
}
