# Shared by the tests of reports, recordings and gates.

# fake OUT.cyc [IMAGE] < SCRIPT: see tests/recordings/fake-run.c.
fake() {
	"$BUILD/tests/recordings/fake-run" "$@"
}

# repeat COUNT LINE
repeat() {
	awk -v count="$1" -v line="$2" 'BEGIN { while (count--) print line }'
}

# fake_timing FILE [DROP_CAUSE]: 96 clean calls of 1,180 cycles, 4 interrupted ones of 1,260, and one drop.
fake_timing() {
	{
		printf '%s\n' 'clock|168000000' 'timing|crc32' 'halts|200|310000000' "drop|${2:-0}"
		repeat 96 'call|1180'
		repeat 4 'interrupted|1260'
		printf '%s\n' slice slice
	} | fake "$1" "$DEMO"
}

# 10,000 samples: crc32 30%, pid_step 10%, pwm_update (in RAM) 5%, a ROM 5%, asleep 50%.
fake_profile() {
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		printf '%s\n' 'pc|200|crc32|32' 'pc|100|crc32|0' 'pc|100|pid_step' 'pc|50|pwm_update' \
			'pc|50|0x1fff0100' 'asleep|500' slice
	done | fake "$1" "$DEMO"
}

address_of() {
	arm-none-eabi-nm "$DEMO" | awk -v name="$1" '$3 == name { print "0x" $1 }'
}
