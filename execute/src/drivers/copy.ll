define internal ptr @driver.copy(ptr %to, ptr %from, i32 %length) nounwind {
entry:
  br label %test
test:
  %index = phi i32 [ 0, %entry ], [ %next, %byte ]
  %more = icmp ult i32 %index, %length
  br i1 %more, label %byte, label %done
byte:
  %source = getelementptr i8, ptr %from, i32 %index
  %target = getelementptr i8, ptr %to, i32 %index
  %value = load volatile i8, ptr %source
  store volatile i8 %value, ptr %target
  %next = add i32 %index, 1
  br label %test
done:
  ret ptr %to
}

; Callers need it for `byval`, and it spares most programs the C library.
define weak ptr @memcpy(ptr %to, ptr %from, ${WORD} %size) nounwind {
  %whole = zext ${WORD} %size to i128
  %length = trunc i128 %whole to i32
  %same = call ptr @driver.copy(ptr %to, ptr %from, i32 %length)
  ret ptr %same
}
