mod execution;
mod support;
mod value_flow;
