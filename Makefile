export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: demo test test-fuzz test-package lint bench

demo:
	scripts/setup.sh run
	cargo run --release --locked -- fuzz --target x86_64,aarch64 --time 60s --serve

test:
	scripts/setup.sh test
	cargo test --workspace --locked

test-fuzz:
	scripts/setup.sh fuzz
	cargo test --workspace --locked --test cargo_fuzz

test-package:
	scripts/setup.sh test
	scripts/check-package.sh archives
	scripts/check-package.sh git

lint:
	scripts/setup.sh lint
	scripts/lint.sh

bench:
	scripts/setup.sh test
	scripts/setup.sh fuzz
	cargo bench --workspace --locked --bench '*'
