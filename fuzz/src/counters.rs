//! Shows libFuzzer the blocks of LLVM, in place of those of our own code.

use std::sync::atomic::{AtomicU8, Ordering};

/// libFuzzer tells 2^21 features apart, and a counter has one for each of these values.
const VALUES: [u8; 8] = [1, 2, 3, 4, 8, 16, 32, 128];
const COUNT: usize = (1 << 21) / VALUES.len();

#[repr(align(64))]
struct Counters([AtomicU8; COUNT]);

/// libFuzzer clears these before each input, and reads them after it.
#[used]
#[cfg_attr(
    target_os = "linux",
    unsafe(link_section = "__libfuzzer_extra_counters")
)]
static COUNTERS: Counters = Counters([const { AtomicU8::new(0) }; COUNT]);

pub(crate) fn report(blocks: &[u32]) {
    for &block in blocks {
        let (value, counter) = (block as usize / COUNT, block as usize % COUNT);
        COUNTERS.0[counter].store(VALUES[value % VALUES.len()], Ordering::Relaxed);
    }
    #[cfg(all(fuzzing, target_os = "linux"))]
    forget_our_own();
}

/// Over a whole batch our own counters wrap around, and their noise would fill the corpus.
#[cfg(all(fuzzing, target_os = "linux"))]
fn forget_our_own() {
    unsafe extern "C" {
        static mut __start___sancov_cntrs: u8;
        static mut __stop___sancov_cntrs: u8;
    }
    let start = &raw mut __start___sancov_cntrs;
    let end = &raw mut __stop___sancov_cntrs;
    // SAFETY: the linker puts these two around the counters, which are plain bytes.
    unsafe { start.write_bytes(0, end.addr() - start.addr()) };
}
