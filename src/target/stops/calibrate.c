/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/calibrate.h"

#include "base/array.h"
#include "base/clock.h"
#include "target/comparators.h"
#include "target/control.h"
#include "target/stops/leash.h"

/* Few, since a reset is noticed only after the batch. */
#define RESUMES_PER_BATCH 4
/* Through another debugger each access takes a round trip. */
#define INDIRECT_RESUMES 16
#define MAX_POLLS 32

static bool was_disturbed(const struct cyc_stops *stops)
{
	return stops->target->resets != stops->resets || stops->lost_setup;
}

/* No wait is needed, since the stop comes within cycles. For a core that is slower than the wire, *polls
 * grows. The requests to halt are for a core that has been reset, with no breakpoint to spare for that. */
static int resume_blindly(struct cyc_stops *stops, uint32_t count, size_t *polls, struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	struct cyc_counter *counter = &stops->counter;
	const uint32_t *status_reads[RESUMES_PER_BATCH], *values[RESUMES_PER_BATCH],
		*leashes[RESUMES_PER_BATCH];
	struct cyc_batch batch = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		if (cyc_leash_prepare(stops, true, err))
			return err->status;
		cyc_breakpoints_queue(target, &batch, &stops->stop.pc, 1);
		leashes[i] = cyc_leash_queue(stops, &batch);
		cyc_control_queue_resume(target, &batch, true);
		status_reads[i] = cyc_batch_read_repeated(&batch, DHCSR, *polls);
		cyc_control_queue_halt(target, &batch);
		values[i] = cyc_batch_read(&batch, cyc_counter_address(counter));
	}

	const struct cyc_register_read pc_read = cyc_control_queue_register(&batch, CYC_REG_PC);
	const uint32_t *icsr = cyc_batch_read(&batch, ICSR);
	const uint32_t *fp_ctrl = cyc_batch_read(&batch, FP_CTRL);
	const int status = cyc_link_run(target->link, &batch, err);
	bool was_halted = true;
	uint32_t pc;

	if (status)
		return status;
	for (uint32_t i = 0; i < count; i++) {
		for (size_t j = 0; j < *polls; j++)
			cyc_target_take_status(target, status_reads[i][j]);
		was_halted &= target->state.halted;
		cyc_leash_take(stops, leashes[i]);
	}
	cyc_leash_take(stops, fp_ctrl);
	was_halted &= !cyc_control_take_register(target, pc_read, &pc) || pc == stops->stop.pc;
	target->halts += count;
	target->halt_counted = target->state.halted;
	if (!was_halted || was_disturbed(stops)) {
		*polls *= 4;
		count = 0;
	}
	for (uint32_t i = 0; i < count; counter->cycles.last = *values[i++])
		cyc_overhead_add_resume(&stops->overhead, (uint32_t)cyc_counter_distance(
								  counter, counter->cycles.last, *values[i]));
	counter->was_tick_pending = counter->kind == CYC_COUNTER_SYSTICK && *icsr & ICSR_PENDSTSET;
	stops->stop.icsr = was_halted ? *icsr : stops->stop.icsr;
	return 0;
}

/* After a batch that told nothing. False if the core is not where it was. */
static int find_core_again(struct cyc_stops *stops, bool *is_there, struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	uint32_t pc = 0;
	int status = was_disturbed(stops) ? 0 : cyc_target_poll(target, err);

	*is_there = !was_disturbed(stops) && target->state.halted;
	if (!status && *is_there)
		status = cyc_control_read_registers(target, CYC_REG_PC, &pc, 1, err);
	*is_there &= pc == stops->stop.pc;
	return status || !*is_there ? status
				    : cyc_target_read(target, cyc_counter_address(&stops->counter),
						      &stops->counter.cycles.last, 1, err);
}

int cyc_stops_calibrate(struct cyc_stops *stops, uint32_t count, struct cyc_error *err)
{
	const uint32_t wanted =
		stops->target->link->info.is_indirect ? CYC_MIN(count, INDIRECT_RESUMES) : count;
	uint32_t goal = stops->overhead.resumes + wanted;
	bool is_there = true;
	int status = 0;

	for (size_t polls = stops->target->link->info.is_indirect ? 1 : 2;
	     !status && is_there && stops->overhead.resumes < goal && polls <= MAX_POLLS;) {
		const size_t before = polls;
		/* Each WAIT can put a round trip between a resume and the request to halt. */
		const uint32_t most = stops->target->link->waits ? 1 : RESUMES_PER_BATCH;

		status = resume_blindly(stops, CYC_MIN(goal - stops->overhead.resumes, most), &polls, err);
		if (status || polls == before)
			continue;
		/* The stop that came late may have been the rare one that costs more. */
		goal = stops->overhead.resumes + wanted;
		status = find_core_again(stops, &is_there, err);
	}
	if (!status && !is_there) {
		cyc_stops_forget(stops);
		stops->next.loss = CYC_LOSS_TRACK;
	}
	return status;
}
