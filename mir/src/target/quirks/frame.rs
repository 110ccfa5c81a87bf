//! What the few instructions mean with which back ends build their frames.

/// "The sum" is that of the registers that it reads and of its first immediate, times a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameAction {
    Copy,
    /// Gives the value of its first register in another form, or back in its own.
    Convert,
    /// Makes the sum.
    Add(i32),
    /// The same, and a second immediate shifts the first.
    AddShifted(i32),
    /// Adds a multiple of `vscale`.
    AddVectors(i32),
    /// The first register times this, and the second.
    AddMultiple(i32),
    Subtract,
    /// Clears the low bits of an address.
    Align,
    Or,
    ShiftLeft,
    Multiply,
    /// Makes this many times `vscale`.
    VectorLength(i32),
    /// Makes the address in x86's five operands.
    Address,
    /// Accesses the sum of its base and the offset after that.
    Access(i32),
    /// The same, with the offset first.
    OffsetAccess,
    /// The same, and moves the stack pointer there: before the access, or after it.
    PreIndexed(i32),
    PostIndexed(i32),
    /// Of registers with this many bytes each.
    Push(i32),
    Pop(i32),
    /// Of all registers that it names, at places of the target's own choice.
    SaveAll,
    RestoreAll,
    /// Pushes a record of this many bytes, points its implicit definition there, and makes room for its
    /// immediate below.
    Link(i32),
    /// Gives the stack pointer its value on entry.
    Leave,
    /// The same, though it does not name the stack pointer.
    CloseWindow,
    /// Leaves the stack pointer alone, though it says otherwise.
    Stay,
    /// Adds its immediate, times a scale, to the stack pointer. That is the result too, if it has no other.
    FromStack(i32),
}
