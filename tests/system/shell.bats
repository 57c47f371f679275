#!/usr/bin/env bats
# The man pages as man shows them, and bash completion.
load helpers

page() {
	LC_ALL=C.UTF-8 MANWIDTH=200 man --warnings -l "$BUILD/man/$1" 2>&1
}

commands() {
	cyccnt --help | awk '/^  [a-z]/ { print $1 }'
}

options() {
	"$@" --help | awk '/^  (-., |    )?--/ { print ($1 ~ /^--/ ? $1 : $2) }' | tr -d ,
}

# offers LINE: what Tab offers at its end. As in bash, = and : are words of their own.
offers() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	bash -c 'source /usr/share/bash-completion/bash_completion
		source "$BUILD/data/completions/cyccnt"
		compopt() { :; }
		COMP_LINE=$1 COMP_POINT=${#1}
		read -ra COMP_WORDS <<<"$(sed "s/[=:]/ & /g" <<<"$1")"
		[[ $1 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_cyccnt "${COMP_WORDS[0]}"
		printf "%s\n" "${COMPREPLY[@]}" | LC_ALL=C sort -u | paste -sd " "' offers "$1"
}

@test "the man pages have every command, option and configuration key" {
	page cyccnt.1 >cyccnt.txt
	(($(commands | wc -l) >= 13))
	for command in $(commands); do
		grep -qx "   $command" cyccnt.txt || fail "cyccnt.1 lacks $command"
		known=$(options cyccnt "$command")
		for option in $known; do
			grep -qE -- "^ +(-., )?$option( |\$)" cyccnt.txt || fail "cyccnt.1 lacks $command $option"
		done
	done
	for name in cyccntd.8 cyccnt-sim.1; do
		page $name >$name.txt
		known=$("${name%.*}" --help | grep -oE -- '--[a-z][a-z-]*')
		for option in $known; do
			grep -q -- "$option" $name.txt || fail "$name lacks $option"
		done
	done
	page cyccntd.conf.5 >conf.txt
	for section in daemon 'board a'; do
		printf '[%s]\nzzzzzzzzzzzz = 1\n' "$section" >bad.conf
		run -2 cyccntd -c bad.conf --check
		assert_contains "$output" "the keys here are "
		for key in $(tr -d , <<<"${output#*the keys here are }"); do
			grep -qE "^ {7}([a-z_]+, )*$key(,| |\$)" conf.txt || fail "cyccntd.conf.5 lacks $key"
		done
	done
	run -1 grep -E 'troff:|@[a-z]' ./*.txt
}

@test "Tab offers commands, options and their choices" {
	assert_equal "$(offers 'cyccnt ')" "$(commands | LC_ALL=C sort | paste -sd ' ')"
	assert_equal "$(offers 'cyccnt help mea')" measure
	assert_equal "$(offers 'cyccnt measure --')" "$({ options cyccnt measure && echo --help; } | LC_ALL=C sort | paste -sd ' ')"
	assert_equal "$(offers 'cyccnt measure --method ')" "auto halt poll sample trace"
	assert_equal "$(offers 'cyccnt measure --method=p')" poll
	assert_equal "$(offers 'cyccnt report --format j')" "json junit"
	assert_equal "$(offers 'cyccnt diff --format ')" "json markdown text"
	assert_equal "$(offers 'cyccnt sample --by in')" "inlined instruction"
	assert_equal "$(offers 'cyccnt info -p j')" jlink
	assert_equal "$(offers 'cyccnt info -p s')" stlink
	assert_equal "$(offers 'cyccnt info --speed ')" auto
	assert_empty "$(offers 'cyccnt info --clock ')"
	assert_equal "$(offers 'cyccnt measure --by c')" caller
	assert_equal "$(offers 'cyccnt irq --mas')" --masked
	assert_empty "$(offers 'cyccnt measure -n ')"
	assert_equal "$(offers 'cyccntd --ch')" --check
	assert_equal "$(offers 'cyccnt-sim --core m3')" m33
	assert_equal "$(offers 'cyccnt-sim a.elf -- cyccnt measure --meth')" --method
}

@test "Tab offers files, and the image's functions, whose names stay text" {
	# shellcheck disable=SC2016 # the name is the point
	arm-none-eabi-objcopy --redefine-sym 'pid_step=evil$(>ran)' "$DEMO" fw.elf
	touch run.cyc
	assert_equal "$(offers 'cyccnt measure -e f')" fw.elf
	assert_equal "$(offers 'cyccnt report r')" run.cyc
	assert_equal "$(offers 'cyccnt measure -e fw.elf --mask-irq crc3')" crc32
	assert_equal "$(offers 'cyccnt watch -e fw.elf SystemC')" SystemCoreClock
	assert_equal "$(offers 'cyccnt measure -e fw.elf --record SystemC')" SystemCoreClock
	assert_equal "$(offers 'cyccnt tree -e fw.elf crc3')" crc32
	mkdir sources
	assert_equal "$(offers 'cyccnt report --source-dir so')" sources
	assert_equal "$(offers 'cyccnt irq --elf=~/fw.elf TIM2')" TIM2_IRQHandler
	assert_equal "$(offers 'cyccnt sample -e "fw.elf" --annotate crc3')" crc32
	assert_empty "$(offers 'cyccnt measure -e run.cyc crc3')"
	assert_equal "$(offers 'cyccnt measure -e fw.elf ev')" 'evil\$\(\>ran\)'
	[[ ! -e ran ]]
}
