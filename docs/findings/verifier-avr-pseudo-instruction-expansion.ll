; RUN: llc -mtriple=avr -mcpu=atmega328p -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: AVR pseudo instruction expansion pass: Using an undefined physical register
; LLVM: 23.1.1
define void @f29() {
entry:
  %v3 = freeze i16 poison
  store i16 %v3, ptr null, align 2
  ret void
}
