/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

const char *const sim_count_names[SIM_COUNTS] = {
	"halts",         "round_trips",      "packets",       "transfers",      "memory_writes",
	"cyccnt_writes", "counter_disables", "resets",        "pcsr_reads",     "waits",
	"bus_errors",    "garbled",          "oversized",     "violations",     "resets",
	"faults",        "exceptions_taken", "calls_entered", "calls_returned", "records_omitted",
	"trace_packets", "trace_drops",
};

static int resolve_function(const struct sim_image *image, const char *name, uint32_t *address,
			    struct cyc_error *err)
{
	if (sim_image_resolve(image, name, address, err))
		return err->status;
	if (sim_image_function_at(image, *address)->address != *address)
		return cyc_fail(err, CYC_INVALID, "no function starts at '%s'", name);
	return 0;
}

static int add_watch(struct sim_board *board, const char *text, bool needs_halt, struct cyc_error *err)
{
	const char *dots = strstr(text, "..");
	struct sim_watch watch = { .name = dots ? "region" : text,
				   .is_region = dots,
				   .needs_halt = needs_halt };
	char from[1024];

	if (!dots && needs_halt)
		return cyc_fail(err, CYC_INVALID, "the region '%s' is not FROM..TO", text);
	if (dots) {
		snprintf(from, sizeof(from), "%.*s", (int)(dots - text), text);
		if (sim_image_resolve(&board->image, from, &watch.from, err) ||
		    sim_image_resolve(&board->image, dots + 2, &watch.to, err))
			return err->status;
	} else if (resolve_function(&board->image, text, &watch.from, err)) {
		return err->status;
	}
	board->truth.watches[board->truth.watch_count++] = watch;
	sim_cpu_flag(&board->cpu, watch.from, 2, +1);
	return 0;
}

int sim_truth_bind(struct sim_board *board, struct cyc_error *err)
{
	const struct sim_config *config = &board->config;
	struct sim_truth *truth = &board->truth;
	uint32_t address;

	err->status = CYC_OK;
	truth->watch_count = 0;
	truth->secure = NULL;
	truth->task_address = SIM_NEVER;
	truth->task = NULL;
	for (size_t i = 0; i < config->watches.count; i++)
		add_watch(board, config->watches.items[i], false, err);
	for (size_t i = 0; i < config->regions.count; i++)
		add_watch(board, config->regions.items[i], true, err);
	if (config->secure && !resolve_function(&board->image, config->secure, &address, err))
		truth->secure = sim_image_function_at(&board->image, address);
	if (config->task_var && !sim_image_resolve(&board->image, config->task_var, &address, err)) {
		if (!sim_memory_at(&board->memory, address, 4))
			return cyc_fail(err, CYC_INVALID, "'%s' is not in memory", config->task_var);
		truth->task_address = address;
		board->cpu.wants_data = board->cpu.stale = true;
	}
	return err->status;
}

void sim_truth_release(struct sim_truth *truth)
{
	free(truth->calls.items);
	free(truth->steps.items);
	free(truth->activations.items);
	cyc_map_release(&truth->masks.counts);
}

void sim_truth_switch(struct sim_board *board, struct sim_function *function)
{
	struct sim_truth *truth = &board->truth;
	struct sim_cpu *cpu = &board->cpu;
	struct sim_function *old = cpu->function;
	uint64_t cycles = sim_cpu_cycles(cpu) - cpu->sleep_ticks - truth->charged;

	/* Taking every function's reading at each sample would be too slow, so each takes its own here. */
	if (old->sample_serial != truth->counts[SIM_PCSR_READS]) {
		old->sample_serial = truth->counts[SIM_PCSR_READS];
		old->last_sample = old->cycles;
	}
	old->cycles += cycles;
	truth->charged += cycles;
	if (old == truth->secure)
		cpu->gated_ticks += cycles;
	cpu->function = function;
}

