//! How much slower than a release a build is. A debug build needs that much more time.

use super::discover::QUERY_TIME;
use crate::{Args, Error, Language, Llvm};

const FUNCTIONS: usize = 24;
/// The CPU time that the passes of a release build take on them, on a modest machine.
const RELEASE_SECONDS: f64 = 0.025;
/// Below this, the difference is one of machines or back ends.
const LEAST: f64 = 3.0;
const MOST: f64 = 30.0;

impl Llvm {
    /// 1 for an optimized build, and for one that cannot be measured.
    pub fn slowdown(&self) -> u32 {
        *self.known.slowdown.get_or_init(|| {
            let measured = self.cached("slowdown", &[], || {
                let ratio = self.seconds_in_passes()? / RELEASE_SECONDS;
                Ok::<_, Error>(vec![if ratio < LEAST {
                    1
                } else {
                    ratio.min(MOST) as u8
                }])
            });
            let measured = measured.ok().and_then(|bytes| bytes.first().copied());
            measured.map_or(1, u32::from)
        })
    }

    /// By LLVM's own clock, which counts CPU time, and so is not misled by a busy machine.
    fn seconds_in_passes(&self) -> Result<f64, Error> {
        let function = |number| {
            format!(
                "define i32 @f{number}(i32 %a, i32 %b) {{\n%c = add i32 %a, %b\n\
                 %d = xor i32 %c, {number}\nret i32 %d\n}}\n"
            )
        };
        let input: String = (0..FUNCTIONS).map(function).collect();
        let backend = self.architectures().first().cloned().unwrap_or_default();
        let args = Args::new([&format!("-march={backend}"), "-time-passes"]);
        let finished = self.run(&args, Language::Ir, &input, QUERY_TIME)?;
        let totals = finished.stderr.split("Total Execution Time: ").skip(1);
        let seconds = totals.filter_map(|rest| rest.split(' ').next()?.parse().ok());
        Ok(seconds.fold(0.0, f64::max))
    }
}
