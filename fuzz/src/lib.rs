//! Connects libFuzzer to `mirfuzz_harness::guided`.

mod counters;
mod text;

use std::sync::{LazyLock, Mutex, OnceLock};

use libfuzzer_sys::arbitrary::{self, Arbitrary, Unstructured};
use mirfuzz_harness::Error;
pub use mirfuzz_harness::guided::FuzzTarget;
use mirfuzz_harness::guided::{Fuzzer, Guidance, Settings};
pub use text::Text;

/// Defines a fuzz target that runs LLVM.
#[macro_export]
macro_rules! llvm_target {
    ($target:expr) => {
        libfuzzer_sys::fuzz_target!(init: $crate::choose($target), |batch: $crate::Batch| batch.run());
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
            $crate::mutate(data, size, room, seed)
        });
    };
}

static TARGET: OnceLock<FuzzTarget> = OnceLock::new();
static FUZZER: LazyLock<Mutex<Fuzzer>> =
    LazyLock::new(|| Mutex::new(or_exit(Settings::from_environment().and_then(fuzzer))));

pub fn choose(target: FuzzTarget) {
    TARGET.get_or_init(|| target);
}

fn fuzzer(settings: Settings) -> Result<Fuzzer, Error> {
    Fuzzer::new(*TARGET.wait(), settings)
}

pub fn mutate(data: &mut [u8], size: usize, room: usize, seed: u32) -> usize {
    let mut fuzzer = FUZZER.lock().unwrap();
    let child = fuzzer.mutate(&data[..size], room, seed.into());
    data[..child.len()].copy_from_slice(&child);
    child.len()
}

/// The input of the targets that run LLVM.
pub struct Batch(Vec<u8>);

impl Batch {
    pub fn run(&self) {
        let mut fuzzer = FUZZER.lock().unwrap();
        let outcome = or_exit(fuzzer.run(&self.0));
        for failure in &outcome.failures {
            eprintln!("LLVM fails: {failure}");
        }
        if !outcome.failures.is_empty() && !fuzzer.keeps_going() {
            std::process::abort();
        }
        counters::report(&outcome.blocks);
    }
}

impl Arbitrary<'_> for Batch {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Batch(bytes.bytes(bytes.len())?.to_vec()))
    }
}

/// What `cargo fuzz fmt` prints.
impl std::fmt::Debug for Batch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut settings = or_exit(Settings::from_environment());
        settings.guidance = Guidance::Off;
        f.write_str(&or_exit(or_exit(fuzzer(settings)).show(&self.0)))
    }
}

/// A missing `llc` is no fault of the input, but libFuzzer would take `exit` for a crash.
fn or_exit<T>(result: Result<T, Error>) -> T {
    unsafe extern "C" {
        safe fn _exit(status: i32) -> !;
    }
    result.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        _exit(2)
    })
}
