export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: demo test lint bench

demo:
	scripts/setup.sh run
	cargo run --release --locked -- fuzz --time 60s --serve

test:
	scripts/setup.sh test
	cargo test --workspace --locked

lint:
	scripts/setup.sh lint
	scripts/lint.sh

bench:
	scripts/setup.sh test
	cargo bench --workspace --locked --bench '*'
