.arch_extension simd
.globl mirfuzz_system, mirfuzz_enter, mirfuzz_leave, mirfuzz_restore, mirfuzz_stubs
.text
.macro transfer op, base
  ldr x30, =\base
  .set slot, 0
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    \op x\n, [x30, slot]
    .set slot, slot + 16
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \op q\n, [x30, slot]
    .set slot, slot + 16
  .endr
.endm
mirfuzz_system:
  mov x8, x6
  svc 0
mirfuzz_restore:
  ret
mirfuzz_enter:
  msr fpcr, xzr
  ldr x0, =mirfuzz_stack
  ldr x0, [x0]
  mov sp, x0
  transfer ldr, mirfuzz_inputs
  ldr x30, =mirfuzz_entry
  ldr x30, [x30]
  blr x30
  transfer str, mirfuzz_registers
  mov x0, sp
  ldr x1, =mirfuzz_second
  str x0, [x1]
  mov x0, 0
mirfuzz_leave:
  ldr x1, =mirfuzz_running
  str xzr, [x1]
  ldr x1, =mirfuzz_top
  mov sp, x1
  bl mirfuzz_finish
stub:
  ldr x17, =mirfuzz_caller
  str x30, [x17, 8]
  mov x30, sp
  str x30, [x17]
  transfer str, mirfuzz_registers
  ldr x0, =mirfuzz_top
  mov sp, x0
  mov x0, x16
  bl mirfuzz_called
  transfer ldr, mirfuzz_registers
  ldr x17, =mirfuzz_caller
  ldp x16, x30, [x17]
  mov sp, x16
  ret
.ltorg
.balign 16
mirfuzz_stubs:
  .set number, 0
  .rept 64
    mov x16, number
    b stub
    .balign 16
    .set number, number + 1
  .endr
