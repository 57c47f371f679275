/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The truth as JSON. docs/simulator.md has the keys that users need. The tests also use these.
 *
 * A board:
 *   slipped_seconds   lost against the host's clock; "behind" is true if that is over 0.2%
 *   resets, faults, exceptions_taken   counts, whatever the cause
 *   calls_entered, calls_returned, records_omitted   counts of recorded calls
 *   trace_packets, trace_drops   source packets that the ITM sent, and dropped
 *   tasks         for each value of --task-var: the symbol at that address, cycles awake and sleep_cycles
 *   sampled       cycles, functions and tasks between the first and the last read of PCSR
 *   masked        the count of stretches with interrupts off, by the address that began them and their cycles
 *                 awake
 *   instructions  for each: address, size, stack pointer, cycles, 1 for a call, and the function's address.
 *                 A null ends each call
 *   debugger      halts count steps too; round_trips are packets sent after all earlier answers were
 *                 collected; memory_writes leave out debug registers and DBGMCU; counter_disables are of
 *                 TRCENA or CYCCNTENA; violations are of the ST-Link's protocol; oversized counts packets
 *   state         breakpoints and watchpoints are the armed ones, foreign ones too; dbgmcu is CR,
 *                 dbgmcu_freeze is +8 and dbgmcu_freeze2 is +12
 *
 * A call. A handler ends with its exception return, or with its last instruction if another is chained to it.
 * A branch back to the entry from inside the function is no new call. An interrupt that comes exactly at an
 * end is outside the call, unless the core was halted there (calls.c).
 *   from, to, start    its entry, where it returned to, and the true count at its start
 *   last_instruction   cycles from the start to the start of the returning instruction
 *   entry_halts, inner_halts, return_halts   before its first instruction, in it, and before the caller's
 * next lead_in, lead_out  its cycles that belong to interrupts before its first instruction and after its
 * return
 *
 * An exception:
 *   chained       it followed another by tail-chaining
 *   request, latency, start   when it became pending, cycles from then (halts included), its first
 * instruction own_cycles    less the cycles of nested handlers; code_cycles are less their entries and
 * returns too */
#include "sim/board.h"

#include <stdlib.h>

static json_int_t number(uint64_t value)
{
	return (json_int_t)value;
}

static json_t *aliases_of(const struct sim_image *image, const struct sim_function *function)
{
	json_t *names = json_array();

	for (size_t i = 1; i < function->symbol_count; i++)
		json_array_append_new(names,
				      json_string(image->symbols.items[function->first_symbol + i].name));
	return names;
}

static json_t *functions_of(const struct sim_board *board, bool sampled)
{
	const struct sim_image *image = &board->image;
	uint64_t samples = board->truth.counts[SIM_PCSR_READS];
	json_t *list = json_array();

	for (size_t i = 0; i < image->functions.count && (samples || !sampled); i++) {
		const struct sim_function *function = &image->functions.items[i];
		uint64_t cycles = function->cycles;

		if (sampled)
			cycles = (function->sample_serial == samples ? function->last_sample : cycles) -
				 function->first_sample;
		if (cycles)
			json_array_append_new(list,
					      json_pack("{ss sI sI so}", "name", function->name, "cycles",
							number(cycles), "address", number(function->address),
							"aliases", aliases_of(image, function)));
	}
	return list;
}

static const char *name_at(const struct sim_image *image, uint32_t address)
{
	for (size_t i = 0; i < image->symbols.count; i++)
		if (image->symbols.items[i].address == address && image->symbols.items[i].size)
			return image->symbols.items[i].name;
	return NULL;
}

static json_t *totals_of(const struct sim_board *board, const struct sim_totals *from,
			 const struct sim_totals *to, bool sampled)
{
	json_t *tasks = json_array();

	for (size_t i = 0; i < to->task_count; i++) {
		uint64_t cycles = to->tasks[i].cycles - from->tasks[i].cycles;
		uint64_t asleep = to->tasks[i].sleep_cycles - from->tasks[i].sleep_cycles;

		if (cycles || asleep)
			json_array_append_new(
				tasks, json_pack("{sI ss? sI sI}", "value", number(to->tasks[i].value),
						 "symbol", name_at(&board->image, to->tasks[i].value),
						 "cycles", number(cycles), "sleep_cycles", number(asleep)));
	}
	return json_pack("{sI sI sI so so}", "cycles", number(to->cycles - from->cycles), "sleep_cycles",
			 number(to->sleep_cycles - from->sleep_cycles), "handler_cycles",
			 number(to->handler_cycles - from->handler_cycles), "functions",
			 functions_of(board, sampled), "tasks", tasks);
}

static json_t *call_of(const struct sim_call *call)
{
	return json_pack("{ss sI sb sI sI sI sI sI sI sI sI sI sI sI}", "name", call->name, "cycles",
			 number(call->end.cycles - call->start.cycles), "interrupted",
			 call->end.exceptions != call->start.exceptions, "entry_halts",
			 number(call->entry_halts), "return_halts", number(call->return_halts), "start",
			 number(call->start.cycles), "last_instruction", number(call->last_instruction),
			 "sleep_cycles", number(call->end.sleep_cycles - call->start.sleep_cycles),
			 "inner_halts", number(call->end.halts - call->start.halts), "lead_in",
			 number(call->lead_in), "lead_out", number(call->lead_out), "from",
			 number(call->entry), "to", number(call->exit), "own_cycles",
			 number(call->end.cycles - call->start.cycles - call->away - call->lead_out));
}

