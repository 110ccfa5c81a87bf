//! The peer's inputs: functions from `llvm-stress`.

use std::path::Path;
use std::process::Command;

use mirfuzz_generator::Target;

pub(crate) fn function(program: &Path, seed: u64, target: Target) -> String {
    let output = Command::new(program).arg(format!("-seed={seed}")).output();
    let module = String::from_utf8(output.unwrap().stdout).unwrap();
    let function = module
        .lines()
        .skip_while(|line| !line.starts_with("define"));
    let adapt = |line: &str| match line.split_once(" = alloca ") {
        // AMDGPU has its stack in an address space of its own.
        Some((name, rest)) if target.name() == "amdgpu" => format!(
            "{name}.slot = alloca {rest}, addrspace(5)\n\
             {name} = addrspacecast ptr addrspace(5) {name}.slot to ptr\n"
        ),
        _ => format!("{line}\n"),
    };
    function.map(adapt).collect()
}
