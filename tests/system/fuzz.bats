#!/usr/bin/env bats
# The seeded run of tests/fuzz.
load helpers
load scripts

@test "fuzz: every parser keeps its promises on seeded mutations" {
	cd "$BUILD"
	tests/fuzz/run
}

@test "fuzz: the ELF reader of cyccnt.cfg takes a damaged image or says why not" {
	run -0 openocd -c "$NO_PORTS" -f "$CFG" -c "set IMAGE {$FIRMWARE/names-fuzz.elf}; set ROUNDS $((400 * ${CYC_FUZZ_TIMES:-1}))" \
		-f "$TOP/tests/fuzz/elf.tcl" -c shutdown
	assert_contains "$output" "inputs"
}
