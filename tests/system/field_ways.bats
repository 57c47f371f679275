#!/usr/bin/env bats
# The field cases in which the link matters, again through the other back ends.
load helpers

# field_cases WAY NUMBERS
field_cases() {
	env -i PATH="${PATH#*"$BATS_LIBEXEC":}" HOME="$HOME" CYC_BUILD="$BUILD" CYC_WAY="$1" \
		bats --filter "^field ($2):" "$BATS_TEST_DIRNAME/field_cases.bats"
}

# In parts, so that each stays far below a test's time limit.
@test "field cases 2 to 10 through a J-Link" {
	field_cases jlink '2|4|8|9|10'
}

@test "field cases 11 to 17 through a J-Link" {
	field_cases jlink '11|12|15|17'
}

@test "field cases 18 to 23 through a J-Link" {
	field_cases jlink '18|19|20|22|23'
}

@test "field cases through an ST-Link" {
	field_cases stlink '9|17|19'
}

@test "field cases 2 and 3 through OpenOCD" {
	field_cases openocd '2|3'
}

@test "field cases 8 and 9 through OpenOCD" {
	field_cases openocd '8|9'
}

@test "field cases 12 to 20 through OpenOCD" {
	field_cases openocd '12|15|20'
}
