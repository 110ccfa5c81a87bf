.weak _start
.globl print, scan, run, clobber
.lcomm frame, 8
.text
_start:
  call main
  mov %eax, %ebx
  mov $1, %eax
  int $0x80
print:
  push %ebx
  mov $4, %eax
  mov $1, %ebx
  mov 8(%esp), %ecx
  mov 12(%esp), %edx
  int $0x80
  pop %ebx
  ret
scan:
  push %ebx
  mov $3, %eax
  mov $0, %ebx
  mov 8(%esp), %ecx
  mov 12(%esp), %edx
  int $0x80
  pop %ebx
  ret
run:
  mov 4(%esp), %eax
  mov 8(%esp), %ecx
  .set slot, 16
  .irp r, ebx, ebp, esi, edi
    push %\r
    mov slot(%ecx), %\r
    .set slot, slot + 8
  .endr
  sub $12, %esp
  mov %esp, frame
  mov %ecx, frame + 4
  call *%eax
  mov frame + 4, %ecx
  sub frame, %esp
  add %esp, 8(%ecx)
  mov frame, %esp
  add $12, %esp
  .irp r, edi, esi, ebp, ebx
    .set slot, slot - 8
    mov %\r, slot(%ecx)
    pop %\r
  .endr
  ret
clobber:
  mov $-77, %eax
  mov $-77, %ecx
  mov $-77, %edx
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    pcmpeqd %xmm\n, %xmm\n
  .endr
  ret
