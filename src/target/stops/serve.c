/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/serve.h"

#include "base/clock.h"
#include "target/comparators.h"
#include "target/semihosting.h"
#include "target/stops/readout.h"

#include <string.h>

#define RETURN_NS (200 * CYC_NS_PER_MS)

static void print(struct cyc_stops *stops, const char *text)
{
	for (size_t length = strlen(stops->line); *text && stops->setup.print; text++) {
		if (*text != '\n' && *text != '\r')
			stops->line[length++] = *text;
		stops->line[length] = '\0';
		if (length && (*text == '\n' || length == sizeof(stops->line) - 1)) {
			stops->setup.print(stops->setup.context, stops->line);
			stops->line[length = 0] = '\0';
		}
	}
}

/* The other debugger has resumed the core with interrupts on. It stops at the next instruction. */
static int await_return(struct cyc_stops *stops, struct cyc_stop *stop, uint64_t since_ns,
			struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	struct cyc_stop now = { 0 };
	struct cyc_batch batch;
	struct cyc_readout readout;
	int status;

	do {
		batch = (struct cyc_batch){ 0 };
		cyc_control_queue_wait(&batch);
		cyc_readout_queue(&readout, &batch, &stops->counter, &stops->traps, 0);
		status = cyc_link_run(target->link, &batch, err);
		if (!status)
			status = cyc_readout_take(&readout, &batch, target, &now, err);
	} while (!status && !now.halted && cyc_clock_now() - since_ns < RETURN_NS);
	if (status)
		return status;

	const struct cyc_counter_reading reading = { .value = *readout.counter,
						     .moment = { since_ns, cyc_clock_now() },
						     .halted = now.halted,
						     .reload = *readout.reload };

	cyc_traps_take_check(&stops->traps);
	if (cyc_counter_advance(&stops->counter, &reading, stops->clock_hz, &stop->aside) !=
		    CYC_CYCLES_GOOD ||
	    !now.halted || now.pc != stop->pc + 2 || now.sp != stop->sp)
		stop->loss = CYC_LOSS_TRACK;
	target->halts += now.halted;
	stops->exccnt = *readout.exccnt;
	stop->aside.resumes = 1;
	stop->halted = now.halted;
	stop->pc = now.pc;
	stop->sp = now.sp;
	stop->icsr = now.icsr;
	return 0;
}

/* The user's own debugger has the console and the files that the firmware expects. */
static int delegate(struct cyc_stops *stops, struct cyc_stop *stop, bool *served, struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	const bool traps =
		stops->setup.purpose != CYC_STOPS_SNAPSHOTS && cyc_trap_is_breakable(target, stop->pc + 2);
	const uint32_t next = stop->pc + 2;
	struct cyc_batch batch = { 0 };

	if (traps)
		cyc_traps_queue(&stops->traps, &batch,
				&(struct cyc_trap_set){ .addresses = { next }, .count = 1 });
	cyc_control_queue_mask(target, &batch, false);

	const uint64_t since_ns = cyc_clock_now();
	int status = cyc_target_run(target, &batch, err);

	if (!status)
		status = target->link->ops->serve_semihosting(target->link, served, err);
	if (status || !*served)
		return status;
	if (traps)
		return await_return(stops, stop, since_ns, err);
	stop->loss = CYC_LOSS_TRACK;
	stop->halted = stops->next.masked = false;
	return 0;
}

int cyc_serve_semihosting(struct cyc_stops *stops, struct cyc_stop *stop, bool *served, struct cyc_error *err)
{
	char text[CYC_SEMIHOSTING_TEXT];
	bool is_call;
	int status = cyc_semihosting_is_at(stops->target, stop->pc, &is_call, err);

	if (!status && is_call && stops->target->link->ops->serve_semihosting)
		status = delegate(stops, stop, served, err);
	if (status || !is_call || *served)
		return status;
	status = cyc_semihosting_serve(stops->target, stop->pc, text, err);
	print(stops, text);
	stop->pc += 2;
	*served = true;
	return status;
}
