//! A typed model of LLVM's Machine IR, with its parser and printer.