/* NULL once there are too many. */
static struct sim_task *task_of(struct sim_totals *totals, uint32_t value)
{
	for (size_t i = 0; i < totals->task_count; i++)
		if (totals->tasks[i].value == value)
			return &totals->tasks[i];
	if (totals->task_count == SIM_MAX_TASKS)
		return NULL;
	totals->tasks[totals->task_count].value = value;
	return &totals->tasks[totals->task_count++];
}

static struct sim_activation *activation_at(struct sim_truth *truth, unsigned depth)
{
	size_t index = truth->nest[depth];

	return depth && index < truth->activations.count ? &truth->activations.items[index] : NULL;
}

void sim_truth_settle(struct sim_board *board)
{
	struct sim_truth *truth = &board->truth;
	struct sim_totals *totals = &truth->totals;
	uint64_t cycles = sim_cpu_cycles(&board->cpu) - totals->cycles;
	uint64_t asleep = board->cpu.sleep_ticks - totals->sleep_cycles;
	struct sim_activation *activation = activation_at(truth, board->nvic.depth);

	totals->cycles += cycles;
	totals->sleep_cycles += asleep;
	if (activation && !truth->between_handlers)
		activation->code_cycles += cycles;
	if (board->cpu.exception) {
		totals->handler_cycles += cycles - asleep;
	} else if (truth->task) {
		truth->task->cycles += cycles - asleep;
		truth->task->sleep_cycles += asleep;
	}
	if (truth->task_address != SIM_NEVER) {
		uint32_t value =
			cyc_get_le32(sim_memory_at(&board->memory, (uint32_t)truth->task_address, 4));

		if (!truth->task || truth->task->value != value)
			truth->task = task_of(totals, value);
	}
}

static void copy_totals(struct sim_totals *to, const struct sim_totals *from)
{
	memcpy(to, from, offsetof(struct sim_totals, tasks) + from->task_count * sizeof(*from->tasks));
}

void sim_truth_sample(struct sim_board *board)
{
	struct sim_truth *truth = &board->truth;

	sim_truth_switch(board, board->cpu.function);
	sim_truth_settle(board);
	copy_totals(&truth->last_sample, &truth->totals);
	if (truth->counts[SIM_PCSR_READS]++)
		return;
	copy_totals(&truth->first_sample, &truth->totals);
	for (size_t i = 0; i < board->image.functions.count; i++)
		board->image.functions.items[i].first_sample = board->image.functions.items[i].cycles;
}

void sim_truth_enter(struct sim_board *board, unsigned number, bool chained)
{
	struct sim_truth *truth = &board->truth;
	uint64_t latency = board->cpu.now - board->nvic.requested[number],
		 start = sim_cpu_cycles(&board->cpu);
	struct sim_activation *activation = NULL;

	truth->counts[SIM_EXCEPTIONS_TAKEN]++;
	truth->nest[board->nvic.depth] = SIZE_MAX;
	sim_truth_settle(board);
	truth->between_handlers = false;
	if (!board->config.watch_irqs)
		return;
	if (truth->activations.count == SIM_MAX_RECORDS ||
	    !(activation = cyc_array_push(&truth->activations))) {
		truth->counts[SIM_RECORDS_OMITTED]++;
		return;
	}
	*activation = (struct sim_activation){
		.number = number, .chained = chained, .latency = latency, .start = start
	};
	truth->nest[board->nvic.depth] = truth->activations.count - 1;
}

void sim_truth_exit(struct sim_board *board)
{
	struct sim_truth *truth = &board->truth;
	unsigned depth = board->nvic.depth;
	struct sim_activation *activation = activation_at(truth, depth);

	sim_truth_settle(board);
	truth->between_handlers = true;
	if (!activation)
		return;

	struct sim_activation *outer = activation_at(truth, depth - 1);

	activation->finished = true;
	activation->cycles = sim_cpu_cycles(&board->cpu) - activation->start;
	if (outer)
		outer->nested += activation->cycles;
}
