#!/usr/bin/env bats
# The field cases in which the link matters, again through the other back ends.
load helpers

# field_cases WAY NUMBERS
field_cases() {
	env -i PATH="${PATH#*"$BATS_LIBEXEC":}" HOME="$HOME" CYC_BUILD="$BUILD" CYC_WAY="$1" \
		bats --filter "^field ($2):" "$BATS_TEST_DIRNAME/field_cases.bats"
}

@test "field cases through a J-Link" {
	field_cases jlink '2|4|8|9|10|11|12|15|17|18|19|20|22|23'
}

@test "field cases through an ST-Link" {
	field_cases stlink '9|17|19'
}

@test "field cases through OpenOCD" {
	field_cases openocd '2|3|8|9|12|15|20'
}
