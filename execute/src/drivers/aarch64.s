.arch_extension simd
.weak _start
.globl print, scan, run, clobber
.bss
.balign 16
frame: .zero 192
.text
.macro each op, base
  .set slot, 16
  .irp r, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, d8, d9, d10, d11, d12, d13, d14, d15
    \op \r, [\base, slot]
    .set slot, slot + 8
  .endr
.endm
_start:
  bl main
  mov x8, 93
  svc 0
print:
  mov w2, w1
  mov x1, x0
  mov x0, 1
  mov x8, 64
  svc 0
  ret
scan:
  mov w2, w1
  mov x1, x0
  mov x0, 0
  mov x8, 63
  svc 0
  ret
run:
  ldr x9, =frame
  mov x10, sp
  stp x10, x1, [x9]
  str x30, [x9, 184]
  each str, x9
  each ldr, x1
  mov x9, x0
  blr x9
  ldr x9, =frame
  ldp x10, x1, [x9]
  ldr x11, [x1, 8]
  add x11, sp, x11
  sub x11, x11, x10
  str x11, [x1, 8]
  mov sp, x10
  each str, x1
  each ldr, x9
  ldr x30, [x9, 184]
  ret
clobber:
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
    mov x\n, -77
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    dup v\n\().2d, x1
  .endr
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    mov v\n\().d[1], x1
  .endr
  cmp x0, x1
  ret
.ltorg
