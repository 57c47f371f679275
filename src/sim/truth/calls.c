/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include <string.h>

static struct sim_moment moment(const struct sim_board *board)
{
	return (struct sim_moment){ sim_cpu_cycles(&board->cpu), board->cpu.sleep_ticks,
				    board->truth.counts[SIM_EXCEPTIONS_TAKEN],
				    board->truth.counts[SIM_HALTS] };
}

static struct sim_call *open_call(struct sim_truth *truth, size_t place)
{
	return &truth->calls.items[truth->open[place]];
}

/* An open call keeps a flag on the instruction that it waits for. */
static void set_state(struct sim_board *board, struct sim_call *call, enum sim_call_state state)
{
	if (call->state < SIM_CALL_DONE)
		sim_cpu_flag(&board->cpu, call->state == SIM_CALL_WAITING ? call->entry : call->exit, 2, -1);
	if (state < SIM_CALL_DONE)
		sim_cpu_flag(&board->cpu, state == SIM_CALL_WAITING ? call->entry : call->exit, 2, +1);
	call->state = state;
}

static void close_call(struct sim_board *board, size_t place)
{
	struct sim_truth *truth = &board->truth;
	struct sim_call *call = open_call(truth, place);

	set_state(board, call, call->state == SIM_CALL_ARRIVED ? SIM_CALL_DONE : SIM_CALL_LOST);
	memmove(truth->open + place, truth->open + place + 1,
		(--truth->open_count - place) * sizeof(*truth->open));
}

void sim_calls_abandon(struct sim_board *board)
{
	while (board->truth.open_count)
		close_call(board, board->truth.open_count - 1);
}

bool sim_calls_looping(const struct sim_board *board)
{
	const struct sim_instruction *last = board->cpu.last;

	return last && last->function->address == board->cpu.pc && last->kind != SIM_CALL;
}

static bool waits_here(const struct sim_board *board, const struct sim_call *call)
{
	return call->state == SIM_CALL_WAITING && call->entry == board->cpu.pc &&
	       call->entry_sp == sim_cpu_get(&board->cpu, SIM_SP);
}

static bool arrived_here(const struct sim_board *board, const struct sim_call *call)
{
	return call->state == SIM_CALL_ARRIVED && call->exit == board->cpu.pc &&
	       call->exit_sp == sim_cpu_get(&board->cpu, SIM_SP);
}

static void add_call(struct sim_board *board, const struct sim_watch *watch)
{
	struct sim_truth *truth = &board->truth;
	const struct sim_cpu *cpu = &board->cpu;
	struct sim_call *call = NULL;

	for (size_t i = 0; i < truth->open_count; i++) {
		call = open_call(truth, i);
		if (waits_here(board, call) && call->is_region == watch->is_region &&
		    (!call->is_region || call->exit == watch->to))
			return;
	}
	if (truth->open_count == SIM_MAX_OPEN_CALLS)
		close_call(board, 0);
	if (truth->calls.count == SIM_MAX_RECORDS || !(call = cyc_array_push(&truth->calls))) {
		truth->counts[SIM_RECORDS_OMITTED]++;
		return;
	}

	uint32_t lr = sim_cpu_get(cpu, SIM_LR), sp = sim_cpu_get(cpu, SIM_SP);

	*call = (struct sim_call){
		.name = watch->name,
		.state = SIM_CALL_LOST,
		.is_region = watch->is_region,
		.handler_depth = !watch->is_region && lr >= SIM_EXC_RETURN_FLOOR ? board->nvic.depth : 0,
		.entry = cpu->pc,
		.entry_sp = sp,
		.exit = watch->is_region ? watch->to : lr & ~1U,
		.exit_sp = sp,
		.start = moment(board),
	};
	set_state(board, call, SIM_CALL_WAITING);
	truth->open[truth->open_count++] = truth->calls.count - 1;
}

static void add_watched(struct sim_board *board, bool halted)
{
	for (size_t i = 0; i < board->truth.watch_count; i++) {
		const struct sim_watch *watch = &board->truth.watches[i];

		if (watch->from == board->cpu.pc && (halted || !watch->needs_halt) &&
		    (watch->is_region || !sim_calls_looping(board)))
			add_call(board, watch);
	}
}

static void add_step(struct sim_board *board, const struct sim_call *call, struct sim_step step)
{
	struct sim_truth *truth = &board->truth;
	struct sim_step *added = truth->steps.count < SIM_MAX_RECORDS ? cyc_array_push(&truth->steps) : NULL;

	step.start = sim_cpu_cycles(&board->cpu) - call->start.cycles - call->away;
	if (added)
		*added = step;
	else
		truth->counts[SIM_RECORDS_OMITTED]++;
}

