%pair = type { i32, i32, i32, i32, i32 }
@counter = external global i32
@table = internal constant [3 x i16] [i16 1, i16 -2, i16 3]

declare i32 @outside(i8 signext, ptr, ptr byval(%pair))
declare double @llvm.floor.f64(double)

define signext i8 @arithmetic(i8 %a, i7 %b) {
  %c = zext i7 %b to i32
  %d = lshr i32 %c, 4
  %e = trunc i32 %d to i8
  %s = ashr i8 %a, 1
  %r = xor i8 %s, %e
  ret i8 %r
}

define ptr @memory(ptr %p, i32 %i) {
  %q = load ptr, ptr %p
  %place = getelementptr [3 x i16], ptr @table, i32 0, i32 %i
  %w = load i16, ptr %place
  store i16 %w, ptr %q
  store i32 %i, ptr @counter
  ret ptr %place
}

define i32 @calls(ptr %callback, ptr %pair, i32 %kept) {
  %a = call i32 @outside(i8 signext 5, ptr @counter, ptr byval(%pair) %pair)
  %b = call i32 %callback(i32 %a)
  %r = add i32 %b, %kept
  ret i32 %r
}

define { <4 x i32>, float } @vectors(<4 x i32> %v, <4 x i8> %narrow, float %x) {
  %mask = icmp slt <4 x i8> %narrow, zeroinitializer
  %w = select <4 x i1> %mask, <4 x i32> %v, <4 x i32> <i32 1, i32 2, i32 3, i32 poison>
  %y = fneg float %x
  %a = insertvalue { <4 x i32>, float } poison, <4 x i32> %w, 0
  %r = insertvalue { <4 x i32>, float } %a, float %y, 1
  ret { <4 x i32>, float } %r
}

define void @nothing() {
  ret void
}

define i64 @library.division(i64 %a, i64 %b) {
  %r = sdiv i64 %a, %b
  ret i64 %r
}

define double @library.mathematics(double %a, double %b) {
  %c = frem double %a, %b
  %r = call double @llvm.floor.f64(double %c)
  ret double %r
}