static json_t *calls_of(const struct sim_truth *truth)
{
	json_t *list = json_array();

	for (size_t i = 0; i < truth->calls.count; i++)
		if (truth->calls.items[i].state == SIM_CALL_ARRIVED ||
		    truth->calls.items[i].state == SIM_CALL_DONE)
			json_array_append_new(list, call_of(&truth->calls.items[i]));
	return list;
}

static json_t *instructions_of(const struct sim_truth *truth)
{
	json_t *list = json_array();

	for (size_t i = 0; i < truth->steps.count; i++) {
		const struct sim_step *step = &truth->steps.items[i];

		if (!step->size)
			json_array_append_new(list, json_null());
		else if (i + 1 < truth->steps.count)
			json_array_append_new(list,
					      json_pack("[IIIIiI]", number(step->pc), number(step->size),
							number(step->sp), number(step[1].start - step->start),
							step->is_call, number(step->function)));
	}
	return list;
}

static json_t *exceptions_of(const struct sim_truth *truth)
{
	json_t *list = json_array();

	for (size_t i = 0; i < truth->activations.count; i++) {
		const struct sim_activation *one = &truth->activations.items[i];

		if (one->finished)
			json_array_append_new(
				list, json_pack("{sI sI sI sI sI sI sI sb}", "number", number(one->number),
						"request", number(one->start) - number(one->latency),
						"latency", number(one->latency), "start", number(one->start),
						"cycles", number(one->cycles), "own_cycles",
						number(one->cycles - one->nested), "code_cycles",
						number(one->code_cycles), "chained", one->chained));
	}
	return list;
}

static json_t *state_of(const struct sim_board *board)
{
	const struct sim_debug *debug = &board->debug;
	int breakpoints = 0, watchpoints = 0;

	for (size_t i = 0; i < SIM_MAX_COMPARATORS; i++) {
		breakpoints += (int)(debug->breakpoints[i] & 1);
		watchpoints += sim_dwt_is_armed(&board->dwt.comparators[i]);
	}
	return json_pack("{sb sb sb si si sb sI sI sI sI sI sI sI sI sb sb sI sI}", "halted", debug->halted,
			 "masked", (debug->control & SIM_C_MASKINTS) != 0, "debug_enabled",
			 (debug->control & SIM_C_DEBUGEN) != 0, "breakpoints", breakpoints, "watchpoints",
			 watchpoints, "foreign_intact", sim_board_foreign_intact(board), "demcr",
			 number(debug->demcr), "dwt_ctrl", number(sim_dwt_ctrl(board)), "fp_ctrl",
			 number(sim_fpb_read(board, 0)), "dbgmcu", number(board->peripherals.dbgmcu[0]),
			 "dbgmcu_freeze", number(board->peripherals.dbgmcu[1]), "dbgmcu_freeze2",
			 number(board->peripherals.dbgmcu[2]), "itm_tcr", number(board->itm.tcr), "pc",
			 number(board->cpu.pc), "locked_up", board->cpu.locked_up, "port_powered",
			 board->port_powered, "systick_csr", number(board->peripherals.systick.csr & 7),
			 "systick_reload", number(board->peripherals.systick.reload));
}

json_t *sim_truth_report(struct sim_board *board)
{
	static const struct sim_totals zero;
	const struct sim_truth *truth = &board->truth;
	double hz = (double)board->config.clock_hz;

	sim_truth_switch(board, board->cpu.function);
	sim_truth_settle(board);

	json_t *debugger = json_pack("{sf}", "halted_seconds", (double)board->cpu.halted_ticks / hz);
	json_t *report =
		json_pack("{ss ss sI sf}", "chip", board->chip->name, "core", board->core->name, "clock_hz",
			  number(board->config.clock_hz), "seconds", (double)board->cpu.now / hz);

	for (size_t i = 0; i < SIM_COUNTS; i++)
		json_object_set_new(i < SIM_RESETS ? debugger : report, sim_count_names[i],
				    json_integer(number(truth->counts[i])));
	if (board->config.instructions)
		json_object_set_new(report, "instructions", instructions_of(truth));
	if (json_object_update_new(report,
				   json_pack("{so so}", "debugger", debugger, "state", state_of(board))) ||
	    json_object_set_new(report, "masked", sim_masks_report(board)) ||
	    json_object_update_new(report, totals_of(board, &zero, &truth->totals, false)) ||
	    json_object_update_new(
		    report, json_pack("{so so so}", "sampled",
				      totals_of(board, &truth->first_sample, &truth->last_sample, true),
				      "calls", calls_of(truth), "exceptions", exceptions_of(truth)))) {
		json_decref(report);
		return NULL;
	}
	return report;
}
