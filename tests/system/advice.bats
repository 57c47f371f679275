#!/usr/bin/env bats
# A message that gives advice is provoked, and the advice is followed. messages.bats has those that take several steps.
# shellcheck disable=SC2154 # set by run
load helpers
load sim

# follows "[SIM_OPTION...] IMAGE" "ARGUMENT..." PHRASE "ARGUMENT...": cyccnt says PHRASE to the first arguments. With the
# second it does not, and gives figures. An option that they add to the same command must be one that it has named.
# ELF stands for the image.
follows() {
	local board first second word elf said
	read -ra board <<<"$1"
	elf=$FIRMWARE/${board[-1]}.elf
	board[-1]=$elf
	read -ra first <<<"$2"
	read -ra second <<<"$4"
	echo "$3"
	STATUS='0|2|3|4' on_board --clock 4MHz "${board[@]}" -- cyccnt "${first[@]/#ELF/$elf}"
	said=$(tr -s ' \n' ' ' <<<"$output $stderr")
	assert_contains "$said" "$3"
	for word in "${second[@]}"; do
		[[ $word != -* || ${first[0]} != "${second[0]}" || " $2 " == *" $word "* ]] || assert_contains "$said" "$word"
	done
	on_board --clock 4MHz "${board[@]}" -- cyccnt "${second[@]/#ELF/$elf}" --format json
	assert_lacks "$output $stderr" "$3"
	assert_json result.json '[.samples?, .timings[]?.count, .irqs[]?.count, .trees[]?.count, .masked[]?.count] | add > 0'
}

M='measure -e ELF --clock 4MHz -n 3'

@test "advice works: give the ELF" {
	follows cases 'measure --clock 4MHz -n 3 leaf' "needs the firmware's symbols" "$M leaf"
	follows cases 'tree --clock 4MHz -n 2 leaf' "-e" 'tree -e ELF --clock 4MHz -n 2 leaf'
	follows cases 'sample -t 100ms --stacks' "--stacks unwinds" 'sample -t 100ms --stacks -e ELF'
	follows rtos 'sample -t 100ms --tasks' "name it with -e" 'sample -t 100ms --tasks -e ELF'
	follows critical 'irq --masked -t 500ms' "--masked needs" 'irq --masked -t 500ms -e ELF'
	follows interrupts 'irq -n 2 SysTick_Handler' "a handler's name needs" 'irq -n 2 SysTick_Handler -e ELF'
	follows '--load-offset 0x8000 cases' "$M leaf" "give --offset" "$M --offset 0x8000 leaf"
}

@test "advice works: reach the probe and the core" {
	follows '--max-swd 1MHz cases' "$M leaf" "lower --speed" "$M --speed 1MHz leaf"
	follows '--probe stlink --max-swd 1MHz cases' "$M leaf" "lower --speed" "$M --speed 1MHz leaf"
	follows '--ap 2 cases' "$M --ap 1 leaf" "leave out --ap" "$M leaf"
	follows '--chip rp2040 cases-v6m' "$M --core 2 leaf" "--core 0 or 1" "$M --core 0 leaf"
	follows '--chip unknown cases' "$M --freeze timers leaf" "leave out --freeze timers" "$M leaf"
}

@test "advice works: a chip that lacks something" {
	follows '--dwt-lock stuck cases' "$M leaf" "'cyccnt sample' still works" 'sample -e ELF -t 100ms'
	follows '--no-pcsr cases' 'sample -e ELF -t 100ms' "'cyccnt measure' still works" "$M leaf"
	follows '--chip unknown --sleep-bus wait sleepy' 'sample -e ELF -t 100ms' "or use 'cyccnt measure'" "$M report"
	follows '--matched never nohalt' "$M --method poll work" "cannot be polled" "$M --method halt work"
	follows '--foreign-watchpoints 3 nohalt' "$M --method poll work" "use --method halt" "$M --method halt work"
	follows '--core m33 --timestamp-error 3 straight' 'irq --clock 4MHz -n 2 --swo 4M SysTick' "leave out --swo" 'irq --clock 4MHz -n 2 SysTick'
}

@test "advice works: use halts" {
	follows '--start-halted nohalt' "$M --method poll work" "the core is halted" "$M --method halt work"
	follows control "$M --swo 4M read_current" "no stack frame" "$M --swo 4M --method halt read_current"
	follows control "$M --method poll read_current" "--method halt" "$M --method halt read_current"
	follows control-motor "$M --reset control_step" "add --method halt" "$M --reset --method halt control_step"
}

@test "advice works: wait longer, or ask for more" {
	follows slow "$M --timeout 5ms slow" " 5 ms" "$M --timeout 60s slow"
	follows cases 'sample -e ELF -t 10us --rate 1' "no sample was taken" 'sample -e ELF -t 200ms --rate 1000'
	follows cases 'tree -e ELF --clock 4MHz -n 1 --max-stops 20 sort_some' "--max-stops raises" 'tree -e ELF --clock 4MHz -n 1 --max-stops 5000 sort_some'
	follows cases 'irq -e ELF --clock 4MHz -n 2 leaf' "time it with 'cyccnt measure'" "$M leaf"
	follows needs "$M --with-irq lengthy" "--freeze timers stops them" "$M --with-irq --freeze timers lengthy"
}

# bats test_tags=realtime
@test "advice works: do not halt" {
	local poll='--no-halt --speed 8MHz'
	follows '--halt-counter runs nohalt' "$M --speed 8MHz work" "runs on in a halt" "$M $poll work"
	follows '--chip unknown --watchdog 300us --latency 500us nohalt' "$M --speed 8MHz work" "watchdog" "$M $poll work"
	follows patience-long 'measure -e ELF --clock 4MHz --speed 8MHz -n 1 polls_long' "figures are too low" "$M $poll polls_long"
	follows needs "$M --speed 8MHz sleeps" "peripherals run on" "$M $poll sleeps"
	follows detours-sleeponexit "$M TIM2_IRQHandler" "SLEEPONEXIT" "$M --no-halt TIM2_IRQHandler"
}
