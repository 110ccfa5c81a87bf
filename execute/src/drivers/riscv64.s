.option push
.option arch, +d, +v
.weak _start
.globl print, scan, run, clobber
.bss
.balign 16
frame: .zero 224
.text
.macro each integer, float, base
  .set slot, 16
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \integer s\n, slot(\base)
    \float fs\n, slot + 96(\base)
    .set slot, slot + 8
  .endr
.endm
_start:
  call main
  li a7, 93
  ecall
print:
  mv a2, a1
  mv a1, a0
  li a0, 1
  li a7, 64
  ecall
  ret
scan:
  mv a2, a1
  mv a1, a0
  li a0, 0
  li a7, 63
  ecall
  ret
run:
  lla t0, frame
  sd sp, 0(t0)
  sd a1, 8(t0)
  sd ra, 216(t0)
  each sd, fsd, t0
  each ld, fld, a1
  mv t1, a0
  jalr t1
  lla t0, frame
  ld t1, 0(t0)
  ld a1, 8(t0)
  ld t2, 8(a1)
  add t2, t2, sp
  sub t2, t2, t1
  sd t2, 8(a1)
  mv sp, t1
  each sd, fsd, a1
  each ld, fld, t0
  ld ra, 216(t0)
  ret
clobber:
  vsetvli t0, zero, e8, m8, ta, ma
  .irp n, 0, 8, 16, 24
    vmv.v.i v\n, -7
  .endr
  .irp r, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6
    li \r, -77
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    fcvt.d.w fa\n, t0
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    fcvt.d.w ft\n, t0
  .endr
  ret
.option pop