/* Among the calls of the function that was recorded first. */
static const struct sim_call *oldest_running(struct sim_truth *truth)
{
	for (size_t i = 0; i < truth->open_count; i++)
		if (open_call(truth, i)->state == SIM_CALL_RUNNING &&
		    open_call(truth, i)->entry == truth->calls.items[0].entry)
			return open_call(truth, i);
	return NULL;
}

bool sim_calls_log(struct sim_board *board, const struct sim_instruction *instruction)
{
	const struct sim_call *call = oldest_running(&board->truth);

	if (call && !call->frame)
		add_step(board, call,
			 (struct sim_step){ .pc = board->cpu.pc,
					    .size = instruction->size,
					    .sp = sim_cpu_get(&board->cpu, SIM_SP),
					    .function = instruction->function->address,
					    .is_call = instruction->kind == SIM_CALL ||
						       instruction->kind == SIM_SVC });
	return call;
}

static void arrive(struct sim_board *board, struct sim_call *call)
{
	const struct sim_cpu *cpu = &board->cpu;

	if (board->config.instructions && call == oldest_running(&board->truth))
		add_step(board, call, (struct sim_step){ 0 });
	call->end = moment(board);
	call->last_instruction = call->end.cycles - call->start.cycles - (cpu->now - cpu->busy_since);
	board->truth.counts[SIM_CALLS_RETURNED]++;
	set_state(board, call, SIM_CALL_LOST);
	call->exit = cpu->pc;
	call->exit_sp = sim_cpu_get(cpu, SIM_SP);
	set_state(board, call, SIM_CALL_ARRIVED);
}

void sim_calls_arrive(struct sim_board *board)
{
	for (size_t i = 0; i < board->truth.open_count; i++) {
		struct sim_call *call = open_call(&board->truth, i);

		if (call->state == SIM_CALL_RUNNING && call->exit == board->cpu.pc &&
		    (call->is_region || call->exit_sp == sim_cpu_get(&board->cpu, SIM_SP)))
			arrive(board, call);
	}
}

void sim_calls_end_handler(struct sim_board *board, unsigned depth, bool chained)
{
	for (size_t i = board->truth.open_count; i-- > 0;) {
		struct sim_call *call = open_call(&board->truth, i);

		if (call->state != SIM_CALL_RUNNING || call->handler_depth != depth)
			continue;
		arrive(board, call);
		if (chained)
			close_call(board, i);
	}
}

/* An interrupt between an instruction's turn and its start lies on a boundary of the call. A stop settles
 * the matter: the call starts at the last stop at its entry, and ends at the first stop after its return. */
void sim_calls_halt(struct sim_board *board)
{
	const struct sim_function *function = sim_image_function_at(&board->image, board->cpu.pc);
	struct sim_moment now = moment(board);

	sim_calls_arrive(board);
	add_watched(board, true);
	if (function->address == board->cpu.pc && !sim_calls_looping(board))
		add_call(board, &(struct sim_watch){ .name = function->name });
	for (size_t i = 0; i < board->truth.open_count; i++) {
		struct sim_call *call = open_call(&board->truth, i);

		if (waits_here(board, call)) {
			call->start = now;
			call->away = call->frame = 0;
			call->entry_halts++;
		} else if (arrived_here(board, call) && !call->return_halts++ && !call->handler_depth) {
			call->lead_out = now.cycles - call->end.cycles;
			now.halts--;
			call->end = now;
			now.halts++;
		}
	}
}

void sim_calls_execute(struct sim_board *board)
{
	add_watched(board, false);
	for (size_t i = board->truth.open_count; i-- > 0;) {
		struct sim_call *call = open_call(&board->truth, i);

		if (arrived_here(board, call)) {
			close_call(board, i);
		} else if (waits_here(board, call)) {
			call->lead_in = sim_cpu_cycles(&board->cpu) - call->start.cycles;
			board->truth.counts[SIM_CALLS_ENTERED]++;
			set_state(board, call, SIM_CALL_RUNNING);
		}
	}
}

void sim_calls_preempt(struct sim_board *board, uint32_t frame)
{
	for (size_t i = 0; i < board->truth.open_count; i++) {
		struct sim_call *call = open_call(&board->truth, i);

		if (!call->frame && call->state != SIM_CALL_ARRIVED) {
			call->frame = frame;
			call->away_since = sim_cpu_cycles(&board->cpu);
		}
	}
}

void sim_calls_resume(struct sim_board *board, uint32_t frame)
{
	for (size_t i = 0; i < board->truth.open_count; i++) {
		struct sim_call *call = open_call(&board->truth, i);

		if (call->frame == frame) {
			call->away += sim_cpu_cycles(&board->cpu) - call->away_since;
			call->frame = 0;
		}
	}
}
