//! Bitcode as text, by `llc` itself, since a build tree may have no `llvm-dis`.

use super::discover::QUERY_TIME;
use super::run::Start;
use crate::{Args, Boundary, Error, Language, Llvm};

/// The first pass of every pipeline at `-O0`.
const FIRST_PASS: &str = "pre-isel-intrinsic-lowering";

impl Llvm {
    /// Whether a file starts as bitcode does, bare or in Darwin's wrapper.
    pub fn is_bitcode(bytes: &[u8]) -> bool {
        bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
    }

    /// The IR in `bitcode`, or what `llc` says against it.
    pub fn disassemble(
        &self,
        args: &Args,
        bitcode: &[u8],
    ) -> Result<Result<String, String>, Error> {
        let target = args.target().without(&["mcpu", "mattr"]);
        let args = target.with("-O0").stopping(Boundary::Before(FIRST_PASS));
        let time = QUERY_TIME * self.slowdown();
        let finished = self.run_as(Start::Plain, &args, Language::Ir, bitcode, time)?;
        if !finished.succeeded() {
            return Ok(Err(finished.complaint()));
        }
        // The module is the first YAML document, indented by two.
        let output = finished.stdout_text();
        let module = output.lines().skip(1).take_while(|line| *line != "...");
        Ok(Ok(module
            .flat_map(|line| [line.get(2..).unwrap_or_default(), "\n"])
            .collect()))
    }
}
